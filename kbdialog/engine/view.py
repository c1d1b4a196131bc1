"""A source as one scope sees it. Every statement takes its tables from here."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import sqlalchemy as sa

from ..kb.knowledge_base import KnowledgeBase
from .backends.backend import Backend, Fetch, TimeLimitError
from .backends.cells import Cells
from .backends.native import spell
from .column_values import ColumnValues
from .schema import ColumnSchema, Schema
from .scope import ScopeKey, scoped_rows

MOST_INDEXED_VALUES = 50_000  # of a database's column


class View:
    def __init__(self, backend: Backend, scope: ScopeKey = ()) -> None:
        self.backend, whole = backend, backend.schema
        self._tests = scoped_rows(whole, scope)
        joins = [
            j for j in whole.joins if {j.reference.table, j.reference.target} <= set(self._tests)
        ]
        tables = {name: whole.tables[name] for name in self._tests}
        self.schema = Schema(tables, joins, whole.templates)
        self._values: dict[tuple[str, str], ColumnValues | None] = {}
        # What the models make of these rows, kept until they change.
        self.snapshot: KnowledgeBase | None = None
        self.catalog: Any = None

    def rows(self, table: str, is_renamed: bool = False) -> sa.FromClause:
        """`is_renamed` is for a statement that reads the table a second time."""
        stored = self.schema.tables[table].stored
        if tests := self._tests[table]:
            limited = sa.select(stored).where(*tests).correlate(None)
            return limited.subquery(None if is_renamed else stored.name)
        return stored.alias() if is_renamed else stored

    def cells(self, rows: sa.FromClause, table: str, column: ColumnSchema) -> Cells:
        return column.storage(rows, column, partial(self.values, table, column.name))

    def values(self, table: str, column: str) -> ColumnValues | None:
        """A column's distinct cells, read when first needed. None if they are too many."""
        known = self._values  # which another thread may replace meanwhile
        if (table, column) not in known:
            known[table, column] = self._read_values(table, column)
        return known[table, column]

    def forget(self) -> None:
        """A column that was too large stays so, or each refresh would scan it again."""
        self.snapshot = self.catalog = None
        self._values = {place: None for place, known in list(self._values.items()) if not known}

    def _read_values(self, table: str, name: str) -> ColumnValues | None:
        column = self.schema.tables[table].columns[name]
        if self.backend.is_in_memory and not self._tests[table]:
            cells = set(self.backend.sample.tables[table].cells(name))
            return ColumnValues(cells, column.type == "tags")
        cell = self.cells(self.rows(table), table, column).cell
        limit = None if self.backend.is_in_memory else MOST_INDEXED_VALUES + 1
        try:
            with self.backend.connect() as fetch:
                found = fetch(sa.select(cell).where(cell.is_not(None)).distinct().limit(limit))
        except TimeLimitError:
            return None
        cells = {spell(row[0]) for row in found}
        return None if len(found) == limit else ColumnValues(cells, column.type == "tags")

    @contextmanager
    def connect(self) -> Iterator["Session"]:
        with self.backend.connect() as fetch:
            yield Session(self, fetch)


class Session:
    """One turn's connection, which remembers what it ran."""

    def __init__(self, view: View, fetch: Fetch) -> None:
        self.view, self.schema, self._fetch = view, view.schema, fetch
        self.statements: list[sa.Select[Any]] = []

    def fetch(self, statement: sa.Select[Any]) -> Any:
        self.statements.append(statement)
        return self._fetch(statement)

    def aside(self) -> "Session":
        """For statements that only check a question or word a reply."""
        return Session(self.view, self._fetch)

    def sql(self) -> str | None:
        """For reading: the values stand in the text, though they were sent apart from it."""
        options = {"literal_binds": True}
        dialect = self.view.backend.dialect
        texts = (str(s.compile(dialect=dialect, compile_kwargs=options)) for s in self.statements)
        return ";\n\n".join(texts) or None
