"""A column's values as integer codes, so that a search never scans the cells."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .column import Column
from .text import NO, YES, value_key
from .values.flags import is_gap, read_flag
from .values.tags import split_tags

RowIndices = NDArray[np.intp]
_EMPTY = 0


class ColumnIndex:
    """A cell has one key, or none; a cell of tags has one for each. All spellings of yes share a
    key, as do those of no."""

    def __init__(self, cells: Iterable[str], column: Column) -> None:
        self.column = column
        rows: Iterable[int] | None = None
        if column.type == "tags":
            tagged = [split_tags(cell) or [""] for cell in cells]
            rows = [row for row, tags in enumerate(tagged) for _ in tags]
            cells = (tag for tags in tagged for tag in tags)
        spellings: dict[str, int] = {}
        entries = np.fromiter((spellings.setdefault(c, len(spellings)) for c in cells), np.int32)
        self._spellings = list(spellings)
        self._code_of = {"": _EMPTY}
        spelling_codes = np.fromiter(
            (self._code_of.setdefault(self.key(cell), len(self._code_of)) for cell in spellings),
            np.int32,
        )
        codes = spelling_codes[entries]
        order = np.argsort(codes, kind="stable")
        self._starts = np.append(0, np.bincount(codes, minlength=len(self._code_of)).cumsum())
        self._first_spellings = entries[order[self._starts[1:-1]]]
        self._codes = codes if rows is None else None
        self._rows_by_code = order if rows is None else np.array(rows, np.intp)[order]
        self._row_count = int(self._rows_by_code.max(initial=-1)) + 1

    def key(self, text: str) -> str:
        if self.column.type == "boolean":
            flag = read_flag(text, self.column.format.cross)
            if flag or (not text and self.column.blank_is_no):
                return (YES if flag and flag.amount else NO)[0]
        return "" if not self.column.is_text and is_gap(text) else value_key(text)

    def __len__(self) -> int:
        """The number of distinct values."""
        return len(self._code_of) - 1

    def values(self) -> Iterable[tuple[str, str]]:
        """Each distinct value's key, with the first spelling that the column gives it."""
        spellings = map(self._spellings.__getitem__, self._first_spellings.tolist())
        return zip(filter(None, self._code_of), spellings, strict=True)

    def rows_with(self, key: str) -> RowIndices:
        if (code := self._code(key)) == _EMPTY:
            return self._rows_by_code[:0]
        rows = self._rows_by_code[self._starts[code] : self._starts[code + 1]]
        return np.unique(rows) if self._codes is None else rows

    def keys(self, cell: str) -> list[str]:
        parts = split_tags(cell) if self.column.type == "tags" else [cell]
        return list(filter(None, map(self.key, parts)))

    def rows_like(self, cell: str) -> RowIndices:
        """Those that share its first key."""
        return self.rows_with(next(iter(self.keys(cell)), ""))

    def holds(self, rows: RowIndices, key: str) -> NDArray[np.bool_]:
        if self._codes is None:
            return np.isin(rows, self.rows_with(key))
        return self._codes[rows] == (self._code(key) or -1)

    def holds_at(self, position: int, key: str) -> bool:
        return bool(self.holds(np.array([position]), key)[0])

    def _code(self, key: str) -> int:
        is_flag = key and self.column.type == "boolean"
        return self._code_of.get(self.key(key) if is_flag else key, _EMPTY)

    @cached_property
    def is_filled(self) -> NDArray[np.bool_]:
        is_filled = np.zeros(self._row_count, bool)
        is_filled[self._rows_by_code[self._starts[1] :]] = True
        return is_filled

    @cached_property
    def amounts(self) -> NDArray[np.float64]:
        """Each row's cell as a number, or NaN."""
        values = self.column.values
        return np.full(self._row_count, np.nan) if values is None else values

    @cached_property
    def least_amount(self) -> float:
        return float(np.fmin.reduce(self.amounts, initial=np.inf))
