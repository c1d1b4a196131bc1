"""Read tables from the files that people keep them in. Cells stay as they were typed."""

import os
from collections.abc import Callable
from pathlib import Path

from ...errors import InputError
from ..table import Table
from .delimited import read_delimited
from .excel import read_excel
from .records import read_json, read_json_lines, read_parquet

_READERS: dict[str, Callable[[Path], list[Table]]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm"), read_excel),
    ".json": read_json,
    **dict.fromkeys((".jsonl", ".ndjson"), read_json_lines),
    ".parquet": read_parquet,
}


def read_tables(path: str | os.PathLike[str]) -> list[Table]:
    path = Path(path)
    if path.suffix.lower() not in _READERS:
        raise InputError(f"Cannot read {path}: save it as one of {', '.join(_READERS)}.")
    try:
        tables = _READERS[path.suffix.lower()](path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    if not (tables := [table for table in tables if any(map(any, table.rows))]):
        raise InputError(f"{path} is empty: a table needs a header and at least one row.")
    return tables
