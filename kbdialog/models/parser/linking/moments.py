"""Times of day and dates as people say them. A column's own cells settle what is left unsaid."""

import re
from datetime import datetime, timedelta

from ....kb.values.dates import MONTHS
from ....kb.values.periods import STEPS, Period, read_period
from ....kb.values.times import read_time
from .catalog import Entry
from .digits import in_digits, places_in_digits

PARTS_OF_DAY = {
    "morning": ("00:00", "11:59"),
    "afternoon": ("12:00", "16:59"),
    "evening": ("17:00", "23:59"),
}
_QUARTER = re.compile(r"\b([1-4])(?:st|nd|rd|th) quarter")
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_IN_YEAR = re.compile(r"(.+?),? (?:of )?((?:last|this|next) year)")
_AGO = re.compile(r"(\d{1,4}) (day|week|month|year)s? ago")
_DAYS_OFF = {"day after tomorrow": 2, "day before yesterday": -2}
_LEAP_YEAR = 2000
_PAST = ("overdue", "past due", "expired", "lapsed")
_IN_WEEK = re.compile(r"(?:(\w+),? (?:of )?)?(last|this|next) week(?:,? (?:on )?(\w+))?")
_IN_MONTH = re.compile(r"(\d\d?)(?:st|nd|rd|th),?(?: (last|this|next|the) month)?")
_PAST_THE_HOUR = re.compile(r"(?:a )?(half|quarter) (past|to) (\w+)")
_HALF_OF_DAY = re.compile(r" ?\b(?:in the |at )?(morning|afternoon|evening|night)\b ?")
EDGE = re.compile(r"(start|beginning|end) of (?:the )?", re.IGNORECASE)
DATE_WORDS = frozenset(
    [
        *(name.lower()[:length] for name in (*MONTHS, *_WEEKDAYS) for length in (3, 4, 9)),
        *"today tonight tomorrow yesterday week weekend month quarter year".split(),
        *"days weeks months years".split(),
    ]
)


def said_time(text: str, entry: Entry) -> tuple[str, ...]:
    """A bare hour is taken in the half of the day that is nearer to the column's times."""
    if part := PARTS_OF_DAY.get(text.lower().removesuffix("s")):
        return part
    text = _as_on_a_clock(text.lower())
    if not (
        value := read_time(text) or read_time(f"{text}:00") or read_time(text.replace(".", ":"))
    ):
        return ()
    minutes = int(value.amount)
    if 60 <= minutes < 720 and not re.search(r"^0|[ap]\.? ?m", text) and entry.extent:
        low, high = entry.extent
        minutes = min(minutes, minutes + 720, key=lambda m: max(low - 90 - m, m - high - 90, 0))
    return (f"{minutes // 60:02}:{minutes % 60:02}",)


def _as_on_a_clock(text: str) -> str:
    """
    >>> [_as_on_a_clock(text) for text in ("quarter to one", "half past 4 in the morning")]
    ['12:45', '4:30 am']
    """
    half = _HALF_OF_DAY.search(text)
    text = _HALF_OF_DAY.sub("", text)
    if (found := _PAST_THE_HOUR.fullmatch(text)) and (hour := in_digits(found[3])).isdecimal():
        minutes = 30 if found[1] == "half" else 15
        is_past = found[2] == "past"
        text = f"{hour}:{minutes}" if is_past else f"{int(hour) - 1 or 12}:{60 - minutes}"
    text = in_digits(text)
    if not half or text.endswith("m"):
        return text
    is_early = half[1] == "morning" or (half[1] == "night" and re.match(r"(12|[1-4])\b", text))
    return f"{text} {'am' if is_early else 'pm'}"


def from_edge(text: str, operator: str) -> tuple[str, str]:
    """A bound at one end of a period, as a bound on the period.

    >>> from_edge("end of the month", "<"), from_edge("start of 2024", ">")
    (('this month', '<='), ('2024', '>='))
    """
    if text.lower() in _PAST:
        return "today", "<"
    if not (edge := EDGE.match(text.lower().removeprefix("the "))):
        return text, operator
    rest, is_end = edge.string[edge.end() :], edge[1] == "end"
    operators = ("<=", ">") if is_end else ("<", ">=")
    is_unit = rest in ("week", "month", "quarter", "year")
    return f"this {rest}" if is_unit else rest, operators[operator.startswith(">")]


def said_period(text: str, entry: Entry, now: datetime) -> Period | None:
    order, text = entry.format.date_order, re.sub(r"['’]s$", "", text)
    if period := read_period(text, now, order):
        return period
    text = _QUARTER.sub(r"q\1", places_in_digits(text.lower()))
    text = re.sub(r"^(?:the|on|in) |(?<=\d[a-z]{2}) of\b", "", text).replace("tonight", "today")
    text = text if text.startswith("a ") and "ago" not in text else in_digits(text)
    if text in _DAYS_OFF:
        return Period.around(now, "day", _DAYS_OFF[text])
    if (found := _IN_WEEK.fullmatch(text)) and bool(found[1]) != bool(found[3]):
        monday = Period.around(now, "week", STEPS[found[2]]).first
        return next(iter(_weekdays(f"this {found[1] or found[3]}", monday)), None)
    if found := _AGO.fullmatch(text):
        return Period.around(Period.around(now, "day").first, found[2], -int(found[1]))
    if (found := _IN_YEAR.fullmatch(text)) and (year := read_period(found[2], now)):
        return read_period(f"{found[1]} {year.first.year}", None, order)
    if period := read_period(text, now, order):
        return period
    # With no year, month or week, it is the nearest in which the column has dates.
    periods = _weekdays(text, now) or _days_of_month(text, now) or _in_years(text, entry, now)
    span = entry.read_span() if periods[1:] else None
    held = (p for p in periods if span and p.first <= span.last and span.first <= p.last)
    return next(held, periods[0] if periods else None)


def _in_years(text: str, entry: Entry, now: datetime) -> list[Period]:
    """This year and its neighbours first, and then the column's own, the nearest first."""

    def in_year(year: int) -> Period | None:
        dated = f"{text}{'/' if '/' in text else ' '}{year}"
        return read_period(dated, None, entry.format.date_order)

    if not in_year(_LEAP_YEAR):  # it is no date, so the column need not be scanned
        return []
    ends = [moment.year for moment in entry.read_span() or ()]
    own = sorted(
        {end + step for end in ends for step in (-1, 0, 1)}, key=lambda y: abs(y - now.year)
    )
    return list(filter(None, map(in_year, (now.year, now.year - 1, now.year + 1, *own))))


def _days_of_month(text: str, now: datetime) -> list[Period]:
    if not (found := _IN_MONTH.fullmatch(text)):
        return []
    steps = [STEPS[found[2]]] if found[2] in STEPS else [0, 1, -1]
    months = (Period.around(now, "month", step) for step in steps)
    day = int(found[1])
    return [Period.around(m.first, "day", day - 1) for m in months if 0 < day <= m.last.day]


def _weekdays(text: str, now: datetime) -> list[Period]:
    *lead, name = text.split() or [""]
    places = [n for n, day in enumerate(_WEEKDAYS) if len(name) > 2 and day.startswith(name)]
    place, length = (5, 2) if name == "weekend" else (places[0], 1) if places else (0, 0)
    weeks = {"": (0, -1), "this": (0,), "next": (0,), "last": (-1,)}.get(" ".join(lead), ())
    ahead = (place + length - 1 - now.weekday()) % 7 - length + 1
    ahead += 7 * (lead == ["next"] and (ahead <= 0 or length > 1))
    firsts = (Period.around(now, "day", ahead + 7 * week).first for week in weeks if length)
    return [Period(day, Period.around(day + timedelta(length - 1), "day").last) for day in firsts]
