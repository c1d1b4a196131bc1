"""A checkpoint that holds only what training changed. The base encoder is fetched by name."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from ...errors import InputError
from .int8 import quantised

DELTA_NAME = "delta.safetensors"
_SCALE = ":scale"
Weights = Mapping[str, Tensor]


@contextmanager
def downloading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot download the base encoder {name}. It is needed once, and then cached. For "
            "use offline, call `save_pretrained` on a machine that is online, and copy the folder."
        ) from error


def check_base(config: Any, base: Weights, checkpoint: Any) -> None:
    if config.base_fingerprint not in (None, weights_fingerprint(base)):
        raise InputError(f"{config.pretrained} has changed since {checkpoint} was trained on it.")


def weights_fingerprint(weights: Weights) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(weights[name].flatten()[:64].half().numpy().tobytes())
    return digest.hexdigest()[:16]


def save_delta(weights: Weights, base: Weights, folder: Path) -> None:
    """A change to a matrix is stored in bytes, with a scale for each row."""
    stored: dict[str, Tensor] = {}
    for name, weight in weights.items():
        change = weight.cpu() - base.get(name, 0)
        if name in base and change.dim() == 2 and change.any():
            stored[name], stored[name + _SCALE] = quantised(change)
        elif name not in base or change.any():
            stored[name] = change.half()
    save_file(stored, folder / DELTA_NAME)


def add_delta(path: str | Path, base: Weights) -> dict[str, Tensor]:
    try:
        stored = load_file(path)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    changes = {
        name: change.float() * stored.get(name + _SCALE, 1)
        for name, change in stored.items()
        if not name.endswith(_SCALE)
    }
    return {**base, **{name: change + base.get(name, 0) for name, change in changes.items()}}
