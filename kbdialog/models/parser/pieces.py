"""Text as the encoder's tokens."""

from typing import Any

from tokenizers import Tokenizer


class Pieces:
    """It never cuts or pads, and "[SEP]" in a message is plain text."""

    def __init__(self, tokenizer_json: str) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        self.unknown_id = self._tokenizer.token_to_id(self._tokenizer.model.unk_token)

    def __call__(self, text: str) -> Any:
        """Its `Encoding`, from [CLS] to [SEP]."""
        return self._tokenizer.encode(text)

    def is_word(self, text: str) -> bool:
        return self._tokenizer.token_to_id(text) is not None

    def __reduce__(self) -> Any:
        return Pieces, (self._tokenizer.to_str(),)  # a tokenizer's own copy forgets the setting
