"""Whether a stretch of text spells a value, once their letters and digits are known to agree."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .text import FUNCTION_WORDS, WORD, search_key, value_key

Span = tuple[int, int]
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[\W_]+(?=\d)")
_SOFT_BREAK = re.compile(r"[\s,_()']+")
_SIGN_AFTER = re.compile(r"[-−–](?!\w)")
_SIGN_BEFORE = re.compile(r"(?<!\w)[-−](?=\d)")
_MORE_DIGITS = re.compile(r"(?<=\d)[-/]\d")
_SHORTEST_PHONE, _SHORTEST_REGROUPED = 7, 9  # digits; a date has at most 8
_LONGEST_GRADE = 3
_TOKEN = re.compile(r"\S+")
_OPENERS, _CLOSERS = '"“‘([', '"”’)]?!,.;:'
_MOST_LITERAL_TOKENS = 3


class Variant(NamedTuple):
    """A value, and the columns that hold it."""

    spelling: str
    columns: tuple[str, ...]


def choose(text: str, span: Span, variants: Sequence[Variant]) -> tuple[Span, Variant] | None:
    """Of values with one search key, the one spelt exactly, or else the only one that fits."""
    widened = ((_with_outer_punctuation(text, span, v.spelling), v) for v in variants)
    fitting = [(span, v) for span, v in widened if _fits(text, span, v.spelling)]
    if len(fitting) > 1:
        exact = [(s, v) for s, v in fitting if value_key(text[slice(*s)]) == value_key(v.spelling)]
        return max(exact, key=lambda found: found[0][1] - found[0][0], default=None)
    return fitting[0] if fitting else None


def _with_outer_punctuation(text: str, span: Span, spelling: str) -> Span:
    """Widen a span over the "$" of "$12" or the ")" of "Ada (north)", where the text has it."""
    if spelling[0].isalnum() and spelling[-1].isalnum():
        return span
    (start, end), words = span, list(WORD.finditer(spelling))
    lead, trail = spelling[: words[0].start()].lstrip(), spelling[words[-1].end() :].rstrip()
    signs = str.maketrans("−–", "--")
    before, after = text[max(start - len(lead), 0) : start], text[end : end + len(trail)]
    return (
        start - len(lead) * (before.translate(signs) == lead.translate(signs)),
        end + len(trail) * (after.translate(signs) == trail.translate(signs)),
    )


def _fits(text: str, span: Span, spelling: str) -> bool:
    """Signs must agree ("AB-", "-5", ".NET"), and so must the breaks between digits."""
    start, end = span
    typed, key = value_key(text[start:end]), value_key(spelling)
    if key.endswith("-") != typed.endswith("-") or key.startswith(("-", ".")) != typed.startswith(
        ("-", ".")
    ):
        return False
    if len(key) <= _LONGEST_GRADE and key.isalpha() and _SIGN_AFTER.match(text, end):
        return False
    if start and _SIGN_BEFORE.match(text, start - 1):
        return False
    if not key.isdecimal() and _MORE_DIGITS.match(text, end):  # "Unit 1" is not in "Unit 1-12"
        return False
    return typed == key or _have_like_breaks(typed, key)


def _have_like_breaks(typed: str, key: str) -> bool:
    digits = sum(map(str.isdecimal, typed))
    ours, theirs = _breaks(typed, digits), _breaks(key, digits)
    if ours.keys() == theirs.keys() or digits >= _SHORTEST_REGROUPED:
        return True
    are_soft = all(map(_SOFT_BREAK.fullmatch, [*ours.values(), *theirs.values()]))
    return not (ours and theirs) and (are_soft or digits >= _SHORTEST_PHONE)


def _breaks(text: str, digits: int) -> dict[int, str]:
    """What stands between neighbouring digits, by how many digits come before it."""
    found, count, position = {}, 0, 0
    for gap in _BETWEEN_DIGITS.finditer(text):
        count += sum(map(str.isdecimal, text[position : gap.start()]))
        found[count], position = gap[0], gap.end()
    return {count: gap for count, gap in found.items() if count < digits}


def is_literal(key: str) -> bool:
    """Whether a search key is too plain to go by: "US", "C" and "$$" must be typed as they are."""
    return not key or key in FUNCTION_WORDS or (len(key) == 1 and key.isascii() and key.isalpha())


def find_literals(text: str, literals: Mapping[str, Variant]) -> Iterator[tuple[Span, Variant]]:
    """Longer ones first. `literals` goes by `value_key`."""
    tokens = [token.span() for token in _TOKEN.finditer(text)] if literals else []
    for count in range(_MOST_LITERAL_TOKENS, 0, -1):
        for (start, _), (_, end) in zip(tokens, tokens[count - 1 :], strict=False):
            for span in dict.fromkeys([(start, end), _trimmed(text, start, end)]):
                variant = literals.get(value_key(text[slice(*span)]))
                if variant and not _is_grammar(text, span, variant.spelling):
                    yield span, variant


def _trimmed(text: str, start: int, end: int) -> Span:
    start += end - start - len(text[start:end].lstrip(_OPENERS))
    return start, start + len(text[start:end].rstrip(_CLOSERS).removesuffix("'s"))


def _is_grammar(text: str, span: Span, spelling: str) -> bool:
    """A function word is a value only by its capitals, which a sentence's first word has anyway."""
    typed = text[slice(*span)].rstrip(".")
    if typed.lower() not in FUNCTION_WORDS:
        return False
    if typed != spelling.strip().rstrip(".") or typed.islower():
        return True
    if typed[1:] and typed.isupper():
        return text.isupper() and len(text.split()) > 1
    before = text[: span[0]].rstrip()
    is_last = not search_key(text[span[1] : span[1] + 20])
    return not is_last if typed == "I" else (not before or before[-1] in ".?!:") and not is_last
