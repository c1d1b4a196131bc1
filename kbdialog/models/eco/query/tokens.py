"""What the network spells: markers in place of values."""

from collections.abc import Iterable, Sequence
from typing import get_args

from ....data.dialogues import ROLES
from ....kb.mentions import NUMBER_KINDS
from ....kb.query import Operator, Order
from ....kb.schema import TableSchema
from ....kb.text import YES
from ...common.vocabulary import Marker, Sketch, encoder_text
from . import slots
from .options import MATCHED_OPERATORS, Option
from .plans import COMPUTED_HANDLES, MAX_ROWS, NEXT_ROW, NO_ROW, RECENT_ROWS, Plan, Result
from .statistics import CorpusStatistics
from .tracking import MAX_USER_VALUES, TrackedDialogue, Tracker

ANY, UNKNOWN, EMPTY = Marker("<any>"), Marker("<unknown>"), Marker("<empty>")
MONEY, SHORTENED = Marker("<money>"), Marker("<shortened>")
_FLAG_MARKERS = {True: Marker("<yes>"), False: Marker("<no>")}
_AMOUNTS = ("0", "1", "2", "3", "few", "few", "many")


def markers(
    schemas: Sequence[TableSchema], statistics: CorpusStatistics, computes: bool
) -> list[Marker]:
    columns = [column for schema in schemas for column in schema.columns]
    kinds = [*columns, *NUMBER_KINDS]
    return [
        *(Marker(f"<{role}>") for role in ROLES),
        *(ANY, UNKNOWN, EMPTY, slots.COUNT, slots.COUNT_IN_WORDS),
        *map(table_marker, [None, *(schema.name for schema in schemas)]),
        *(value_marker(said, op) for said in range(MAX_USER_VALUES) for op in MATCHED_OPERATORS),
        *(_amount_marker(what, n) for what in ("matches", "unseen") for n in range(len(_AMOUNTS))),
        *map(handle_marker, [NO_ROW, NEXT_ROW, *RECENT_ROWS]),
        *(slots.cell_slot(0, kind) for kind in kinds),
        *(slots.cell_slot(rank, column) for rank in range(1, MAX_ROWS) for column in columns),
        *(slots.echo_slot(rank, kind) for rank in range(slots.MAX_ECHOES) for kind in kinds),
        *(statement_marker(column, is_stated=False) for column in columns),
        *map(slots.phrase_slot, statistics.set_phrases),
        *map(slots.tool_slot, statistics.tool_fields),
        *(_computing_markers(schemas) if computes else ()),
    ]


def _computing_markers(schemas: Sequence[TableSchema]) -> list[Marker]:
    columns = [column for schema in schemas for column in schema.columns]
    return [
        *(MONEY, SHORTENED, slots.QUERY, slots.LIST, *_FLAG_MARKERS.values()),
        *map(_operator_marker, get_args(Operator)),
        *map(order_marker, [None, *orders(schemas)]),
        *map(handle_marker, COMPUTED_HANDLES),
        *map(slots.header_slot, columns),
        *map(slots.gap_slot, columns),
    ]


def table_marker(table: str | None) -> Marker:
    return Marker("<no table>" if table is None else f"<table:{table}>")


def value_marker(said: int, operator: Operator = "is") -> Marker:
    """The query copies a value by its number, so it can hold a word that has no token."""
    return Marker(f"<{operator}:{said + 1}>")


def option_markers(option: Option | None, computes: bool) -> tuple[Marker, ...]:
    """A computing model spells value and operator apart: their 70 pairs would each be rare."""
    operator = option.condition.operator if option else "is"
    if option is None:
        value = ANY
    elif option.place is None:
        value = _FLAG_MARKERS[option.condition.value in YES]
    else:
        value = value_marker(option.place, "is" if computes else operator)
    return (value, _operator_marker(operator)) if computes else (value,)


def _operator_marker(operator: Operator) -> Marker:
    return Marker(f"<operator:{operator}>")


def orders(schemas: Iterable[TableSchema]) -> list[Order]:
    columns = dict.fromkeys(c for schema in schemas for c in schema.searched if c in schema.scales)
    return [Order(column, is_descending) for column in columns for is_descending in (False, True)]


def order_marker(order: Order | None) -> Marker:
    if order is None:
        return Marker("<no order>")
    return Marker(f"<{'highest' if order.is_descending else 'lowest'}:{order.column}>")


def handle_marker(handle: str) -> Marker:
    return Marker(f"<row:{handle}>")


def statement_marker(column: str, is_stated: bool) -> Marker:
    return slots.cell_slot(0, column) if is_stated else Marker(f"<omit:{column}>")


def result_markers(result: Result) -> list[Marker]:
    return [_amount_marker("matches", len(result.matches)), _amount_marker("unseen", result.unseen)]


def _amount_marker(what: str, amount: int) -> Marker:
    return Marker(f"<{what}:{_AMOUNTS[min(amount, len(_AMOUNTS) - 1)]}>")


def entity_sketch(plan: Plan, tracked: TrackedDialogue, tracker: Tracker) -> Sketch:
    """What the reply stage reads: the query, its count, the row, and the columns to state.

    A column's own marker stands only for "state this", so that the decoder can simply copy it.
    """
    values: dict[str, str] = {}
    sketch: list[str] = [table_marker(plan.query.table)]
    for column, option in plan.query.options.items():
        sketch.append(slots.echo_slot(0, column))
        for mention, _ in option.values(tracked)[:1]:
            values[column] = mention.value
            sketch += [] if mention.columns or column in tracker.scaled else [UNKNOWN]
    sketch += [order_marker(plan.query.order)] if plan.query.order else []
    sketch += [*result_markers(plan.result), handle_marker(plan.handle)]
    if plan.described:
        record = tracker.kb.record(plan.rows[0])
        values = {column: record[column] for column in tracker.schemas[plan.rows[0].table].columns}
    for column, value in values.items():
        is_shown = column in tracker.statistics.shown_columns
        if column in plan.stated:
            sketch.append(slots.stated_slot(column, plan, tracker.kb))
        elif is_shown or not value.strip():
            sketch.append(statement_marker(column, is_stated=False))
        sketch += [encoder_text(value)] * is_shown if value.strip() else [EMPTY]
    return sketch
