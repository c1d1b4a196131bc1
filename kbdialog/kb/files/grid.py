"""From a grid of cells, as a sheet or a CSV file holds them, to the table inside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import itemgetter

from ...errors import InputError
from ..limits import check_size
from ..settings import ColumnSettings, TableSettings
from ..table import Table
from .body import find_extra_rows
from .cells import MACHINE_WRITTEN
from .header import Header, find_header
from .lines import Line, quote
from .records import ROW_LABELS

_MOST_ROWS_NAMED = 50  # in notices; the rest are counted


@dataclass
class Grid:
    place: str  # what comes before a line's number in an error, as "shops.csv, line"
    lines: list[Line]
    # The rest come from workbooks, and go by a column's position.
    exact: Mapping[int, Mapping[int, str]] = field(default_factory=dict)  # then by line
    numeric: Sequence[int] = ()
    hidden: Sequence[int] = ()

    @property
    def noun(self) -> str:
        return self.place.split()[-1]


def table_from_grid(
    name: str, grid: Grid, given: TableSettings, remarks: Sequence[str] = ()
) -> Table:
    lines = [line for line in grid.lines if any(line[1])]
    if not lines:
        return Table(name, (), ())
    check_size(
        f"{grid.place} {lines[0][0]}, and below,", len(lines) - 2, sum(map(bool, lines[0][1]))
    )
    header = find_header(lines, given.header_row, grid.place)
    body = lines[header.body_start :]
    extras, doubts, units = find_extra_rows(header.names, body, _after_blanks(grid.lines), given)
    body = [line for line in body if line[0] not in extras] if extras else body
    aside = [*header.above, *((line, extras[line[0]]) for line in lines if line[0] in extras)]
    remarks = [*remarks, *_name_rows(aside, grid.noun)]
    remarks += [
        f"{grid.noun.title()} {number} {text}" for number, text in [*header.doubts, *doubts]
    ]

    names = _name_columns(header, body, grid, remarks)
    guesses = {names[i]: MACHINE_WRITTEN for i in grid.numeric if i in names}
    given = given.with_guesses(guesses).with_guesses(
        {names[i]: ColumnSettings(unit=unit) for i, unit in units.items() if i in names}
    )
    hidden = [names[i] for i in grid.hidden if i in names and given.column(names[i]).hidden is None]
    if hidden:
        given = given.with_guesses(dict.fromkeys(hidden, ColumnSettings(hidden=True)))
        listed = ", ".join(map(repr, hidden))
        remarks.append(f"Left out hidden columns: {listed}. To use one, set its `hidden = false`.")
    exact = {
        names[i]: [values.get(number, "") for number, _ in body]
        for i, values in grid.exact.items()
        if i in names
    }
    try:
        return Table(name, list(names.values()), _rows(body, list(names)), exact, given, remarks)
    except InputError as error:
        raise InputError(f"{grid.place} {header.number} and below: {error}") from error


def _after_blanks(lines: Sequence[Line]) -> set[int]:
    """The lines that a blank one sets off. None are, in a file that is spaced throughout."""
    found = {line[0] for above, line in pairwise(lines) if not any(above[1]) and any(line[1])}
    return found if 3 * len(found) < len(lines) else set()


def _name_rows(aside: Sequence[tuple[Line, str]], noun: str) -> list[str]:
    named = [
        f"Set aside {noun} {number} ({quote(cells)}) as {reason}."
        for (number, cells), reason in aside[:_MOST_ROWS_NAMED]
    ]
    if rest := [str(number) for (number, _), _ in aside[_MOST_ROWS_NAMED:]]:
        named.append(f"Likewise set aside: {noun}s {', '.join(rest)}.")
    return named


def _name_columns(
    header: Header, body: Sequence[Line], grid: Grid, remarks: list[str]
) -> dict[int, str]:
    """The headers by position, once every cell is known to have one. Adds to `remarks`."""
    names = {place: name for place, name in enumerate(header.names) if name}
    width, gaps = max(names) + 1, [i for i in range(1, max(names)) if i not in names]
    suspects = body if gaps else (line for line in body if len(line[1]) != width)
    for number, cells in suspects:
        if len(cells) < width:
            raise InputError(
                f"{grid.place} {number}, has {len(cells)} cells, but the header has {width}."
            )
        if stray := next((i for i in (*gaps, *range(width, len(cells))) if cells[i]), None):
            raise InputError(
                f"{grid.place} {number}, has a value in column {stray + 1}, which the header "
                f"({grid.noun} {header.number}) does not name."
            )
    if names.get(0, "Unnamed: 0") == "Unnamed: 0":  # as a data frame exports its index
        names.pop(0, None)
        labels = [cells[0] for _, cells in body]
        if names and all(map(str.isdecimal, labels)) and len(set(labels)) == len(labels):
            remarks.append("Left out the first column, which has no header and numbers the rows.")
        elif any(labels):
            names = {0: ROW_LABELS} | names
    return names


def _rows(body: Sequence[Line], places: Sequence[int]) -> list[tuple[str, ...]]:
    if not places[1:]:
        return [(cells[places[0]],) for _, cells in body] if places else []
    is_whole, pick = places[-1] + 1 == len(places), itemgetter(*places)
    return [c if is_whole and len(c) == len(places) else pick(c) for _, c in body]
