"""Counting and averaging for entity F1. The protocols differ in what they count."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple


class Counts(NamedTuple):
    """One turn's entities."""

    domain: str
    correct: int
    surplus: int
    missed: int


def count(domain: str, gold: Collection[str], predicted: Collection[str]) -> Counts:
    """A gold entity counts as often as it is listed; a surplus one counts once."""
    correct = sum(entity in predicted for entity in gold)
    return Counts(domain, correct, len(set(predicted) - set(gold)), len(gold) - correct)


def micro_f1(turns: Iterable[Counts]) -> float:
    scored = _scored(turns)
    correct = sum(turn.correct for turn in scored)
    wrong = sum(turn.surplus + turn.missed for turn in scored)
    return 200 * correct / (2 * correct + wrong) if correct else 0.0


def macro_f1(turns: Iterable[Counts]) -> float:
    return mean([micro_f1([turn]) for turn in _scored(turns)])


def by_domain(turns: Iterable[Counts], f1: Callable[[list[Counts]], float]) -> dict[str, float]:
    domains = defaultdict(list)
    for turn in turns:
        domains[turn.domain].append(turn)
    return {domain: f1(domains[domain]) for domain in sorted(domains)}


def mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 0.0


def _scored(turns: Iterable[Counts]) -> list[Counts]:
    """Every protocol skips a turn without gold entities, whatever was predicted."""
    return [turn for turn in turns if turn.correct or turn.missed]
