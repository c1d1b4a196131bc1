"""Text to token ids and back, with markers that no text can imitate."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import regex
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerBase, TokenizersBackend

from ...caching import RecentResults
from ...data.replies import Fact
from ...kb.text import WORD, fold
from ...trie.row_paths import encode_as_text

_PIECE_PATTERN = r" ?'?\w+(?:['’]\w+)*| ?[^\s\w]|\s"
_PIECE = re.compile(_PIECE_PATTERN)
_CLITIC = re.compile(r" ?(n) ?['’] ?(t)\b| ?['’] ?(s|m|d|ll|re|ve)\b")
_ENCODER_TOKEN = regex.compile(rf"{WORD.pattern}|[?.,!]")
_ARTICLE = re.compile(r"(?<!\S)([Aa])n?$")
_VOWEL_SOUND = re.compile(r"(?!eu|uni|us[eu]|one)[aeiou]|8|1[18]\b")
_BINDS_RIGHT = tuple("([$€£¥#")
_BYTES = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)


class Marker(str):
    """A control token. The same letters in a plain string are text."""


Sketch = Sequence[str]  # stretches of text, and markers
Filling = Fact | list[str | Fact]  # of a slot


def words_of(sketch: Sketch) -> list[str]:
    return [part for part in sketch if not isinstance(part, Marker)]


def encoder_text(text: str) -> str:
    """Text as an encoder reads it: without case, accents, apostrophes or odd spacing.

    >>> encoder_text("I don't care!"), encoder_text("i do n't care !")
    (' i dont care !', ' i dont care !')
    """
    joined = _CLITIC.sub(lambda clitic: "".join(filter(None, clitic.groups())), fold(text))
    return "".join(f" {word}" for word in _ENCODER_TOKEN.findall(joined))


def build_tokenizer(texts: Iterable[str], min_count: int) -> PreTrainedTokenizerBase:
    """A tokenizer of whole words that falls back to bytes, so that it loses no text."""
    counts = Counter(piece for text in texts for piece in _PIECE.findall(text))
    words = [_BYTES.pre_tokenize_str(w)[0][0] for w, n in sorted(counts.items()) if n >= min_count]
    special = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
    tokens = dict.fromkeys([*special.values(), *sorted(_BYTES.alphabet()), *words])
    ids = {token: number for number, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(ids, [], ignore_merges=True))
    split = pre_tokenizers.Split(Regex(_PIECE_PATTERN), "isolated")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([split, _BYTES])
    tokenizer.decoder = decoders.ByteLevel()
    return TokenizersBackend(tokenizer_object=tokenizer, **special)


def add_markers(tokenizer: PreTrainedTokenizerBase, markers: Iterable[str]) -> None:
    tokenizer.add_special_tokens(
        {"extra_special_tokens": list(dict.fromkeys(markers))}, replace_extra_special_tokens=False
    )


class Vocabulary:
    def __init__(self, tokenizer: PreTrainedTokenizerBase, whole_words: bool) -> None:
        """With `whole_words`, a word that would take several tokens reads as one unknown token."""
        self.tokenizer = tokenizer
        self.markers: dict[str, int] = tokenizer.get_added_vocab()
        self.eos: int = tokenizer.eos_token_id
        self.pad: int = tokenizer.pad_token_id
        self.unknown: int = tokenizer.unk_token_id
        self._whole_words = whole_words
        self._word_ids = RecentResults(self._encode_word, 50_000)

    def __getitem__(self, marker: str) -> int:
        return self.markers.get(marker, self.unknown)

    def encode(self, text: str) -> list[int]:
        if not self._whole_words:
            return encode_as_text(self.tokenizer, [text])[0]
        return [token for word in _PIECE.findall(text) for token in self._word_ids(word)]

    def word(self, word: str) -> int:
        return self._word_ids(f" {word}")[0]

    def _encode_word(self, word: str) -> list[int]:
        ids = encode_as_text(self.tokenizer, [word])[0]
        return ids if len(ids) == 1 else [self.unknown]

    def encode_sketch(self, sketch: Sketch) -> list[int]:
        ids: list[int] = []
        for part in sketch:
            ids += [self[part]] if isinstance(part, Marker) else self.encode(part)
        return ids

    def decode(self, ids: Sequence[int]) -> str:
        """The text of `ids` as it would stand inside a sentence, leading space included."""
        anchor = self.encode(" .")
        decode = self.tokenizer.decode
        return decode([*anchor, *ids], skip_special_tokens=True)[
            len(decode(anchor, skip_special_tokens=True)) :
        ]

    def fill(self, ids: Sequence[int], fillings: Mapping[int, Filling]) -> list[str | Fact]:
        """A sketch's text, with `fillings` at the positions of its slots."""
        parts: list[str | Fact] = []
        start = 0
        for position, filling in sorted(fillings.items()):
            text = self.decode(ids[start:position])
            if isinstance(filling, Fact):
                text, filling = _with_fitting_article(text, filling.text), [filling]
            parts += [text if text.endswith(_BINDS_RIGHT) else f"{text.rstrip()} ", *filling]
            start = position + 1
        return [*parts, self.decode(ids[start:])]


def _with_fitting_article(text: str, value: str) -> str:
    """The decoder never sees the value, so it cannot choose between "a" and "an"."""
    return _ARTICLE.sub(r"\1n" if _VOWEL_SOUND.match(fold(value)) else r"\1", text)
