"""Text in which every value keeps its source."""

from collections.abc import Iterable, Iterator, Sequence
from string import Formatter
from typing import Literal, NamedTuple

from ..results import Record
from ..schema import Schema
from .templates import TEMPLATES

Source = Literal["table", "count", "computed", "user"]


class Fact(NamedTuple):
    text: str
    source: Source
    table: str | None = None
    column: str | None = None
    record: Record | None = None


Text = str | Fact | Sequence["Text"]


def say(schema: Schema, template: str, **slots: Text) -> Text:
    return fill(schema.templates.get(template) or TEMPLATES[template], **slots)


def fill(pattern: str, *values: Text, **slots: Text) -> Text:
    """Only the pattern is searched for slots, so a cell with braces stays as it is."""
    slots |= {str(place): value for place, value in enumerate(values)}
    pieces = Formatter().parse(pattern)
    return [[words, slots[name] if name else ""] for words, name, _, _ in pieces]


def joined(items: Iterable[Text], separator: str = " ") -> Text:
    kept = [item for item in items if item]
    return [[separator if place else "", item] for place, item in enumerate(kept)]


def listed(items: Iterable[Text], last: str = "and") -> Text:
    """Semicolons part items that have commas of their own."""
    items = list(items)
    if len(items) < 2:
        return items
    separator = "; " if any(", " in plain(item) for item in items) else ", "
    return [
        joined(items[:-1], separator),
        f"{'; ' if separator == '; ' else ' '}{last} ",
        items[-1],
    ]


def flatten(text: Text) -> Iterator[str | Fact]:
    if not isinstance(text, str | Fact):
        for part in text:
            yield from flatten(part)
    elif text:
        yield text


def plain(text: Text) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in flatten(text))


def capitalised(text: Text) -> Text:
    """A cell keeps its spelling even at the start of a sentence."""
    first, *rest = flatten(text)
    return [first[0].upper() + first[1:] if isinstance(first, str) else first, *rest]


def uncapitalised(text: Text) -> Text:
    first, *rest = flatten(text)
    if isinstance(first, str) and not first.startswith("I "):
        first = first[0].lower() + first[1:]
    return [first, *rest]
