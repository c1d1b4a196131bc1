"""What both models do alike: keep their processor with them, and report replies."""

import copy
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import torch
from safetensors import SafetensorError
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers import (
    DynamicCache,
    EncoderDecoderCache,
    GenerationConfig,
    GenerationMixin,
    PreTrainedModel,
)
from transformers.utils import ModelOutput

from ..data.replies import Reply
from ..errors import InputError
from ..trie.row_paths import encode_as_text
from .processing import IGNORED, DialogueProcessor, pad, read_checkpoint_file, take_upload_options

T = TypeVar("T")


@dataclass
class DialogueOutput(ModelOutput):
    """What `generate` returns with `return_dict_in_generate=True`."""

    sequences: Tensor | None = None  # the finished replies, slots filled
    replies: list[Reply] | None = None
    sketches: Tensor | None = None  # what the decoder wrote
    entities: Tensor | None = None  # ECO's first stage


class DialogueModel(PreTrainedModel, GenerationMixin):
    """A reply needs the tokenizer and the table, so the model saves and loads them with itself."""

    processor_class: ClassVar[type[DialogueProcessor]]
    processor: Any = None
    accepts_loss_kwargs = True
    supports_gradient_checkpointing = True
    _supports_sdpa = True

    @classmethod
    def from_processor(cls, processor: DialogueProcessor) -> Self:
        """An untrained model for a processor that `fit` has made."""
        model = cls(processor.config)
        model.processor = processor
        return model

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        name = pretrained_model_name_or_path
        processor = cls.processor_class.from_pretrained(name, **kwargs)
        read_checkpoint_file(str(name), "generation_config.json", **kwargs)
        wants_report = kwargs.pop("output_loading_info", False)
        kwargs |= {"use_safetensors": True, "output_loading_info": True}
        try:
            model, report = super().from_pretrained(name, *args, **kwargs)
        except (OSError, SafetensorError, RuntimeError) as error:
            raise InputError(f"Cannot load the weights of checkpoint {name}: {error}") from error
        # Transformers would go on with random weights in place of the missing ones.
        if misfits := sorted({*report["missing_keys"], *report["unexpected_keys"]}):
            raise InputError(f"The weights of {name} do not fit its config, from {misfits[0]} on.")
        model.processor = processor
        return (model, report) if wants_report else model

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        upload = take_upload_options(Path(save_directory), kwargs)
        is_main = kwargs.get("is_main_process", True)
        if self.processor is not None and is_main:
            self.processor.save_pretrained(save_directory)
        super().save_pretrained(save_directory, **kwargs)
        if upload and is_main:
            self.push_to_hub(**upload)

    def _shift_right(self, labels: Tensor) -> Tensor:
        start = torch.full_like(labels[:, :1], self.config.decoder_start_token_id)
        shifted = torch.cat([start, labels[:, :-1]], 1)
        return shifted.masked_fill(shifted == IGNORED, self.config.pad_token_id)

    def _reply_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        smoothing = self.config.label_smoothing
        flat = logits.flatten(0, 1).float(), labels.flatten()
        return cross_entropy(*flat, reduction="sum", label_smoothing=smoothing)

    def _token_count(self, labels: Tensor, in_whole_batch: Tensor | int | None) -> Tensor:
        """Both papers add sums. One divisor keeps their ratio, on any number of devices."""
        count = (labels != IGNORED).sum() if in_whole_batch is None else in_whole_batch
        return torch.as_tensor(count).clamp(min=1)

    def _generation_options(
        self, generation_config: GenerationConfig | None, kwargs: dict[str, Any]
    ) -> GenerationConfig:
        """The model's settings, then the caller's, as one config. Consumes them from `kwargs`."""
        options = copy.deepcopy(generation_config or self.generation_config)
        options.update(**self.generation_config.to_dict(), defaults_only=True)
        if kwargs.get("num_beams", options.num_beams) == 1:
            options.length_penalty = 1.0  # a checkpoint's is for its beams, and would be warned of
        unused = options.update(**kwargs)
        kwargs.clear()
        kwargs.update(unused)
        if options.max_new_tokens is None and options.max_length is None:
            options.max_new_tokens = self.config.max_reply_length
        if options.min_new_tokens is None and options.min_length is None:
            options.min_new_tokens = 1
        return options

    def _write(self, options: GenerationConfig, **kwargs: Any) -> Tensor:
        """Stock `generate`, without the start token in its output."""
        options = copy.copy(options)
        options.return_dict_in_generate = False
        if options.use_cache is not False:
            kwargs["cache"] = new_cache()
        return GenerationMixin.generate(self, generation_config=options, **kwargs)[:, 1:]

    def _output(self, replies: list[Reply], options: GenerationConfig, **steps: Tensor) -> Any:
        encoded = encode_as_text(self.processor.tokenizer, [reply["text"] for reply in replies])
        start, end = self.config.decoder_start_token_id, self.config.eos_token_id
        sequences = pad([[start, *ids, end] for ids in encoded], self.config.pad_token_id)
        output = DialogueOutput(sequences=sequences.to(self.device), replies=replies, **steps)
        return output if options.return_dict_in_generate else output.sequences


class _BeamCache(EncoderDecoderCache):
    def reorder_cache(self, beam_idx: Tensor) -> None:
        # An item's beams read the same encoder states, so cross-attention needs no reordering.
        self.self_attention_cache.reorder_cache(beam_idx)


def new_cache() -> EncoderDecoderCache:
    return _BeamCache(DynamicCache(), DynamicCache())


def until_end(sequences: Tensor, eos_token_id: int) -> list[list[int]]:
    rows: Sequence[list[int]] = sequences.tolist()
    return [row[: row.index(eos_token_id)] if eos_token_id in row else row for row in rows]


def require_turns(turns: T | None) -> T:
    if turns is None:
        raise InputError("`generate` needs all that the processor returns: `generate(**inputs)`.")
    return turns
