"""What counts as a word, a number, and the same value spelt another way."""

import re
import unicodedata
from typing import Literal, NamedTuple

_LETTER = r"(?:[^\W_]|[\u0300-\u036f])"
# "12.50" and "9:30" are one word each, so that they never equal "1250" and "930".
WORD = re.compile(rf"\d+(?:[.:]\d+)+{_LETTER}*|{_LETTER}+[+#]*")

# "one" is left out: it is a pronoun ("the second one") far more often than a count.
NUMBER_WORDS = {
    word: value
    for value, word in enumerate(
        "zero _ two three four five six seven eight nine ten eleven twelve thirteen fourteen "
        "fifteen sixteen seventeen eighteen nineteen twenty".split()
    )
    if word != "_"
} | {
    "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80,
    "ninety": 90, "dozen": 12, "hundred": 100, "thousand": 1000, "million": 1_000_000,
}  # fmt: skip

# A cell may hold one of these, but in a sentence it is grammar and not that cell.
FUNCTION_WORDS = frozenset(
    "a an the i me my we us our you your it its they them their he she this that these those "
    "is am are was be do does did has have can will would to of in on at by for from with "
    "and or but so as if not no yes none any all some one there here what which who how".split()
)

DENIAL = re.compile(
    r"(?:\b(?:no|not|none|nothing|cannot|sorry|unfortunately)|n't)\b", re.IGNORECASE
)

YES, NO = ("yes", "y", "true"), ("no", "n", "false")

_TIME = re.compile(r"(\d{1,2})(?::([0-5]\d))?(?::[0-5]\d)? ?([ap]m)?")
_NUMBER = re.compile(r"[$€£¥]? ?(-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?)[ _]?\D{0,12}")

Scale = Literal["number", "time"]


class Quantity(NamedTuple):
    scale: Scale
    amount: float  # times are minutes after midnight


def fold(text: str) -> str:
    """Remove case and accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")


def value_key(text: str) -> str:
    """The form that all spellings of a value share.

    >>> value_key("C.B 2, 1 A.B"), value_key("Café_Rouge")
    ('cb21ab', 'caferouge')
    """
    return "".join(WORD.findall(fold(text)))


def parse_quantity(text: str) -> Quantity | None:
    """Read a cell or a word as an amount or a time of day. Codes such as 02134 are neither.

    >>> parse_quantity("$1,200.50").amount, parse_quantity("2:30 pm").amount
    (1200.5, 870.0)
    """
    text = text.strip().lower()
    if text in NUMBER_WORDS:
        return Quantity("number", float(NUMBER_WORDS[text]))
    if (time := _TIME.fullmatch(text)) and (time[2] or time[3]):
        hour = int(time[1]) % 12 + 12 * (time[3] == "pm") if time[3] else int(time[1])
        return Quantity("time", 60.0 * hour + int(time[2] or 0))
    if number := _NUMBER.fullmatch(text):
        return Quantity("number", float(number[1].replace(",", "")))
    return None
