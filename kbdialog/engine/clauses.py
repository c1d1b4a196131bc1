"""The FROM and WHERE clauses of one SELECT."""

from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa

from .backends.cells import Cells, Sql
from .operators import OPERATORS, Span
from .query import AnyOf, Condition, Filter, Query, Related, Term
from .view import View

Operands = Callable[[Condition], Sequence[Span]]


class Clauses:
    """Joins are added as terms need them. Each leads to at most one row, so none repeats a row."""

    def __init__(self, view: View, table: str, operands: Operands) -> None:
        self.view, self.table, self.operands = view, table, operands
        self.source = view.rows(table)
        self._rows = {(): (table, self.source)}
        self._keys: dict[tuple[str, ...], list[Sql]] = {}

    def rows(self, via: tuple[Any, ...]) -> tuple[str, sa.FromClause]:
        if via not in self._rows:
            table, ours = self.rows(via[:-1])
            join = self.view.schema.steps(table)[via[-1]]
            target = join.reference.target
            theirs = self.view.rows(target, any(t == target for t, _ in self._rows.values()))
            self._keys[via] = [theirs.c[name] for name in join.theirs]
            self.join(theirs, _equal([ours.c[name] for name in join.ours], self._keys[via]))
            self._rows[via] = target, theirs
        return self._rows[via]

    def join(self, other: sa.FromClause, on: Sql) -> None:
        self.source = self.source.outerjoin(other, on)

    def key(self, via: tuple[str, ...]) -> list[Sql]:
        """What tells a related table's rows apart. It is NULL where there is no such row."""
        self.rows(via)
        return self._keys[via]

    def cells(self, term: Term) -> Cells:
        table, rows = self.rows(term.path)
        return self.view.cells(
            rows, table, self.view.schema.tables[table].columns[term.column or ""]
        )

    def select(self, columns: Sequence[Sql], tests: Sequence[Sql]) -> sa.Select[Any]:
        return sa.select(*columns).select_from(self.source).where(*tests).correlate(None)

    def tests(self, query: Query) -> list[Sql]:
        """Its filters, and its ranking if that is of rows."""
        tests = [self.test(each) for each in query.where]
        if query.is_ranked and not query.group:
            others = Clauses(self.view, self.table, self.operands)
            key = others.cells(query.order[0]).value
            keys = others.select(
                [key.label("key")], [*map(others.test, query.where), key.is_not(None)]
            )
            tests.append(is_ranked(self.cells(query.order[0]).value, keys, query))
        return tests

    def test(self, each: Filter) -> Sql:
        if isinstance(each, AnyOf):
            return sa.or_(*(sa.and_(*map(self.test, option)) for option in each.any_of))
        if isinstance(each, Related):
            return self._is_related(each)
        if each.column is None:
            key = self.key(each.path)[0]
            return key.is_not(None) if each.operator == "filled" else key.is_(None)
        return OPERATORS[each.operator].sql(self.cells(each), self.operands(each))

    def verdict(self, filters: Sequence[Condition | AnyOf]) -> Sql:
        """True, false, or NULL where a cell that would decide has no value."""
        return sa.and_(*map(self._verdict, filters))

    def _verdict(self, each: Condition | AnyOf) -> Sql:
        if isinstance(each, AnyOf):
            return sa.or_(*map(self.verdict, each.any_of))
        test = self.test(each)
        if OPERATORS[each.operator].arity == 0:
            return test
        return sa.case((test, 1), (self.cells(each).value.is_not(None), 0)) == 1

    def _is_related(self, related: Related) -> Sql:
        via, others = related.via or (), Clauses(self.view, related.related, self.operands)
        table, rows = others.rows(via[:-1])
        join = self.view.schema.steps(table)[via[-1]]
        keys = [rows.c[name].label(f"key_{place}") for place, name in enumerate(join.ours)]
        pointing = others.select(keys, [*map(others.test, related.where)]).distinct().subquery()
        self.join(pointing, _equal([self.rows(())[1].c[n] for n in join.theirs], list(pointing.c)))
        return pointing.c[0].is_not(None) if related.exists else pointing.c[0].is_(None)


def is_ranked(value: Sql, keys: sa.Select[Any], query: Query) -> Sql:
    """Whether `value` has the rank that the query asks for among `keys`. Ties all have it."""
    key, is_descending = keys.selected_columns[0], query.order[0].descending
    keys = keys.order_by(key.desc() if is_descending else key.asc())
    if query.nth:
        return value == keys.distinct().limit(1).offset(query.nth - 1).scalar_subquery()
    best = keys.limit(query.top).subquery().c[0]
    edge = sa.select(sa.func.min(best) if is_descending else sa.func.max(best)).scalar_subquery()
    return value >= edge if is_descending else value <= edge


def ordered(value: Sql, is_descending: bool) -> Sql:
    return (value.desc() if is_descending else value.asc()).nulls_last()


def _equal(ours: Sequence[Sql], theirs: Sequence[Sql]) -> Sql:
    return sa.and_(*(one == other for one, other in zip(ours, theirs, strict=True)))
