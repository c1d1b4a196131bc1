"""Named tables of strings, and the JSON form in which a checkpoint carries them."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from ..errors import InputError, check_format_version
from .index import ColumnIndex

FORMAT_VERSION = 1
MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH = 5_000_000, 1_000, 40_000
Record = dict[str, str]


class Row(NamedTuple):
    """Where a row is in a knowledge base."""

    table: str
    position: int


@dataclass
class Table:
    name: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]] = field(repr=False)
    _indexes: dict[str, ColumnIndex] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def __post_init__(self) -> None:
        self.columns = tuple(self.columns)
        self.rows = [tuple(row) for row in self.rows]
        check_size(f"Table {self.name!r}", len(self.rows), len(self.columns))
        headers = Counter(column.strip().casefold() for column in self.columns)
        if repeated := [name for name, count in headers.items() if count > 1]:
            raise InputError(f"Table {self.name!r} has two columns named {repeated[0]!r}.")
        for number, row in enumerate(self.rows, 1):
            if len(row) != len(self.columns):
                raise InputError(
                    f"Row {number} of table {self.name!r} has {len(row)} cells "
                    f"for {len(self.columns)} columns."
                )
            if max(map(len, row), default=0) > MAX_CELL_LENGTH:
                column = self.columns[row.index(max(row, key=len))]
                raise InputError(
                    f"Row {number} of table {self.name!r} has more than {MAX_CELL_LENGTH:,} "
                    f"characters in column {column!r}."
                )

    @classmethod
    def from_records(cls, name: str, records: Iterable[Mapping[str, Any]]) -> Self:
        if hasattr(records, "itertuples"):  # a DataFrame, whose gaps come in several kinds
            frame: Any = records
            cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
            return cls(
                name, list(map(str, frame.columns)), [list(map(cell_text, r)) for r in cells]
            )
        records = list(records)
        for number, record in enumerate(records, 1):
            if not isinstance(record, Mapping):
                raise InputError(f"Row {number} of table {name!r} is not a record of named cells.")
        columns = list(dict.fromkeys(column for record in records for column in record))
        check_size(f"Table {name!r}", len(records), len(columns))
        rows = [[cell_text(record.get(column)) for column in columns] for record in records]
        return cls(name, [str(column) for column in columns], rows)

    def __len__(self) -> int:
        return len(self.rows)

    def record(self, position: int) -> Record:
        return dict(zip(self.columns, self.rows[position], strict=True))

    def cells(self, column: str) -> Iterator[str]:
        """One column, top to bottom. A column that the table lacks counts as empty."""
        if column not in self.columns:
            return ("" for _ in self.rows)
        place = self.columns.index(column)
        return (row[place] for row in self.rows)

    def index(self, column: str) -> ColumnIndex:
        if column not in self._indexes:
            self._indexes[column] = ColumnIndex(self.cells(column))
        return self._indexes[column]


def check_size(what: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise InputError(
            f"{what} is past the limit of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns."
        )


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


class KnowledgeBase:
    """One or more named tables whose cells keep their spelling. Build a new one to edit it.

    >>> kb = KnowledgeBase.from_records([{"name": "Ada's", "zip": "02134"}, {"name": "Brix"}])
    >>> kb.to_records()
    [{'name': "Ada's", 'zip': '02134'}, {'name': 'Brix', 'zip': ''}]
    """

    def __init__(self, tables: Iterable[Table] = ()) -> None:
        self.tables: dict[str, Table] = {}
        for table in tables:
            if table.name in self.tables:
                raise InputError(f"Two tables are named {table.name!r}.")
            self.tables[table.name] = table

    @classmethod
    def from_records(cls, records: Iterable[Mapping[str, Any]], name: str = "table") -> Self:
        """From dicts, a pandas `DataFrame` or a `datasets.Dataset`."""
        table = Table.from_records(name, records)
        if not any(map(any, table.rows)):
            raise InputError(f"Table {name!r} is empty: it needs at least one row with a value.")
        return cls([table])

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], *more: str | os.PathLike[str]) -> Self:
        """CSV, TSV, Excel, JSON, JSON Lines or Parquet. Each file or sheet is a table."""
        from .reading import read_tables

        return cls(table for each in (path, *more) for table in read_tables(each))

    def to_records(self) -> list[Record]:
        """The rows of every table, in order."""
        return [self.record(row) for row in self.rows()]

    def rows(self) -> Iterator[Row]:
        for table in self.tables.values():
            yield from (Row(table.name, position) for position in range(len(table)))

    def record(self, row: Row) -> Record:
        return self.tables[row.table].record(row.position)

    def __len__(self) -> int:
        return sum(map(len, self.tables.values()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, KnowledgeBase) and self.tables == other.tables

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}: {len(table)} rows" for name, table in self.tables.items())
        return f"KnowledgeBase({sizes})"

    def to_dict(self) -> dict[str, Any]:
        tables = [
            {"name": table.name, "columns": table.columns, "rows": table.rows}
            for table in self.tables.values()
        ]
        return {"format_version": FORMAT_VERSION, "tables": tables}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        check_format_version(stored.get("format_version"), FORMAT_VERSION, "The stored table")
        return cls(Table(**table) for table in stored["tables"])
