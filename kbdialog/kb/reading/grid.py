"""Find the table in a grid of cells that may have a title, blank rows and blank columns."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...errors import InputError
from ..table import Table, check_size


class Line(NamedTuple):
    number: int
    cells: Sequence[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def table_from_grid(name: str, place: str, grid: Iterable[tuple[int, Iterable[str]]]) -> Table:
    """`grid` holds each row's number and cells; `place` names them in errors, as "x.csv, line"."""
    lines: list[Line] = []
    for number, cells in grid:
        line = Line(number, tuple(map(str.strip, cells)))
        lines += [line] * any(line.cells)
        check_size(f"{place} {number},", len(lines) - 1, line.filled)
    if not lines:
        return Table(name, (), ())
    header, *body = _without_title(lines)
    named = [column for column, cell in enumerate(header.cells) if cell]
    if not header.cells[0] and any(line.cells[0] for line in body):
        named.insert(0, 0)  # the row labels that a data frame exports

    rows = []
    for line in body:
        if len(line.cells) <= named[-1]:
            raise InputError(
                f"{place} {line.number}, has {len(line.cells)} cells, "
                f"but the header has {named[-1] + 1}."
            )
        rows.append(row := tuple(line.cells[column] for column in named))
        if sum(map(bool, row)) < line.filled:
            stray = next(c for c, cell in enumerate(line.cells) if cell and c not in named)
            raise InputError(
                f"{place} {line.number}, has a value in column {stray + 1}, which the header "
                f"({place.split()[-1]} {header.number}) does not name."
            )
    try:
        return Table(name, [header.cells[column] or "row" for column in named], rows)
    except InputError as error:
        raise InputError(f"{place} {header.number} and below: {error}") from error


def _without_title(lines: list[Line]) -> list[Line]:
    """A title has a single cell, or is narrower than the header and set off by a blank row."""
    widest = max(line.filled for line in lines)
    start = 0
    for place, (line, following) in enumerate(pairwise(lines[:20])):
        if line.filled >= widest or line.filled > 2:
            break
        is_set_off = following.number > line.number + 1
        if is_set_off or (line.filled == 1 and place == start):
            start = place + 1
    return lines[start:]
