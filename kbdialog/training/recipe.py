"""Recipes: TOML files with a model's settings and its `TrainingArguments`."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from math import isfinite
from pathlib import Path
from typing import Any

from huggingface_hub.errors import StrictDataclassError
from transformers import CONFIG_MAPPING, TrainingArguments

from ..data.benchmarks import BENCHMARKS
from ..errors import InputError
from ..models.classes import model_class
from ..models.common.configuration import DialogueConfig

SYNTHETIC = "synthetic"  # the data set of a run on the user's own table
_FOLDER = Path(__file__).parent / "recipes"
_SECTIONS = ("model", "generation", "training", "simulation", "optimizer")
_OPTIMIZER_KEYS = ("muon", "embedding_learning_rate", "average_weights")
Settings = dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    model_name: str
    name: str
    model: Settings
    generation: Settings
    training: Settings
    simulation: Settings  # of synthetic dialogues; empty for none
    optimizer: Settings

    def config(self) -> DialogueConfig:
        try:
            return model_class(self.model_name).config_class(**self.model)
        except (StrictDataclassError, TypeError) as error:
            raise InputError(f"Recipe {self.name}: {' '.join(str(error).split())}") from error


def load_recipe(model_name: str, name: str, dataset: str | None = None) -> Recipe:
    """A built-in recipe, or a file that changes one. `[datasets.NAME]` holds per-data changes."""
    config_class = model_class(model_name).config_class
    settings = read_recipe(model_name, name, dataset)
    check_keys(settings, _SECTIONS, name, "")
    recipe = Recipe(model_name, name, *(settings.get(section, {}) for section in _SECTIONS))
    check_keys(recipe.simulation, ("turns", "computes"), name, "simulation.")
    check_number(recipe.simulation, "simulation.turns", name, whole=True, least=0)
    check_keys(recipe.optimizer, _OPTIMIZER_KEYS, name, "optimizer.")
    check_number(recipe.optimizer, "optimizer.embedding_learning_rate", name, least=0)
    check_keys(recipe.model, field_names(config_class), name, "model.")
    _settle_generation(recipe.generation, name)
    check_keys(recipe.training, field_names(TrainingArguments), name, "training.")
    if recipe.training.get("label_smoothing_factor"):
        raise InputError(
            f"Recipe {name}: `training.label_smoothing_factor` would drop all but the reply's "
            "loss. Set `model.label_smoothing`."
        )
    if isinstance(backbone := recipe.model.get("backbone"), dict):
        family = backbone.get("model_type", "bart")
        check_keys({family: None}, ("bart", "t5"), name, "model.backbone.model_type = ")
        check_keys(
            backbone, ["model_type", *field_names(CONFIG_MAPPING[family])], name, "model.backbone."
        )
    recipe.config()
    return recipe


def _settle_generation(generation: Settings, name: str) -> None:
    """Transformers would object only at the first save."""
    check_keys(generation, ("num_beams", "length_penalty"), name, "generation.")
    check_number(generation, "generation.num_beams", name, whole=True, least=1)
    check_number(generation, "generation.length_penalty", name)
    if generation.get("num_beams", 1) == 1:
        generation.pop("length_penalty", None)  # it ranks beams, and may come from the base recipe


def _built_in(model_name: str) -> dict[str, Path]:
    paths = sorted(_FOLDER.glob(f"{model_name}-*.toml"), key=lambda p: p.stem)
    return {path.stem.removeprefix(f"{model_name}-"): path for path in paths}


def read_recipe(
    model_name: str, name: str, dataset: str | None, default: str = "default"
) -> Settings:
    """A file that names no `base` changes `default`."""
    name, built_in = default if name == "default" else name, _built_in(model_name)
    try:
        settings = tomllib.loads(built_in.get(name, Path(name)).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        names = " or ".join(dict.fromkeys(["default", *built_in]))
        raise InputError(
            f"Recipe {name} is not {names}, nor a readable TOML file: {error}"
        ) from error
    base: Settings = {}
    if (base_name := settings.pop("base", None if name in built_in else default)) is not None:
        check_keys({str(base_name): None}, ["default", *built_in], name, "base = ")
        base = read_recipe(model_name, base_name, dataset, default)
    per_dataset = settings.pop("datasets", {})
    check_keys(per_dataset, [*BENCHMARKS, SYNTHETIC], name, "datasets.")
    return _merge(_merge(base, settings), per_dataset.get(dataset, {}))


def _merge(base: Settings, changes: Settings) -> Settings:
    merged = dict(base)
    for key, value in changes.items():
        old = base.get(key)
        # A backbone of another family shares no settings with the old one.
        is_update = isinstance(value, dict) and isinstance(old, dict) and "model_type" not in value
        merged[key] = _merge(base[key], value) if is_update else value
    return merged


def field_names(cls: Any) -> list[str]:
    return [field.name for field in fields(cls)]


def check_number(
    section: Settings, path: str, recipe: str, whole: bool = False, least: int | None = None
) -> None:
    if (value := section.get(path.rpartition(".")[2])) is None:
        return
    is_number = type(value) is int or (type(value) is float and not whole and isfinite(value))
    if not is_number or (least is not None and value < least):
        wanted = "a whole number" if whole else "a number"
        bound = "" if least is None else f", {least} or more"
        raise InputError(f"Recipe {recipe}: `{path}` must be {wanted}{bound}.")


def check_keys(settings: Mapping[str, Any], known: Collection[str], recipe: str, at: str) -> None:
    """Configs accept misspelt keywords in silence, so recipes are checked here."""
    if not isinstance(settings, Mapping):
        raise InputError(f"Recipe {recipe}: `{at.rstrip('.')}` must be a [section].")
    for key in settings:
        if key not in known:
            hint = "".join(f" Did you mean `{at}{k}`?" for k in get_close_matches(key, known, 1))
            raise InputError(f"Recipe {recipe} has an unknown key, `{at}{key}`.{hint}")
