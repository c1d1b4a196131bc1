"""Amounts, times and dates as people say them, on the scale of a column."""

import re
from datetime import datetime
from typing import Any

from ....kb.text import FUNCTION_WORDS
from ....kb.values.flags import read_flag
from ....kb.values.numbers import read_number
from ....kb.values.periods import read_period
from ....kb.values.times import read_duration
from ....kb.values.units import Value, convert, dimension, is_money, standard_unit
from .catalog import Entry
from .digits import NUMBERS, in_digits
from .moments import EDGE, PARTS_OF_DAY, said_period, said_time

_SCALES = ("k", "grand", "thousand", "million", "billion", "am", "pm")
_DECADE = re.compile(r"(?:the )?['’]?(\d0|\d{3}0)['’]?s")
_CENTURIES = range(1000, 2000, 100)  # "the 1800s", but "the 2000s" are a decade
NUMERALS = frozenset([*NUMBERS, *PARTS_OF_DAY, "noon", "midday", "midnight", "half"])


def read_count(text: str) -> int | None:
    value = read_number(in_digits(text))
    return int(value.amount) if value and value.amount.is_integer() else None


def read_quantity(text: str, entry: Entry, now: datetime) -> tuple[Any, ...]:
    """One value, the two ends of a range such as "the 1990s", or nothing."""
    if entry.type == "boolean":
        return (bool(flag.amount),) if (flag := read_flag(text)) else ()
    if entry.type == "time":
        return said_time(text, entry)
    first = _decade(text, entry, now)
    span = first and (first, first + (99 if first in _CENTURIES else 9))
    if entry.type in ("date", "datetime"):
        if span:
            return ("{}-01-01/{}-12-31".format(*span),)
        return (period.iso(),) if (period := said_period(text, entry, now)) else ()
    if span:
        return span
    if (amount := _amount(text, entry)) is not None:
        return (amount,)
    period = read_period(text, now)
    is_year = period and period.unit == "year" and entry.is_near(period.first.year)
    return (period.first.year,) if period and is_year else ()


def _decade(text: str, entry: Entry, now: datetime) -> int | None:
    """Its start. "The thirties" are the latest such years, unless the column is not of years."""
    spelt = re.sub(r"\w+ties$", lambda found: f"{in_digits(found[0][:-3] + 'y')}s", text.lower())
    if not (found := _DECADE.fullmatch(spelt)):
        return None
    start = int(found[1])
    if start >= 100:
        return start
    has_years = entry.type == "number" and entry.extent and 1000 < entry.extent[0] <= now.year
    if has_years or entry.type in ("date", "datetime"):
        return now.year - (now.year - start) % 100
    return start if spelt != text.lower() else None  # "30s" may be seconds


def widened(text: str, before: str, after: str, entry: Entry, now: datetime) -> str:
    """The longest reading: "June" in "last June" is another month, and "2" in "2 hours" another
    amount. Nor is "the end of June" all of June."""
    lefts, rights = [""], [""]
    if entry.type in ("date", "datetime"):
        lefts += re.findall(r"(?=\b((?:\w+ ){1,2})$)\w", before)
        rights += [m[0] for n in (1, 2) if (m := re.match(rf"(?:,? \w+){{{n}}}", after))]
    elif entry.type in ("number", "duration", "time") and (
        unit := re.match(r" ?([^\W\d]+)", after)
    ):
        is_unit = dimension(standard_unit(unit[1])) or unit[1].lower() in _SCALES
        rights += [unit[0]] if is_unit and unit[1].lower() not in FUNCTION_WORDS else []
    wider = sorted((left + text + right for left in lefts for right in rights), key=len)[1:]
    found = next((each for each in wider[::-1] if read_quantity(each, entry, now)), text)
    lead = next(left for left in lefts if found.startswith(left + text))
    edge = re.search(rf"\b{EDGE.pattern}$", before.removesuffix(lead), re.IGNORECASE)
    return edge[0] + found if edge and entry.type in ("date", "datetime") else found


def parse_amount(text: str, entry: Entry | None = None) -> Value | None:
    """The user may not write as the table does, so both decimal marks are tried."""
    marks = ",." if entry and entry.format.decimal == "," else ".,"
    unit, clock = (entry.unit or None, entry.format.clock) if entry else (None, "m:ss")
    forms = (text, in_digits(text))
    numbers = (read_number(form, mark, unit) for form in forms for mark in marks)
    return next(filter(None, numbers), None) or read_duration(forms[1], clock)


def _amount(text: str, entry: Entry) -> float | None:
    if not (value := parse_amount(text, entry)):
        return None
    if value.unit == "pound" and dimension(entry.unit) == "mass":
        value = Value(value.amount, "lb")
    if dimension(value.unit) and not dimension(entry.unit):
        # "2 hours" must not be compared with a column that may hold minutes.
        return value.amount if entry.is_near(value.amount) else None
    is_measured = dimension(value.unit) or (is_money(value.unit) and entry.unit)
    return convert(value, entry.unit) if is_measured else value.amount
