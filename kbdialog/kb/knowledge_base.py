"""One or more named tables, and the JSON form in which a checkpoint carries them."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from ..errors import InputError, check_format_version
from .files import read_tables
from .files.records import table_from_records
from .settings import Settings, SettingsSource, TableSettings, check_names, load_settings
from .table import Record, Row, Table
from .text import printable

FORMAT_VERSION = 2
logger = logging.getLogger(__name__)


class KnowledgeBase:
    """One or more named tables whose cells keep their spelling. Build a new one to edit it.

    >>> kb = KnowledgeBase.from_records([{"name": "Ada's", "zip": "02134"}, {"name": "Brix"}])
    >>> kb.to_records()
    [{'name': "Ada's", 'zip': '02134'}, {'name': 'Brix', 'zip': ''}]
    """

    def __init__(self, tables: Iterable[Table] = ()) -> None:
        self.tables: dict[str, Table] = {}
        self.remarks: list[str] = []  # about sheets that are no tables
        self.settings = Settings()  # as it was read with, hidden tables and columns included
        self._unabridged: dict[str, Table] = {}  # the tables that have hidden columns
        for table in tables:
            if table.name in self.tables:
                raise InputError(f"Two tables are named {table.name!r}.")
            self.tables[table.name] = table

    @classmethod
    def from_records(
        cls,
        records: Iterable[Mapping[str, Any]],
        name: str = "table",
        *,
        settings: SettingsSource = None,
    ) -> Self:
        """From dicts, a pandas `DataFrame` or a `datasets.Dataset`."""
        loaded = load_settings(settings)
        table = table_from_records(name, records, loaded.table(name))
        if not any(map(any, table.rows)):
            raise InputError(f"Table {name!r} is empty: it needs at least one row with a value.")
        return cls._from_tables([table], loaded, {})

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        *more: str | os.PathLike[str],
        settings: SettingsSource = None,
    ) -> Self:
        """CSV, TSV, Excel, JSON, JSON Lines or Parquet. Each file or sheet is a table.

        `settings` is a TOML file as `kbdialog describe` writes it, or a dict of that shape.
        """
        loaded = load_settings(settings)
        files = [read_tables(each, loaded) for each in (path, *more)]
        skipped = {name: why for file in files for name, why in file.skipped.items()}
        kb = cls._from_tables([table for file in files for table in file.tables], loaded, skipped)
        for notice in kb.notices():
            logger.warning(printable(notice))
        return kb

    @classmethod
    def _from_tables(
        cls, tables: list[Table], settings: Settings, skipped: Mapping[str, str]
    ) -> Self:
        check_names(settings.tables, [*(t.name for t in tables), *skipped], "tables", "table")
        shown = [_shown(table) for table in tables if not table.settings.hidden]
        kb = cls(table for table in shown if table.columns)
        if not kb.tables:
            raise InputError("Every table or column is hidden. Set `hidden = false` for some.")
        kb.remarks = list(filter(None, skipped.values()))
        read = {table.name: table.settings for table in tables}
        kb.settings = settings.model_copy(update={"tables": settings.tables | read})
        kb._unabridged = {
            table.name: table
            for table in tables
            if table.name in kb.tables and table is not kb.tables[table.name]
        }
        return kb

    def unabridged(self) -> dict[str, Table]:
        """The tables with their hidden columns, which a scope or a join may use."""
        return self.tables | self._unabridged

    def with_table(self, table: Table) -> Self:
        """A copy, with `table` in place of the unabridged one of its name."""
        tables = self.unabridged() | {table.name: table}
        hidden = dict.fromkeys(self.settings.tables.keys() - tables.keys(), "")
        return self._from_tables(list(tables.values()), self.settings, hidden)

    def notices(self) -> list[str]:
        """All that was set aside, guessed or left unread."""
        tables = self.tables.values()
        return [*self.remarks, *(f"{t.name}: {n}" for t in tables for n in t.notices())]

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
        """Version 2 adds true values and settings, so tables with neither stay version 1."""
        tables, version = [], 1
        for table in self.tables.values():
            extras = {"exact": dict(table.exact), "settings": table.settings.given()}
            tables.append(table.to_dict() | {key: v for key, v in extras.items() if v})
            version = FORMAT_VERSION if any(extras.values()) else version
        return {"format_version": version, "tables": tables}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        check_format_version(stored.get("format_version"), FORMAT_VERSION, "The stored table")
        return cls(
            Table(**table | {"settings": TableSettings(**table.get("settings", {}))})
            for table in stored["tables"]
        )


def _shown(table: Table) -> Table:
    """Without its hidden columns, once the settings are known to name only columns that exist."""
    given, key = table.settings, f"tables.{table.name}"
    check_names(given.columns, table.columns, f"{key}.columns", "column")
    names = [name for name in table.columns if not given.column(name).hidden]
    check_names(given.naming_columns or (), names, f"{key}.naming_columns", "shown column")
    return table.select({name: name for name in names})
