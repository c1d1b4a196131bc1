"""Greetings, help and refusals."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from ..query import Term
from ..refusals import Declined
from ..schema import Schema, TableSchema
from ..state import Edit
from . import names
from .text import Fact, Text, capitalised, joined, listed, say

_MOST_NAMED = 20


def small_talk(schema: Schema, edit: Edit, table: str | None) -> Text:
    if edit.act == "missing_column":
        return refusal(
            schema, Declined("missing_column", table=edit.table or table, name=edit.words)
        )
    words: Text = ["“", Fact(edit.words, "user"), "”"] if edit.words else "that"
    return say(schema, edit.act, tables=_tables(schema.tables.values()), words=words)


def help_text(schema: Schema, table: TableSchema, examples: Sequence[Text]) -> Text:
    others = [each for each in schema.tables.values() if each is not table]
    return joined(
        [
            say(schema, "help", rows=names.rows_noun(table), columns=_columns(table)),
            *islice(_meanings(schema, table), _MOST_NAMED),
            say(schema, "other_tables", tables=_tables(others)) if others else "",
            say(schema, "examples", examples=listed([["“", e, "”"] for e in examples], "or"))
            if examples
            else "",
        ]
    )


def _meanings(schema: Schema, table: TableSchema) -> Iterator[Text]:
    for column in table.columns.values():
        if description := column.taught.description:
            sentence = description if description[-1] in ".!?" else f"{description}."
            noun = names.column_noun(column)
            yield capitalised(say(schema, "column_meaning", column=noun, description=sentence))


def refusal(schema: Schema, declined: Declined) -> Text:
    slots: dict[str, Text] = {"tables": _tables(schema.tables.values(), "or")}
    for slot, value in declined.slots.items():
        if isinstance(value, Term):
            slots[slot] = names.term_noun(schema, value.table or "", value.term.but(via=None))
        elif slot in ("table", "other"):
            table = schema.tables.get(value) or next(iter(schema.tables.values()))
            slots |= {slot: names.rows_noun(table), "columns": _columns(table)}
        else:
            slots[slot] = value if slot == "setting" else Fact(value, "user")
    return say(schema, declined.template, **slots)


def _tables(tables: Iterable[TableSchema], last: str = "and") -> Text:
    return _some([names.rows_noun(table) for table in tables], last)


def _columns(table: TableSchema) -> Text:
    return _some([names.column_noun(column) for column in table.columns.values()], "and")


def _some(nouns: list[str], last: str) -> Text:
    return listed([*nouns[:_MOST_NAMED], *["more"] * (len(nouns) > _MOST_NAMED)], last)
