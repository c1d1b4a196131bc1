"""CSV and its relatives."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...errors import InputError
from ..limits import MAX_COLUMNS, MAX_ROWS, check_size
from ..settings import Settings
from .contents import Contents
from .grid import Grid, table_from_grid
from .text_files import lines_of, read_text

# Of two that split every line, the earlier is the likelier: cells often hold the later ones.
_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\0"
_DECLARATION = re.compile(r'"?sep=([^"\r\n])"?[ ,;]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_LINES = 500
_SAMPLE_LENGTH = 1_000_000


def read_delimited(path: Path, settings: Settings) -> Contents:
    given = settings.table(path.stem)
    rows, remarks = numbered_rows(path, given.encoding, given.separator)
    return Contents([table_from_grid(path.stem, Grid(f"{path}, line", rows), given, remarks)])


def numbered_rows(
    path: Path, encoding: str | None = None, separator: str | None = None
) -> tuple[list[tuple[int, tuple[str, ...]]], list[str]]:
    """Each line's number and cells, and notices of what was guessed."""
    text, remarks = read_text(path, encoding)
    if declared := _DECLARATION.match(text):
        text, separator = text[declared.end() :], declared[1] if separator is None else separator
    if separator is None:
        separator = _find_separator(text[:_SAMPLE_LENGTH], remarks)
    return _rows(text, separator or _NO_SEPARATOR, path), remarks


def _find_separator(text: str, remarks: list[str]) -> str:
    """The one that splits most lines alike, or "" for a single column. Adds to `remarks`."""
    samples = {separator: _sample(text, separator) for separator in _SEPARATORS}
    alike = {separator: _rows_alike(rows) for separator, rows in samples.items()}
    best, *rivals = (s for s in _SEPARATORS if alike[s] == max(alike.values()))
    rows = samples[best]
    if not alike[best]:
        return next((s for s in _SEPARATORS if samples[s] and len(samples[s][0]) > 1), "")
    if _is_one_column(rows, text, best):
        remarks.append(f"Read as one column. If {best!r} separates cells, set `separator`.")
        return ""
    if rivals:
        remarks.append(
            f"Both {best!r} and {rivals[0]!r} split every line alike, and {best!r} was taken. "
            "If that is wrong, set `separator`."
        )
    return best


def _sample(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(lines_of(text), delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    with suppress(csv.Error):  # reported later, with its line
        rows.extend(filter(any, islice(reader, _SAMPLE_LINES)))
    return rows


def _rows_alike(rows: list[list[str]]) -> int:
    """How many rows have the same number of cells, if that is a fair share of them."""
    count = max(Counter(len(row) for row in rows if row[1:]).values(), default=0)
    return count if count > 1 and count >= len(rows) / 4 else 0


def _is_one_column(rows: list[list[str]], text: str, separator: str) -> bool:
    """Under a header of one cell, "Salt; Pepper" is prose, and "1,200" is an amount."""
    if rows[0][1:]:
        return False
    first = next(row for row in rows if row[1:])
    is_prose = len(first) == 2 and text.count(separator) == text.count(f"{separator} ")
    is_amount = separator == "," and all(cell[:1].isdigit() for cell in first[1:])
    return is_prose or (is_amount and first[0][-1:].isdigit())


def _rows(text: str, separator: str, path: Path) -> list[tuple[int, tuple[str, ...]]]:
    reader = csv.reader(lines_of(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, number = [], 1
    try:
        for row in reader:
            rows.append((number, tuple(map(str.strip, row))))
            number = reader.line_num + 1
            if len(row) > MAX_COLUMNS or len(rows) > MAX_ROWS:
                check_size(f"{path}, line {number - 1},", len(rows) - 1, sum(map(bool, row)))
    except csv.Error as error:
        fault = "a cell that is too long" if "limit" in str(error) else "a quote out of place"
        raise InputError(f"{path}, line {number}, has {fault} ({error}).") from error
    return rows
