"""Find a table's values among a message's phrases, without scanning its rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from ..kb.text import search_key, value_key
from .backends.backend import TimeLimitError
from .backends.cells import one_of, usual_cases
from .backends.native import spell
from .query import MAX_ITEMS
from .schema import ColumnSchema
from .view import View


class Found(NamedTuple):
    phrase: str
    table: str
    column: str
    value: str  # as a cell spells it


def searchable_columns(view: View) -> Iterator[tuple[str, ColumnSchema]]:
    """Free text is searched with `contains`, and amounts are read from the message."""
    for table in view.schema.tables.values():
        for column in table.columns.values():
            if column.holds == "text" and (column.type != "text" or column.name in table.naming):
                yield table.name, column


def find_values(view: View, phrases: Sequence[str]) -> list[Found]:
    """The values that have a phrase's letters and digits."""
    keys, found = [search_key(phrase) or value_key(phrase) for phrase in phrases], []
    for table, column in searchable_columns(view):
        known = view.values(table, column.name)
        values = known.by_search_key if known else ask_for_values(view, table, column, phrases)
        for phrase, key in zip(phrases, keys, strict=True):
            found += [Found(phrase, table, column.name, value) for value in values.get(key, ())]
    return found


def ask_for_values(
    view: View, table: str, column: ColumnSchema, phrases: Sequence[str]
) -> dict[str, list[str]]:
    """A column too large to index is asked itself, in a way that the database's index serves."""
    cell = view.cells(view.rows(table), table, column).cell
    spellings = [case for phrase in phrases[:MAX_ITEMS] for case in usual_cases(phrase)]
    found: dict[str, list[str]] = {}
    try:
        with view.backend.connect() as fetch:
            statement = sa.select(cell).where(one_of(cell, spellings)).distinct().limit(MAX_ITEMS)
            for value in (spell(row[0]) for row in fetch(statement)):
                found.setdefault(search_key(value) or value_key(value), []).append(value)
    except TimeLimitError:
        return {}
    return found
