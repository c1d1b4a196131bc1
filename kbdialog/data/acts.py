"""What a reply of a synthetic dialogue does. Its generator knows, so nothing has to be guessed."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..kb.query import Condition, Order

MAX_LISTED = 10
Move = Literal["none", "offer", "another", "about", "count", "list", "rest"]


class Slot(NamedTuple):
    kind: str  # "cell", "gap", "header", "count", "query" or "list"
    column: str | None = None


class Act(NamedTuple):
    sketch: Sequence[str | Slot]
    move: Move = "none"
    table: str | None = None
    conditions: Sequence[Condition] = ()
    order: Order | None = None
    rows: Sequence[int] = ()
    place: int | None = None  # in the latest list, where the user pointed at one; -1 is its last
    has_odd_words: bool = False  # the user's message holds typos or made-up words
