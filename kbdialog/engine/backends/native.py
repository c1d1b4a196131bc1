"""Columns of a database that enforces their types."""

from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from ...kb.files.cells import cell_text
from ...kb.settings import ColumnType
from .cells import CastCells, Cells, Sql, TextCells, numbers_spelt, one_of


class Numbers(Cells):
    def is_spelt(self, cells: Sequence[str]) -> Sql:
        numbers = [n if isinstance(n, int) else Decimal(str(n)) for n in numbers_spelt(cells)]
        return one_of(self.value, numbers) if numbers else sa.false()


class Floats(Numbers):
    """As decimals, so that a 32-bit 19.99 equals 19.99. NaN would outrank every number."""

    @property
    def value(self) -> Sql:
        return sa.case((sa.func.abs(self.stored) < 1e300, sa.cast(self.stored, sa.Numeric)))

    def is_spelt(self, cells: Sequence[str]) -> Sql:
        numbers = [sa.cast(number, sa.Double) for number in numbers_spelt(cells)]
        return self.stored.in_(numbers) | super().is_spelt(cells)


class Flags(Cells):
    @property
    def cell(self) -> Sql:
        return sa.case((self.stored, "yes"), (~self.stored, "no"))

    @property
    def value(self) -> Sql:
        return sa.case((self.stored, 1), (~self.stored, 0))


class Moments(Cells):
    def is_spelt(self, cells: Sequence[str]) -> Sql:
        try:
            return one_of(self.value, [datetime.fromisoformat(cell) for cell in cells])
        except ValueError:
            return sa.false()


class Minutes(Cells):
    """A time of day, or an interval."""

    @property
    def cell(self) -> Sql:
        return sa.cast(self.stored, sa.String)

    @property
    def value(self) -> Sql:
        return sa.cast(sa.extract("epoch", self.stored), sa.Double) / 60


_STORAGE: list[tuple[Any, ColumnType, Callable[..., Cells]]] = [
    (sa.Boolean, "boolean", Flags),
    (sa.Float, "number", Floats),
    ((sa.Integer, sa.Numeric), "number", Numbers),
    (sa.DateTime, "datetime", Moments),
    (sa.Date, "date", Moments),
    (sa.Time, "time", Minutes),
    (sa.Interval, "duration", Minutes),
]


def native_storage(declared: Any) -> tuple[ColumnType | None, Callable[..., Cells]]:
    """The type that a declaration settles, or None for text."""
    for classes, kind, storage in _STORAGE:
        if isinstance(declared, classes) or issubclass(declared._type_affinity, classes):
            return kind, storage
    is_text = isinstance(declared, sa.String) and not isinstance(declared, sa.Enum | sa.CHAR)
    return None, TextCells if is_text else CastCells


def spell(value: Any) -> str:
    """A database's value as a cell."""
    return "" if isinstance(value, bytes) else cell_text(value)
