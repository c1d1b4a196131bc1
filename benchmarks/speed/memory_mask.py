"""CMET's memory generator at the paper's width, against the dense mask of section 3.3.1."""

from collections.abc import Iterator
from itertools import accumulate
from unittest.mock import patch

import torch
from timing import Figure, compare, size_ratio
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.profiler import profile

from kbdialog import CmetConfig
from kbdialog.models.cmet.memory import MemoryGenerator, MemoryLayer

ROWS, COLUMNS, BLOCK = 1000, 8, 32


def dense_attend(layer, states, rows):
    ids = torch.nn.functional.pad(rows.flatten(1), (1, 0), value=-2)
    is_summary = ids == -2
    mask = (ids[:, :, None] == ids[:, None]) | is_summary[:, None] | is_summary[:, :, None]
    return layer.attention(states, *layer.attention.project(states), mask[:, None])


def peak_bytes(job, device: str) -> int:
    if device != "cpu":
        torch.cuda.reset_peak_memory_stats()
        before, _ = torch.cuda.memory_allocated(), job()
        return torch.cuda.max_memory_allocated() - before
    with profile(profile_memory=True) as profiler:
        job()
    events = [e for e in profiler.profiler.kineto_results.events() if e.name() == "[memory]"]
    return max(accumulate(e.nbytes() for e in sorted(events, key=lambda e: e.start_ns())))


@torch.no_grad()
def measure(device: str, **_: object) -> Iterator[Figure]:
    config = CmetConfig()
    generator = MemoryGenerator(config).to(device).eval()
    rows = torch.arange(ROWS * COLUMNS, device=device).view(1, -1, BLOCK) // COLUMNS
    entities = torch.randn(*rows.shape, config.hidden_size, device=device)

    def ours():
        return generator(entities, rows, entities[:, 0])[0]

    def theirs():
        with patch.object(MemoryLayer, "attend", dense_attend):
            return ours()

    torch.testing.assert_close(ours(), theirs(), rtol=1e-3, atol=1e-4)
    work, peak = f"CMET's memory, {ROWS:,} rows of {COLUMNS}", peak_bytes(ours, device)
    with sdpa_kernel(SDPBackend.MATH):
        plain = size_ratio(peak, peak_bytes(theirs, device))
    yield Figure(f"{work}, peak memory", "the dense mask, with its matrix of scores", "8×", plain)
    against = "the dense mask, in fused attention"
    yield Figure(
        f"{work}, peak memory", against, "8×", size_ratio(peak, peak_bytes(theirs, device))
    )
    yield Figure(f"{work}, time", against, "1×", compare(ours, theirs, 3))
