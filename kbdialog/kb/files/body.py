"""Find the lines below a header that are no rows: units, headings, footnotes and totals."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ..settings import TableSettings
from ..values.flags import is_gap
from ..values.units import is_known, standard_unit
from .lines import Cells, Line, column_sample, filled, holds_values, is_value
from .totals import find_totals

_SAMPLE = 200
_FOOTNOTE = re.compile(
    r"[*†‡©¹²³]|[(\[]\w[)\]] |(?:sources?|notes?|n\.?b\.?|generated|exported|printed|updated)\b ?:",
    re.IGNORECASE,
)
_SENTENCE_WORDS = 7
_LEAST_COLUMNS = 3  # for a line of one cell to stand out


class ExtraRows(NamedTuple):
    reasons: dict[int, str]  # by line number
    doubts: list[tuple[int, str]]
    units: dict[int, str]  # by column


def find_extra_rows(
    header: Cells, body: Sequence[Line], set_off: Collection[int], given: TableSettings
) -> ExtraRows:
    """`set_off` has the lines that follow a blank one."""
    reasons = dict.fromkeys(given.skip_rows, "the settings ask")
    units = _units(body) if body and body[0][0] not in given.keep_rows else {}
    reasons |= {body[0][0]: "a row of units"} if units else {}
    if body and len(header) > 1 and not "".join(body[0][1]).strip("-–—= "):
        reasons[body[0][0]] = "only dashes"
    folded = [cell.casefold() for cell in filled(header)]
    first = header.index(filled(header)[0])
    for number, cells in body:
        is_alike = len(cells) > first and cells[first].casefold() == folded[0]
        if is_alike and [cell.casefold() for cell in filled(cells)] == folded:
            reasons[number] = "a repeated header"
    rows = [line for line in body if line[0] not in reasons] if reasons else body
    reasons |= dict.fromkeys(_footnotes(rows, len(folded), set_off), "a footnote")
    if len(folded) >= _LEAST_COLUMNS:
        reasons = dict.fromkeys(_headings(rows, set_off), "a section heading") | reasons
    totals, doubts = find_totals(header, body, reasons)
    reasons |= dict.fromkeys(totals, "a total")
    kept = set(given.keep_rows)
    return ExtraRows(
        {number: reason for number, reason in reasons.items() if number not in kept},
        [doubt for doubt in doubts if doubt[0] not in kept],
        units,
    )


def _units(body: Sequence[Line]) -> dict[int, str]:
    """The first line holds units if it has one above each column of numbers, and nothing else."""
    cells, below = body[0][1], body[1:_SAMPLE]
    units = {i: cell.strip("()[] ") for i, cell in enumerate(cells) if not is_gap(cell)}
    if not holds_values(below, 0) and units.get(0, "").lower() in ("unit", "units"):
        del units[0]
    is_bracketed = all(cells[i][0] in "([" for i in units)
    if any(map(is_value, units.values())) or not all(holds_values(below, i) for i in units):
        return {}
    has_unit = is_bracketed or any(is_known(standard_unit(unit)) for unit in units.values())
    return units if has_unit else {}


def _footnotes(rows: Sequence[Line], width: int, set_off: Collection[int]) -> list[int]:
    """The last lines, if they are nearly empty and either read as notes or stand apart."""
    start = len(rows)
    for place in range(len(rows) - 1, 0, -1):
        number, texts = rows[place][0], filled(rows[place][1])
        is_lone = len(texts) == 1 and width >= _LEAST_COLUMNS
        is_marked = bool(_FOOTNOTE.match(texts[0])) and len(texts) <= min(2, max(width - 1, 1))
        if not (is_lone or is_marked or (len(texts) == 1 and width == 2)):
            break
        is_sentence = width > 1 and len(texts[0].split()) >= _SENTENCE_WORDS
        if is_marked or (is_lone and number in set_off) or (is_sentence and _is_odd(rows, place)):
            start = place
    return [number for number, _ in rows[start:]] if 2 * start > len(rows) or start > 1 else []


def _is_odd(rows: Sequence[Line], place: int) -> bool:
    """Whether a lone cell is far longer than those above it."""
    cells = rows[place][1]
    column = cells.index(filled(cells)[0])
    above = column_sample(rows[: min(place, _SAMPLE)], column)
    return len(cells[column]) * len(above) >= 2 * sum(map(len, above))


def _headings(rows: Sequence[Line], set_off: Collection[int]) -> Iterator[int]:
    """A lone cell above full rows. It may also be a row of which only the name is known, so it
    must be marked, or be one of several that divide the table from its top."""
    lone = [i for i, (_, cells) in enumerate(rows[:-1]) if len(cells) - cells.count("") == 1]
    if not lone or 2 * len(lone) > len(rows):
        return
    sample, are_lone = rows[:_SAMPLE], set(lone)
    divides = lone[0] == 0 and len(lone) > 1 and are_lone.isdisjoint(i + 1 for i in lone)
    is_numeric = cache(lambda column: holds_values(sample, column))
    for place in (place for place in lone if place + 1 not in are_lone):
        number, cells = rows[place]
        column = cells.index(text := filled(cells)[0])
        is_marked = number in set_off or text.endswith(":") or len(cells) == 1
        if column < 2 and not is_value(text) and (divides or is_marked or is_numeric(column)):
            yield number
