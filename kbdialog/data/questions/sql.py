"""Turn a SELECT into a query. SQL can say more, so `agreement` checks each result."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

import sqlglot
from sqlglot import exp

from ...engine.query import AnyOf, Condition, Filter, Order, Query, Related, Term
from ...engine.schema import Schema
from .sql_sources import Inexpressible, Sources

_AGGREGATES = {exp.Count: "count", exp.Sum: "sum", exp.Avg: "mean", exp.Min: "min", exp.Max: "max"}
_COMPARISONS = {
    exp.EQ: "is",
    exp.NEQ: "is_not",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
_OPPOSITES = {"is": "is_not", "contains": "lacks", "empty": "filled"}
_PATTERNS = {(True, True): "contains", (False, True): "starts_with", (True, False): "ends_with"}


def repaired(sql: str) -> str:
    """CoSQL has spaces inside its operators."""
    return re.sub(r"([<>!]) =", r"\1=", sql)


def convert(sql: str, schema: Schema) -> Iterator[Query]:
    """The plain query, then one that drops rows with no partner, as an inner join does."""
    try:
        query = _query(sqlglot.parse_one(sql, read="sqlite"), schema)
    except sqlglot.errors.SqlglotError as error:
        raise Inexpressible("SQL that does not parse") from error
    yield query
    terms = (*query.select, *query.group, *query.order)
    rows = dict.fromkeys(Term(table=term.table, via=term.via) for term in terms if term.via)
    if rows:
        yield query.narrowed(*(row.where("filled") for row in rows))


def _query(node: Any, schema: Schema) -> Query:
    node = node.unnest()
    if isinstance(node, exp.SetOperation):
        return _combined(node, _query(node.this, schema), _query(node.expression, schema))
    if not isinstance(node, exp.Select):
        raise Inexpressible("not a SELECT")
    return _Select(node, schema).query()


def _combined(node: exp.SetOperation, left: Query, right: Query) -> Query:
    """Two lists of one table's rows become two conditions on it."""
    columns = [[Term(table=t.table, column=t.column) for t in q.select] for q in (left, right)]
    tables = {term.table for term in columns[0]}
    is_plain = not any(q.totals or q.is_ranked for q in (left, right)) and not node.args.get(
        "order"
    )
    if columns[0] != columns[1] or len(tables) > 1 or not is_plain or not columns[0][0].column:
        raise Inexpressible("a set operation")
    ours, theirs = (
        (Related(related=q.table, via=via, where=q.where),) if (via := q.select[0].via) else q.where  # type: ignore[arg-type]
        for q in (left, right)
    )
    if isinstance(node, exp.Intersect):
        where = (*ours, *theirs)
    elif isinstance(node, exp.Except) and len(theirs) == 1:
        where = (*ours, _opposite(theirs[0]))
    elif isinstance(node, exp.Union):
        where = (_either([ours, theirs]),)
    else:
        raise Inexpressible("a set operation")
    return Query(table=tables.pop() or "", select=columns[0], group=columns[0], where=where)  # type: ignore[arg-type]


def _opposite(each: Filter) -> Filter:
    if isinstance(each, Related):
        return each.but(exists=not each.exists)
    if isinstance(each, Condition) and each.operator in _OPPOSITES:
        return each.but(operator=_OPPOSITES[each.operator])
    raise Inexpressible("a negation")


def _either(options: list[Any]) -> Filter:
    parts = [condition for option in options for condition in option]
    if not all(options) or not all(isinstance(part, Condition) for part in parts):
        raise Inexpressible("a nested OR")
    is_list = len(parts) == len(options) and all(c.operator == "is" and c.values for c in parts)
    if is_list and len({part.term for part in parts}) == 1:
        return parts[0].but(values=tuple(value for part in parts for value in part.values))
    return AnyOf(any_of=tuple(map(tuple, options)))


class _Select:
    def __init__(self, node: exp.Select, schema: Schema) -> None:
        self.node, self.schema, self.sources = node, schema, Sources(node, schema)

    def query(self) -> Query:
        parts = self.node.args
        select = tuple(map(self._term, self.node.expressions))
        order = tuple(
            Order(**dict(self._term(each.this)), descending=bool(each.args.get("desc")))
            for each in (parts["order"].expressions if parts.get("order") else ())
        )
        if parts.get("offset") or (parts.get("limit") and not order):
            raise Inexpressible("a LIMIT without an order, or an OFFSET")
        having: Any = self._filters(parts["having"].this) if parts.get("having") else []
        where = [each for test in self.sources.tests for each in self._filters(test)]
        plain = [term.term for term in (*select, *order) if not term.aggregate]
        if not all(isinstance(each, Condition) for each in having):
            raise Inexpressible("an OR of totals")
        return Query(
            table=self.sources.root,
            select=select,
            where=(*where, *(c for c in having if not c.aggregate)),
            group=self._group(plain) if parts.get("group") or parts.get("distinct") else (),
            having=tuple(c for c in having if c.aggregate),
            order=order,
            top=self._value(parts["limit"].expression) if parts.get("limit") else None,
        )

    def _group(self, shown: list[Term]) -> tuple[Term, ...]:
        """SQLite lets any column stand beside a group. Here it joins the group, or its row."""
        keys = [self._term(e) for e in getattr(self.node.args.get("group"), "expressions", ())]
        rows = {key: self.sources.row_of(key) for key in keys}
        group = [
            row if row and any(t.via == row.via and t != key for t in shown) else key
            for key, row in rows.items()
        ]
        paths = [term.path for term in group if term.column is None]
        loose = (t for t in shown if not any(t.path[: len(via)] == via for via in paths))
        return tuple(dict.fromkeys([*group, *loose]))

    def _term(self, node: Any) -> Term:
        node = node.unalias().unnest()
        if aggregate := _AGGREGATES.get(type(node)):
            inner = node.this or exp.Star()
            if (
                isinstance(inner, exp.Distinct)
                and aggregate == "count"
                and len(inner.expressions) == 1
            ):
                inner, aggregate = inner.expressions[0], "distinct_count"
            if (term := self._term(inner)).aggregate:
                raise Inexpressible("a total of totals")
            return term.but(aggregate=aggregate)
        if isinstance(node, exp.Star):
            return Term(table=self.sources.root)
        if isinstance(node, exp.Column):
            return self.sources.term(node)
        raise Inexpressible("arithmetic, or a function")

    def _filters(self, node: Any) -> list[Filter]:
        node = node.unnest()
        if isinstance(node, exp.And):
            return [each for part in node.flatten() for each in self._filters(part)]
        if isinstance(node, exp.Or):
            return [_either([o for part in node.flatten() for o in self._alternatives(part)])]
        if isinstance(node, exp.Not):
            return [_opposite(self._filter(node.this.unnest()))]
        return [_opposite(self._filter(node)) if node.args.get("negate") else self._filter(node)]

    def _alternatives(self, node: Any) -> list[list[Any]]:
        choices: Any = (f.any_of if isinstance(f, AnyOf) else [[f]] for f in self._filters(node))
        return [[c for part in parts for c in part] for parts in product(*choices)]

    def _filter(self, node: Any) -> Filter:
        if type(node) not in (*_COMPARISONS, exp.Between, exp.Like, exp.In, exp.Is):
            raise Inexpressible("an unknown test")
        term = self._term(node.this)
        if isinstance(node, exp.Between):
            return term.where("between", *(self._value(node.args[end]) for end in ("low", "high")))
        if isinstance(node, exp.Is):
            return term.where("empty")
        if isinstance(node, exp.Like):
            pattern = str(self._value(node.expression))
            if "%" in pattern.strip("%"):
                raise Inexpressible("a pattern")
            operator: Any = _PATTERNS.get((pattern[:1] == "%", pattern[-1:] == "%"), "is")
            return term.where(operator, pattern.strip("%"))
        if isinstance(node, exp.In):
            if inner := node.args.get("query"):
                return self._membership(term, _query(inner, self.schema))
            return term.where("is", *map(self._value, node.expressions))
        condition = Condition(**dict(term)).but(operator=_COMPARISONS[type(node)])
        if isinstance(node.expression, exp.Subquery):
            return condition.but(than=_query(node.expression, self.schema))
        return condition.but(values=(self._value(node.expression),))

    def _membership(self, key: Term, inner: Query) -> Filter:
        """ "id IN (SELECT customer FROM orders)" asks whether an order points at the row."""
        if key.via or len(inner.select) > 1 or inner.totals or inner.is_ranked:
            raise Inexpressible("a nested list")
        theirs, where = inner.select[0], inner.where
        paths = [theirs.path] if theirs.via and theirs.but(via=None) == key else []
        for step, join in self.schema.steps(theirs.table or "").items():
            reference = join.reference
            if (reference.columns, reference.target, reference.keys) == (
                (theirs.column,),
                key.table,
                (key.column,),
            ):
                paths.append((*theirs.path, step))
        if not paths or any(isinstance(each, Related) for each in where):
            raise Inexpressible("a nested list")
        return Related(related=inner.table, via=paths[0], where=where)  # type: ignore[arg-type]

    def _value(self, node: Any) -> Any:
        node = node.unnest()
        if isinstance(node, exp.Neg) and node.this.is_number:
            return -self._value(node.this)
        if isinstance(node, exp.Literal):
            return node.this if node.is_string else (int if node.is_int else float)(node.this)
        if isinstance(node, exp.Column) and node.this.quoted and not node.table:
            return node.name  # SQLite takes an unknown name in double quotes for a string
        raise Inexpressible("a comparison of two columns")
