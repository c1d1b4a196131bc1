"""The booking system's answers: the only facts of a MultiWOZ reply that no table holds.

GPT-KE shows them to the model as an API result before the reply. They are recovered from the
reply's text, by one rule for every split, so that no split needs annotations.
"""

import re
from collections.abc import Collection

from ...kb.text import search_key

_COLOURS = "black|white|red|yellow|blue|grey|gray"
_MAKES = "toyota|skoda|bmw|honda|ford|audi|lexus|volvo|volkswagen|tesla"
_EIGHT = r"\b[a-z0-9]{8}\b"
_CODE = rf"(?=[a-z]*\d)(?=\d*[a-z]){_EIGHT}"
# A reference may be all letters. Then its place gives it away: last, after the word for it.
_ANNOUNCED = (
    r"\b(?:reference|ref|confirmation)\b[^.?!]*?(?:is|number|code|#|,|be) #?"
    rf"({_EIGHT})(?= [.,!]|$| and)"
)
_PATTERNS = {
    "taxi": {"car": rf"\b((?:(?:{_COLOURS}) )?(?:{_MAKES}))\b", "contact": r"\b(\d{10,11})\b"},
    "train": {"fare": r"(?<![\d:.])(\d+\.\d\d?|\d+(?= (?:gbp|pounds?)))\b"},
}


def booking_result(reply: str, domain: str, known: Collection[str]) -> dict[str, str]:
    """What `reply` must have been told. `known` holds the keys of cells and of earlier values."""
    patterns = _PATTERNS["taxi"] if domain == "taxi" else {"reference": rf"({_CODE})|{_ANNOUNCED}"}
    result = _first_new(patterns, reply, known)
    if domain == "train":
        result |= _first_new(_PATTERNS["train"], reply, known)
    return result


def amount_key(text: str) -> str:
    """One key for "4.40 pounds" and "4.4"."""
    amount = re.match(r"\d+\.\d+|\d{1,4}(?= |$)", text)
    return f"{float(amount[0]):g}" if amount else search_key(text)


def _first_new(patterns: dict[str, str], reply: str, known: Collection[str]) -> dict[str, str]:
    result = {}
    for field, pattern in patterns.items():
        values = (next(filter(None, match.groups())) for match in re.finditer(pattern, reply))
        if value := next((v for v in values if amount_key(v) not in known), None):
            result[field] = value
    return result
