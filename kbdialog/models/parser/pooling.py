"""Where no one reading is sure enough, a reply may be right for several at once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...engine.query import Term, rewrite
from .readings import REFUSED, Reading

_LEAST_RIVAL = 0.2
_PARTS = ("where", "select", "group", "order", "check")


def pooled(readings: Sequence[Reading]) -> Iterator[Reading]:
    """Replies that cover the likeliest reading and some rivals, with their joint probability."""
    best, *rivals = readings
    if best.lacks_value:  # whichever column it is, the table cannot answer
        alike = (each for each in readings if each.lacks_value or each.outcome == REFUSED)
        yield replace(best, probability=sum(each.probability for each in alike))
    for rival in (each for each in rivals[:1] if each.probability >= _LEAST_RIVAL):
        probability = best.probability + rival.probability
        for wider, other in ((best, rival), (rival, best)):
            if _shows_more(wider, other):
                yield replace(wider, probability=probability)
        if _differ_in_a_column(best, rival):  # two edits make a question back
            yield replace(best, edits=[*best.edits, *rival.edits], probability=probability)


def _shows_more(wider: Reading, other: Reading) -> bool:
    """Whether it gives the same rows, with all the other's columns and more."""
    if not all(each.asks and len(each.queries) == 1 for each in (wider, other)):
        return False
    (ours,), (theirs,) = wider.queries, other.queries
    is_plain = ours.lists_rows and theirs.lists_rows and wider.page_length == other.page_length
    is_whole = not all(term.column for term in (*ours.select, *theirs.select))
    has_more = set(theirs.select) < set(ours.select) and not is_whole
    return is_plain and has_more and ours.but(select=()) == theirs.but(select=())


def _differ_in_a_column(*readings: Reading) -> bool:
    """Only then can a question back say the difference in a few words."""
    if not all(each.asks and len(each.edits) == 1 for each in readings):
        return False
    ours, theirs = (dict(each.edits[0]) for each in readings)
    changed = [name for name in ours if ours[name] != theirs[name] and name != "guesses"]
    if len(changed) != 1 or changed[0] not in _PARTS:
        return False
    shapes = [rewrite(each[changed[0]], _without_column) for each in (ours, theirs)]
    return bool(shapes[0] == shapes[1])


def _without_column(node: Any) -> Any:
    return node.but(table=None, column="") if isinstance(node, Term) and node.column else node
