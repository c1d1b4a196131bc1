"""A column's values as integer codes, so that a search never scans the cells."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .text import parse_quantity, value_key

RowIndices = NDArray[np.intp]
_EMPTY = 0


class ColumnIndex:
    def __init__(self, cells: Iterable[str]) -> None:
        spellings: dict[str, int] = {}
        self._cell_spellings = np.fromiter(
            (spellings.setdefault(cell, len(spellings)) for cell in cells), np.int32
        )
        self._spellings = list(spellings)
        self._code_of = {"": _EMPTY}
        spelling_codes = np.fromiter(
            (self._code_of.setdefault(value_key(cell), len(self._code_of)) for cell in spellings),
            np.int32,
        )
        self._codes = spelling_codes[self._cell_spellings]
        self._rows_by_code = np.argsort(self._codes, kind="stable")
        self._starts = np.append(0, np.bincount(self._codes, minlength=len(self._code_of)).cumsum())

    def __len__(self) -> int:
        """The number of distinct values."""
        return len(self._code_of) - 1

    def values(self) -> Iterable[tuple[str, str]]:
        """Each distinct value's key, with the first spelling that the column gives it."""
        first_rows = self._rows_by_code[self._starts[1:-1]]
        spellings = map(self._spellings.__getitem__, self._cell_spellings[first_rows].tolist())
        return zip(filter(None, self._code_of), spellings, strict=True)

    def rows_with(self, key: str) -> RowIndices:
        code = self._code_of.get(key, _EMPTY)
        if code == _EMPTY:
            return self._rows_by_code[:0]
        return self._rows_by_code[self._starts[code] : self._starts[code + 1]]

    def holds(self, rows: RowIndices, key: str) -> NDArray[np.bool_]:
        return self._codes[rows] == (self._code_of.get(key) or -1)

    @cached_property
    def is_filled(self) -> NDArray[np.bool_]:
        return self._codes != _EMPTY

    @cached_property
    def amounts(self) -> NDArray[np.float64]:
        """Each row's cell as a number, or NaN."""
        quantities = map(parse_quantity, self._spellings)
        amounts = [quantity.amount if quantity else np.nan for quantity in quantities]
        return np.array(amounts)[self._cell_spellings]

    @cached_property
    def least_amount(self) -> float:
        return float(np.fmin.reduce(self.amounts, initial=np.inf))
