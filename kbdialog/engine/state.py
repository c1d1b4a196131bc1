"""What a conversation has established, and what one message may change."""

from typing import Annotated, Literal, Self

from pydantic import Field

from .query import (
    FEW,
    MAX_ITEMS,
    AnyOf,
    Condition,
    Count,
    Filters,
    Node,
    Order,
    Query,
    Terms,
    Versioned,
)

# What picks out one row or group.
Identity = Annotated[tuple[Condition, ...], Field(min_length=1, max_length=MAX_ITEMS)]


class Option(Node):
    label: str
    query: Query


class State(Versioned):
    """
    Args:
        shown: The rows or groups of the last list.
        total: How many that list has on all its pages.
        focus: The one row or group under discussion.
        is_adrift: A declined message named another row, so "it" and "them" mean nothing yet.
        is_lost: The last question was not understood, so a follow-up to it would answer another.
        options: The answers to an open question.
        offer: What the last message may have meant. It is run if the next one says yes.
    """

    query: Query | None = None
    shown: Annotated[tuple[Identity, ...], FEW] = ()
    total: Annotated[int, Field(ge=0)] = 0
    page_length: Annotated[int, Field(ge=0, le=10**9)] = 0
    focus: Identity | None = None
    is_adrift: bool = False
    is_lost: bool = False
    options: Annotated[tuple[Option, ...], FEW] = ()
    offer: Query | None = None

    @property
    def is_all_shown(self) -> bool:
        return 0 < self.total <= len(self.shown)

    def adrift(self) -> Self:
        return self.but(is_adrift=True, focus=None, shown=())


class Guess(Node):
    """A value that was taken by its meaning. The reply says so."""

    typed: str
    value: str


class Edit(Node):
    """What one message means. A part that is None stays as it was.

    Args:
        act: Anything but "ask" leaves the query alone.
        words: For a refusal, what was not understood or is missing.
        names_other: A declined message named a row, so the earlier one is no longer "it".
        fresh: Start from nothing.
        where: Each replaces the conditions that it would contradict.
        widen: Its values join those asked for, as in "or in Harbour".
        drop: Columns whose conditions go.
        refer: "it", "them", or a place in the last list, where -1 is the last.
        more: The next page.
        choose: An open question's answer, counted from 1.
    """

    act: Literal[
        "ask", "greet", "thank", "help", "off_topic", "unsupported", "not_understood",
        "missing_column",
    ] = "ask"  # fmt: skip
    words: str = ""
    names_other: bool = False
    fresh: bool = False
    table: str | None = None
    where: Filters = ()
    widen: bool = False
    drop: Terms = ()
    refer: Literal["it", "them"] | int | None = None
    select: Terms | None = None
    group: Terms | None = None
    having: tuple[Condition, ...] | None = None
    order: tuple[Order, ...] | None = None
    top: Count | None = None
    nth: Count | None = None
    check: tuple[Condition | AnyOf, ...] | None = None
    more: bool = False
    choose: int | None = None
    guesses: tuple[Guess, ...] = ()
