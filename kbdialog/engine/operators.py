"""Each operator's SQL and English, and the columns that it suits."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from .backends.cells import Cells, Sql
from .query import OperatorName


class Span(NamedTuple):
    """A value to compare with. A month has two ends; those of a number are the same."""

    low: Any
    high: Any


class Operator(NamedTuple):
    suits: Collection[str]  # what a column may hold
    arity: int | None  # None for one value or more
    sql: Callable[[Cells, Sequence[Span]], Sql]
    words: str
    date_words: str | None = None  # for dates and times of day


def _is(cells: Cells, spans: Sequence[Span]) -> Sql:
    points = [span.low for span in spans if span.low == span.high]
    ranges = [_between(cells, [span]) for span in spans if span.low != span.high]
    return sa.or_(*([cells.holds(points)] if points else []), *ranges)


def _between(cells: Cells, spans: Sequence[Span]) -> Sql:
    low, high = min(span.low for span in spans), max(span.high for span in spans)
    return cells.compare(lambda value: value.between(sa.literal(low), sa.literal(high)))


def _bound(sign: str, end: int) -> Callable[[Cells, Sequence[Span]], Sql]:
    return lambda cells, spans: cells.compare(
        lambda value: value.bool_op(sign)(sa.literal(spans[0][end]))
    )


def _like(before: str, after: str) -> Callable[[Cells, Sequence[Span]], Sql]:
    def sql(cells: Cells, spans: Sequence[Span]) -> Sql:
        plain = spans[0].low.lower().replace("/", "//").replace("%", "/%").replace("_", "/_")
        return sa.func.lower(cells.text).like(sa.literal(before + plain + after), escape="/")

    return sql


def _negated(test: Callable[[Cells, Sequence[Span]], Sql]) -> Callable[..., Sql]:
    return lambda cells, spans: cells.value.is_not(None) & ~test(cells, spans)


def _is_exactly(cells: Cells, spans: Sequence[Span]) -> Sql:
    spelt = cells.is_spelt([span.low for span in spans])
    return spelt if all(span.low for span in spans) else spelt | cells.cell.is_(None)


_ANY, _ORDERED = ("text", "number", "moment"), ("number", "moment")
OPERATORS: dict[OperatorName, Operator] = {
    "is": Operator(_ANY, None, _is, "{0}"),
    "is_not": Operator(_ANY, None, _negated(_is), "other than {0}"),
    "is_exactly": Operator(_ANY, None, _is_exactly, "{0}"),
    "<": Operator(_ORDERED, 1, _bound("<", 0), "under {0}", "before {0}"),
    "<=": Operator(_ORDERED, 1, _bound("<=", 1), "of at most {0}", "no later than {0}"),
    ">": Operator(_ORDERED, 1, _bound(">", 1), "over {0}", "after {0}"),
    ">=": Operator(_ORDERED, 1, _bound(">=", 0), "of at least {0}", "no earlier than {0}"),
    "between": Operator(_ORDERED, 2, _between, "from {0} to {1}"),
    "contains": Operator(_ANY, 1, _like("%", "%"), "containing “{0}”"),
    "lacks": Operator(_ANY, 1, _negated(_like("%", "%")), "not containing “{0}”"),
    "starts_with": Operator(_ANY, 1, _like("", "%"), "starting with “{0}”"),
    "ends_with": Operator(_ANY, 1, _like("%", ""), "ending in “{0}”"),
    "empty": Operator(_ANY, 0, lambda cells, _: cells.is_empty, "left empty"),
    "filled": Operator(_ANY, 0, lambda cells, _: ~cells.is_empty, "filled in"),
    "unreadable": Operator(
        _ANY, 0, lambda cells, _: cells.value.is_(None) & ~cells.is_empty, "that cannot be read"
    ),
}
ON_SPELLING = ("is_exactly", "contains", "lacks", "starts_with", "ends_with")
BOUNDS = ("<", "<=", ">", ">=", "between")
