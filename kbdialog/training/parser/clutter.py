"""Real tables are messier than outlines: columns look alike, and words match values by chance."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...data.frames import Frame, Slot
from ...kb.column import Format
from ...kb.text import FUNCTION_WORDS
from ...models.parser.linking.catalog import Catalog, Entry
from ...models.parser.linking.links import Kind, Link, overlaps, split_words

_QUALIFIERS = (
    *("original", "previous", "old", "alt", "secondary", "raw", "legacy", "estimated", "target"),
    *("other", "parent", "local", "prior", "backup", "adjusted"),
)
_ANNEXES = {
    **dict.fromkeys(("id", "code", "url", "key", "ref"), "identifier"),
    **dict.fromkeys(("source", "method", "flag", "accuracy", "unit"), "category"),
    "notes": "text",
}
_KEYS = ("id", "record id", "row id", "source id", "external id", "uid", "ref no")
_TEXTS = ("name", "category", "text", "identifier")


def with_lookalikes(frame: Frame, catalog: Catalog, rng: random.Random) -> Catalog:
    """Beside a column, others whose headers add a word that the message does not say."""
    columns = [entry for entry in catalog.entries if entry.slot.column]
    used = [entry for entry in columns if entry.slot in frame.slots()]
    if not columns:
        return catalog
    entry = rng.choice(used if used and rng.random() < 0.75 else columns)
    said = {word.text for word in split_words(frame.message)} - set(entry.label.split())
    taken = {each.label for each in catalog.entries if each is not entry}
    family = list(_family(entry, rng))
    if any(each.label in taken or said & set(each.label.split()) for each in family):
        return catalog
    entries = (new for each in catalog.entries for new in (family if each is entry else [each]))
    return Catalog(catalog.schema, list(entries))


def _family(entry: Entry, rng: random.Random) -> Iterator[Entry]:
    """The column itself, and then its lookalikes."""

    def copy(label: str, kind: str | None = None) -> Entry:
        slot = Slot(entry.slot.table, f"\0{label}")  # which no real column is called
        if kind:
            return Entry(slot, label, Format(kind))  # type: ignore[arg-type]
        return replace(entry, slot=slot, label=label, is_naming=False, references=None)

    chance, numbers = rng.random(), range(2, rng.randint(3, 4))
    if chance < 0.15 and entry.type in _TEXTS and not entry.is_naming:
        yield replace(entry, label=f"{entry.label} 1")
        yield from (copy(f"{entry.label} {number}") for number in numbers)
        return
    yield entry
    if chance < 0.25:
        yield from (copy(f"{entry.label.split()[-1]} {number}") for number in (1, *numbers))
    elif chance < 0.65:
        yield copy(f"{rng.choice(_QUALIFIERS)} {entry.label}")
    elif chance < 0.85:
        annex = rng.choice(list(_ANNEXES))
        yield copy(f"{entry.label} {annex}", _ANNEXES[annex])
    else:
        yield copy(rng.choice(_KEYS), "identifier")


def with_stray_links(
    links: Sequence[Link], frame: Frame, catalog: Catalog, rng: random.Random
) -> list[Link]:
    """As if a few columns had so many values that ordinary words, and numbers, turn up in them."""
    entries, share = catalog.entries, rng.choice([0.15, 0.35])
    hosts = [place for place, entry in enumerate(entries) if entry.type in _TEXTS]
    headers = [each for each in links if each.kind in (Kind.HEADER, Kind.PART_OF_HEADER)]
    strays = []
    for place in rng.sample(hosts, min(len(hosts), rng.randint(1, 3))):
        entry = entries[place]
        for word in split_words(frame.message):
            marks = [each for each in frame.mentions if overlaps(word, [each])]
            if any(each.slot == entry.slot for each in marks) or overlaps(word, headers):
                continue
            kinds: Sequence[Kind] = ()
            if entry.type == "identifier":
                if word.text.isdecimal() and marks and rng.random() < 0.6:
                    kinds = (Kind.VALUE, Kind.LONGEST_VALUE, Kind.PART_OF_VALUE)
            elif word.text not in FUNCTION_WORDS and len(word.text) > 2 and rng.random() < share:
                kinds = (Kind.PART_OF_VALUE if rng.random() < 0.8 else Kind.NEAR_VALUE,)
            kinds = (*kinds, Kind.NAME) if kinds and entry.is_naming else kinds
            strays += [Link(word.start, word.end, place, kind) for kind in kinds]
    return [*links, *strays]
