"""A checkpoint that holds only what training changed. The base encoder is fetched by name."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import AutoTokenizer, BertModel

from ...errors import InputError

DELTA_NAME = "delta.safetensors"
_SCALE, _STEPS = ":scale", 127
Weights = Mapping[str, Tensor]


def load_base(name: str, **options: Any) -> tuple[Any, Any]:
    """Its encoder, and a tokenizer for which "[SEP]" in a message is plain text."""
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, split_special_tokens=True, **options)
        return BertModel.from_pretrained(name, use_safetensors=True, **options), tokenizer
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot download the base encoder {name}. It is needed once, and then cached. For "
            "use offline, call `save_pretrained` on a machine that is online, and copy the folder."
        ) from error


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
            scale = change.abs().amax(1, keepdim=True).clamp(min=1e-12) / _STEPS
            stored |= {name: (change / scale).round().to(torch.int8), name + _SCALE: scale}
        elif name not in base or change.any():
            stored[name] = change.half()
    save_file(stored, folder / DELTA_NAME)


def add_delta(path: str, base: Weights) -> dict[str, Tensor]:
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
