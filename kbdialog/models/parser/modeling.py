"""`TableParserForDialogue`: one pass of an encoder gives every decision of a frame."""

import copy
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError
from torch import Tensor, nn
from transformers import BertModel, PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput, cached_file

from ...errors import InputError
from ..common.checkpoints import hub_options, take_upload_options, writing_to
from ..common.devices import whole_device_map
from .configuration import TableParserConfig
from .delta import DELTA_NAME, add_delta, save_delta, weights_fingerprint
from .layers import (
    Heads,
    LinkBias,
    LinkEmbeddings,
    SilentLinear,
    rounded_up,
    run_layer,
    token_pairs,
    unpack,
    without_autocast,
)
from .losses import frame_loss
from .processing import TableParserProcessor

SHIPPED = Path(__file__).parent / "checkpoints" / "v1"


@dataclass
class TableParserOutput(ModelOutput):
    loss: Tensor | None = None
    logits: dict[str, Tensor] | None = None  # by decision


class TableParserForDialogue(PreTrainedModel):
    """It holds no table. `pipeline("kb-dialogue")` joins it to one."""

    config_class = TableParserConfig
    processor_class = TableParserProcessor
    processor: Any = None
    accepts_loss_kwargs = False
    _supports_sdpa = True

    def __init__(self, config: TableParserConfig) -> None:
        super().__init__(config)
        encoder = config.encoder_config()
        self.encoder = BertModel(encoder, add_pooling_layer=False)
        self.link_embeddings = LinkEmbeddings(encoder.hidden_size)
        self.link_biases = nn.ModuleList(
            LinkBias(encoder.num_attention_heads) for _ in range(encoder.num_hidden_layers)
        )
        self.heads = Heads(encoder.hidden_size)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, SilentLinear):
            init.zeros_(module.weight)
        else:
            super()._init_weights(module)

    def forward(
        self,
        input_ids: Tensor,  # (batch, token)
        position_ids: Tensor,
        slot_ids: Tensor,  # 0 in the message, and from 1 the header that a token belongs to
        attention_mask: Tensor,
        token_features: Tensor,  # (batch, word, feature), where a word is a token of the message
        links: Tensor,  # (batch, word, slot, kind)
        slot_features: Tensor,  # (batch, slot, feature)
        table_ids: Tensor,  # each slot's table, as a slot
        relations: Tensor,  # (batch, 1 + slot, 1 + slot)
        **labels: Tensor,
    ) -> TableParserOutput:
        token_features, links, slot_features = (
            each.to(self.dtype) for each in (token_features, links, slot_features)
        )
        members = nn.functional.one_hot(slot_ids, links.shape[2] + 1)[..., 1:].to(self.dtype)
        embeddings = self.encoder.embeddings
        with without_autocast(links):
            added = self.link_embeddings(token_features, slot_features, links, members)
        states = embeddings(
            inputs_embeds=embeddings.word_embeddings(input_ids) + added,
            position_ids=position_ids,
            token_type_ids=(slot_ids > 0).long(),
        )
        pairs = token_pairs(relations, links, slot_ids, attention_mask)
        is_packed = rounded_up(attention_mask)
        states = states[is_packed]
        for layer, link_bias in zip(self.encoder.encoder.layer, self.link_biases, strict=True):
            states = run_layer(layer, states, is_packed, link_bias(pairs))
        states = unpack(states, is_packed)

        is_word = ((slot_ids == 0) & attention_mask)[:, : links.shape[1]]
        words = states[:, : links.shape[1]]
        with without_autocast(links):
            slots = members.mT @ states / members.sum(1).clamp(min=1)[..., None]
            logits = self.heads(words, is_word, slots, slot_features, table_ids, links)
        return TableParserOutput(frame_loss(logits, labels) if labels else None, logits)

    @classmethod
    def from_processor(cls, processor: TableParserProcessor) -> Self:
        """Untrained, over the processor's base encoder."""
        model = cls(processor.config)
        model.load_state_dict(processor.base_weights(), strict=False)
        model.encoder.embeddings.word_embeddings.requires_grad_(False)
        model.processor = processor
        return model

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: Any = SHIPPED, *args: Any, **kwargs: Any
    ) -> Any:
        """By default, the checkpoint that ships with the package."""
        name = str(pretrained_model_name_or_path)
        processor = cls.processor_class.from_pretrained(name, **kwargs)
        wants_report = kwargs.pop("output_loading_info", False)
        kwargs |= {"use_safetensors": True, "output_loading_info": True}
        kwargs["device_map"] = whole_device_map(kwargs.get("device_map"))
        is_delta = processor.config.base_fingerprint is not None
        try:
            if is_delta:
                path = cached_file(name, DELTA_NAME, **hub_options(kwargs))
                kwargs["state_dict"] = add_delta(path, processor.base_weights())
                kwargs["config"] = kwargs.get("config") or processor.config
            model, report = super().from_pretrained(None if is_delta else name, *args, **kwargs)
        except (OSError, SafetensorError, RuntimeError) as error:
            raise InputError(f"Cannot load the weights of checkpoint {name}: {error}") from error
        # Transformers would go on with random weights in place of the missing ones.
        if misfits := sorted({*report["missing_keys"], *report["unexpected_keys"]}):
            raise InputError(f"The weights of {name} do not fit its config, from {misfits[0]} on.")
        model.config.base_fingerprint = None
        model.processor, processor.config = processor, model.config
        return (model, report) if wants_report else model

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """A whole checkpoint, which loads offline."""
        folder = Path(save_directory)
        upload = take_upload_options(folder, kwargs)
        is_main = kwargs.get("is_main_process", True)
        if self.processor is not None and is_main:
            self.processor.save_pretrained(folder)
        with writing_to(folder):
            super().save_pretrained(folder, **kwargs)
        for weights in folder.glob("*.safetensors") if is_main else ():
            shutil.copymode(folder / "config.json", weights)  # safetensors ignores the umask
        if upload and is_main:
            self.push_to_hub(**upload)

    def _save_delta(self, folder: Path) -> None:
        """As the package ships it."""
        config, base = copy.deepcopy(self.config), self.processor.base_weights()
        config.base_fingerprint = weights_fingerprint(base)
        config.save_pretrained(folder)
        save_delta(self.state_dict(), base, folder)
        shutil.copymode(folder / "config.json", folder / DELTA_NAME)
