"""Labelled conversations as training turns, each with the state that came before it."""

import random
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from pydantic import ValidationError

from ...data.frames import Frame
from ...data.labelled import LabelledSource
from ...engine.editing import apply
from ...engine.query import Query, Term, conditions
from ...engine.refusals import Ambiguous, Declined
from ...engine.state import Option, State
from ...models.parser.edits import edits_of
from ...models.parser.grounding import Grounder
from ...models.parser.linking.catalog import Catalog
from .outlines import catalog_of

NOW = datetime(2025, 1, 15)  # only so that "last month" can be read
_AFTER_ANOTHER, _FORGOTTEN = 0.35, 0.03


class Setting:
    """A source, whose catalog is built when a turn first needs it."""

    def __init__(self, source: LabelledSource) -> None:
        self.source = source

    @cached_property
    def catalog(self) -> Catalog:
        return catalog_of(self.source.tables)


class LabelledTurn(NamedTuple):
    setting: Setting
    earlier: Sequence[Frame]
    frame: Frame
    true_state: State | None = None  # where it was asked of real rows

    def state(self, rng: random.Random) -> State:
        if self.true_state:
            return self.true_state
        state, frames = State(), [*self.earlier, self.frame]
        for frame, following in zip(self.earlier, frames[1:], strict=True):
            state = _advance(state, frame, following, self.setting.catalog, rng)
        return state


def turns_of(
    setting: Setting, frames: Sequence[Frame], rng: random.Random
) -> Iterator[LabelledTurn]:
    """A first message often comes after another conversation, which it must leave behind."""
    others = setting.source.conversations
    for place, frame in enumerate(frames):
        earlier = frames[:place]
        if not earlier and frame.context == "fresh" and others and rng.random() < _AFTER_ANOTHER:
            earlier = rng.choice(others)[:2]
        elif frame.refer == "it" and rng.random() < _FORGOTTEN:
            earlier = []
        yield LabelledTurn(setting, earlier, frame)


def _advance(
    state: State, frame: Frame, following: Frame, catalog: Catalog, rng: random.Random
) -> State:
    """An outline has no rows, so how many were shown is drawn, to suit the next message."""
    try:
        edit = edits_of(frame, Grounder(catalog, None, NOW), state)[0]
        query = apply(state, edit, catalog.schema).query
    except (Declined, Ambiguous, ValidationError):
        return state
    if query is None or edit.act != "ask":
        return state
    if query.one and not query.where:
        return State(query=query)
    query, table = query.but(one=False), catalog.schema.tables[query.table]
    is_named = any(c.column in table.naming and len(c.values) == 1 for c in conditions(query.where))
    if following.act == "all" or (is_named and rng.random() < 0.05):
        return State(query=query, options=(Option(label="", query=Query(table=table.name)),) * 3)
    if not (query.lists_rows or query.group):
        return State(query=query)
    is_one = is_named or query.top == 1 or frame.refer not in (None, "them")
    chance = {"it": 0.9, None: 0.85 if is_one else 0.2}.get(following.refer, 0.05)  # type: ignore[arg-type]
    total = 1 if rng.random() < chance else 25 if following.act == "more" else rng.randint(0, 13)
    key = Term(table=table.name, column=table.identity[0])
    shown = tuple((key.where("is_exactly", str(n)),) for n in range(min(total, 10)))
    focus = shown[0] if total == 1 else None
    return State(query=query, shown=shown, total=total, page_length=len(shown), focus=focus)
