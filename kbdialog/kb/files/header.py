"""Find a grid's header, below any title and across one row or two."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from ...errors import InputError
from .lines import Cells, Line, filled, holds_values, is_bare_value, is_value

_MOST_LINES_ABOVE = 30
_SAMPLE = 100


class Header(NamedTuple):
    number: int
    names: Cells  # "" where a column has none
    body_start: int
    above: list[tuple[Line, str]]  # the lines set aside, each with what it is taken for
    doubts: list[tuple[int, str]]


def find_header(lines: Sequence[Line], number: int | None, place: str) -> Header:
    """`number` is the setting `header_row`."""
    if number == 0:
        width = max(_extent(cells) for _, cells in lines[:_SAMPLE])
        return Header(lines[0][0], tuple(f"Column {i + 1}" for i in range(width)), 0, [], [])
    if number is not None:
        start = next((i for i, line in enumerate(lines) if line[0] == number), None)
        if start is None:
            raise InputError(f"{place} {number}, which `header_row` names, is blank or missing.")
        return Header(number, lines[start][1], start + 1, [], [])

    start = _skip_preamble(lines[: _MOST_LINES_ABOVE + _SAMPLE])
    above = [(line, "a title or a note above the header") for line in lines[:start]]
    (number, names), below = lines[start], lines[start + 1 : start + _SAMPLE]
    if below and _heads_groups(names, below):
        doubt = number, "heads groups of columns, so the header is read from two rows."
        return Header(below[0][0], _join(names, below[0][1]), start + 2, above, [doubt])
    if above and _heads_groups(above[-1][0][1], [lines[start], *below]):
        names = _join(above[-1][0][1], names)
    is_data = any(is_bare_value(cell) and holds_values(below, i) for i, cell in enumerate(names))
    advice = "is taken for the header, but looks like data. If it is, set `header_row = 0`."
    return Header(number, names, start + 1, above, [(number, advice)] * is_data)


def _extent(cells: Cells) -> int:
    return max((place + 1 for place, cell in enumerate(cells) if cell), default=0)


def _skip_preamble(lines: Sequence[Line]) -> int:
    """Titles, and labels with their values, are narrower than the table or are set off from it."""
    sizes = [len(filled(cells)) for _, cells in lines]
    extents = sorted((_extent(cells) for _, cells in lines), reverse=True)
    width, start = extents[min(1, len(extents) - 1)], 0  # one long line is a fault, not the width
    for place, ((number, cells), following) in enumerate(pairwise(lines[:_MOST_LINES_ABOVE])):
        texts, is_set_off = filled(cells), following[0] > number + 1
        is_labelled = all(text.endswith(":") for text in texts[::2]) and len(texts) % 2 == 0
        is_narrow = sizes[place] <= 2 and sizes[place] < max(sizes[place + 1 :])
        is_dated = (
            sizes[place] == 2 and is_set_off and is_value(texts[1]) and not texts[1].isdigit()
        )
        if not (is_narrow or is_labelled or is_dated):
            break
        is_header_next = not any(map(is_bare_value, following[1]))
        if sizes[place] == 1 and place == start:
            start += 1
        elif is_header_next and (is_set_off or is_labelled or _extent(cells) < width):
            is_wider_next = sizes[place + 1] > sizes[place] and _extent(following[1]) >= width
            start = place + 1 if is_set_off or is_labelled or is_wider_next else start
    return start


def _heads_groups(upper: Cells, below: Sequence[Line]) -> bool:
    """Whether `upper` spans the columns that the next line names."""
    lower, body = below[0][1], below[1:]
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    spans = [low for (before, _), (up, low) in pairwise(pairs) if low and up in ("", before)]
    if not (spans and body) or not filled(upper)[1:] or any(map(is_bare_value, lower)):
        return False
    stands_out = (
        cell and not is_value(cell) and holds_values(body, i) for i, cell in enumerate(lower)
    )
    return any(stands_out) or 2 * len(set(filled(upper))) <= len(filled(lower))


def _join(upper: Cells, lower: Cells) -> Cells:
    """A column takes its group's name too, where its own would not tell it from another."""
    uses, group, names = Counter(map(str.casefold, lower)), "", []
    for up, low in zip_longest(upper, lower, fillvalue=""):
        group = up or group
        is_repeated = low and uses[low.casefold()] > 1
        names.append(f"{group} {low}".strip() if is_repeated else low or up)
    return tuple(names)
