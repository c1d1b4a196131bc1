"""Which device a model runs on. These models are small, so each stays whole on one."""

from collections.abc import Mapping
from typing import Any

import torch

from ...errors import InputError

_AUTOMATIC = (None, "auto", "balanced", "balanced_low_0", "sequential")


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or by default the machine's accelerator if it has one."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name in _AUTOMATIC:
        return accelerator or torch.device("cpu")
    count = torch.accelerator.device_count() if accelerator else 0
    known = ["cpu", *([accelerator.type] if accelerator else [])]
    known += [f"{known[-1]}:{index}" for index in range(count)]
    if name not in known:
        raise InputError(f"This machine has no device {name!r}. Choose from: {', '.join(known)}.")
    return torch.device(name)


def whole_device_map(device_map: Any) -> Any:
    """A `device_map` that does not split the model, whose tied weights serve every stage."""
    if isinstance(device_map, Mapping) and len(set(device_map.values())) > 1:
        raise InputError("`device_map` cannot split this model. Name one device, or pass 'auto'.")
    return choose_device() if device_map and device_map in _AUTOMATIC else device_map
