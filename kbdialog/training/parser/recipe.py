"""The parser's recipes: a mix of turns, `TrainingArguments`, and maybe a stage to go on from."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import torch
from huggingface_hub.errors import StrictDataclassError
from transformers import TrainingArguments

from ...errors import InputError
from ...models.parser.configuration import TableParserConfig
from ..recipe import Settings, check_keys, check_number, field_names, read_recipe
from .corpus import PARTS


@dataclass(frozen=True)
class ParserRecipe:
    name: str
    model: Settings
    turns: Settings  # how many to draw from each part of the corpus
    optimizer: Settings
    training: Settings
    start: str | None = None  # the recipe that is trained first, for this one to go on from

    @classmethod
    def load(cls, name: str, parts: Sequence[str], default: str) -> "ParserRecipe":
        known = {
            "model": field_names(TableParserConfig),
            "turns": parts,
            "optimizer": ["new_learning_rate", "start_share"],
            "training": field_names(TrainingArguments),
        }
        settings = read_recipe("parser", name, None, default)
        check_keys(settings, [*known, "start"], name, "")
        for section, keys in known.items():
            check_keys(settings.setdefault(section, {}), keys, name, f"{section}.")
        for part in parts:
            check_number(settings["turns"], f"turns.{part}", name, whole=True, least=0)
        check_number(settings["optimizer"], "optimizer.new_learning_rate", name, least=0)
        check_number(settings["optimizer"], "optimizer.start_share", name, least=0)
        if settings["optimizer"].get("start_share", 0) > ("start" in settings):
            raise InputError(
                f"Recipe {name}: `optimizer.start_share` is at most 1, with a `start`."
            )
        return cls(name, **settings)

    def config(self) -> TableParserConfig:
        try:
            return TableParserConfig(**self.model)
        except (StrictDataclassError, TypeError) as error:
            raise InputError(f"Recipe {self.name}: {' '.join(str(error).split())}") from error

    def for_device(self, device: torch.device) -> "ParserRecipe":
        """A CPU without instructions for bfloat16 would take many times as long in it."""
        has_bf16 = any("bf16" in name and has for name, has in torch.cpu.get_capabilities().items())
        is_kept = device.type != "cpu" or has_bf16
        return self if is_kept else replace(self, training=self.training | {"bf16": False})

    def to_json(self) -> Settings:
        settings = {name: value for name, value in asdict(self).items() if value is not None}
        return {"model_name": "parser"} | settings


def stages_of(name: str) -> list[ParserRecipe]:
    """In the order of training. A file changes the first, and is one stage, unless it says more."""
    last = ParserRecipe.load(name, PARTS, "second" if name == "default" else "first")
    if last.start is None:
        return [last]
    first = ParserRecipe.load(str(last.start), PARTS, "first")
    if first.start is not None:
        raise InputError(f"Recipe {name}: `start` must name a recipe with no `start` of its own.")
    if last.model:
        raise InputError(f"Recipe {name}: it keeps the [model] of its `start` as it is.")
    return [first, last]
