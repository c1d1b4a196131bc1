"""What both models do alike: keep their processor with them, and report replies."""

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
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
    LogitsProcessorList,
    PreTrainedModel,
)
from transformers.utils import ModelOutput

from ...data.replies import Reply
from ...errors import InputError
from ...trie.row_paths import encode_as_text
from .checkpoints import check_fingerprint, read_checkpoint_file, save_whole
from .devices import whole_device_map
from .processing import IGNORED, STATE_NAME, DialogueProcessor, pad

T = TypeVar("T")
LogitsProcessors = Sequence[Callable[..., Tensor]]

_TWO_STAGES = "a reply is written in stages, from what the processor prepared"
_REFUSED_OPTIONS = {
    **dict.fromkeys(("output_attentions", "output_hidden_states"), _TWO_STAGES),
    **dict.fromkeys(("decoder_input_ids", "inputs_embeds", "encoder_outputs"), _TWO_STAGES),
    **dict.fromkeys(("assistant_model", "prompt_lookup_num_tokens"), _TWO_STAGES),
    **dict.fromkeys(("cache", "cache_implementation"), "the model keeps its own cache"),
}
_SCORE_FIELDS = ("scores", "logits", "sequences_scores", "beam_indices")


@dataclass
class DialogueOutput(ModelOutput):
    """What `generate` returns with `return_dict_in_generate=True`."""

    sequences: Tensor | None = None  # the finished replies, slots filled
    replies: list[Reply] | None = None
    sketches: Tensor = None  # type: ignore[assignment]  # what the decoder wrote
    entities: Tensor | None = None  # ECO's first stage
    # With `output_scores` or `output_logits`: as stock `generate` gives them, for `sketches`.
    scores: tuple[Tensor, ...] | None = None
    logits: tuple[Tensor, ...] | None = None
    sequences_scores: Tensor | None = None
    beam_indices: Tensor | None = None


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
        kwargs["device_map"] = whole_device_map(kwargs.get("device_map"))
        try:
            model, report = super().from_pretrained(name, *args, **kwargs)
        except (OSError, SafetensorError, RuntimeError) as error:
            raise InputError(f"Cannot load the weights of checkpoint {name}: {error}") from error
        # Transformers would go on with random weights in place of the missing ones.
        if misfits := sorted({*report["missing_keys"], *report["unexpected_keys"]}):
            raise InputError(f"The weights of {name} do not fit its config, from {misfits[0]} on.")
        stored = model.config.processor_fingerprint
        check_fingerprint(stored, processor.fingerprint(), name, f"config.json and {STATE_NAME}")
        model.processor = processor
        return (model, report) if wants_report else model

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        if self.processor is not None and kwargs.get("is_main_process", True):
            self.config.processor_fingerprint = self.processor.fingerprint()
        save_whole(self, super().save_pretrained, save_directory, **kwargs)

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
        for name, reason in _REFUSED_OPTIONS.items():
            value = kwargs.get(name, getattr(options, name, None))
            if value is not None and value is not False:
                raise InputError(f"`generate` does not take `{name}`: {reason}.")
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

    def _write(
        self, options: GenerationConfig, *processors: LogitsProcessors | None, **kwargs: Any
    ) -> DialogueOutput:
        """Stock `generate`: the sketches, without their start token, and any scores."""
        options = copy.copy(options)
        options.return_dict_in_generate = True
        kwargs["logits_processor"] = LogitsProcessorList(p for ps in processors for p in ps or ())
        if options.use_cache is not False:
            kwargs["cache"] = new_cache()
        output = GenerationMixin.generate(self, generation_config=options, **kwargs)
        scores = {name: output.get(name) for name in _SCORE_FIELDS}
        return DialogueOutput(sketches=output.sequences[:, 1:], **scores)

    def _output(
        self, replies: list[Reply], options: GenerationConfig, streamer: Any, **steps: Any
    ) -> Any:
        encoded = encode_as_text(self.processor.tokenizer, [reply["text"] for reply in replies])
        start, end = self.config.decoder_start_token_id, self.config.eos_token_id
        sequences = pad([[start, *ids, end] for ids in encoded], self.config.pad_token_id)
        if streamer is not None:  # only now: the decoder's own tokens hold slots, not values
            streamer.put(sequences[:, :1])
            for tokens in sequences[:, 1:].T:
                streamer.put(tokens)
            streamer.end()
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


def require_labels(labels: Tensor | None, other_labels: Tensor | None) -> None:
    """The Trainer takes `labels` away in order to compute a loss from the logits alone."""
    if labels is None and other_labels is not None:
        raise InputError(
            "The loss has parts that the logits do not show, so `label_smoothing_factor` and "
            "`compute_loss_func` cannot replace it. Set the config's `label_smoothing`."
        )


def require_turns(turns: T | None, inputs: Mapping[str, Any]) -> T:
    if turns is None and "labels" in inputs:
        raise InputError(
            "A training batch cannot be used for `predict_with_generate`: it has no table to fill "
            "replies from, and its labels are not replies. Use the pipeline to write replies."
        )
    if turns is None:
        raise InputError("`generate` needs all that the processor returns: `generate(**inputs)`.")
    return turns
