"""The conditions that a query can be made of: those that the user's own values allow."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....kb.amounts import on_scale
from ....kb.knowledge_base import KnowledgeBase
from ....kb.query import Condition, Operator
from ....kb.schema import TableSchema
from ....kb.table import Row, Table
from .tracking import TrackedDialogue, Tracker, UserValue

MATCHED_OPERATORS: Sequence[Operator] = ("is", "from", "upto")  # all that matching can label
_COMPARISONS: Sequence[Operator] = (*MATCHED_OPERATORS, "over", "under")


class Option(NamedTuple):
    """One use of a user's value. `place` is its place in `TrackedDialogue.user_values`.

    A yes-or-no column is asked for by its name, with no value: `place` is then None.
    """

    place: int | None
    condition: Condition

    def values(self, tracked: TrackedDialogue) -> list[UserValue]:
        """What the user said: one value, two bounds, or nothing."""
        if self.place is None:
            return []
        places = (
            [self.place, self.place - 1] if self.condition.operator == "between" else [self.place]
        )
        return [tracked.user_values[place] for place in places]


def find_options(tracked: TrackedDialogue, tracker: Tracker) -> dict[str, list[Option]]:
    """Per column, newest first. A condition lapses once a row that breaks it is offered."""
    schemas, computes = tracker.schemas.values(), tracker.computes
    by_column: dict[str, dict[Option, None]] = {c: {} for s in schemas for c in s.searched}
    for place, said in enumerate(tracked.user_values):
        is_superseded = tracked.offer is not None and said.message < tracked.offer
        offered = tracked.messages[tracked.offer or 0].rows if is_superseded else ()
        for schema in schemas:
            table = tracker.kb.tables[schema.name]
            for condition in (
                _computed_conditions(table, schema, tracked.user_values[: place + 1])
                if computes
                else _matched_conditions(schema, said)
            ):
                if not offered or not all(breaks(tracker.kb, row, condition) for row in offered):
                    by_column[condition.column][Option(place, condition)] = None
    for column, keys in (flag for s in schemas for flag in s.flags.items() if computes):
        by_column[column] |= dict.fromkeys(Option(None, Condition(column, "is", k)) for k in keys)
    return {column: list(options) for column, options in by_column.items() if options}


def breaks(kb: KnowledgeBase, row: Row, condition: Condition) -> bool:
    table = kb.tables[row.table]
    return condition.column in table.columns and not condition.holds_at(table, row.position)


def _matched_conditions(schema: TableSchema, said: UserValue) -> Iterator[Condition]:
    mention, quantity = said.mention, said.mention.quantity
    for column in schema.searched:
        if quantity and schema.scales.get(column) == quantity.scale:
            if mention.kind == quantity.scale or column in mention.columns:
                yield from (Condition(column, op, quantity.amount) for op in MATCHED_OPERATORS)
        elif column in mention.columns or column == mention.kind:
            yield Condition(column, "is", mention.key)


def _computed_conditions(
    table: Table, schema: TableSchema, said: Sequence[UserValue]
) -> Iterator[Condition]:
    """Those of the last of `said`. The one before it was said next, and may close a range."""
    mention, message = said[-1]
    upper = said[-2].mention.quantity if said[:-1] and said[-2].message == message else None
    for column in (column for column in schema.searched if column not in schema.flags):
        if mention.quantity and column in schema.scales:
            scale, index = schema.scales[column], table.index(column)
            if (amount := on_scale(mention.quantity, scale, index)) is None:
                continue
            yield from (Condition(column, operator, amount) for operator in _COMPARISONS)
            if upper and (limit := on_scale(upper, scale, index)) is not None:
                yield Condition(column, "between", (amount, limit))
        elif column in mention.columns or column == mention.kind:
            yield from (Condition(column, "is", mention.key), Condition(column, "not", mention.key))
