"""Tie a query to a schema, and decline what the columns cannot do."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, TypeVar

from .operands import measured, settle
from .operators import ON_SPELLING, OPERATORS
from .query import MAX_DEPTH, AnyOf, Condition, Filter, Query, Related, Term, conditions, rewrite
from .refusals import Ambiguous, Declined
from .schema import Schema

T = TypeVar("T", bound=Term)
_SUMMED = ("number", "duration", "boolean")


class _Fork(Exception):
    def __init__(self, table: str, paths: list[tuple[str, ...]], is_related: bool = False) -> None:
        self.table, self.paths, self.is_related = table, paths, is_related


def resolve(query: Query, schema: Schema, now: datetime) -> Query:
    """Afterwards each term has its table and path, and each value can be read."""
    try:
        return _Resolver(schema, now).query(query, 1)
    except _Fork as fork:
        raise Ambiguous([_taking(query, fork, path) for path in fork.paths]) from None


def _taking(query: Query, fork: _Fork, path: tuple[str, ...]) -> Query:
    def take(node: Any) -> Any:
        if isinstance(node, Term) and _is_same(node.table, fork.table) and node.via is None:
            if not fork.is_related:
                return node.but(via=path)
        elif isinstance(node, Related) and _is_same(node.related, fork.table) and not node.via:
            return node.but(via=path) if fork.is_related else node
        return node

    taken = rewrite(query, take)
    if fork.is_related and taken == query:  # the resolver had made the `Related` itself
        inner: Any = [f for f in query.where if _is_same(_only_table(f), fork.table)]
        outer = tuple(each for each in query.where if each not in inner)
        return query.but(where=(*outer, Related(related=fork.table, via=path, where=inner)))
    return taken


class _Resolver:
    def __init__(self, schema: Schema, now: datetime) -> None:
        self.schema, self.now = schema, now

    def query(self, query: Query, depth: int) -> Query:
        if depth > MAX_DEPTH:
            raise Declined("too_deep")
        root = self._table(query.table)
        query = query.but(
            table=root,
            select=tuple(dict.fromkeys(self._term(term, root) for term in query.select)),
            where=self._filters(self._with_related(query.where, root), root, depth),
            group=tuple(dict.fromkeys(self._term(term, root) for term in query.group)),
            having=self._filters(query.having, root, depth),
            order=tuple(self._term(order, root) for order in query.order),
            check=self._filters(query.check, root, depth),
        )
        self._check_shape(query)
        self._check_groups(query)
        return query

    def _table(self, name: str) -> str:
        if (found := _spelt(name, self.schema.tables)) is None:
            raise Declined("missing_table", name=name)
        return found

    def _with_related(self, filters: tuple[Filter, ...], root: str) -> tuple[Filter, ...]:
        """A condition on a table that points at this one asks whether it has such a row."""
        kept: list[Filter] = []
        related: dict[str, list[Any]] = {}
        for each in filters:
            table = self._table(_only_table(each) or root)
            if self.schema.paths(root, table) or not self.schema.paths(table, root):
                kept.append(each)
            else:
                related.setdefault(table, []).append(each)
        return (*kept, *(Related(related=t, where=tuple(where)) for t, where in related.items()))

    def _filters(self, filters: tuple[Any, ...], root: str, depth: int) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(self._filter(each, root, depth) for each in filters))

    def _filter(self, each: Filter, root: str, depth: int) -> Filter:
        if isinstance(each, AnyOf):
            return each.but(any_of=tuple(self._filters(o, root, depth) for o in each.any_of))
        if isinstance(each, Condition):
            return self._condition(self._term(each, root), depth)
        table = self._table(each.related)
        via = self._path(table, root, each.via, is_related=True)
        if not via:
            raise Declined("unrelated", table=table, other=root)
        return each.but(related=table, via=via, where=self._filters(each.where, table, depth))

    def _path(
        self, start: str, end: str, via: tuple[str, ...] | None, is_related: bool = False
    ) -> tuple[str, ...]:
        if via is not None:
            paths = [via] if self.schema.follow(start, via) == end else []
        else:
            paths = self.schema.paths(start, end)
        if not paths:
            raise Declined("unrelated", table=start, other=end)
        if len(paths) > 1:
            raise _Fork(start if is_related else end, paths, is_related)
        return paths[0]

    def _term(self, term: T, root: str) -> T:
        table = self._table(term.table or self.schema.follow(root, term.path) or root)
        term = term.but(table=table, via=self._path(root, table, term.via) or None)
        if term.column is None:
            if term.period or term.aggregate not in (None, "count", "distinct_count"):
                raise Declined("needs_column")
            return term.but(aggregate=term.aggregate and "count")
        name = _spelt(term.column, self.schema.tables[table].columns)
        if name is None:
            raise Declined("missing_column", table=table, name=term.column)
        term = term.but(column=name)
        column = self.schema.column(term)
        if term.aggregate in ("sum", "mean") and column.type not in _SUMMED:
            raise Declined("cannot_total", term=term.but(aggregate=None))
        if term.aggregate in ("min", "max") and column.holds == "text":
            raise Declined("cannot_compare", term=term.but(aggregate=None))
        if term.period and (column.holds != "moment" or term.aggregate):
            raise Declined("no_dates", term=term.but(period=None))
        return term

    def _condition(self, condition: Condition, depth: int) -> Condition:
        operator, column = OPERATORS[condition.operator], measured(self.schema, condition)
        count = len(condition.values) + bool(condition.than)
        is_of_row = condition.column is None and not condition.aggregate
        if condition.period or (is_of_row and (count or not condition.via)):
            raise Declined("needs_column")
        if count != (max(len(condition.values), 1) if operator.arity is None else operator.arity):
            raise Declined("needs_value", term=condition)
        if column and column.holds not in operator.suits:
            raise Declined("cannot_compare", term=condition)
        is_on_cell = condition.operator in ON_SPELLING or not count
        if is_on_cell and (condition.aggregate or condition.than):
            raise Declined("cannot_compare", term=condition)
        if not is_on_cell:
            self._check_doubt(condition)
        if condition.than:
            if condition.values:
                raise Declined("needs_value", term=condition)
            return condition.but(
                than=self._operand(condition, self.query(condition.than, depth + 1))
            )
        return settle(condition, column, self.now)

    def _operand(self, condition: Condition, than: Query) -> Query:
        if len(than.select) != 1 or than.check or than.group:
            raise Declined("needs_value", term=condition)
        other = Condition(**dict(than.select[0]))
        columns = [measured(self.schema, each) for each in (condition, other)]
        scales = {
            (c.holds, c.unit, c.type == "tags") if c else ("number", "", False) for c in columns
        }
        if len(scales) > 1 or scales.pop()[2] or not (other.column or other.aggregate):
            raise Declined("unlike", term=condition, other=other)
        self._check_doubt(other)
        return than

    def _check_doubt(self, term: Term) -> None:
        """A wrong guess at the order of day and month would put rows in the wrong month."""
        is_read = term.column and term.aggregate not in ("count", "distinct_count")
        if is_read and (setting := self.schema.column(term).doubt) in ("date_order", "clock"):
            raise Declined("doubt", term=term.but(aggregate=None, period=None), setting=setting)

    def _check_shape(self, query: Query) -> None:
        for term in (*query.order, *query.totals, *(g for g in query.group if g.period)):
            self._check_doubt(term)
        nested = [f for each in query.where if isinstance(each, Related) for f in each.where]
        plain = conditions((*query.where, *nested, *query.check))
        faults = {
            "total_as_condition": any(term.aggregate for term in (*plain, *query.group)),
            "needs_groups": (
                not query.group and (query.having or any(order.aggregate for order in query.order))
            )
            or not all(condition.aggregate for condition in query.having),
            "needs_order": (query.is_ranked and not query.order) or (query.top and query.nth),
            "check_of_total": query.check and not query.lists_rows,
            "needs_column": any(not (order.column or order.aggregate) for order in query.order)
            or any(not (term.column or term.via) for term in query.group),
        }
        if fault := next((name for name, is_found in faults.items() if is_found), None):
            raise Declined(fault)
        for order in query.order:
            is_grouped = order.term in query.group
            if order.column and not order.aggregate and not is_grouped and self._has_tags(order):
                raise Declined("cannot_compare", term=order)

    def _check_groups(self, query: Query) -> None:
        """A column beside a total must have one value in each group."""
        rows = [term.path for term in query.group if term.column is None]
        shown = (*query.select, *(query.order if query.group else ()))
        for term in (term.term for term in shown if not term.aggregate):
            is_settled = not term.period and any(term.path[: len(via)] == via for via in rows)
            if term not in query.group and not is_settled and (term.period or not query.lists_rows):
                raise Declined("not_grouped", term=term)
        if any(order.period for order in query.order) and not query.group:
            raise Declined("needs_groups")
        counted = [t for t in query.totals if t.aggregate == "distinct_count" and self._has_tags(t)]
        if counted and len(query.totals) > 1:
            raise Declined("tags_alone", term=counted[0].but(aggregate=None))

    def _has_tags(self, term: Term) -> bool:
        return self.schema.column(term).type == "tags"


def _only_table(each: Filter) -> str | None:
    tables = {condition.table for condition in conditions((each,)) if condition.via is None}
    return tables.pop() if len(tables) == 1 else None


def _is_same(name: str | None, other: str) -> bool:
    return name is not None and name.casefold() == other.casefold()


def _spelt(name: str, known: Iterable[str]) -> str | None:
    return name if name in known else next((k for k in known if _is_same(name, k)), None)
