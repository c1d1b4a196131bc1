"""What the network reads and spells: markers in place of values."""

from collections.abc import Iterator, Sequence
from typing import get_args

from ....data.dialogues import ROLES, Message
from ....data.templates import split_at
from ....kb.mentions import NUMBER_KINDS, PHRASE, Mention
from ....kb.query import Operator
from ....kb.schema import TableSchema
from ...vocabulary import Marker, Sketch, heard
from . import slots
from .lexicon import Lexicon
from .plans import MAX_ROWS, NEXT_ROW, NO_ROW, RECENT_ROWS, Option, Plan, Result
from .reading import MAX_SAID, TOOL, Marked, Reader, Reading

ANY, UNKNOWN, EMPTY = Marker("<any>"), Marker("<unknown>"), Marker("<empty>")
_AMOUNTS = ("0", "1", "2", "3", "few", "few", "many")


def markers(schemas: Sequence[TableSchema], lexicon: Lexicon) -> list[Marker]:
    columns = [column for schema in schemas for column in schema.columns]
    kinds = [*columns, *NUMBER_KINDS]
    return [
        *(Marker(f"<{role}>") for role in ROLES),
        *(ANY, UNKNOWN, EMPTY, slots.COUNT, slots.COUNT_IN_WORDS),
        *map(table_marker, [None, *(schema.name for schema in schemas)]),
        *(value_marker(said, op) for said in range(MAX_SAID) for op in get_args(Operator)),
        *(_amount_marker(what, n) for what in ("matches", "unseen") for n in range(len(_AMOUNTS))),
        *map(handle_marker, [NO_ROW, NEXT_ROW, *RECENT_ROWS]),
        *(slots.cell_slot(0, kind) for kind in kinds),
        *(slots.cell_slot(rank, column) for rank in range(1, MAX_ROWS) for column in columns),
        *(slots.echo_slot(rank, kind) for rank in range(slots.MAX_ECHOES) for kind in kinds),
        *(statement_marker(column, is_stated=False) for column in columns),
        *map(slots.phrase_slot, lexicon.set_phrases),
        *map(slots.tool_slot, lexicon.tool_fields),
    ]


def table_marker(table: str | None) -> Marker:
    return Marker("<no table>" if table is None else f"<table:{table}>")


def value_marker(said: int, operator: Operator = "is") -> Marker:
    """The query copies a value by its number, so it can hold a word that has no token."""
    return Marker(f"<{operator}:{said + 1}>")


def option_marker(option: Option | None) -> Marker:
    return ANY if option is None else value_marker(option.said, option.condition.operator)


def handle_marker(handle: str) -> Marker:
    return Marker(f"<row:{handle}>")


def statement_marker(column: str, is_stated: bool) -> Marker:
    return slots.cell_slot(0, column) if is_stated else Marker(f"<omit:{column}>")


def result_markers(result: Result) -> list[Marker]:
    return [_amount_marker("matches", len(result.matches)), _amount_marker("unseen", result.unseen)]


def _amount_marker(what: str, amount: int) -> Marker:
    return Marker(f"<{what}:{_AMOUNTS[min(amount, len(_AMOUNTS) - 1)]}>")


def message_sketch(message: Marked, reading: Reading, reader: Reader) -> Sketch:
    sketch: list[str] = [Marker(f"<{message.role}>")]
    if message.role == "tool":
        return [*sketch, *map(slots.tool_slot, Message("tool", message.text).tool_fields())]
    for part in split_at(message.text, message.mentions):
        if isinstance(part, str):
            sketch.append(heard(part))
        else:
            sketch += _mention_sketch(part, message, reading, reader)
    return sketch


def _mention_sketch(
    mention: Mention, message: Marked, reading: Reading, reader: Reader
) -> Iterator[str]:
    if mention.kind.startswith(TOOL):
        yield slots.tool_slot(mention.kind.removeprefix(TOOL))
        return
    if mention.kind == PHRASE:
        yield slots.phrase_slot(mention.value)
        return
    yield from _value_sketch(mention.kind, mention, reader.lexicon)
    if reader.is_name(mention):
        for handle, row in zip(RECENT_ROWS, reading.recent, strict=False):
            if row in message.rows and reader.columns_holding(row, mention):
                yield handle_marker(handle)
    elif message.role == "user":
        yield from (
            value_marker(i) for i, s in enumerate(reading.said) if s.mention.key == mention.key
        )


def _value_sketch(column: str, mention: Mention, lexicon: Lexicon) -> Iterator[str]:
    yield slots.cell_slot(0, column)
    if not mention.columns and mention.kind not in NUMBER_KINDS:
        yield UNKNOWN
    elif column in lexicon.shown_columns:
        yield heard(mention.value)


def entity_sketch(plan: Plan, reading: Reading, reader: Reader) -> Sketch:
    """What the reply stage reads: the query, its count, the row, and the columns to state.

    A column's own marker stands only for "state this", so that the decoder can simply copy it.
    """
    values = {
        c: reading.said[option.said].mention.value for c, option in plan.query.options.items()
    }
    sketch: list[str] = [table_marker(plan.query.table)]
    for column, option in plan.query.options.items():
        sketch.append(slots.echo_slot(0, column))
        if not (reading.said[option.said].mention.columns or column in reader.scaled):
            sketch.append(UNKNOWN)
    sketch += [*result_markers(plan.result), handle_marker(plan.handle)]
    if plan.rows:
        record = reader.kb.record(plan.rows[0])
        values = {column: record[column] for column in reader.schemas[plan.rows[0].table].columns}
    for column, value in values.items():
        is_shown = column in reader.lexicon.shown_columns
        if column in plan.stated or is_shown or not value.strip():
            sketch.append(statement_marker(column, column in plan.stated))
            sketch += [heard(value)] * is_shown if value.strip() else [EMPTY]
    return sketch
