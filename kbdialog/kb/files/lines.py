"""A numbered line of a grid, and what its cells look like."""

from collections.abc import Sequence

from ..values.dates import read_date
from ..values.numbers import read_number
from ..values.times import read_time

Cells = tuple[str, ...]
Line = tuple[int, Cells]
_QUOTED_LENGTH = 50


def filled(cells: Cells) -> list[str]:
    return [cell for cell in cells if cell]


def is_value(cell: str) -> bool:
    """Whether it is a number, a date or a time."""
    return bool(read_number(cell) or read_number(cell, ",") or read_time(cell) or read_date(cell))


def is_bare_value(cell: str) -> bool:
    """As no header is. Years, months and "5 star" can head columns."""
    is_year = len(cell) == 4 and cell.isdecimal() and cell[:2] in ("19", "20")
    return not is_year and not any(map(str.isalpha, cell)) and is_value(cell)


def column_sample(lines: Sequence[Line], place: int) -> list[str]:
    return [cells[place] for _, cells in lines if place < len(cells) and cells[place]]


def holds_values(lines: Sequence[Line], place: int) -> bool:
    cells = column_sample(lines, place)
    return 2 * sum(map(is_value, cells)) > len(cells)


def quote(cells: Cells) -> str:
    text = ", ".join(filled(cells))
    return repr(text if len(text) <= _QUOTED_LENGTH else f"{text[:_QUOTED_LENGTH]}…")
