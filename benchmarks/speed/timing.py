"""Time two ways of doing one job alternately, so that a busy machine slows both alike."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import torch


class Figure(NamedTuple):
    work: str
    against: str
    target: str
    result: str


def seconds(job: Callable[[], object], calls: int = 1) -> float:
    wait = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    wait()
    start = time.perf_counter()
    for _ in range(calls):
        job()
    wait()
    return (time.perf_counter() - start) / calls


def compare(ours: Callable, theirs: Callable, repeats: int = 5, calls: int = 1) -> str:
    """How many times faster ours is. The caller has run both once, to check their answers."""
    return ratio([(seconds(ours, calls), seconds(theirs, calls)) for _ in range(repeats)])


def ratio(pairs: list[tuple[float, float]]) -> str:
    """The median ratio with its range, then both median times."""
    ratios = [theirs / ours for ours, theirs in pairs]
    ours, theirs = (duration(statistics.median(side)) for side in zip(*pairs, strict=True))
    spread = f"{_rounded(min(ratios))} to {_rounded(max(ratios))}"
    return f"**{_rounded(statistics.median(ratios))}×** ({spread}): {ours} against {theirs}"


def size_ratio(ours: int, theirs: int) -> str:
    return f"**{_rounded(theirs / ours)}×**: {ours / 1e6:.0f} MB against {theirs / 1e6:.0f} MB"


def duration(time_taken: float) -> str:
    return f"{_rounded(time_taken)} s" if time_taken >= 1 else f"{_rounded(time_taken * 1000)} ms"


def _rounded(number: float) -> str:
    return f"{number:.0f}" if number >= 10 else f"{number:.2g}"
