"""Where no one reading is sure enough, a reply may be right for several at once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...engine.backends.backend import TimeLimitError
from ...engine.query import Query, Term, rewrite
from ...engine.replies import Reply
from .readings import REFUSED, Reading

_LEAST_RIVAL, _LEAST_RUN, _MOST_RUN = 0.2, 0.04, 4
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
            if _covers(wider, other):
                yield replace(wider, probability=probability)
        if _differ_in_a_column(best, rival) or _count_or_add(best, rival):
            # Two edits make a question back.
            yield replace(best, edits=[*best.edits, *rival.edits], probability=probability)


def agreeing(readings: Sequence[Reading], run: Callable[[Reading], Reply]) -> Iterator[Reading]:
    """The likeliest reading, with the probability of all that give its very result when run.

    A title may stand in two columns, or a city be its own country.
    """
    best, *rivals = readings[:_MOST_RUN]
    alike = [
        each
        for each in rivals
        if each.probability >= _LEAST_RUN and _are_single(best, each) and _same_request(best, each)
    ]
    same = []
    with suppress(TimeLimitError):  # which must not fail a turn that could still ask or decline
        if alike and (reply := run(best))["status"] == "answer":
            same = [best, *(each for each in alike if run(each)["result"] == reply["result"])]
    if same:
        yield replace(best, probability=sum(each.probability for each in same))


def _same_request(*readings: Reading) -> bool:
    requests = {(q.table, q.select, q.group, q.check) for each in readings for q in each.queries}
    return len(requests) == 1


def _are_single(*readings: Reading) -> bool:
    return all(each.asks and len(each.queries) == len(each.edits) == 1 for each in readings)


def _covers(wider: Reading, other: Reading) -> bool:
    """Whether its reply says all that the other's would."""
    if not _are_single(wider, other) or wider.page_length != other.page_length:
        return False
    (ours,), (theirs,) = wider.queries, other.queries
    return ours.lists_rows and (_shows_more(ours, theirs) or theirs == _total_told_by(ours))


def _total_told_by(query: Query) -> Query | None:
    """A search gives its count, and the top row gives the highest or the lowest value."""
    plain = Query(table=query.table, where=query.where)
    if query == plain:
        return plain.but(select=(Term(table=query.table, aggregate="count"),))
    if len(query.order) == 1 and query == plain.but(order=query.order, top=1):
        end = "max" if query.order[0].descending else "min"
        return plain.but(select=(query.order[0].term.but(aggregate=end),))
    return None


def _shows_more(ours: Query, theirs: Query) -> bool:
    """Whether it gives the same rows, with all the other's columns and more."""
    is_whole = not all(term.column for term in (*ours.select, *theirs.select))
    has_more = set(theirs.select) < set(ours.select) and not is_whole
    return theirs.lists_rows and has_more and ours.but(select=()) == theirs.but(select=())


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


def _count_or_add(*readings: Reading) -> bool:
    """ "Sold the most" may mean the most rows, or the highest total of some column."""
    if not _are_single(*readings):
        return False
    ours, theirs = (rewrite(each.queries[0], _as_a_count) for each in readings)
    return bool(ours == theirs)


def _as_a_count(node: Any) -> Any:
    is_amount = isinstance(node, Term) and node.aggregate in ("count", "sum")
    return node.but(table=None, via=None, column=None, aggregate="count") if is_amount else node


def _without_column(node: Any) -> Any:
    return node.but(table=None, column="") if isinstance(node, Term) and node.column else node
