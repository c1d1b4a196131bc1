"""What counts as a word, and when two spellings are one value."""

import re
import unicodedata

import regex

_LETTER = r"[\p{L}\p{N}\p{Mc}\p{Mn}--\p{Variation_Selector}]"
# "12.50" and "9:30" are one word each, so that they never equal "1250" and "930".
WORD = regex.compile(rf"(?V1)\d+(?:[.:]\d+)+{_LETTER}*|{_LETTER}+[+#]*|&")
_ASCII_WORD = re.compile(r"\d+(?:[.:]\d+)+[a-z\d]*|[a-z\d]+[+#]*")  # the same, and quicker

ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
).split()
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

_PLAIN_SIGNS = str.maketrans("‐‑‒–—−’‘ʼ“”", "------'''\"\"", "\ufe0f\u200b\ufeff")
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d])(?:(?:[.,] ?|-| - )(?=[^\W\d])|\.$)")
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")
_HEADER_UNIT = re.compile(r"[(\[](.*?)[)\]]")


def fold(text: str) -> str:
    """Remove case and accents, and spell out "&"."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text.casefold())
        text = "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")
    return text.lower().replace("&", " and ").strip() if "&" in text else text.lower()


def value_key(text: str) -> str:
    """A value's identity. Only case, "&" and the spacing between words are set aside.

    A cell of dashes or question marks has none.

    >>> value_key("St. Ives-Road & Co."), value_key("AB-"), value_key("Unit 1-12"), value_key("--")
    ('st ives road and co', 'ab-', 'unit 1-12', '')
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_PLAIN_SIGNS))
    if (text := text.casefold()).isalnum():
        return text
    text = " ".join(text.replace("&", " and ").replace("_", " ").split())
    return _BETWEEN_LETTERS.sub(" ", text).rstrip() if text.strip("-?. ") else ""


def search_key(text: str) -> str:
    """The letters and digits by which a value is looked up. Distinct values may share them.

    >>> search_key("C.B 2, 1 A.B"), search_key("Café_Rouge")
    ('cb21ab', 'caferouge')
    """
    return "".join((_ASCII_WORD if text.isascii() else WORD).findall(fold(text)))


def header_words(header: str) -> list[str]:
    """
    >>> header_words("unitPrice_net (EUR)")
    ['unit', 'price', 'net']
    """
    return WORD.findall(fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _HEADER_UNIT.sub("", header))))


def header_unit(header: str) -> str:
    """What a header has in brackets."""
    return found[1].strip() if (found := _HEADER_UNIT.search(header)) else ""


def printable(text: str) -> str:
    """A cell may hold line breaks, or escape codes that would drive the terminal."""
    return "".join(
        " " if unicodedata.category(letter) in _UNPRINTABLE else letter for letter in text
    )
