"""A running average of the weights, which is what gets scored and saved."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import nn
from transformers import TrainerCallback, TrainerState

_LIVE_WEIGHTS_NAME = "live_weights.safetensors"


class WeightAverage(TrainerCallback):
    """The model holds the optimiser's live weights during a step, and their average between steps.

    Step t counts in proportion to t(t + 1)(t + 2), so there is no horizon to fit to a run's length.
    """

    def __init__(self, model: nn.Module) -> None:
        self._weights = dict(model.named_parameters())
        self._set_aside = {name: weight.detach().clone() for name, weight in self._weights.items()}

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        self._swap()

    @torch.no_grad()
    def on_step_end(self, args: Any, state: TrainerState, *_: Any, **__: Any) -> None:
        self._swap()
        for name, average in self._weights.items():
            average.lerp_(self._set_aside[name], 4 / (state.global_step + 3))

    def save(self, checkpoint: str) -> None:
        save_file(self._set_aside, Path(checkpoint, _LIVE_WEIGHTS_NAME))

    def load(self, checkpoint: str) -> None:
        for name, weight in load_file(Path(checkpoint, _LIVE_WEIGHTS_NAME)).items():
            self._set_aside[name].copy_(weight)

    def _swap(self) -> None:
        for name, weight in self._weights.items():
            weight.data, self._set_aside[name] = self._set_aside[name], weight.data
