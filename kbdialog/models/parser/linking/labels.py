"""Of the names that an owner has taught, show the network those that a message uses.

It learnt to match words to headers, so a synonym that stands in for the header needs no training.
"""

from dataclasses import replace

from ....kb.text import FUNCTION_WORDS
from .catalog import Catalog, Entry
from .words import stem, words_of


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
