"""Dates, with or without a time, in seconds since 1970 on the writer's clock."""

import re
from datetime import datetime, timedelta

from .times import read_time
from .units import Value

DAY = 86_400
MONTHS = (
    "January February March April May June July August September October November December"
).split()
_MONTHS = {
    name.lower()[:length]: number
    for number, name in enumerate(MONTHS, 1)
    for length in (3, 4, len(name))
}
_EPOCH = datetime(1970, 1, 1)
_FIRST_OLD_YEAR = 69  # as in POSIX, '69 is 1969 and '68 is 2068
_LONGEST = 70

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?")
_WEEKDAY = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? ")
_TIME = re.compile(
    r"(?:,? (?:at )?|(?<=\d)t)(?P<time>\d\d?:\d\d[\d:.]*(?: ?[ap]\.?m\.?)?|\d\d? ?[ap]\.?m\.?)"
    r" ?(?:z|utc|gmt)?(?P<offset>[-+]\d\d(?::?\d\d)?)?$"
)
_YEAR, _DAY = r"(?P<year>\d{4}|'?\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH, _GAP = r"(?P<month>[a-z]{3,9})\.?", r"(?:,? |[-/.]|,)"
_UNAMBIGUOUS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_DAY}{_GAP}?(?:of )?{_MONTH}{_GAP}?{_YEAR}",
        rf"{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}",
        rf"(?P<year>\d{{4}}){_GAP}{_MONTH}{_GAP}{_DAY}",
        rf"{_MONTH}(?:{_GAP}(?=\d{{4}}|')|-){_YEAR}",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
    )
]
_NUMERIC = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_FIELDS = {"D": "day", "M": "month", "Y": "year"}


def read_date(text: str, order: str = "DMY") -> Value | None:
    """A month alone stands for its first day. The unit is the UTC offset in minutes, if given.

    >>> [str(to_datetime(read_date(text, "MDY").amount)) for text in ("3/4/23", "5 Mar 2024 2pm")]
    ['2023-03-04 00:00:00', '2024-03-05 14:00:00']
    """
    try:
        if _ISO.fullmatch(text):
            return Value(to_seconds(datetime.fromisoformat(text)))
        return _read(" ".join(text.lower().split()), order) if len(text) < _LONGEST else None
    except (ValueError, OverflowError):  # no such day
        return None


def to_seconds(moment: datetime) -> float:
    return (moment - _EPOCH).total_seconds()


def to_datetime(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


def _read(text: str, order: str) -> Value | None:
    minutes, offset = 0.0, ""
    if weekday := _WEEKDAY.match(text):
        text = text[weekday.end() :]
    if found := _TIME.search(text):
        if (time := read_time(found["time"])) is None:
            return None
        text, minutes = text[: found.start()], time.amount
        offset = _offset(found["offset"] or "+00") if found.end("time") < found.end() else ""
    if not (fields := _fields(text, order)):
        return None
    year, month = fields["year"].lstrip("'"), fields["month"]
    century = 0 if len(year) > 2 else 1900 if int(year) >= _FIRST_OLD_YEAR else 2000
    day = datetime(century + int(year), _MONTHS.get(month) or int(month), int(fields.get("day", 1)))
    return Value(to_seconds(day + timedelta(minutes=minutes)), offset)


def _fields(text: str, order: str) -> dict[str, str] | None:
    if found := _NUMERIC.fullmatch(text):
        return dict(zip(map(_FIELDS.__getitem__, order), found.group(1, 3, 4), strict=True))
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _UNAMBIGUOUS)), None)
    return found.groupdict() if found else None


def _offset(text: str) -> str:
    minutes = 60 * int(text[1:3]) + int(text[3:].lstrip(":") or 0)
    return str(-minutes if text[0] == "-" else minutes)
