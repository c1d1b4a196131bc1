"""Amounts, times and dates as people say them, on the scale of a column."""

import re
from datetime import datetime, timedelta
from typing import Any

from ....kb.text import FUNCTION_WORDS, NUMBER_WORDS
from ....kb.values.dates import MONTHS
from ....kb.values.flags import read_flag
from ....kb.values.numbers import read_number
from ....kb.values.periods import Period, read_period
from ....kb.values.times import read_duration, read_time
from ....kb.values.units import Value, convert, dimension, is_money, standard_unit
from .catalog import Entry

_NUMBERS = NUMBER_WORDS | {"one": 1, "single": 1, "once": 1, "twice": 2, "couple": 2}
_ONE_NUMBER = f"(?:{'|'.join(_NUMBERS)})"
_SPELT = re.compile(rf"(?<![\d.] )\b(?:an? )?{_ONE_NUMBER}(?:(?:[ -]| and ){_ONE_NUMBER})*\b")
_IDIOMS = [
    (re.compile(pattern), meaning)
    for pattern, meaning in (
        (r"^(?:no|none|nothing|nil|any|free)$", "0"),
        (r"^half (?:an? )?(?=[a-z])", "0.5 "),
        (r"^half (\d+)$", lambda found: str(int(found[1]) / 2)),
        (r"\bsquare (?:feet|foot)\b", "sqft"),
        (r"\bsquare met(?:re|er)s?\b", "sqm"),
        (r"^an? (?=[a-z])", "1 "),
        (r"^(\d+) ([a-z]+) and a half$", r"\1.5 \2"),
        (r"^(\d+) and a half\b", r"\1.5"),
        (r"^(?:no\.?|#) ?(?=\d)|(?<=\d) ?o'?clock$|\+$", ""),
        (r" ?\b(?:quid|bucks?)$", ""),
        (r"(?<=\d)-(?=[a-z])", " "),
    )
]
_SCALES = ("k", "grand", "thousand", "million", "billion", "am", "pm")
_DECADE = re.compile(r"(?:the )?(\d{3})0'?s")
_PARTS_OF_DAY = {
    "morning": ("00:00", "11:59"),
    "afternoon": ("12:00", "16:59"),
    "evening": ("17:00", "23:59"),
}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_QUARTER = re.compile(rf"({'|'.join(_ORDINALS)}) quarter")
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_IN_YEAR = re.compile(r"(.+?),? (?:of )?((?:last|this|next) year)")
_AGO = re.compile(r"(\d{1,4}) (day|week|month|year)s? ago")
DATE_WORDS = frozenset(
    [
        *(name.lower()[:length] for name in (*MONTHS, *_WEEKDAYS) for length in (3, 4, 9)),
        *"today tonight tomorrow yesterday week weekend month quarter year".split(),
        *"days weeks months years".split(),
    ]
)
NUMERALS = frozenset([*_NUMBERS, *_PARTS_OF_DAY, "noon", "midday", "midnight", "half"])


def in_digits(text: str) -> str:
    """
    >>> [in_digits(text) for text in ("two hundred and five", "an hour and a half", "4.5+")]
    ['205', '1.5 hour', '4.5']
    """
    text = _SPELT.sub(lambda run: str(_sum(run[0])), " ".join(text.lower().split()))
    for pattern, meaning in _IDIOMS:
        text = pattern.sub(meaning, text)
    return text


def _sum(spelt: str) -> int:
    total = part = 0
    for number in (_NUMBERS[word] for word in re.findall(r"\w+", spelt) if word in _NUMBERS):
        if number >= 1000:
            total, part = total + (part or 1) * number, 0
        else:
            part = (part or 1) * number if number in (12, 100) else part + number
    return total + part


def read_count(text: str) -> int | None:
    value = read_number(in_digits(text))
    return int(value.amount) if value and value.amount.is_integer() else None


def read_quantity(text: str, entry: Entry, now: datetime) -> tuple[Any, ...]:
    """One value, the two ends of a range such as "the 1990s", or nothing."""
    if entry.type == "boolean":
        return (bool(flag.amount),) if (flag := read_flag(text)) else ()
    if entry.type == "time":
        return _time(in_digits(text), entry)
    decade = _DECADE.fullmatch(text.lower())
    if entry.type in ("date", "datetime"):
        if decade:
            return (f"{decade[1]}0-01-01/{decade[1]}9-12-31",)
        return (period.iso(),) if (period := _period(text, entry, now)) else ()
    if decade:
        return int(f"{decade[1]}0"), int(f"{decade[1]}9")
    if (amount := _amount(text, entry)) is not None:
        return (amount,)
    period = read_period(text, now)
    is_year = period and period.unit == "year" and entry.is_near(period.first.year)
    return (period.first.year,) if period and is_year else ()


def widened(text: str, before: str, after: str, entry: Entry, now: datetime) -> str:
    """The longest reading: "June" in "last June" is another month, and "2" in "2 hours" another
    amount."""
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
    return next((each for each in wider[::-1] if read_quantity(each, entry, now)), text)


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


def _time(text: str, entry: Entry) -> tuple[str, ...]:
    """A bare hour is taken in the half of the day that is nearer to the column's times."""
    if part := _PARTS_OF_DAY.get(text.removesuffix("s")):
        return part
    if not (
        value := read_time(text) or read_time(f"{text}:00") or read_time(text.replace(".", ":"))
    ):
        return ()
    minutes = int(value.amount)
    if 60 <= minutes < 720 and not re.search(r"^0|[ap]\.? ?m", text) and entry.extent:
        low, high = entry.extent
        minutes = min(minutes, minutes + 720, key=lambda m: max(low - 90 - m, m - high - 90, 0))
    return (f"{minutes // 60:02}:{minutes % 60:02}",)


def _period(text: str, entry: Entry, now: datetime) -> Period | None:
    order = entry.format.date_order
    if period := read_period(text, now, order):
        return period
    text = _QUARTER.sub(lambda found: f"q{_ORDINALS[found[1]]}", text.lower())
    text = re.sub(r"^(?:the|on|in) |(?<=\d[a-z]{2}) of\b", "", text).replace("tonight", "today")
    text = text if text.startswith("a ") and "ago" not in text else in_digits(text)
    if found := _AGO.fullmatch(text):
        return Period.around(Period.around(now, "day").first, found[2], -int(found[1]))
    if (found := _IN_YEAR.fullmatch(text)) and (year := read_period(found[2], now)):
        return read_period(f"{found[1]} {year.first.year}", None, order)
    if period := read_period(text, now, order):
        return period
    # With no year or week, it is the nearest in which the column has dates.
    periods = _weekdays(text, now) or [
        period
        for year in (now.year, now.year - 1, now.year + 1)
        if (period := read_period(f"{text}{'/' if '/' in text else ' '}{year}", None, order))
    ]
    span = entry.read_span() if periods[1:] else None
    held = (p for p in periods if span and p.first <= span.last and span.first <= p.last)
    return next(held, periods[0] if periods else None)


def _weekdays(text: str, now: datetime) -> list[Period]:
    *lead, name = text.split() or [""]
    places = [n for n, day in enumerate(_WEEKDAYS) if len(name) > 2 and day.startswith(name)]
    place, length = (5, 2) if name == "weekend" else (places[0], 1) if places else (0, 0)
    weeks = {"": (0, -1), "this": (0,), "next": (0,), "last": (-1,)}.get(" ".join(lead), ())
    ahead = (place + length - 1 - now.weekday()) % 7 - length + 1
    ahead += 7 * (lead == ["next"] and (ahead <= 0 or length > 1))
    firsts = (Period.around(now, "day", ahead + 7 * week).first for week in weeks if length)
    return [Period(day, Period.around(day + timedelta(length - 1), "day").last) for day in firsts]
