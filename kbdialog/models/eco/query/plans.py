"""The table's half of the entity stage: what a query finds, and which rows a reply may use."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....data.acts import MAX_LISTED
from ....kb.index import RowIndices
from ....kb.query import Condition, Order, select
from ....kb.schema import TableSchema
from ....kb.table import Row
from ....kb.text import search_key
from .options import Option, breaks, find_options
from .tracking import TrackedDialogue, Tracker

MAX_ROWS = 3  # whose cells one reply can state
NO_ROW, NEXT_ROW = "none", "next"
RECENT_ROWS = [f"recent{rank}" for rank in range(1, MAX_ROWS + 1)]
# Only a model that computes has the handles below.
BEST_ROW, COUNTED_ROWS, ALL_ROWS, MORE_ROWS, LAST_LISTED = "best", "count", "all", "more", "last"
LISTED_ROWS = [f"listed{place}" for place in range(1, MAX_LISTED + 1)]
COMPUTED_HANDLES = [BEST_ROW, COUNTED_ROWS, ALL_ROWS, MORE_ROWS, LAST_LISTED, *LISTED_ROWS]


class Query(NamedTuple):
    table: str | None
    options: Mapping[str, Option]  # by column
    order: Order | None = None

    @property
    def conditions(self) -> list[Condition]:
        return [option.condition for option in self.options.values()]


class Result(NamedTuple):
    matches: RowIndices
    unseen: int  # matches that the conversation has not come to
    choices: Mapping[str, Sequence[Row]]  # each legal handle, with its row and runners-up


@dataclass(frozen=True)
class Plan:
    """Everything that the reply is written from."""

    query: Query
    result: Result
    handle: str
    rows: Sequence[Row]
    stated: Collection[str] = ()  # the columns that the reply gives, of its first row or its query

    @property
    def is_list(self) -> bool:
        return self.handle in (ALL_ROWS, MORE_ROWS)

    @property
    def described(self) -> Sequence[Row]:
        """The rows whose cells have slots. A list gives names alone."""
        return () if self.is_list else self.rows

    def withholds_matches(self, tracked: TrackedDialogue) -> bool:
        """Whether the user has just searched and found rows, none of which the reply names."""
        values = (said for option in self.query.options.values() for said in option.values(tracked))
        is_search = any(said.message == len(tracked.messages) - 1 for said in values)
        return is_search and not self.rows and self.result.unseen > 0


class Planner:
    def __init__(self, tracker: Tracker) -> None:
        self.tracker, self.kb, self.schemas = tracker, tracker.kb, tracker.schemas
        self.computes = tracker.computes
        self._ranks = {name: self._rank_rows(schema) for name, schema in self.schemas.items()}

    def options(self, tracked: TrackedDialogue) -> dict[str, list[Option]]:
        return find_options(tracked, self.tracker)

    def run(self, query: Query, tracked: TrackedDialogue) -> Result:
        if query.table is None:
            return Result(np.zeros(0, np.intp), 0, {NO_ROW: ()})
        matches = select(self.kb.tables[query.table], query.conditions)
        seen = [row for row in tracked.recent if self.meets(row, query)]
        best = self._best(query, matches, len(seen) + (MAX_LISTED if self.computes else MAX_ROWS))
        fresh = [row for row in best if row not in seen]
        # The user may ask about a row by name whatever the search was.
        named = [row for row in tracked.messages[-1].rows if row.table == query.table]
        recent = {
            handle: row
            for handle, row in zip(RECENT_ROWS, tracked.recent, strict=False)
            if row in seen or row in named
        }
        choices: dict[str, Sequence[Row]] = {NO_ROW: ()}
        for handle, row in recent.items():
            choices[handle] = list(dict.fromkeys([row, *recent.values(), *fresh]))[:MAX_ROWS]
        earlier = [] if self.computes else [row for row in best if row not in recent.values()]
        if others := fresh or earlier:
            choices[NEXT_ROW] = list(dict.fromkeys([*others, *seen]))[:MAX_ROWS]
        if self.computes and best:
            choices |= _computed_choices(best, seen, fresh, tracked.listed)
        return Result(matches, len(matches) - len(seen), choices)

    def meets(self, row: Row, query: Query) -> bool:
        is_broken = (breaks(self.kb, row, condition) for condition in query.conditions)
        return row.table == query.table and not any(is_broken)

    def _best(self, query: Query, matches: RowIndices, count: int) -> list[Row]:
        """By the order, or nearest to a bound ("after 9:30"); then as preferred, and as listed."""
        assert query.table is not None
        table = self.kb.tables[query.table]
        costs = self._ranks[query.table][matches]
        distances = (
            np.abs(table.index(column).amounts[matches] - bound)
            for column, operator, bound in query.conditions
            if operator != "is" and isinstance(bound, float)
        )
        first = query.order.costs(table, matches) if query.order else next(distances, None)
        if first is not None:
            costs = costs + np.unique(first, return_inverse=True)[1] * len(table)
        top = np.argpartition(costs, count)[:count] if len(costs) > count else np.arange(len(costs))
        return [Row(query.table, int(matches[i])) for i in top[np.argsort(costs[top])]]

    def _rank_rows(self, schema: TableSchema) -> RowIndices:
        table = self.kb.tables[schema.name]
        weights = np.ones(len(table))
        if preferences := self.tracker.statistics.preferences.get(schema.name):
            weights[:] = [preferences.get(search_key(n), 1) for n in table.cells(schema.key)]
        return np.argsort(np.argsort(-weights, kind="stable"))


def _computed_choices(
    best: Sequence[Row], seen: Sequence[Row], fresh: Sequence[Row], listed: Sequence[Row]
) -> dict[str, Sequence[Row]]:
    choices: dict[str, Sequence[Row]] = {COUNTED_ROWS: (), ALL_ROWS: best[:MAX_LISTED]}
    if best[0] in seen:  # otherwise it is the next row
        choices[BEST_ROW] = best[:1]
    if fresh:
        choices[MORE_ROWS] = fresh[:MAX_LISTED]
    pointed = [*zip(LISTED_ROWS, listed, strict=False), *((LAST_LISTED, r) for r in listed[-1:])]
    return choices | {handle: [row] for handle, row in pointed if row in seen}
