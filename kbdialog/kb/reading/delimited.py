"""CSV and its relatives."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ...errors import InputError
from ..table import Table
from .grid import table_from_grid
from .text_files import read_text

_SEPARATORS = "\t,;|"
_SAMPLE_LENGTH = 100_000


def read_delimited(path: Path) -> list[Table]:
    text = read_text(path)
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(text, candidate))
    return [table_from_grid(path.stem, f"{path}, line", _rows(text, separator, path))]


def _regularity(text: str, separator: str) -> tuple[int, int, bool]:
    """How many rows it splits into the same number of cells, and that number."""
    rows = csv.reader(
        io.StringIO(text[:_SAMPLE_LENGTH]), delimiter=separator, skipinitialspace=True
    )
    widths = Counter(len(row) for row in rows if any(row))
    rows_alike, width = max(
        ((count, width) for width, count in widths.items() if width > 1), default=(0, 0)
    )
    is_regular = rows_alike > 1 and rows_alike >= widths.total() / 4
    return (rows_alike, width, False) if is_regular else (0, 0, separator == ",")


def _rows(text: str, separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for row in reader:
            yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}, has a quote that is out of place ({error})."
        ) from error
