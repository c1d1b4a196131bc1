"""Other words for a labelled message, with its marks kept in place."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from inflection import pluralize

from ...data.frames import MISSING, Frame, Mention
from ...data.synthetic.noise import mistype
from ...kb.text import FUNCTION_WORDS, value_key
from ...models.parser.linking.catalog import Catalog, Entry
from ...models.parser.linking.links import Kind, Link, link, overlaps
from ...models.parser.linking.words import content_words

SpareLabels = Mapping[str, Sequence[str]]  # other tables' headers, by type
_LONGEST_VALUE = 40  # characters
_NOT_NOUNS = ("boolean", "date", "datetime", "time")  # their headers are mostly said as verbs


def is_noun(words: str) -> bool:
    """Roughly. Only a noun can take another's place in a sentence."""
    parts = words.lower().split()
    return not any(part in FUNCTION_WORDS or part.endswith("ed") for part in parts)


def with_other_values(frame: Frame, catalog: Catalog, rng: random.Random) -> Frame:
    for place in range(len(frame.mentions)):
        mention = frame.mentions[place]
        entry = catalog.by_slot.get(mention.slot)
        values = entry.matcher.values if entry and entry.matcher and entry.type != "text" else []
        is_plain = value_key(frame.words(mention)) in map(value_key, values[:12])
        if is_plain and rng.random() < 0.4 and len(other := rng.choice(values)) < _LONGEST_VALUE:
            frame = _replaced(frame, mention.start, mention.end, _loosely(other, rng))
    return frame


def _loosely(value: str, rng: random.Random) -> str:
    """Now and then just one of its words, or a plural, as "Fords" is for "Ford Transit"."""
    words = [word for word in content_words(value) if word.isalpha() and len(word) > 3]
    if not words or rng.random() >= 0.2:
        return value
    word = rng.choice([words[0], words[-1]])
    return pluralize(word) if rng.random() < 0.3 else word


def with_other_header(
    frame: Frame, catalog: Catalog, spare: SpareLabels, rng: random.Random
) -> tuple[Frame, Catalog]:
    """In the message and the table alike, so that a word need not be familiar to be a header."""
    used = frame.slots()
    entries = [e for e in catalog.entries if e.slot in used and e.slot.column and not e.is_naming]
    entries = [entry for entry in entries if entry.type not in _NOT_NOUNS]
    if not entries or not (labels := spare.get((entry := rng.choice(entries)).type)):
        return frame, catalog
    label, spans = rng.choice(labels), _naming(frame, entry, catalog)
    is_taken = any(each.label == label for each in catalog.entries)
    if is_taken or not (spans and all(is_noun(frame.message[a:b]) for a, b in spans)):
        return frame, catalog
    for span in reversed(spans):
        frame = _replaced(frame, *span, label)
    renamed = [replace(each, label=label) if each is entry else each for each in catalog.entries]
    return frame, Catalog(catalog.schema, renamed)


def about_other_things(
    frame: Frame, catalog: Catalog, spare: SpareLabels, rng: random.Random
) -> Frame:
    """It calls the rows by another table's name, so it asks for what this one does not hold."""
    if len(catalog.schema.tables) > 1 or not spare.get("table"):
        return frame
    noun, spans = rng.choice(spare["table"]), _naming(frame, catalog.entries[0], catalog)
    if len(spans) != 1 or link(noun, catalog):
        return frame
    frame = _replaced(frame, *spans[0], noun)
    mentions = [*frame.mentions, Mention(spans[0][0], spans[0][0] + len(noun), MISSING)]
    return Frame(frame.message, "missing_column", table=frame.table, mentions=mentions)


def _naming(frame: Frame, entry: Entry, catalog: Catalog) -> list[tuple[int, int]]:
    """Where the message says the whole of an entry's label, outside any value."""
    found: list[Link] = []
    for each in link(frame.message, Catalog(catalog.schema, [entry])):
        if each.kind == Kind.HEADER and not overlaps(each, (*frame.mentions, *found)):
            found.append(each)
    return [each[:2] for each in found]


def retyped(frame: Frame, rng: random.Random) -> Frame:
    if rng.random() < 0.08 and (words := list(re.finditer(r"[A-Za-z]{6,}", frame.message))):
        word = rng.choice(words)
        frame = _replaced(frame, *word.span(), mistype(rng, word[0]))
    text = frame.message
    if text.isascii():  # or its length might change
        text = rng.choices([text, text.lower(), text[:1].upper() + text[1:]], [5, 3, 2])[0]
    if rng.random() < 0.25 and all(mention.end < len(text) for mention in frame.mentions):
        text = text[:-1] if text.endswith(("?", ".")) else f"{text}?"
    return replace(frame, message=text)


def _replaced(frame: Frame, start: int, end: int, text: str) -> Frame:
    def moved(position: int) -> int:
        return position + (len(text) - (end - start)) * (position >= end)

    mentions = [m._replace(start=moved(m.start), end=moved(m.end)) for m in frame.mentions]
    message = frame.message[:start] + text + frame.message[end:]
    return replace(frame, message=message, mentions=mentions)
