"""A column once it has a type: its cells' values, and how to read another one like them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .settings import VALUE_TYPES, ColumnSettings, ColumnType
from .values.dates import read_date
from .values.flags import read_flag
from .values.numbers import read_number
from .values.times import read_duration, read_time
from .values.units import Value, convert, dimension

_FREE = ("free", "Free", "FREE")  # among prices


@dataclass(frozen=True)
class Format:
    """How a column's cells are read."""

    type: ColumnType
    unit: str | None = None  # None until it is known
    decimal: str = "."
    date_order: str = "DMY"
    clock: str = "m:ss"
    cross: str = "no"  # what an "x" means

    def parse(self, text: str) -> Value | None:
        match self.type:
            case "number":
                if text in _FREE and self.unit and not dimension(self.unit):
                    return Value(0.0)
                return read_number(text, self.decimal, self.unit)
            case "date" | "datetime":
                return read_date(text, self.date_order)
            case "time":
                return read_time(text)
            case "duration":
                number = read_number(text, self.decimal, self.unit)
                if number and dimension(number.unit or self.unit or "") == "time":
                    return number
                return read_duration(text, self.clock)
            case "boolean":
                return read_flag(text, self.cross)
        return None

    def read(self, text: str) -> float | None:
        """A cell's value, in the column's unit."""
        value = self.parse(text)
        if value is None or self.unit is None or value.unit in (self.unit, ""):
            return value and value.amount
        if self.type in ("date", "datetime"):  # the units are UTC offsets, in minutes
            return value.amount + 60 * (int(self.unit or value.unit) - int(value.unit))
        return convert(value, self.unit)


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    format: Format
    filled: int  # cells that hold a value
    distinct: int
    examples: list[str]
    # For each row, or NaN. Dates count seconds since 1970, times minutes, and yes is 1.
    values: NDArray[np.float64] | None = None
    blank_is_no: bool = False  # as in a column of ticks
    misfits: int = 0  # cells that hold something else
    proven: dict[str, str] = field(default_factory=dict)  # the conventions that the cells settle
    doubt: str | None = None  # the setting that they leave open
    notices: list[str] = field(default_factory=list)

    @property
    def type(self) -> ColumnType:
        return self.format.type

    @property
    def unit(self) -> str:
        return (self.format.unit or "") if self.type in ("number", "duration") else ""

    @property
    def is_text(self) -> bool:
        return self.type not in VALUE_TYPES

    def read(self, text: str) -> float | None:
        """A value from a message, on this column's scale. "1 kg" is 1000 beside grams.

        The user may not write as the table does, so the other decimal mark is tried too.
        """
        formats = [self.format, replace(self.format, decimal=",."[self.format.decimal == ","])]
        for form in formats:
            if value := form.parse(text):
                return value.amount if self.type == "number" and not self.unit else form.read(text)
        return None

    def as_settings(self) -> ColumnSettings:
        """What would read any of its rows as they are read here."""
        conventions: dict[str, Any] = {
            name: getattr(self.format, name) for name in CONVENTIONS.get(self.type, ())
        }
        return ColumnSettings(type=self.type, unit=self.unit or None, **conventions)


CONVENTIONS = {
    "number": {"decimal": (".", ",")},
    "date": {"date_order": ("DMY", "MDY")},
    "datetime": {"date_order": ("DMY", "MDY")},
    "duration": {"clock": ("m:ss", "h:mm"), "decimal": (".", ",")},
}
