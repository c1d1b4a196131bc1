"""What a reply shows of each row or group, and the same as data."""

from datetime import datetime
from typing import Any

from ..operators import BOUNDS
from ..query import Term, conditions
from ..results import Item, Result
from ..schema import Schema
from .phrases import Phrases

_UNNAMED_COLUMNS = 4  # shown of a row that has no name


class Layout:
    """`heads` name a row or a group, and `details` follow in brackets."""

    def __init__(self, schema: Schema, result: Result) -> None:
        self.schema, self.result, self.query = schema, result, result.query
        self.phrases, self.row = Phrases(schema, self.query.table), Term(table=self.query.table)
        query = self.query
        if query.lists_rows:
            self.heads = [self.row] if self.phrases.table.naming else []
            shown = self._row_details()
        else:
            self.heads = list(query.group)
            order = [each.term for each in query.order if query.group]
            shown = [*query.select, *order, *query.totals]
        named = {*self.heads, *self._columns(self.heads)}
        self.details = [term for term in dict.fromkeys(shown) if term not in named]

    def _row_details(self) -> list[Term]:
        """A search also shows the cells that it sorts by, and those that it only bounds."""
        query = self.query
        every = [self.row.but(column=name) for name in self.phrases.table.columns]
        asked = [t for term in query.select for t in (every if term == self.row else [term])]
        asked += [condition.term for condition in conditions(query.check)]
        bounded = [c.term for c in conditions(query.where) if c.operator in BOUNDS]
        usual = [self.row.but(column=name) for name in self.phrases.table.taught.list_columns]
        unasked = [] if asked else usual or ([] if self.heads else every[:_UNNAMED_COLUMNS])
        return [*unasked, *asked, *(o.term for o in query.order), *(() if asked else bounded)]

    @property
    def is_found(self) -> bool:
        """A count of none is an answer, but a total of nothing, or an empty cell, is not."""
        query, items = self.query, self.result.items
        if query.check:
            return any(item.verdict is not None for item in items)
        if self.details and query.select and not query.group:
            return any(d not in (None, "") for i in items for d in self._data(i, self.details))
        return bool(items)

    def table(self) -> dict[str, Any]:
        terms = self._columns([*self.heads, *self.details])
        table = {
            "columns": list(map(self._header, terms)),
            "rows": [self._data(item, terms) for item in self.result.items],
            "total": self.result.total,
        }
        verdicts = [item.verdict for item in self.result.items]
        return table | {"verdicts": verdicts} if self.query.check else table

    def _columns(self, terms: list[Term]) -> list[Term]:
        expanded = ([t] if t.column or t.aggregate else self.phrases.naming(t) for t in terms)
        return list(dict.fromkeys(term for terms in expanded for term in terms))

    def _data(self, item: Item, terms: list[Term]) -> list[Any]:
        data = (item[term].data for term in self._columns(terms))
        return [str(value) if isinstance(value, datetime) else value for value in data]

    def _header(self, term: Term) -> str:
        if term.aggregate or term.period:
            return self.phrases.noun(term)
        is_only_path = term.via and self.schema.paths(self.query.table, term.table or "") == [
            term.via
        ]
        return ".".join([*([term.table or ""] if is_only_path else term.path), term.column or ""])
