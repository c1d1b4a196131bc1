"""Conditions on columns, and the rows that meet them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .index import RowIndices
from .table import Table

Operator = Literal["is", "from", "upto"]


class Condition(NamedTuple):
    """A value's key that a column must hold, or an amount that it must equal or be bounded by."""

    column: str
    operator: Operator
    value: str | float

    def holds(self, table: Table, rows: RowIndices) -> NDArray[np.bool_]:
        index = table.index(self.column)
        if isinstance(self.value, str):
            return index.holds(rows, self.value)
        compare = {"is": np.equal, "from": np.greater_equal, "upto": np.less_equal}[self.operator]
        return compare(index.amounts[rows], self.value)

    def holds_at(self, table: Table, position: int) -> bool:
        return bool(self.holds(table, np.array([position]))[0])


def select(table: Table, conditions: Sequence[Condition]) -> RowIndices:
    """The rows that meet every condition, starting from the rarest value's rows."""
    indexed = [
        table.index(column).rows_with(value)
        for column, _, value in conditions
        if isinstance(value, str)
    ]
    rows = min(indexed, key=len) if indexed else np.arange(len(table))
    for condition in conditions:
        rows = rows[condition.holds(table, rows)]
    return rows
