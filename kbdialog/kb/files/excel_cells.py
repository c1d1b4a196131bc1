"""A number of a workbook as Excel shows it, and as it truly is."""

import re
from datetime import datetime, timedelta
from functools import lru_cache

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from xlfmt import format_value

from ..values.dates import DAY
from ..values.numbers import read_number

# Excel shows these two in the reader's own locale, which the file does not record.
_LOCAL_FORMATS = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_LITERAL = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]')
_CODE = re.compile(r"0\d+|.*\d[-./ )]+\d+[-./ ]\d.*|\+?\d+[- ]\d{4,}")  # 02134, 555-0101
_CALENDAR = ("date", "datetime", "time")
_LAST_DAY = 2_958_465  # 31 December 9999
_FALSE_LEAP_DAY = 60


def show_number(value: float, number_format: str, is_1904: bool) -> tuple[str, str]:
    """The cell's text, and its true value in a plain spelling; "" if the text says it all."""
    if number_format == "General":
        return f"{value:.15g}", ""
    kind = _kind(number_format)
    if kind in _CALENDAR and not 0 <= value <= _LAST_DAY:
        return f"{value:.15g}", ""
    # Excel drops the seconds that a format lacks, where xlfmt would round them.
    in_minutes = kind in ("time", "datetime", "duration") and "s" not in number_format.lower()
    rounded = round(value * DAY) // 60 * 60 / DAY if in_minutes else value
    shown = format_value(
        rounded, _LOCAL_FORMATS.get(number_format, number_format), date1904=is_1904
    )
    shown = " ".join(shown.split())
    exact = _exact(value, kind, shown, is_1904)
    return shown, "" if exact == shown else exact


@lru_cache(maxsize=1024)
def _kind(number_format: str) -> str:
    bare = _LITERAL.sub("", number_format.split(";")[0]).lower()
    if is_timedelta_format(number_format):
        return "duration"
    if not is_date_format(number_format):
        return "percent" if "%" in bare else "fraction" if "/" in bare else "number"
    if "h" not in bare and "s" in bare:
        return "duration"
    has_day = "d" in bare or "y" in bare or "h" not in bare
    return ("datetime" if "h" in bare else "date") if has_day else "time"


def _exact(value: float, kind: str, shown: str, is_1904: bool) -> str:
    if kind == "duration":
        return f"{'-' * (value < 0)}PT{abs(value) * DAY:.3f}S"
    if kind in _CALENDAR:
        start = (
            datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30 + (value < _FALSE_LEAP_DAY))
        )
        moment = start + timedelta(seconds=round(min(abs(value), _LAST_DAY - 1462) * DAY))
        return str({"date": moment.date(), "time": moment.time()}.get(kind, moment))
    if kind == "percent":
        return f"{value * 100:.15g}%"
    read = read_number(shown) or read_number(shown, ",")
    if not read and kind == "number" and _CODE.fullmatch(shown):
        return shown
    return (
        shown
        if read and read.amount == value
        else f"{value:.15g} {read.unit if read else ''}".strip()
    )
