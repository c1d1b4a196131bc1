"""SQLite keeps any value in any column, so its cells are typed and read as a file's are."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ...kb.column import Format
from ...kb.files import file_stamp
from ...kb.values.dates import to_datetime
from ...kb.values.flags import is_gap
from .cells import Cells, Sql, numbers_spelt, one_of


class SqliteValues(Cells):
    """Dates, prices and the like in text. `kbdialog_read` gives their values."""

    @property
    def value(self) -> Sql:
        given = {name: value for name, value in asdict(self.column.format).items() if value}
        return sa.func.kbdialog_read(self.stored, json.dumps(given, ensure_ascii=False))

    @property
    def is_empty(self) -> Sql:
        return self.value.is_(None) & (sa.func.kbdialog_is_gap(self.stored) == 1)

    def is_spelt(self, cells: Sequence[str]) -> Sql:
        return one_of(self.stored, [*cells, *numbers_spelt(cells)])


class SqliteNumbers(SqliteValues):
    """Any text among them would count as greater than every number."""

    @property
    def _is_number(self) -> Sql:
        return one_of(sa.func.typeof(self.stored), ["integer", "real"])

    @property
    def value(self) -> Sql:
        return sa.case((self._is_number, self.stored))

    def compare(self, test: Callable[[Sql], Sql]) -> Sql:
        return test(self.stored) & self._is_number


def connect(path: Path) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode=ro"
    connection = sqlite3.connect(uri, uri=True, check_same_thread=False, isolation_level=None)
    connection.text_factory = lambda data: data.decode(errors="replace")
    connection.execute("PRAGMA query_only = ON")
    connection.create_function("kbdialog_read", 2, _read, deterministic=True)
    connection.create_function("kbdialog_is_gap", 1, _is_gap, deterministic=True)
    connection.create_function("lower", 1, _lower, deterministic=True)  # its own knows only ASCII
    return connection


def stamp(path: Path) -> tuple[Any, ...]:
    files = (path, path.with_name(f"{path.name}-wal"))
    return tuple(file_stamp(file) for file in files if file.exists())


@lru_cache(2**16)
def _read(cell: Any, form: str) -> float | str | None:
    reader = _format(form)
    if cell is None or isinstance(cell, bytes):
        return None
    is_number = reader.type in ("number", "duration") and not isinstance(cell, str)
    value = cell if is_number else reader.read(str(cell).strip())
    if value is None or reader.type not in ("date", "datetime"):
        return value
    return to_datetime(value).isoformat(" ", "microseconds")  # as SQLAlchemy binds a datetime


@lru_cache
def _format(form: str) -> Format:
    return Format(**{"unit": ""} | json.loads(form))


def _is_gap(cell: Any) -> bool:
    return cell is None or is_gap(str(cell))


def _lower(cell: Any) -> str | None:
    return None if cell is None else str(cell).lower()
