"""Run a query for totals, of all its rows or of groups."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from ..kb.values.periods import Period
from .backends.cells import Comparable, Sql
from .backends.native import spell
from .clauses import Clauses, Operands, is_ranked, ordered
from .operators import OPERATORS, Span
from .query import Order, Query, Term
from .results import Item, Record, Result, Value
from .view import Session

_FUNCTIONS: dict[str, Any] = {
    "sum": sa.func.sum,
    "mean": sa.func.avg,
    "min": sa.func.min,
    "max": sa.func.max,
}
# Totals are compared in millionths, so that 0.1 + 0.2 ties with 0.3 in any order of adding.
_GRAIN = 1e6
_DIGITS = 13


def total_rows(session: Session, query: Query, limit: int, operands: Operands) -> Result:
    totals = _Totals(session, query, operands)
    rows = session.fetch(totals.statement().limit(limit).offset(query.offset or None))
    first = rows[:1] or (session.fetch(totals.statement().limit(1)) if query.offset else [])
    result = Result(query, list(map(totals.item, rows)), first[0][-1] if first else 0)
    if first:
        result.matched = 0 if query.group else first[0][totals.size]
        counts = {term: int(first[0][place] or 0) for term, place in totals.skipped.items()}
        result.skipped = {term: count for term, count in counts.items() if count}
    return result


class _Totals:
    """Three SELECTs: the rows' values, their totals by group, and the groups that are asked for."""

    def __init__(self, session: Session, query: Query, operands: Operands) -> None:
        self.query, self.schema, self.operands = query, session.schema, operands
        self.clauses = Clauses(session.view, query.table, operands)
        self._values: list[Sql] = []  # of each row
        self._outputs: list[Sql] = []  # of each group
        self._keys: list[Sql] = []
        self._partition: list[Sql] = []
        self.sorted_by: dict[Term, int] = {}
        self.computed: dict[Term, int] = {}
        self.cells: dict[Term, int] = {}
        self.skipped: dict[Term, int] = {}

        tests = self.clauses.tests(query)
        self.size = self._output(sa.func.count())
        for term in query.group:
            self._group_by(term)
        for term in (*query.select, *(query.order if query.group else ())):
            if not term.aggregate and term.term not in self.sorted_by:
                self._show(term.term)
        for term in query.totals:
            self._total(term)
        rows = self.clauses.select(self._values or [sa.literal(1)], tests).subquery("matching")
        self.groups = sa.select(*self._outputs).select_from(rows).group_by(*self._keys)

    def _value(self, expression: Sql) -> Sql:
        name = f"value_{len(self._values)}"
        self._values.append(expression.label(name))
        return sa.column(name)

    def _output(self, expression: Sql) -> int:
        self._outputs.append(expression.label(f"output_{len(self._outputs)}"))
        return len(self._outputs) - 1

    def _group_by(self, term: Term) -> None:
        if term.column is None:
            keys = self.clauses.key(term.path)
            self._show(term)
        elif term.period:
            keys = [_period_number(self.clauses.cells(term).value, term.period)]
        elif self.schema.column(term).type == "tags":
            tags = self._tags(term)
            keys = [tags.c.key]
            self.computed[term] = self._output(sa.func.min(self._value(tags.c.tag)))
        else:
            keys = [self.clauses.cells(term).value]
            self.computed[term] = self._output(
                sa.func.min(self._value(self.clauses.cells(term).cell))
            )
        self._partition += keys
        self._keys += (named := list(map(self._value, keys)))
        self.sorted_by[term] = self._output(named[0])
        if term.period:
            self.computed[term] = self.sorted_by[term]
        if self._drops_empty_groups and self.query.totals:
            self._skip(term, sa.case((named[0].is_(None), sa.func.count())))

    @property
    def _drops_empty_groups(self) -> bool:
        """Rows without a value make a group of their own only where all groups are listed."""
        return bool(self.query.is_ranked or self.query.having or not self.query.totals)

    def _show(self, term: Term) -> None:
        """A column of a related row by which the query groups."""
        table = self.schema.table(term)
        for name in [term.column] if term.column else (*table.naming, *table.identity):
            if (column := term.but(column=name)) not in self.cells:
                cells = self.clauses.cells(column)
                self.cells[column] = self._output(sa.func.min(self._value(cells.cell)))
        if term.column:
            value = self.clauses.cells(term).value
            self.sorted_by[term] = self._output(sa.func.min(self._value(value)))

    def _tags(self, term: Term) -> sa.FromClause:
        cells = self.clauses.cells(term)
        self.clauses.join(tags := cells.tags(), (tags.c.cell == cells.cell) & (tags.c.key != ""))
        return tags

    def _total(self, term: Term) -> None:
        self.computed[term] = self.sorted_by[term] = self._output(self._aggregate(term))

    def _aggregate(self, term: Term) -> Sql:
        if term.column is None:
            return sa.func.count(self._value(self._is_new(term))) if term.via else sa.func.count()
        cells = self.clauses.cells(term)
        if term.aggregate == "distinct_count":
            key = self._tags(term).c.key if cells.column.type == "tags" else cells.value
            return sa.func.count(self._value(key).distinct())
        value = self._value(
            sa.case((~cells.is_empty, 1)) if term.aggregate == "count" else cells.value
        )
        counted = sa.func.count()
        if term.via:
            is_new = self._value(self._is_new(term))
            value, counted = sa.case((is_new == 1, value)), sa.func.count(is_new)
        if term.aggregate == "count":
            return sa.func.count(value)
        self._skip(term.but(aggregate=None), counted - sa.func.count(value))
        return _FUNCTIONS[term.aggregate or ""](value)

    def _is_new(self, term: Term) -> Sql:
        """1 for the first of a group's rows that points at each related row, and else NULL."""
        key = self.clauses.key(term.path)
        number = sa.func.row_number().over(partition_by=[*self._partition, *key])
        return sa.case(((number == 1) & key[0].is_not(None), 1))

    def _skip(self, term: Term, count: Sql) -> None:
        if term not in self.skipped:
            self.skipped[term] = self._output(
                sa.func.sum(count).over() if self.query.group else count
            )

    def statement(self) -> sa.Select[Any]:
        query = self.query
        if not query.group:
            return self.groups.add_columns(sa.literal(1))
        groups = self.groups.cte("totals")
        keys = [groups.c[self.sorted_by[term]] for term in query.group]
        tests: list[Sql] = [key.is_not(None) for key in keys] if self._drops_empty_groups else []
        for condition in query.having:
            spans = [
                Span(*(self._scale(condition, e) for e in s)) for s in self.operands(condition)
            ]
            total: Any = Comparable(self._sort_key(groups, condition))
            tests.append(OPERATORS[condition.operator].sql(total, spans))
        if query.is_ranked:
            key = self._sort_key(groups, query.order[0])
            others = sa.select(key.label("key")).where(*tests, key.is_not(None)).correlate(None)
            tests.append(is_ranked(key, others, query))
        order = [ordered(self._sort_key(groups, o), o.descending) for o in self._order()]
        order += [ordered(key, False) for key in keys]
        return sa.select(groups, sa.func.count().over()).where(*tests).order_by(*order)

    def _order(self) -> tuple[Order, ...]:
        """Unless asked otherwise, the largest total comes first, and periods run in time."""
        totals, group = self.query.totals, self.query.group[0]
        if self.query.order or not totals or group.period:
            return self.query.order
        return (Order(**dict(totals[0]), descending=True),)

    def _sort_key(self, groups: sa.CTE, term: Term) -> Sql:
        key = groups.c[self.sorted_by[term.term]]
        return sa.func.round(key * sa.literal(_GRAIN)) if self._is_rounded(term) else key

    def _scale(self, term: Term, value: Any) -> Any:
        return round(value * _GRAIN, 0) if self._is_rounded(term) else value

    def _is_rounded(self, term: Term) -> bool:
        return term.aggregate in ("sum", "mean") and not self.schema.column(term).is_fine

    def item(self, row: Any) -> Item:
        item = Item()
        for term, place in self.cells.items():
            record = item.records.setdefault(term.path, Record(term.table or "", {}))
            record.cells[term.column or ""] = spell(row[place])
        for term, place in self.computed.items():
            data = row[place]
            if term.aggregate:
                item.computed[term] = Value(plain(data, self._is_moment(term)))
            elif term.period:
                item.computed[term] = Value(data and _period(int(data), term.period).iso())
            else:
                cell = "" if row[self.sorted_by[term]] is None else spell(data)
                item.computed[term] = Value(
                    cell, Record(term.table or "", {term.column or "": cell})
                )
        return item

    def _is_moment(self, term: Term) -> bool:
        return term.aggregate in ("min", "max") and self.schema.column(term).holds == "moment"


def plain(value: Any, is_moment: bool) -> Any:
    """One Python type whatever the driver, without the noise of adding floats."""
    if value is not None and is_moment:
        text = value.isoformat() if isinstance(value, date) else value
        return datetime.fromisoformat(text).replace(tzinfo=None)
    if isinstance(value, Decimal | float):
        is_whole = abs(float(value)) < 2**63 and value == int(value)
        return int(value) if is_whole else float(f"{float(value):.{_DIGITS}g}")
    return value


def _period_number(moment: Sql, unit: str) -> Sql:
    """Its first day, as in 20240401."""
    year, month, day = (
        sa.cast(sa.extract(p, moment), sa.Integer) for p in ("year", "month", "day")
    )
    if unit == "year":
        return year * 10_000 + 101
    first_month = month - (month - 1) % 3 if unit == "quarter" else month
    return year * 10_000 + first_month * 100 + (day if unit == "day" else 1)


def _period(number: int, unit: str) -> Period:
    return Period.around(datetime(number // 10_000, number // 100 % 100, number % 100), unit)
