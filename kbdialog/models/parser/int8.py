"""Matrix products in 8-bit integers, which are quicker on a CPU made for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn

_STEPS = 127
# Without these instructions, PyTorch falls back on a loop that is slower than floats.
IS_SUPPORTED = bool(torch.cpu.get_capabilities().get("avx512_vnni"))
_is_wanted = ContextVar("is_wanted", default=False)


@contextmanager
def in_int8(is_wanted: bool = True) -> Iterator[None]:
    """For inference, in this thread."""
    token = _is_wanted.set(is_wanted)
    try:
        yield
    finally:
        _is_wanted.reset(token)


def quantised(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Bytes, and a scale for each row."""
    scale = rows.abs().amax(1, keepdim=True).clamp_(min=1e-12) / _STEPS
    return (rows / scale).round_().to(torch.int8), scale


class QuickLinear(nn.Linear):
    """Each token has its own scale, so that the rest of a batch cannot change its result."""

    _packed: tuple[tuple[int, int], Tensor, Tensor] | None = None

    def reset_parameters(self) -> None:
        """Its weights are always loaded, and drawing them first would slow the start."""

    def forward(self, states: Tensor) -> Tensor:
        if not (_is_wanted.get() and IS_SUPPORTED and states.is_cpu):
            self._packed = None if torch.is_grad_enabled() else self._packed
            return super().forward(states)
        version, packed = (self.weight.data_ptr(), self.weight._version), self._packed
        if packed is None or packed[0] != version:
            weight, scale = quantised(self.weight.detach().float())
            packed = self._packed = (version, weight.T.contiguous(), scale.T)
        tokens, scale = quantised(states.float())
        products = torch._int_mm(tokens, packed[1]) * scale
        return torch.addcmul(self.bias, products, packed[2]).to(states.dtype)
