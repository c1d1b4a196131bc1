"""Numbers and dates that no cell spells."""

import math
from datetime import datetime, time

from ...kb.values.dates import MONTHS
from ...kb.values.periods import read_period
from ...kb.values.units import is_known, is_money
from ..schema import ColumnSchema

_LEAST_GROUPED = 10_000  # so that a year has no comma
_MEAN_DIGITS = 4


def amount(number: float, column: ColumnSchema | None = None, is_rounded: bool = False) -> str:
    """`is_rounded` is for a mean, whose last digits say nothing."""
    if column and column.type == "time":
        return f"{int(number // 60):02}:{int(number % 60):02}"
    unit = column.unit if column else ""
    size = abs(number)
    if is_rounded and size:
        least = (
            0 if is_money(unit) and size >= 1 else _MEAN_DIGITS - 1 - math.floor(math.log10(size))
        )
        size = round(size, max(2, least))
    digits = _digits(size, is_grouped=size >= _LEAST_GROUPED or is_money(unit))
    if is_money(unit) and len(digits.partition(".")[2]) == 1:
        digits += "0"
    sign = "-" if number < 0 else ""
    if len(unit) == 1 and is_money(unit):
        return f"{sign}{unit}{digits}"
    unit = unit if is_known(unit) or size == 1 or not unit.isalpha() else f"{unit}s"
    return f"{sign}{digits}{'' if unit in ('', '%') else ' '}{unit}"


def _digits(size: float, is_grouped: bool) -> str:
    comma = "," * is_grouped
    return f"{int(size):{comma}}" if size == int(size) else f"{size:{comma}.15g}"


def moment(when: datetime) -> str:
    day = f"{when.day} {MONTHS[when.month - 1]} {when.year}"
    if when.time() == time():
        return day
    return f"{day} {when:%H:%M:%S}" if when.second else f"{day} {when:%H:%M}"


def period(iso: str) -> str:
    """
    >>> [period(iso) for iso in ("2023-06", "2023-Q2", "2023-06-05/2023-06-09")]
    ['June 2023', 'Q2 2023', '5 June 2023 to 9 June 2023']
    """
    found = read_period(iso)
    if found is None or found.unit == "year":
        return iso
    if found.unit == "quarter":
        return f"{iso[-2:]} {found.first.year}"
    if found.unit == "month":
        return moment(found.first).removeprefix("1 ")
    last = datetime.combine(found.last, time())
    return moment(found.first) + (f" to {moment(last)}" if last > found.first else "")
