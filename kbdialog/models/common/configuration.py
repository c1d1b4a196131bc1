"""The settings that both models have."""

from dataclasses import field
from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig

from ...errors import check_format_version
from ...kb.knowledge_base import KnowledgeBase
from ...kb.schema import TableSchema, infer_schemas

FORMAT_VERSION = 1


@strict
class DialogueConfig(PreTrainedConfig):
    """
    Args:
        format_version: The layout of the whole checkpoint: settings, weights and processor.
        processor_fingerprint: Of the processor that the weights were saved with.
        max_input_length: Tokens that the encoder reads. The oldest history is dropped to fit.
        max_reply_length: Tokens of a reply, at most.
        min_word_count: How often training must see a word to give it a token.
        ignored_columns: Columns that the model neither reads nor writes.
        key_columns: The column that names a row, for each table. By default it is guessed.
        search_columns: The columns that a query may constrain. By default they are guessed.
        word_dropout: The share of input words that training replaces with the unknown token.
        label_smoothing: Applied to the reply's tokens.
    """

    format_version: int = FORMAT_VERSION
    processor_fingerprint: str | None = None
    vocab_size: int = 260
    pad_token_id: int = 0
    eos_token_id: int = 2
    decoder_start_token_id: int = 1
    is_encoder_decoder: bool = True
    use_cache: bool = True

    max_input_length: int = 256
    max_reply_length: int = 80
    min_word_count: int = 1
    ignored_columns: list[str] = field(default_factory=list)
    key_columns: list[str] = field(default_factory=list)
    search_columns: list[str] = field(default_factory=list)
    word_dropout: float | int = 0.0
    label_smoothing: float | int = 0.0

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self.format_version, FORMAT_VERSION, "The checkpoint")
        # A checkpoint holds no code, though a failed save of its pipeline may have claimed so.
        kwargs.pop("custom_pipelines", None)
        super().__post_init__(**kwargs)

    def infer_schemas(self, kb: KnowledgeBase) -> list[TableSchema]:
        return infer_schemas(kb, self.ignored_columns, self.key_columns, self.search_columns)
