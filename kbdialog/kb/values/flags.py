"""Yes and no, and the ways to write that a cell has no value."""

from collections.abc import Collection
from itertools import compress

from .units import Value

TICKS = frozenset("✓ ✔ ☑ ✅ 🗸 √ 👍".split())
_YES = frozenset("yes y true t 1 on ja j oui si sí sim wahr vrai".split()) | TICKS
_NO = frozenset("no n false f 0 off nein nee non não falsch faux ✗ ✘ ✕ ✖ × ❌ ☐ ❎ 👎".split())
_GAPS = frozenset(
    [
        *("", "-", "--", "---", "–", "—", "?", "??", ".", "..", "...", "…"),
        *("n/a", "na", "n.a.", "n.a", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "\\n"),
        *("tba", "tbc", "tbd", "unknown", "missing", "not available", "not applicable", "no data"),
    ]
)


def is_gap(text: str) -> bool:
    return text.strip().lower() in _GAPS


def gaps_among(texts: Collection[str]) -> set[str]:
    """The same test, with no Python call for each text."""
    return set(compress(texts, map(_GAPS.__contains__, map(str.lower, map(str.strip, texts)))))


def flag_spelling(text: str) -> str:
    return text.strip().lower().rstrip(".\ufe0f")


def read_flag(text: str, cross: str = "no") -> Value | None:
    """1 for yes and 0 for no. An "x" means no beside ticks, and yes where it is the only mark."""
    word = flag_spelling(text)
    word = cross if word == "x" else word
    return Value(float(word in _YES)) if word in _YES or word in _NO else None
