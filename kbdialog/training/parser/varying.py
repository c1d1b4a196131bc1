"""Each time a turn is drawn it differs: other headers and values, slips, and things removed."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...data.frames import MISSING, Frame, Mention, Slot
from ...engine.schema import Schema
from ...engine.state import State
from ...models.parser.linking.catalog import Catalog, Entry
from ...models.parser.linking.links import HEADER_KINDS, PREPOSITIONS, Kind, Link, link, overlaps
from ...models.parser.linking.words import label_of
from .clutter import with_lookalikes, with_stray_links
from .rewording import (
    SpareLabels,
    about_other_things,
    retyped,
    with_other_header,
    with_other_values,
)
from .turns import LabelledTurn

_NAMELESS = (
    *("table", "sheet 1", "data", "export", "book 1", "untitled", "final", "copy of master"),
    *("report 2024", "download 3", "results", "raw data v2", "list", "main", "query output"),
)
_OTHER_HEADER, _OTHER_THINGS = 0.3, 0.1  # how often each is tried
_LOOKALIKES, _STRAY_LINKS = 0.25, 0.35


class Drawn(NamedTuple):
    frame: Frame
    catalog: Catalog
    state: State
    links: list[Link]


def as_written(turn: LabelledTurn, rng: random.Random) -> Drawn:
    catalog = turn.setting.catalog
    return Drawn(turn.frame, catalog, turn.state(rng), link(turn.frame.message, catalog))


def varied_catalog(turn: LabelledTurn, rng: random.Random) -> Catalog:
    return _thinned(_renamed(turn, rng), [*turn.earlier[-1:], turn.frame], rng)


def vary(turn: LabelledTurn, catalog: Catalog, spare: SpareLabels, rng: random.Random) -> Drawn:
    """`catalog` is from `varied_catalog`."""
    frame = with_other_values(turn.frame, turn.setting.catalog, rng)
    if frame.act == "ask" and rng.random() < _OTHER_HEADER:
        frame, catalog = with_other_header(frame, catalog, spare, rng)
    elif frame.act == "ask" and rng.random() < _OTHER_THINGS:
        frame = about_other_things(frame, catalog, spare, rng)
    frame = retyped(frame, rng)
    state = turn.state(rng)
    if state.query and state.query.table not in catalog.schema.tables:
        state = State()
    if frame.act == "ask" and rng.random() < 0.07:
        frame, catalog = _without_its_column(frame, catalog, rng)
    if rng.random() < _LOOKALIKES:
        catalog = with_lookalikes(frame, catalog, rng)
    links = link(frame.message, catalog)
    if frame.mentions and rng.random() < 0.12:
        links = _without_value(links, rng.choice(frame.mentions))
    if rng.random() < _STRAY_LINKS:
        links = with_stray_links(links, frame, catalog, rng)
    return Drawn(frame, catalog, state, links)


def _renamed(turn: LabelledTurn, rng: random.Random) -> Catalog:
    tables, catalog = turn.setting.source.tables, turn.setting.catalog
    names = (own for t in tables for own in (t.names, *(column.names for column in t.columns)))
    first_share, entries = rng.choice([1, 0.5, 0.3]), []
    for entry, own in zip(catalog.entries, names, strict=True):
        label = label_of(own[0] if rng.random() < first_share else rng.choice(own))
        if entry.type == "table" and len(tables) == 1 and rng.random() < 0.12:
            label = rng.choice(_NAMELESS)
        form = entry.format
        if entry.type in ("name", "category") and rng.random() < 0.1:  # it turns on the row count
            form = replace(form, type="category" if entry.type == "name" else "name")
        entries.append(replace(entry, label=label, format=form))
    return Catalog(catalog.schema, entries)


def _thinned(catalog: Catalog, frames: Sequence[Frame], rng: random.Random) -> Catalog:
    """Without some of what goes unused, or a missing column would be the only gap ever seen."""
    used = {slot for frame in frames for slot in frame.slots()}
    own = {slot.table for slot in frames[-1].slots()} | {frames[-1].table}
    schema, share = catalog.schema, rng.choice([0, 0.2, 0.4])
    if len(schema.tables) > 1 and len(own) == 1 and None not in own and rng.random() < 0.5:
        schema = Schema({name: table for name, table in schema.tables.items() if name in own})

    def stays(entry: Entry) -> bool:
        is_needed = entry.slot in used or entry.is_naming or entry.type == "table"
        return entry.slot.table in schema.tables and (is_needed or rng.random() >= share)

    return Catalog(schema, list(filter(stays, catalog.entries)))


def _without_its_column(
    frame: Frame, catalog: Catalog, rng: random.Random
) -> tuple[Frame, Catalog]:
    used = frame.slots()
    places = [n for n, e in enumerate(catalog.entries) if e.slot in used and e.slot.column]
    places = [place for place in places if not catalog.entries[place].is_naming]
    if not places or len(catalog.schema.tables) > 1:
        return frame, catalog
    gone = catalog.entries[place := rng.choice(places)]
    links = (each for each in link(frame.message, catalog) if each.entry == place)
    spans = [each[:2] for each in links if each.kind in HEADER_KINDS]
    spans = [span for span in spans if frame.message[slice(*span)].lower() not in PREPOSITIONS]
    spans = spans or [m[:2] for m in frame.mentions if m.slot == gone.slot and gone.matcher]
    mentions = [mention for mention in frame.mentions if mention.slot != gone.slot]
    mentions += [Mention(*span, MISSING) for span in spans]
    entries = [entry for entry in catalog.entries if entry is not gone]
    missing = Frame(frame.message, "missing_column", table=frame.table, mentions=mentions)
    return missing, Catalog(catalog.schema, entries)


def _without_value(links: Sequence[Link], mention: Mention) -> list[Link]:
    """As if the table lacked it: its words must be marked all the same."""
    inside = (each for each in links if overlaps(each, [mention]))
    gone = {each for each in inside if each.kind <= Kind.NAME}
    return [each for each in links if each not in gone]


def needed_slots(frame: Frame) -> set[Slot]:
    return frame.slots() | ({Slot(frame.table)} if frame.table else set())
