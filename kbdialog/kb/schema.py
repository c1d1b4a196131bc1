"""What each column is for. Training fixes this, so that an edited table is read the same way."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ..errors import InputError
from .amounts import Scale
from .knowledge_base import KnowledgeBase
from .naming import naming_columns
from .table import Table
from .text import NO, YES, search_key

logger = logging.getLogger(__name__)

_FEW_VALUES = 12
_SCALES: dict[str, Scale] = {"number": "number", "duration": "number", "time": "time"}
_SAMPLE = 1000


@dataclass(frozen=True)
class TableSchema:
    name: str
    columns: list[str]  # the key comes first
    searched: list[str]  # a query may constrain these
    scales: dict[str, Scale]  # columns of amounts or times, which are compared
    flags: dict[str, list[str]] = field(default_factory=dict)  # the keys for yes and for no

    @property
    def key(self) -> str:
        """The column that names a row."""
        return self.columns[0]

    def fits(self, kb: KnowledgeBase) -> bool:
        return self.name in kb.tables and set(self.columns) <= set(kb.tables[self.name].columns)

    def describe(self) -> str:
        roles = {c: f"{c} (compared)" if c in self.scales else c for c in self.searched}
        searched = ", ".join(roles.values()) or "nothing else"
        return f"Table {self.name}: rows are named by {self.key}, and searched by {searched}."


def infer_schemas(
    kb: KnowledgeBase, ignored: Collection[str], keys: Collection[str], searched: Collection[str]
) -> list[TableSchema]:
    columns = list(dict.fromkeys(c for table in kb.tables.values() for c in table.columns))
    if unknown := [column for column in (*ignored, *keys, *searched) if column not in columns]:
        raise InputError(f"No column is named {unknown[0]!r}. There are: {', '.join(columns)}.")
    return [infer_schema(table, ignored, keys, searched) for table in kb.tables.values()]


def infer_schema(
    table: Table,
    ignored: Collection[str] = (),
    keys: Collection[str] = (),
    searched: Collection[str] = (),
) -> TableSchema:
    """Where `keys` or `searched` name columns of this table, they overrule the guess."""
    columns = [name for name in table.columns if name not in ignored and len(table.index(name))]
    if not columns:
        raise InputError(f"Table {table.name!r} is empty: it needs at least one row with a value.")
    # These models need one key, even where no column names the rows.
    named = naming_columns(table)[-1:]
    key = max(
        columns,
        key=lambda c: (c in keys, c in named, table.column(c).is_text, len(table.index(c))),
    )
    columns.remove(key)
    types = {name: table.column(name).type for name in columns}
    scales = {name: _SCALES[kind] for name, kind in types.items() if kind in _SCALES}
    chosen = [name for name in columns if name in searched]
    guessed = [name for name in columns if name in scales or _is_category(table, name)]
    flags = {name: [YES[0], NO[0]] for name in chosen or guessed if types[name] == "boolean"}
    return TableSchema(table.name, [key, *columns], chosen or guessed, scales, flags)


def conform(
    kb: KnowledgeBase, schemas: Sequence[TableSchema], ignored: Collection[str] = ()
) -> KnowledgeBase:
    """Another table in the shape that a model was trained on. It needs the key column; other
    missing columns count as empty."""
    if not len(kb):
        raise InputError("The table is empty: it needs at least one row with a value.")
    fits = [
        (schema.name == table.name, len(headers), schema, table, headers)
        for table in kb.tables.values()
        for schema in schemas
        if schema.key in (headers := _headers(table, schema.columns)).values()
    ]
    tables = {schema.name: Table(schema.name, schema.columns, []) for schema in schemas}
    unused = dict(kb.tables)
    for *_, schema, table, headers in sorted(fits, key=lambda fit: fit[:2], reverse=True):
        if not len(tables[schema.name]) and table.name in unused:
            del unused[table.name]
            _report_unknown(table, [*headers, *ignored])
            old = {name: header for header, name in headers.items()}
            names = {name: old.get(name, name) for name in schema.columns}
            tables[schema.name] = table.select(names, schema.name)
    known = "; ".join(f"{s.name}: {', '.join(s.columns)}" for s in schemas)
    if len(unused) == len(kb.tables):
        keys = " or ".join(dict.fromkeys(repr(schema.key) for schema in schemas))
        raise InputError(
            f"Table {next(iter(unused))!r} fits no table that the model knows ({known}). "
            f"It needs the column {keys}."
        )
    if rivals := [
        table.name for *_, table, _ in fits if table.name in unused and _is_twin(table, kb)
    ]:
        raise InputError(f"Table {rivals[0]!r} has the columns of another. Join them, or hide one.")
    for name in unused:
        logger.warning("Ignoring table %r, which fits none that the model knows (%s).", name, known)
    return KnowledgeBase(tables.values())


def _is_twin(table: Table, kb: KnowledgeBase) -> bool:
    return sum(set(other.columns) == set(table.columns) for other in kb.tables.values()) > 1


def match_headers(
    kb: KnowledgeBase, columns: Sequence[str], ignored: Collection[str]
) -> KnowledgeBase:
    """Keep the columns that a model knows, under the names that it knows them by."""
    known = {*columns, *ignored}
    if all(known.issuperset(table.columns) for table in kb.tables.values()):
        return kb
    tables = []
    for table in kb.tables.values():
        _report_unknown(table, [*(headers := _headers(table, columns)), *ignored])
        tables.append(table.select({name: header for header, name in headers.items()}))
    return KnowledgeBase(tables)


def require_key(kb: KnowledgeBase, trained_on: KnowledgeBase, ignored: Collection[str]) -> None:
    """For a model that takes each table's first column for its key."""
    firsts = (
        next((c for c in t.columns if c not in ignored), None) for t in trained_on.tables.values()
    )
    keys = list(filter(None, firsts))
    if keys and len(kb) and not any(_headers(table, keys) for table in kb.tables.values()):
        raise InputError(
            f"Table {next(iter(kb.tables))!r} fits no table that the model knows. "
            f"It needs the column {' or '.join(map(repr, keys))}."
        )


def _report_unknown(table: Table, known: Collection[str]) -> None:
    if extra := [header for header in table.columns if header not in known]:
        logger.warning("Ignoring columns that the model was not trained on: %s", ", ".join(extra))


def _headers(table: Table, columns: Sequence[str]) -> dict[str, str]:
    """Which of `columns` each of the table's headers is, whatever its case and spacing."""
    by_key = {search_key(column): column for column in columns if column not in table.columns}
    names = {h: h if h in columns else by_key.pop(search_key(h), None) for h in table.columns}
    return {header: name for header, name in names.items() if name is not None}


def _is_category(table: Table, name: str) -> bool:
    kind, distinct = table.column(name).type, len(table.index(name))
    if kind in ("boolean", "tags"):
        return True
    values = [spelling for _, spelling in islice(table.index(name).values(), _SAMPLE)]
    if 2 * sum(any(map(str.isdigit, value)) for value in values) > len(values):
        return distinct <= len(table) / 4
    return distinct <= max(_FEW_VALUES, len(table) * 0.75)
