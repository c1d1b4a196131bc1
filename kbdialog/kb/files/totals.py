"""Find the lines that total the others. A firm called Total is not one."""

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from itertools import chain, compress, product
from math import isclose
from typing import NamedTuple

import numpy as np

from ..column_types import type_column
from ..settings import ColumnSettings
from ..values.flags import is_gap
from .lines import Cells, Line, column_sample, holds_values, is_value

_LABEL = re.compile(
    r"(?:(?:grand|sub|overall)[ -]?)?(?:totals?|sum|summe|gesamt|average|avg|mean)\b.{0,30}"
    r"|.{0,30} (?:sub-?)?totals?:?|overall|all",
    re.IGNORECASE,
)
_LABEL_WORD = re.compile("total|sum|gesamt|av[eg]|mean|all")  # a quick first test
_MEAN = re.compile(r"average|avg|mean", re.IGNORECASE)
_LABEL_COLUMNS = 3
_SAMPLE = 200
_KEPT = "is kept, since its numbers are no totals. To leave it out, set `skip_rows`."


class _RunningSums(NamedTuple):
    values: np.ndarray
    totals: np.ndarray  # of the rows before each line
    counts: np.ndarray


def find_totals(
    header: Cells, body: Sequence[Line], aside: Collection[int]
) -> tuple[list[int], list[tuple[int, str]]]:
    """The numbers of such lines, and doubts about others. `aside` has those that are no rows.

    A total has no words but its label. Its numbers add up, or else it ends a table whose rows
    have words besides their names.
    """
    sample = [line for line in body[:_SAMPLE] if line[0] not in aside]
    numeric = [i for i in range(len(header)) if holds_values(sample, i)]
    worded = [i for i in range(len(header)) if i not in numeric]
    candidates = [i for i in _labelled(body, aside) if _is_wordless(body[i][1], worded)]
    if not candidates or len(body) - len(aside) < 3:
        return [], []
    is_row = np.array([number not in aside for number, _ in body])
    is_row[candidates] = False
    breaks, last_row = np.flatnonzero(~is_row).tolist(), np.flatnonzero(is_row).max(initial=-1)
    sums = [_running_sums(body, i, is_row) for i in numeric]
    has_words = sum(2 * len(column_sample(sample, i)) > len(sample) for i in worded) > 1

    totals, doubts = [], []
    for place in candidates:
        number, cells = body[place]
        label = next(filter(_LABEL.fullmatch, cells[:_LABEL_COLUMNS]), "")
        before = bisect_left(breaks, place)
        spans = (breaks[before - 1] if before else 0, place), (0, len(body))
        is_last = bool(label) and place > last_row
        if (is_last and has_words) or _adds_up(place, label, sums, spans):
            totals.append(number)
        elif is_last:
            doubts.append((number, _KEPT))
    return totals, doubts


def _labelled(body: Sequence[Line], aside: Collection[int]) -> list[int]:
    """The lines with a total's label near their start, and the last if it has no name."""
    starts = set(chain.from_iterable(cells[:_LABEL_COLUMNS] for _, cells in body))
    labels = set(
        filter(_LABEL.fullmatch, compress(starts, map(_LABEL_WORD.search, map(str.lower, starts))))
    )
    lines = enumerate(body) if labels else ()
    found = {i for i, (_, cells) in lines if not labels.isdisjoint(cells[:_LABEL_COLUMNS])}
    last = next((i for i in reversed(range(len(body))) if body[i][0] not in aside), None)
    if last and body[0][1][0] and not body[last][1][0]:
        found.add(last)
    return sorted(i for i in found if body[i][0] not in aside)


def _is_wordless(cells: Cells, worded: Sequence[int]) -> bool:
    words = (cells[i] for i in worded if i < len(cells))
    return all(is_gap(w) or _LABEL.fullmatch(w) for w in words) and any(map(is_value, cells))


def _running_sums(body: Sequence[Line], place: int, is_row: np.ndarray) -> _RunningSums:
    cells = [cells[place] if place < len(cells) else "" for _, cells in body]
    values = type_column("", cells, ColumnSettings(type="number")).values
    values = np.full(len(body), np.nan) if values is None else values
    counted = is_row & ~np.isnan(values)
    totals, counts = (np.append(0, np.cumsum(v)) for v in (np.where(counted, values, 0), counted))
    return _RunningSums(values, totals, counts)


def _adds_up(
    place: int, label: str, sums: Sequence[_RunningSums], spans: Sequence[tuple[int, int]]
) -> bool:
    """Whether some number of a line is the sum of a span of rows, or its mean if labelled so."""
    is_mean = bool(_MEAN.search(label))
    for column, (start, end) in product(sums, spans):
        total = column.totals[end] - column.totals[start]
        count = column.counts[end] - column.counts[start]
        if total and count >= (1 if label else 2):
            expected, rounding = (total / count, 0.02) if is_mean else (total, 0.002)
            if isclose(column.values[place], expected, rel_tol=rounding):
                return True
    return False
