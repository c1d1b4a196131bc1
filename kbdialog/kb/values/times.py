"""Times of day, in minutes after midnight, and durations."""

import re

from .units import MEASURES, Value, dimension, standard_unit

_TIME = re.compile(
    r"(\d\d?)(?:(?::|\.(?=\d\d ?[ap]))([0-5]\d)(?::([0-5]\d(?:\.\d{1,9})?))?)?"
    r" ?(?:([ap])\.? ?m\.?)?"
)
_NAMED_TIMES = {"noon": 720.0, "midday": 720.0, "midnight": 0.0}
_LAST_HOUR = 29  # timetables run on past midnight
_ELAPSED = re.compile(r"(?:(\d{1,6}) days?,? )?(\d{1,6}):([0-5]\d)(?::([0-5]\d))?(\.\d{1,9})?")
_ISO = re.compile(r"p(?:(\d{1,9})d)?(?:t(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:([\d.]{1,20})s)?)?")
_PART = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?([a-z]{1,12})\.?(?:,? (?:and )?)?")
_LONGEST = 60


def read_time(text: str) -> Value | None:
    """
    >>> [read_time(text).amount for text in ("9:30", "2.30 p.m.", "12 AM", "noon")]
    [570.0, 870.0, 0.0, 720.0]
    """
    text = " ".join(text[:_LONGEST].lower().split())
    if text in _NAMED_TIMES:
        return Value(_NAMED_TIMES[text])
    if not (found := _TIME.fullmatch(text)) or not (found[2] or found[4]):
        return None
    hour = int(found[1])
    if hour > (12 if found[4] else _LAST_HOUR):
        return None
    hour = hour % 12 + 12 * (found[4] == "p") if found[4] else hour
    return Value(60 * hour + int(found[2] or 0) + float(found[3] or 0) / 60)


def read_duration(text: str, clock: str = "m:ss") -> Value | None:
    """`clock` says whether 3:45 is "m:ss" or "h:mm".

    >>> [read_duration(text, "h:mm").amount for text in ("1h 30m", "25:00", "PT90S")]
    [90.0, 1500.0, 1.5]
    """
    text = text.strip().lower()
    seconds = None if len(text) > _LONGEST else _seconds(text.removeprefix("-"), clock)
    if seconds is None:
        return None
    return Value((-seconds if text.startswith("-") else seconds) / 60, "min")


def _seconds(text: str, clock: str) -> float | None:
    if found := _ELAPSED.fullmatch(text):
        days, first, second, third = (int(part or 0) for part in found.groups()[:4])
        fraction = float(found[5] or 0)
        if not (found[1] or found[4]) and (clock == "m:ss" or found[5]):
            return 60 * first + second + fraction
        return 86_400 * days + 3600 * first + 60 * second + third + fraction
    if (found := _ISO.fullmatch(text)) and any(found.groups()):
        text = "".join(n + unit for n, unit in zip(found.groups(), "dhms", strict=True) if n)
    elif len(_PART.findall(text)) < 2:  # with one unit, it is a number
        return None
    if _PART.sub("", text):
        return None
    parts = [(float(n), "min" if u == "m" else standard_unit(u)) for n, u in _PART.findall(text)]
    if any(dimension(unit) != "time" for _, unit in parts):
        return None
    return sum(amount * MEASURES[unit].size for amount, unit in parts)
