"""Tables from files, in DuckDB. Beside each cell stands the value by which it is compared."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql.base import PGDialect

from ...kb.knowledge_base import KnowledgeBase
from ...kb.naming import identifying_columns, naming_columns
from ...kb.references import Reference, find_references, row_key
from ...kb.table import Table
from ...kb.text import printable, value_key
from ...kb.values.flags import gaps_among
from ..column_values import tags_by_key
from ..schema import ColumnSchema, Join, Schema, TableSchema
from .backend import Fetch, SourceError, is_fine, time_limit
from .cells import Cells, Sql, one_of

_LONGEST_NUMBERED = 15  # digits that a float holds exactly


class FileCells(Cells):
    """Stored as the cell, its value, and where cells misfit, whether it is one of those."""

    @property
    def text(self) -> Sql:
        return self.cell

    @property
    def value(self) -> Sql:
        return self.rows.c[self.column.stored_as[1]]

    @property
    def is_empty(self) -> Sql:
        if not self.column.may_misfit:
            return self.value.is_(None)
        return self.value.is_(None) & self.rows.c[self.column.stored_as[2]].is_(None)

    def holds(self, wanted: Sequence[Any]) -> Sql:
        is_text = self.column.holds == "text"
        return one_of(self.value, list(map(value_key, wanted)) if is_text else wanted)


class FileTags(FileCells):
    def __init__(self, tags: sa.TableClause, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._tags = tags

    def tags(self) -> sa.FromClause:
        return self._tags.alias()

    def holds(self, wanted: Sequence[Any]) -> Sql:
        is_wanted = one_of(self._tags.c.key, list(map(value_key, wanted)))
        return self.cell.in_(sa.select(self._tags.c.cell).where(is_wanted).correlate(None))


class _DuckDialect(PGDialect):
    _backslash_escapes = False
    max_identifier_length = 9999


class _Names:
    """DuckDB takes two names that differ in case for one."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, wish: str) -> str:
        name = printable(wish).replace("%(", "% (") or "_"  # which would read as a parameter
        while name.casefold() in self._taken:
            name += "_"
        self._taken.add(name.casefold())
        return name


class FileBackend:
    is_in_memory = True
    dialect: sa.Dialect = _DuckDialect(paramstyle="qmark")

    def __init__(self, kb: KnowledgeBase) -> None:
        self.sample, self._timeout = kb, kb.settings.timeout_seconds
        self._names, self._lock = _Names(), Lock()
        self._waiting: dict[str, pa.Table] = {}  # until the first query
        self._connection: duckdb.DuckDBPyConnection | None = None
        whole = kb.unabridged()
        references = find_references(whole)
        tables: dict[str, TableSchema] = {}
        pointers: dict[Reference, str] = {}
        for name, table in whole.items():
            rows = {r: _target_rows(r, whole) for r in references if r.table == name}
            tables[name], stored = self._load(table, kb.tables[name], rows)
            pointers |= stored
        joins = [Join(r, (pointers[r],), tables[r.target].order) for r in references]
        self.schema = Schema(tables, joins)

    def _load(
        self, table: Table, shown: Table, pointers: Mapping[Reference, pa.Array]
    ) -> tuple[TableSchema, dict[Reference, str]]:
        names, columns = _Names(), {}
        arrays: dict[str, pa.Array] = {}
        for header in table.columns:
            column, stored = self._column(table if header not in shown.columns else shown, header)
            titles = (header, f"{header} (value)", f"{header} (misfit)")[: len(stored)]
            columns[header] = replace(column, stored_as=tuple(map(names.new, titles)))
            arrays |= dict(zip(columns[header].stored_as, stored, strict=True))
        position = names.new("(row)")
        joined = {r: names.new(f"{r.name} (row)") for r in pointers}
        arrays |= {position: pa.array(np.arange(len(table), dtype=np.int32))}
        arrays |= {joined[reference]: rows for reference, rows in pointers.items()}
        schema = TableSchema(
            table.name,
            self._create(table.name, arrays),
            columns={header: columns.pop(header) for header in shown.columns},
            hidden=columns,
            naming=tuple(naming_columns(shown)),
            identity=tuple(identifying_columns(shown)),
            order=(position,),
            is_shared=bool(table.settings.shared),
        )
        return schema, joined

    def _column(self, table: Table, header: str) -> tuple[ColumnSchema, list[pa.Array]]:
        typed = table.column(header)
        cells = pa.array(table.cells(header), pa.large_string(), size=len(table))
        column = ColumnSchema(header, typed.format, FileCells, (), doubt=typed.doubt)
        if typed.values is not None:
            column = replace(column, may_misfit=bool(typed.misfits), is_fine=is_fine(typed))
            stored = [cells, _values(typed.values, column)]
            if typed.misfits:
                gaps = gaps_among(set(table.cells(header)))
                is_gap = np.fromiter(map(gaps.__contains__, table.cells(header)), bool, len(table))
                stored.append(pa.array(~is_gap, mask=is_gap | ~np.isnan(typed.values)))
            return column, stored
        coded = cells.dictionary_encode()
        distinct = coded.dictionary.to_pylist()
        if typed.type == "identifier" and all(map(_is_numbered, filter(None, distinct))):
            numbers = pa.array([int(cell) if cell else None for cell in distinct], pa.int64())
            return replace(column, is_numbered=True), [cells, numbers.take(coded.indices)]
        keys = [value_key(cell) or None for cell in distinct]
        if typed.type == "tags":
            tags = [(c, key, tag) for c in distinct for key, tag in tags_by_key(c).items()]
            tagged = {cell for cell, _, _ in tags}
            keys = [cell if cell in tagged else None for cell in distinct]
            parts = {
                name: pa.array([tag[place] for tag in tags], pa.large_string())
                for place, name in enumerate(("cell", "key", "tag"))
            }
            side_table = self._create(f"{table.name} {header} (tags)", parts)
            column = replace(column, storage=partial(FileTags, side_table))
        return column, [cells, pa.array(keys, pa.large_string()).take(coded.indices)]

    def _create(self, wish: str, arrays: Mapping[str, pa.Array]) -> sa.TableClause:
        table = sa.table(_quoted(self._names.new(wish)), *map(sa.column, map(_quoted, arrays)))
        name = self.dialect.identifier_preparer.format_table(table)
        self._waiting[name] = pa.table(dict(arrays))
        return table

    def _cursor(self) -> duckdb.DuckDBPyConnection:
        with self._lock:
            if self._connection is None:
                self._connection = duckdb.connect(config={"enable_external_access": False})
            while self._waiting:
                name, rows = self._waiting.popitem()
                self._connection.from_arrow(rows).create(name)
            return self._connection.cursor()

    @contextmanager
    def connect(self) -> Iterator[Fetch]:
        def fetch(statement: sa.Select[Any]) -> list[tuple[Any, ...]]:
            compiled = statement.compile(dialect=self.dialect)
            bound = compiled.params
            values = [bound[name] for name in compiled.positiontup or ()]
            try:
                with time_limit(self._timeout, cursor.interrupt):
                    return cursor.execute(compiled.string, values).fetchall()
            except duckdb.Error as error:  # its words may quote a cell outside the scope
                raise SourceError(f"The query failed ({type(error).__name__}).") from None

        with self._cursor() as cursor:
            yield fetch

    def stamp(self) -> int:
        return 0  # an edited file gets a new back end

    def close(self) -> None:
        if self._connection:
            self._connection.close()


def _quoted(name: str) -> sa.quoted_name:
    return sa.quoted_name(name, quote=True)


def _is_numbered(cell: str) -> bool:
    is_digits = cell.isascii() and cell.isdecimal() and len(cell) <= _LONGEST_NUMBERED
    return is_digits and (cell == "0" or cell[0] != "0")


def _values(values: np.ndarray, column: ColumnSchema) -> pa.Array:
    is_missing = np.isnan(values)
    if column.holds != "moment":
        return pa.array(values, mask=is_missing)
    ticks = np.round(np.nan_to_num(values) * 1e6).astype(np.int64)
    return pa.array(ticks, pa.timestamp("us"), mask=is_missing)


def _target_rows(reference: Reference, tables: Mapping[str, Table]) -> pa.Array:
    """For each row, the position of the one that it points at."""
    keys = list(tables[reference.target].cells(reference.keys[0]))
    gaps = gaps_among(keys)
    places = {row_key(cell): place for place, cell in enumerate(keys) if cell not in gaps}
    cells = list(tables[reference.table].cells(reference.columns[0]))
    found = {cell: places.get(row_key(cell)) for cell in set(cells)}
    return pa.array(map(found.get, cells), pa.int32(), size=len(cells))
