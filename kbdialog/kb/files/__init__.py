"""Read tables from the files that people keep them in. Cells stay as they were typed."""

import gc
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ...errors import InputError
from ..limits import check_size
from ..settings import Settings
from .contents import Contents
from .delimited import read_delimited
from .excel import read_excel
from .parquet import read_parquet
from .records import read_json, read_json_lines

_READERS: dict[str, Callable[[Path, Settings], Contents]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm"), read_excel),
    ".json": read_json,
    **dict.fromkeys((".jsonl", ".ndjson"), read_json_lines),
    ".parquet": read_parquet,
}
_TRIES = 3
_SETTLING_SECONDS = 0.05  # a file written more lately than this may be between two writes


def read_tables(path: str | os.PathLike[str], settings: Settings) -> Contents:
    path = Path(path)
    if path.suffix.lower() not in _READERS:
        raise InputError(f"Cannot read {path}: save it as one of {', '.join(_READERS)}.")
    try:
        with _without_collection():
            found = _read_steadily(path, settings)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    tables = [table for table in found.tables if any(map(any, table.rows))]
    if not tables and all(found.skipped.values()):
        raise InputError(f"{path} is empty: a table needs a header and at least one row.")
    return found._replace(tables=tables)


def file_stamp(path: Path) -> tuple[int, int, int]:
    """Changes whenever the file does."""
    status = path.stat()
    return status.st_mtime_ns, status.st_size, status.st_ino


@contextmanager
def _without_collection() -> Iterator[None]:
    """Python would search the rows for cycles again and again while they pile up."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _read_steadily(path: Path, settings: Settings) -> Contents:
    for _ in range(_TRIES):
        before = file_stamp(path)
        check_size(str(path), rows=0, unpacked=before[1])
        try:
            found = _READERS[path.suffix.lower()](path, settings)
        except InputError:
            if _is_unchanged(path, before):
                raise
        else:
            if _is_unchanged(path, before):
                return found
    raise InputError(f"{path} keeps changing while it is read. Try again once it is saved.")


def _is_unchanged(path: Path, stamp: tuple[int, int, int]) -> bool:
    if 0 <= (age := time.time() - stamp[0] / 1e9) < _SETTLING_SECONDS:
        time.sleep(_SETTLING_SECONDS - age)
    return file_stamp(path) == stamp
