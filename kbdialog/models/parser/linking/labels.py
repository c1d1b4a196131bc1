"""The headers as the network is shown them: spaced, and by the taught names that a message uses.

It learnt to match words to headers, so a synonym that stands in for the header needs no training.
"""

from collections.abc import Callable
from dataclasses import replace

from ....kb.text import FUNCTION_WORDS
from .catalog import Catalog, Entry
from .words import stem, words_of

_SHORTEST_PART, _LONGEST_JOINED = 3, 30  # letters


def spaced(catalog: Catalog, is_word: Callable[[str], bool]) -> Catalog:
    """With "unitprice" as "unit price". A message may still use the header as it is spelt."""

    def respelt(entry: Entry) -> Entry:
        label = " ".join(_parted(word, is_word) for word in entry.label.split())
        others = (entry.label, *entry.other_labels)
        return entry if label == entry.label else replace(entry, label=label, other_labels=others)

    entries = list(map(respelt, catalog.entries))
    return catalog if entries == catalog.entries else Catalog(catalog.schema, entries)


def _parted(text: str, is_word: Callable[[str], bool]) -> str:
    """Into the two words that are most alike in length. Short ones often fit by chance."""
    if not (2 * _SHORTEST_PART < len(text) <= _LONGEST_JOINED and text.isalpha()):
        return text
    if any(is_word(text[: len(text) - n]) for n in range(4)):  # one word, but for an ending
        return text
    cuts = range(_SHORTEST_PART, len(text) - _SHORTEST_PART + 1)
    fitting = (cut for cut in cuts if is_word(text[:cut]) and is_word(text[cut:]))
    cut = min(fitting, key=lambda cut: abs(len(text) - 2 * cut), default=None)
    return text if cut is None else f"{text[:cut]} {text[cut:]}"


def as_called_in(message: str, catalog: Catalog) -> Catalog:
    if not any(entry.other_labels or entry.description for entry in catalog.entries):
        return catalog
    said = _stems(message)
    named = [_name_used(entry, said) for entry in catalog.entries]
    headers = {word for entry in catalog.entries for word in _stems(entry.label).split()}
    headers.update(word for name in named if name for word in _stems(name).split())
    spare = [w for w in words_of(message) if w not in FUNCTION_WORDS and stem(w) not in headers]
    entries = [
        replace(entry, label=name or _described(entry, spare), other_labels=_all_labels(entry))
        for entry, name in zip(catalog.entries, named, strict=True)
    ]
    return Catalog(catalog.schema, entries)


def _all_labels(entry: Entry) -> tuple[str, ...]:
    return entry.label, *entry.other_labels


def _stems(text: str) -> str:
    return f" {' '.join(map(stem, words_of(text)))} "


def _name_used(entry: Entry, said: str) -> str | None:
    return max((name for name in _all_labels(entry) if _stems(name) in said), key=len, default=None)


def _described(entry: Entry, spare: list[str]) -> str:
    """A description lends a header those of its words in the message that no header explains."""
    known = _stems(entry.description).split()
    return " ".join(dict.fromkeys([entry.label, *(word for word in spare if stem(word) in known)]))
