"""Stretches of time: a day, month, quarter or year, named outright or counted back from today."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple, Self

from .dates import MONTHS, read_date, to_datetime

_TICK = timedelta(microseconds=1)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_DAYS_IN = {"day": 1, "week": 7}
STEPS = {"last": -1, "previous": -1, "this": 0, "current": 0, "next": 1}
_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_UNIT = "(day|week|month|quarter|year)"
_RELATIVE = re.compile(rf"(?:the )?({'|'.join(STEPS)}) (?:{_UNIT}|([a-z]{{3,9}}))")
_RUN = re.compile(rf"(?:the )?(last|past|next) (?:(\d{{1,4}}) )?{_UNIT}s?")
_QUARTER = re.compile(r"(?P<year>\d{4})[- ]?q(?P<n>[1-4])|q(?P<n2>[1-4]),? (?:of )?(?P<y2>\d{4})")
_MONTH = re.compile(r"\d{4}-\d\d|\d\d?/\d{4}|[a-z]{3,9}\.?,?[ -](?:\d{4}|'\d\d)")
_CLOCK = re.compile(r"\d:\d\d(?P<seconds>:\d\d(?P<fraction>\.\d)?)?|\d ?[ap]\.?m")


class Period(NamedTuple):
    """Both ends belong to it."""

    first: datetime
    last: datetime

    @classmethod
    def around(cls, moment: datetime, unit: str, step: int = 0) -> Self:
        """The calendar unit that holds `moment`, or the one `step` units later."""
        day = datetime(moment.year, moment.month, moment.day)
        if unit == "week":
            day -= timedelta(day.weekday())
        elif unit != "day":
            day = _add(day.replace(day=1), "month", -((day.month - 1) % _MONTHS_IN[unit]))
        return cls(_add(day, unit, step), _add(day, unit, step + 1) - _TICK)

    @property
    def unit(self) -> str | None:
        return next((u for u in ("day", *_MONTHS_IN) if self == self.around(self.first, u)), None)

    def iso(self) -> str:
        """The one spelling that needs no clock and no order of day and month."""
        day = self.first.date().isoformat()
        if self.last - self.first < timedelta(minutes=1):
            is_minute = self.last - self.first > timedelta(seconds=1)
            exact = "microseconds" if self.first == self.last else "seconds"
            return self.first.isoformat(timespec="minutes" if is_minute else exact)
        quarter = f"{day[:4]}-Q{(self.first.month + 2) // 3}"
        spellings = {"day": day, "month": day[:7], "quarter": quarter, "year": day[:4]}
        return spellings.get(self.unit or "", f"{day}/{self.last.date().isoformat()}")


def read_period(text: str, now: datetime | None = None, order: str = "DMY") -> Period | None:
    """
    >>> now = datetime(2024, 5, 15)
    >>> [read_period(text, now).iso() for text in ("last June", "Q2 2021", "the past 3 days")]
    ['2023-06', '2021-Q2', '2024-05-13/2024-05-15']
    """
    text = " ".join(text.lower().split())
    try:
        return _absolute(text, order) or (_relative(text, now) if now else None)
    except (ValueError, OverflowError):  # before the year 1, or after 9998
        return None


def _absolute(text: str, order: str) -> Period | None:
    if len(text) == 4 and text.isdecimal():
        return Period.around(datetime(int(text), 1, 1), "year")
    if found := _QUARTER.fullmatch(text):
        year, number = int(found["year"] or found["y2"]), int(found["n"] or found["n2"])
        return Period.around(datetime(year, 3 * number, 1), "quarter")
    if re.fullmatch(r"\d{4}-\d\d-\d\d/\d{4}-\d\d-\d\d", text):
        first, last = sorted(map(datetime.fromisoformat, text.split("/")))
        return Period(first, Period.around(last, "day").last)
    if (value := read_date(text, order)) is None:
        return None
    moment = to_datetime(value.amount)
    if clock := _CLOCK.search(text):
        length = _TICK if clock["fraction"] else timedelta(seconds=1 if clock["seconds"] else 60)
        return Period(moment, moment + length - _TICK)
    return Period.around(moment, "month" if _MONTH.fullmatch(text) else "day")


def _relative(text: str, now: datetime) -> Period | None:
    if text in _DAYS:
        return Period.around(now, "day", _DAYS[text])
    if found := _RELATIVE.fullmatch(text):
        step = STEPS[found[1]]
        return Period.around(now, found[2], step) if found[2] else _named_month(found[3], now, step)
    if not (found := _RUN.fullmatch(text)) or not (count := int(found[2] or 1)):
        return None
    today = Period.around(now, "day")
    if found[1] == "next":
        return Period(today.first, _add(today.first, found[3], count) - _TICK)
    return Period(_add(today.first, found[3], -count) + timedelta(1), today.last)


def _named_month(name: str, now: datetime, step: int) -> Period | None:
    numbers = [n for n, month in enumerate(MONTHS, 1) if month.lower().startswith(name)]
    if not numbers:
        return None
    is_in_this_year = step * (numbers[0] - now.month) > 0
    return Period.around(datetime(now.year + step * (not is_in_this_year), numbers[0], 1), "month")


def _add(day: datetime, unit: str, count: int) -> datetime:
    if unit in _DAYS_IN:
        return day + timedelta(count * _DAYS_IN[unit])
    year, month = divmod(12 * day.year + day.month - 1 + count * _MONTHS_IN[unit], 12)
    last = datetime(year + month // 11, (month + 1) % 12 + 1, 1) - timedelta(1)
    return last.replace(day=min(day.day, last.day))
