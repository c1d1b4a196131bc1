"""`TableParserForDialogue`: the network as a Transformers model."""

import copy
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from safetensors import SafetensorError
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput, cached_file

from ...errors import InputError
from ..common.checkpoints import hub_options, save_whole
from ..common.devices import whole_device_map
from .configuration import TableParserConfig
from .delta import DELTA_NAME, add_delta, save_delta, weights_fingerprint
from .layers import SilentLinear
from .network import Network
from .processing import TableParserProcessor
from .shipped import SHIPPED


@dataclass
class TableParserOutput(ModelOutput):
    loss: Tensor | None = None
    logits: dict[str, Tensor] | None = None  # by decision


class TableParserForDialogue(Network, PreTrainedModel):
    """It holds no table. `pipeline("kb-dialogue")` joins it to one."""

    config_class = TableParserConfig
    processor_class = TableParserProcessor
    output_class = TableParserOutput
    processor: Any = None
    accepts_loss_kwargs = False
    _supports_sdpa = True

    if TYPE_CHECKING:  # `nn.Module` would have Transformers' own attributes be tensors

        def __getattr__(self, name: str) -> Any: ...

    def __init__(self, config: TableParserConfig) -> None:
        PreTrainedModel.__init__(self, config)
        self.add_layers(config.encoder)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, SilentLinear):
            init.zeros_(module.weight)
        else:
            super()._init_weights(module)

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
        save_whole(self, super().save_pretrained, save_directory, **kwargs)

    def _save_delta(self, folder: Path) -> None:
        """As the package ships it."""
        config, base = copy.deepcopy(self.config), self.processor.base_weights()
        config.base_fingerprint = weights_fingerprint(base)
        config.save_pretrained(folder)
        save_delta(self.state_dict(), base, folder)
        shutil.copymode(folder / "config.json", folder / DELTA_NAME)
