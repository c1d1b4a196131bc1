"""Amounts and times of day as people type them: "£1,200", "50k", "twenty five", "6 pm"."""

import re
from collections.abc import Iterator

from .index import ColumnIndex
from .mentions import Mention
from .text import NUMBER_WORDS, Quantity, Scale, parse_quantity, value_key

_WORDS = {"one": 1, **NUMBER_WORDS}
_MULTIPLIERS = {"k": 1e3, "grand": 1e3, "thousand": 1e3, "million": 1e6}
_WORD = "(?:{})".format("|".join(NUMBER_WORDS))
_AMOUNT = re.compile(
    rf"""(?<![\w.:])(?:
      (?P<noon>noon|midday)
    | (?P<clock>\d\d?(?:[:.][0-5]\d)?)\ ?(?P<half>[ap])(?:m|\.m)
    | (?P<time>\d\d?:[0-5]\d)(?::[0-5]\d)?
    | (?P<currency>[$€£¥]\ ?)?
      (?P<digits>(?:(?<!\S)-)?(?:\d{{1,3}}(?:,\d{{3}})+|0|[1-9]\d*)(?:\.\d+)?)
      (?:\ ?(?P<multiplier>k|grand|thousand|million)|(?P<unit>[^\W\d_]{{1,8}}))?
    | (?P<words>(?:one\ (?=hundred|thousand|million))?{_WORD}
        (?:(?:[\ -]|(?<=hundred)\ and\ ){_WORD}|(?<=ty)[\ -]one){{0,6}})
    )(?!\w|[.:]\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_HALF_DAY = 12 * 60


def find_amounts(text: str) -> Iterator[Mention]:
    for found in _AMOUNT.finditer(text):
        if quantity := _quantity(found):
            key = value_key(found[0])
            yield Mention(*found.span(), key, found[0], (), quantity.scale, quantity)


def read_amount(text: str) -> Quantity | None:
    """
    >>> [read_amount(text).amount for text in ("£1,200", "50k", "two hundred and five", "6 pm")]
    [1200.0, 50000.0, 205.0, 1080.0]
    """
    found = _AMOUNT.fullmatch(text)
    return _quantity(found) if found else None


def currency_and_unit(text: str) -> tuple[str, str]:
    """What is joined to an amount's digits: the "$" of "$5", and the "kg" of "5kg"."""
    found = _AMOUNT.fullmatch(text)
    return (found["currency"] or "", found["unit"] or "") if found else ("", "")


def on_scale(quantity: Quantity, scale: Scale, index: ColumnIndex) -> float | None:
    """An amount as a column counts it. "After 6" is 18:00 where no row is as early as 6:00."""
    if quantity.scale == scale:
        return quantity.amount
    if scale != "time" or quantity.amount not in range(1, 24):
        return None
    minutes = 60 * quantity.amount
    return minutes + _HALF_DAY * (minutes < min(index.least_amount, _HALF_DAY))


def _quantity(found: re.Match[str]) -> Quantity | None:
    if found["noon"]:
        return Quantity("time", float(_HALF_DAY))
    if found["clock"]:
        return parse_quantity(f"{found['clock'].replace('.', ':')}{found['half']}m")
    if found["time"]:
        return parse_quantity(found["time"])
    if found["digits"]:
        multiplier = _MULTIPLIERS.get((found["multiplier"] or "").lower(), 1)
        return Quantity("number", float(found["digits"].replace(",", "")) * multiplier)
    total = group = 0.0
    for value in filter(None, map(_WORDS.get, re.findall(r"\w+", found["words"].lower()))):
        group = group + value if value < 100 else (group or 1) * value
        total, group = (total + group, 0) if value >= 1000 else (total, group)
    return Quantity("number", total + group)
