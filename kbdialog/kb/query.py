"""Conditions on columns, and the rows that meet them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .index import RowIndices
from .table import Table

Operator = Literal["is", "from", "upto", "over", "under", "between", "not"]
_COMPARISONS = {
    "is": np.equal,
    "from": np.greater_equal,
    "upto": np.less_equal,
    "over": np.greater,
    "under": np.less,
}


class Condition(NamedTuple):
    """A value's key that a column holds or not, or amounts that it equals or is bounded by.

    An empty cell meets no condition.
    """

    column: str
    operator: Operator
    value: str | float | tuple[float, float]

    def holds(self, table: Table, rows: RowIndices) -> NDArray[np.bool_]:
        index = table.index(self.column)
        if isinstance(self.value, str):
            holds = index.holds(rows, self.value)
            return ~holds & index.is_filled[rows] if self.operator == "not" else holds
        amounts = index.amounts[rows]
        if isinstance(self.value, tuple):
            return (amounts >= min(self.value)) & (amounts <= max(self.value))
        return _COMPARISONS[self.operator](amounts, self.value)

    def holds_at(self, table: Table, position: int) -> bool:
        return bool(self.holds(table, np.array([position]))[0])


class Order(NamedTuple):
    column: str
    is_descending: bool

    def costs(self, table: Table, rows: RowIndices) -> NDArray[np.float64]:
        """Lower comes first. Rows without an amount come last."""
        amounts = table.index(self.column).amounts[rows]
        return np.nan_to_num(-amounts if self.is_descending else amounts, nan=np.inf)


def select(table: Table, conditions: Sequence[Condition]) -> RowIndices:
    """The rows that meet every condition, starting from the rarest value's rows."""
    indexed = [
        table.index(column).rows_with(value)
        for column, operator, value in conditions
        if isinstance(value, str) and operator == "is"
    ]
    rows = min(indexed, key=len) if indexed else np.arange(len(table))
    for condition in conditions:
        rows = rows[condition.holds(table, rows)]
    return rows
