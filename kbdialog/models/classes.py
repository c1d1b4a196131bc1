"""The models by name, and loading whichever one a checkpoint holds."""

from typing import Any

from transformers import PreTrainedConfig

from ..errors import InputError
from .cmet.modeling import CmetForDialogue
from .common.modeling import DialogueModel
from .eco.modeling import EcoForConditionalGeneration
from .parser.modeling import TableParserForDialogue

# Those that write replies, and are trained for one table.
MODEL_CLASSES: dict[str, type[DialogueModel]] = {
    "eco": EcoForConditionalGeneration,
    "cmet": CmetForDialogue,
}
CHECKPOINT_CLASSES: dict[str, Any] = {
    **MODEL_CLASSES,
    TableParserForDialogue.config_class.model_type: TableParserForDialogue,
}


def model_class(name: str) -> type[DialogueModel]:
    if name not in MODEL_CLASSES:
        raise InputError(
            f"Unknown model {name!r}. Choose from: {', '.join(MODEL_CLASSES)}, parser."
        )
    return MODEL_CLASSES[name]


def load_model(checkpoint: str, **hub_options: Any) -> Any:
    try:
        name = PreTrainedConfig.get_config_dict(checkpoint, **hub_options)[0].get("model_type")
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"Cannot open checkpoint {checkpoint}: {reason}") from error
    if name not in CHECKPOINT_CLASSES:
        raise InputError(
            f"{checkpoint} is no kbdialog checkpoint: config.json is missing or foreign."
        )
    return CHECKPOINT_CLASSES[name].from_pretrained(checkpoint, **hub_options)
