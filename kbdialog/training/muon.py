"""Muon (Jordan et al., 2024) for the layers' matrices, and AdamW for everything else.

`torch.optim.Muon` takes matrices alone, one at a time, and always in bfloat16, which many CPUs
emulate slowly. Here those of one shape go through one batched product.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers.modeling_layers import GradientCheckpointingLayer

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_ADAM_RMS = 0.2  # updates get the size of AdamW's, so that both share a learning rate


class Muon(torch.optim.AdamW):
    def __init__(
        self, model: nn.Module, lr: float, weight_decay: float, embedding_lr: float
    ) -> None:
        layers = (m for m in model.modules() if isinstance(m, GradientCheckpointingLayer))
        linears = (m for layer in layers for m in layer.modules() if isinstance(m, nn.Linear))
        matrices = {m.weight: None for m in linears if m.out_features > 1}
        embeddings = {m.weight: None for m in model.modules() if isinstance(m, nn.Embedding)}
        rest = [w for w in model.parameters() if w not in matrices and w not in embeddings]
        groups: list[dict[str, Any]] = [
            {"params": list(matrices), "weight_decay": weight_decay},
            {"params": rest},
            {"params": list(embeddings), "lr": embedding_lr},
        ]
        super().__init__(groups, lr, weight_decay=0, fused=True)
        self._step_supports_amp_scaling = False  # so that fp16's scaler skips a whole bad step

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group, by_shape = self.param_groups[0], defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                by_shape[weight.shape].append(weight)
        for shape, weights in by_shape.items():
            size = group["lr"] * _ADAM_RMS * max(shape) ** 0.5
            for weight, update in zip(weights, orthogonalise(self._nesterov(weights)), strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=size)
                weight.grad = None  # so that AdamW passes it by
        return super().step(closure)

    def _nesterov(self, weights: Sequence[Any]) -> Tensor:
        directions = []
        for weight in weights:
            state = self.state[weight]
            if not state:
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
            state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
            directions.append(weight.grad.lerp(state["momentum"], _MOMENTUM))
        return torch.stack(directions)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Each of (count, rows, columns) with its singular values pushed towards 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    x = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=1e-7)
    x = x.bfloat16() if x.is_cuda or torch.cpu.get_capabilities().get("avx512_bf16") else x
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.to(matrices.dtype)
