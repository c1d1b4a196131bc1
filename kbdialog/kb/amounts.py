"""Amounts and times of day in a message: "£1,200", "50k", "twenty five", "6 pm"."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from .index import ColumnIndex
from .text import NUMBER_WORDS
from .values.numbers import read_number
from .values.times import read_time
from .values.units import CURRENCY_SIGN, dimension, standard_unit

Scale = Literal["number", "time"]

_WORDS = {"one": 1, **NUMBER_WORDS}
_WORD = "(?:{})".format("|".join(NUMBER_WORDS))
# This only marks out an amount. The readers of cells then read it.
_AMOUNT = re.compile(
    rf"""(?<![\w.:])(?:
      (?P<time>noon|midday|midnight
        | \d\d?(?:[:.][0-5]\d)?\ ?[ap]\.?m | \d\d?:[0-5]\d(?::[0-5]\d)?)
    | (?P<number>(?:(?<!\S)[-−+])? (?P<currency>{CURRENCY_SIGN}\ ?-?)?
        (?:\d{{1,3}}(?:[,.\xa0\u202f]\d{{3}})+(?:[.,]\d+)? | \d+(?:\.\d+|,\d\d?(?!,?\d))? | \.\d+)
        (?:e[-+]?\d+)?
        (?:\ ?(?:k|grand|thousand|million|billion|trillion|bn) | (?P<unit>[^\W\d_]{{1,8}}))?)
    | (?P<words>(?:one\ (?=hundred|thousand|million))?{_WORD}
        (?:(?:[\ -]|(?<=hundred)\ and\ ){_WORD}|(?<=ty)[\ -]one){{0,6}})
    )(?!\w|[.:]\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_NEXT_WORD = re.compile(r" (?!in\b)([^\W\d_]+)")
_HALF_DAY = 12 * 60


class Quantity(NamedTuple):
    scale: Scale
    amount: float  # times are minutes after midnight
    text: str  # with any measure that follows, for a column to read in its own way


def find_amounts(text: str) -> Iterator[tuple[tuple[int, int], Quantity]]:
    for found in _AMOUNT.finditer(text):
        quantity = _in_words(found[0]) if found["words"] else read_quantity(found[0])
        if quantity:
            word = _NEXT_WORD.match(text, found.end())
            if word and dimension(standard_unit(word[1])):
                quantity = quantity._replace(text=quantity.text + word[0])
            yield found.span(), quantity


def read_quantity(text: str) -> Quantity | None:
    """A cell or a word as an amount or a time of day. Codes such as 02134 are neither.

    >>> [read_quantity(text).amount for text in ("$1,200.50", "4,9", "twelve", "2:30 pm")]
    [1200.5, 4.9, 12.0, 870.0]
    """
    if (word := text.strip().lower()) in NUMBER_WORDS:
        return _in_words(word)
    if time := read_time(text):
        return Quantity("time", time.amount, text)
    number = read_number(text) or read_number(text, ",")
    return Quantity("number", number.amount, text) if number else None


def currency_and_unit(text: str) -> tuple[str, str]:
    """What is joined to an amount's digits: the "$" of "$5", and the "kg" of "5kg"."""
    found = _AMOUNT.fullmatch(text)
    return (found["currency"] or "", found["unit"] or "") if found else ("", "")


def on_scale(quantity: Quantity, scale: Scale, index: ColumnIndex) -> float | None:
    """An amount as a column counts it. "After 6" is 18:00 where no row is as early as 6:00."""
    if quantity.scale == scale == "number":
        converted = index.column.read(quantity.text)
        return quantity.amount if converted is None else converted
    if quantity.scale == scale:
        return quantity.amount
    if scale != "time" or quantity.amount not in range(1, 24):
        return None
    minutes = 60 * quantity.amount
    return minutes + _HALF_DAY * (minutes < min(index.least_amount, _HALF_DAY))


def _in_words(text: str) -> Quantity:
    total = group = 0
    for value in filter(None, map(_WORDS.get, re.findall(r"\w+", text.lower()))):
        group = group + value if value < 100 else (group or 1) * value
        total, group = (total + group, 0) if value >= 1000 else (total, group)
    return Quantity("number", float(total + group), str(total + group))
