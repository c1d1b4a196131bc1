"""Tables from records: dicts, data frames, JSON and JSON Lines."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..limits import check_size
from ..settings import Settings, TableSettings
from ..table import Table
from .cells import MACHINE_WRITTEN, cell_text, holds_numbers
from .contents import Contents
from .text_files import json_lines, parse_json, read_text

ROW_LABELS = "row"  # the header of an unnamed first column
Columns = list[tuple[str, Sequence[Any]]]


def table_from_records(name: str, records: Any, settings: TableSettings | None = None) -> Table:
    is_frame = hasattr(records, "itertuples")
    columns = _frame_columns(records) if is_frame else _record_columns(name, records)
    guesses = {header: MACHINE_WRITTEN for header, values in columns if holds_numbers(values)}
    rows = list(zip(*(map(cell_text, values) for _, values in columns), strict=True))
    settings = (settings or TableSettings()).with_guesses(guesses)
    return Table(name, [header for header, _ in columns], rows, settings=settings)


def _record_columns(name: str, records: Iterable[Any]) -> Columns:
    records = list(records)
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise InputError(f"Row {number} of table {name!r} is not a record of named cells.")
    keys = dict.fromkeys(key for record in records for key in record)
    check_size(f"Table {name!r}", len(records), len(keys))
    return [(cell_text(key), [record.get(key) for record in records]) for key in keys]


def _frame_columns(frame: Any) -> Columns:
    """An index stays if it has a name, or holds labels and not row numbers."""
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    kept = [level for level in levels if level.name is not None or level.dtype.kind not in "iu"]
    named = [(ROW_LABELS if level.name is None else level.name, level) for level in kept]
    named = [pair for pair in named if pair[0] not in frame.columns]
    return [(_header(name), _values(series)) for name, series in [*named, *frame.items()]]


def _header(name: Any) -> str:
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def _values(series: Any) -> list[Any]:
    # A float32 keeps its short spelling only as NumPy's own scalar.
    is_short = str(series.dtype).lower().startswith(("float32", "float16", "float["))
    values = series.to_numpy("float32", na_value=float("nan")) if is_short else series.array
    return [None if is_gap else value for value, is_gap in zip(values, series.isna(), strict=True)]


def read_json(path: Path, settings: Settings) -> Contents:
    """A list of records, or an object with such a list for each table."""
    text, remarks = read_text(path, settings.table(path.stem).encoding)
    content = parse_json(text, path)
    tables = content if isinstance(content, dict) else {path.stem: content}
    if not all(isinstance(records, list) for records in tables.values()):
        raise InputError(f"{path} must hold a list of records, or an object of such lists.")
    return _contents(path, tables, settings, remarks)


def read_json_lines(path: Path, settings: Settings) -> Contents:
    text, remarks = read_text(path, settings.table(path.stem).encoding)
    records = [record for _, record in json_lines(path, text)]
    return _contents(path, {path.stem: records}, settings, remarks)


def _contents(
    path: Path, records: Mapping[str, list[Any]], settings: Settings, remarks: list[str]
) -> Contents:
    try:
        tables = [table_from_records(n, rows, settings.table(n)) for n, rows in records.items()]
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return Contents([replace(table, remarks=remarks) if remarks else table for table in tables])
