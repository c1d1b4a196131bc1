"""A condition's values, on the scale of its column."""

from dataclasses import replace
from datetime import datetime

from ..kb.column import Column
from ..kb.values.periods import read_period
from .operators import ON_SPELLING, Span
from .query import Condition, Scalar
from .refusals import Declined
from .schema import ColumnSchema, Schema


def measured(schema: Schema, condition: Condition) -> ColumnSchema | None:
    """The column whose scale a condition's values are on. A count has none."""
    is_count = condition.aggregate in ("count", "distinct_count")
    return None if is_count or condition.column is None else schema.column(condition)


def settle(condition: Condition, column: ColumnSchema | None, now: datetime) -> Condition:
    """Pin each date, so that the query means the same tomorrow, and check every value."""
    values = condition.values
    if condition.operator in ON_SPELLING or (column and column.holds == "text"):
        return condition.but(values=tuple(map(_spelling, values)))
    if column and column.holds == "moment":
        periods = [read_period(_spelling(v), now, column.format.date_order) for v in values]
        values = tuple(p.iso() if p else v for p, v in zip(periods, values, strict=True))
    settled = condition.but(values=values)
    spans(settled, column)
    return settled


def spans(condition: Condition, column: ColumnSchema | None) -> list[Span]:
    if condition.operator in ON_SPELLING or (column and column.holds == "text"):
        return [Span(value, value) for value in condition.values]
    found = [_span(value, column) for value in condition.values]
    if None in found:
        raise Declined("bad_value", term=condition, value=str(condition.values[found.index(None)]))
    return list(filter(None, found))


def _span(value: Scalar, column: ColumnSchema | None) -> Span | None:
    if column and column.holds == "moment":
        period = read_period(_spelling(value))
        return period and Span(*period)
    number = _number(value, column) if isinstance(value, str) else value
    if number is None:
        return None
    number = int(number) if number == int(number) and abs(number) < 2**63 else number
    return Span(number, number)


def _number(text: str, column: ColumnSchema | None) -> float | None:
    if text.isascii() and text.isdecimal() and len(text) < 19:
        return None if column and column.type == "time" else int(text)  # a float would round it
    if column is None:
        return None
    form = replace(column.format, type="number", unit="") if column.is_numbered else column.format
    return Column(column.name, form, 0, 0, []).read(text)


def _spelling(value: Scalar) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
