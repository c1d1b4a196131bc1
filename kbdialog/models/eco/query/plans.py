"""The table's half of the entity stage: which queries can be asked, and what each one finds."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np

from ....kb.index import RowIndices
from ....kb.mentions import Mention
from ....kb.query import Condition, Operator, select
from ....kb.schema import TableSchema
from ....kb.table import Row
from .reading import Reader, Reading

MAX_ROWS = 3  # that one reply can speak of
NO_ROW, NEXT_ROW = "none", "next"
RECENT_ROWS = [f"recent{rank}" for rank in range(1, MAX_ROWS + 1)]


class Option(NamedTuple):
    """One way to use a value that the user said. `said` is its place in `Reading.said`."""

    said: int
    condition: Condition


class Query(NamedTuple):
    table: str | None
    options: Mapping[str, Option]  # by column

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


class Planner:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.kb, self.schemas = reader, reader.kb, reader.schemas
        self._ranks = {name: self._rank_rows(schema) for name, schema in self.schemas.items()}

    def options(self, reading: Reading) -> dict[str, list[Option]]:
        """Per column, newest first. A condition lapses once a row that breaks it is offered."""
        by_column: dict[str, dict[Option, None]] = {}
        for place, said in enumerate(reading.said):
            is_superseded = reading.offer is not None and said.message < reading.offer
            offered = reading.messages[reading.offer or 0].rows if is_superseded else ()
            for schema in self.schemas.values():
                for condition in _conditions(schema, said.mention):
                    if not offered or not all(self._breaks(row, condition) for row in offered):
                        by_column.setdefault(condition.column, {})[Option(place, condition)] = None
        columns = dict.fromkeys(c for schema in self.schemas.values() for c in schema.searched)
        return {column: list(by_column[column]) for column in columns if column in by_column}

    def run(self, query: Query, reading: Reading) -> Result:
        if query.table is None:
            return Result(np.zeros(0, np.intp), 0, {NO_ROW: ()})
        matches = select(self.kb.tables[query.table], query.conditions)
        seen = [row for row in reading.recent if self.meets(row, query)]
        best = self._best(query, matches, len(seen) + MAX_ROWS)
        fresh = [row for row in best if row not in seen]
        # The user may ask about a row by name whatever the search was.
        named = reading.messages[-1].rows
        recent = {
            handle: row
            for handle, row in zip(RECENT_ROWS, reading.recent, strict=False)
            if row in seen or row in named
        }
        choices: dict[str, Sequence[Row]] = {NO_ROW: ()}
        for handle, row in recent.items():
            choices[handle] = list(dict.fromkeys([row, *recent.values(), *fresh]))[:MAX_ROWS]
        if others := fresh or [row for row in best if row not in recent.values()]:
            choices[NEXT_ROW] = list(dict.fromkeys([*others, *seen]))[:MAX_ROWS]
        return Result(matches, len(matches) - len(seen), choices)

    def meets(self, row: Row, query: Query) -> bool:
        return row.table == query.table and not any(self._breaks(row, c) for c in query.conditions)

    def _breaks(self, row: Row, condition: Condition) -> bool:
        table = self.kb.tables[row.table]
        return condition.column in table.columns and not condition.holds_at(table, row.position)

    def _best(self, query: Query, matches: RowIndices, count: int) -> list[Row]:
        """Nearest to a bound first ("after 9:30"), then as training preferred, then as listed."""
        assert query.table is not None
        table = self.kb.tables[query.table]
        costs = self._ranks[query.table][matches]
        for column, operator, bound in query.conditions:
            if operator != "is":
                distances = np.abs(table.index(column).amounts[matches] - float(bound))
                costs = costs + np.unique(distances, return_inverse=True)[1] * len(table)
                break
        top = np.argpartition(costs, count)[:count] if len(costs) > count else np.arange(len(costs))
        return [Row(query.table, int(matches[i])) for i in top[np.argsort(costs[top])]]

    def _rank_rows(self, schema: TableSchema) -> RowIndices:
        table = self.kb.tables[schema.name]
        weights = np.ones(len(table))
        for name, weight in self.reader.lexicon.preferences.get(schema.name, {}).items():
            weights[table.index(schema.key).rows_with(name)] = weight
        return np.argsort(np.argsort(-weights, kind="stable"))


def _conditions(schema: TableSchema, mention: Mention) -> Iterator[Condition]:
    for column in schema.searched:
        quantity = mention.quantity
        if quantity and schema.scales.get(column) == quantity.scale:
            if mention.kind == quantity.scale or column in mention.columns:
                yield from (Condition(column, op, quantity.amount) for op in get_args(Operator))
        elif column in mention.columns or column == mention.kind:
            yield Condition(column, "is", mention.key)
