"""The parser's settings."""

from dataclasses import field
from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig

from ...errors import check_format_version

FORMAT_VERSION = 1


@strict
class TableParserConfig(PreTrainedConfig):
    """
    Args:
        format_version: The layout of the whole checkpoint: settings, weights and processor.
        pretrained: The BERT sentence encoder that training starts from.
        encoder: Its settings.
        base_fingerprint: In a checkpoint that holds only a delta: of the weights that it adds to.
        max_message_length: In tokens. A longer message is declined.
        max_header_length: Tokens of headers that the encoder reads. The likeliest are chosen.
        calibration: The weights of `Reading.evidence`, which give a reply its confidence.
        min_confidence: Below it, the assistant asks or declines.
        int8: Whether the assistant runs the encoder in 8-bit integers, where the CPU has them.
    """

    model_type = "kbdialog-parser"

    format_version: int = FORMAT_VERSION
    pretrained: str = "sentence-transformers/all-MiniLM-L6-v2"
    encoder: dict[str, Any] = field(default_factory=dict)
    base_fingerprint: str | None = None
    vocabulary_fingerprint: str | None = None
    max_message_length: int = 128
    max_header_length: int = 128
    calibration: list[float | int] = field(default_factory=lambda: [1.0, 0.0, 0.0, 0.0])
    min_confidence: float | int = 0.6
    int8: bool = True

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self.format_version, FORMAT_VERSION, "The checkpoint")
        super().__post_init__(**kwargs)
