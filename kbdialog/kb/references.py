"""Which columns of one file or sheet point at the rows of another."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from inflection import singularize

from ..errors import InputError
from .settings import TableSettings
from .table import Table
from .text import header_words, value_key
from .values.flags import is_gap

_KEY_TYPES = ("name", "identifier", "category", "number")
_LEAST_SHARE = 0.9  # of a column's values that the other table must have
_LEAST_UNHINTED = 3  # values that must match where the headers give no hint
_BARE_KEYS = frozenset(("id", "key", "code", "no", "nr", "number", "row", "name", "title"))


class Reference(NamedTuple):
    """Many rows of `table` may point at one row of `target`."""

    table: str
    columns: tuple[str, ...]
    target: str
    keys: tuple[str, ...]

    @property
    def name(self) -> str:
        return ", ".join(self.columns)


def row_key(cell: str) -> str:
    """A spreadsheet may have written the key 7 as 7.0."""
    return value_key(cell.removesuffix(".0"))


def given_references(
    table: str, settings: TableSettings, columns: Mapping[str, Collection[str]]
) -> Iterator[Reference]:
    """`columns` has every table's headers."""
    for name, given in settings.columns.items():
        if not given.references:
            continue
        found = [(t, c) for t in columns for c in columns[t] if f"{t}.{c}" == given.references]
        if len(found) != 1:
            raise InputError(
                f"The setting `tables.{table}.columns.{name}.references` must be a table and its "
                f'column, such as "customers.id", and {given.references!r} is not.'
            )
        yield Reference(table, (name,), found[0][0], (found[0][1],))


def find_references(tables: Mapping[str, Table]) -> list[Reference]:
    """Those of the settings, and each column whose values are one other table's unique key."""

    @cache
    def keys(table: str, column: str) -> frozenset[str]:
        cells = set(tables[table].cells(column))
        return frozenset(row_key(cell) for cell in cells if not is_gap(cell))

    def is_unique(table: str, column: str) -> bool:
        filled = sum(not is_gap(cell) for cell in tables[table].cells(column))
        return len(keys(table, column)) == filled

    def fit(table: Table, column: str, target: Table, key: str) -> int:
        """0 for no reference, 1 by the values alone, 2 and 3 where the headers agree."""
        hint = _hint(table.name, column, target.name, key)
        if not (hint or _holds_words(table, column)):
            return 0  # small numbers are any table's ids
        ours, theirs = keys(table.name, column), keys(target.name, key)
        shared = len(ours & theirs)
        if shared < max(_LEAST_SHARE * len(ours), 1 if hint else _LEAST_UNHINTED):
            return 0
        return 1 + hint

    headers = {name: table.columns for name, table in tables.items()}
    found = [r for t in tables.values() for r in given_references(t.name, t.settings, headers)]
    for reference in found:
        if not is_unique(reference.target, reference.keys[0]):
            raise InputError(repeated_key(reference))
    if len(tables) < 2:
        return found
    targets = [
        (table, column)
        for table in tables.values()
        for column in _possible_keys(table)
        if table.column(column).distinct == len(table) and is_unique(table.name, column)
    ]
    for table in tables.values():
        for column in _possible_keys(table):
            if table.settings.column(column).references is not None:
                continue
            fits = {(t.name, k): fit(table, column, t, k) for t, k in targets if t is not table}
            best = [place for place, score in fits.items() if score == max(1, *fits.values())]
            if len(best) == 1 and (fits[best[0]] > 2 or not is_unique(table.name, column)):
                found.append(Reference(table.name, (column,), best[0][0], (best[0][1],)))
    return found


def repeated_key(reference: Reference) -> str:
    return (
        f"Column {reference.name!r} of {reference.table!r} cannot be followed to "
        f"{reference.target!r}, whose rows do not each have their own {', '.join(reference.keys)}."
    )


def _possible_keys(table: Table) -> list[str]:
    return [name for name in table.columns if table.column(name).type in _KEY_TYPES]


def _holds_words(table: Table, name: str) -> bool:
    column = table.column(name)
    return column.is_text and not any(map(str.isdecimal, column.examples))


def _hint(table: str, column: str, target: str, key: str) -> int:
    """2 for "customer_id" and the id of customers, 1 for one header in both."""
    ours, theirs = _stems(column), _stems(key)
    noun = _stems(target) - _BARE_KEYS
    if noun and noun <= ours and not noun <= _stems(table):
        return 2 * (ours <= noun | theirs or not _BARE_KEYS.isdisjoint(ours | theirs))
    return int(ours == theirs and not ours <= _BARE_KEYS)


def _stems(name: str) -> set[str]:
    return set(map(singularize, header_words(name)))
