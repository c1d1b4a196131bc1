"""Numbers that are spelt out, or said in an idiom."""

import re

from inflection import ordinalize

from ....kb.text import NUMBER_WORDS, ORDINALS

NUMBERS = NUMBER_WORDS | {"one": 1, "single": 1, "once": 1, "twice": 2, "couple": 2}
_ONE_NUMBER = f"(?:{'|'.join(NUMBERS)})"
_SPELT = re.compile(rf"(?<![\d.] )\b(?:an? )?{_ONE_NUMBER}(?:(?:[ -]| and ){_ONE_NUMBER})*\b")
_PLACES = {word: n for n, word in enumerate(ORDINALS, 1)} | {"thirtieth": 30}
_PLACE = re.compile(rf"\b(?:(twenty|thirty)[ -])?({'|'.join(_PLACES)})\b")
_IDIOMS = [
    (re.compile(pattern), meaning)
    for pattern, meaning in (
        (r"^(?:no|none|nothing|nil|any|free)$", "0"),
        (r"^half (?:an? )?(?=[a-z])", "0.5 "),
        (r"^half (\d+)$", lambda found: str(int(found[1]) / 2)),
        (r"\bsquare (?:feet|foot)\b", "sqft"),
        (r"\bsquare met(?:re|er)s?\b", "sqm"),
        (r"^an? (?=[a-z])", "1 "),
        (r"^(\d+) ([a-z]+) and a half$", r"\1.5 \2"),
        (r"^(\d+) and a half\b", r"\1.5"),
        (r"^(?:no\.?|#) ?(?=\d)|(?<=\d) ?o'?clock$|\+$", ""),
        (r" ?\b(?:quid|bucks?)$", ""),
        (r"(?<=\d)-(?=[a-z])", " "),
    )
]


def in_digits(text: str) -> str:
    """
    >>> [in_digits(text) for text in ("two hundred and five", "an hour and a half", "4.5+")]
    ['205', '1.5 hour', '4.5']
    """
    text = _SPELT.sub(lambda run: str(_sum(run[0])), " ".join(text.lower().split()))
    for pattern, meaning in _IDIOMS:
        text = pattern.sub(meaning, text)
    return text


def places_in_digits(text: str) -> str:
    """
    >>> places_in_digits("the twenty-first of may")
    'the 21st of may'
    """
    return _PLACE.sub(lambda found: ordinalize(NUMBERS.get(found[1], 0) + _PLACES[found[2]]), text)


def _sum(spelt: str) -> int:
    total = part = 0
    for number in (NUMBERS[word] for word in re.findall(r"\w+", spelt) if word in NUMBERS):
        if number >= 1000:
            total, part = total + (part or 1) * number, 0
        else:
            part = (part or 1) * number if number in (12, 100) else part + number
    return total + part
