"""What each column is for. Training fixes this, so that an edited table is read the same way."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ..errors import InputError
from .table import KnowledgeBase, Table
from .text import NO, YES, Scale, fold, parse_quantity, value_key

logger = logging.getLogger(__name__)

_FEW_VALUES = 12
_MOST_UNITS = 4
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
    scales = {name: scale for name in columns if (scale := _scale(table, name))}
    key = max(columns, key=lambda c: (c in keys, _fitness_as_key(table, c, c in scales)))
    columns.remove(key)
    scales.pop(key, None)
    chosen = [name for name in columns if name in searched]
    guessed = [name for name in columns if name in scales or _is_category(table, name)]
    flags = {name: pair for name in chosen or guessed if (pair := _yes_and_no(table, name))}
    return TableSchema(table.name, [key, *columns], chosen or guessed, scales, flags)


def conform(
    kb: KnowledgeBase, schemas: Sequence[TableSchema], ignored: Collection[str] = ()
) -> KnowledgeBase:
    """Another table in the shape that a model was trained on. Missing columns count as empty."""
    if not len(kb):
        raise InputError("The table is empty: it needs at least one row with a value.")
    tables = {schema.name: Table(schema.name, schema.columns, []) for schema in schemas}
    for table in kb.tables.values():
        schema = max(schemas, key=lambda s: (s.name == table.name, len(_headers(table, s.columns))))
        if not _headers(table, schema.columns) or len(tables[schema.name]):
            known = "; ".join(f"{s.name}: {', '.join(s.columns)}" for s in schemas)
            raise InputError(f"Table {table.name!r} fits no table that the model knows ({known}).")
        matched = _keep_columns(table, schema.columns, ignored)
        rows = list(zip(*map(matched.cells, schema.columns), strict=True))
        tables[schema.name] = Table(schema.name, schema.columns, rows)
    return KnowledgeBase(tables.values())


def match_headers(
    kb: KnowledgeBase, columns: Sequence[str], ignored: Collection[str]
) -> KnowledgeBase:
    """Keep the columns that a model knows, under the names that it knows them by."""
    known = {*columns, *ignored}
    if all(known.issuperset(table.columns) for table in kb.tables.values()):
        return kb
    return KnowledgeBase(_keep_columns(table, columns, ignored) for table in kb.tables.values())


def _keep_columns(table: Table, columns: Sequence[str], ignored: Collection[str]) -> Table:
    names = _headers(table, columns)
    if extra := [header for header in table.columns if header not in (*names, *ignored)]:
        logger.warning("Ignoring columns that the model was not trained on: %s", ", ".join(extra))
    return Table(table.name, list(names.values()), list(zip(*map(table.cells, names), strict=True)))


def _headers(table: Table, columns: Sequence[str]) -> dict[str, str]:
    """Which of `columns` each of the table's headers is, whatever its case and spacing."""
    by_key = {value_key(column): column for column in columns if column not in table.columns}
    names = {h: h if h in columns else by_key.pop(value_key(h), None) for h in table.columns}
    return {header: name for header, name in names.items() if name is not None}


def _sample(table: Table, column: str) -> list[str]:
    return [spelling for _, spelling in islice(table.index(column).values(), _SAMPLE)]


def _scale(table: Table, column: str) -> Scale | None:
    values = _sample(table, column)
    # "12 High St" and "9 Mill Lane" differ in more than a unit.
    if len({value.rstrip().lstrip("$€£¥-0123456789.,: _").lower() for value in values}) > max(
        _MOST_UNITS, len(values) / 4
    ):
        return None
    # Long digit strings are phone numbers and codes, which nobody compares.
    quantities = [q for q in map(parse_quantity, values) if q and abs(q.amount) < 1e9]
    for scale, count in Counter(quantity.scale for quantity in quantities).most_common(1):
        if count >= 0.8 * len(values):
            return scale
    return None


def _yes_and_no(table: Table, column: str) -> list[str] | None:
    keys = {value_key(value) for value in _sample(table, column)}
    return next((list(pair) for pair in zip(YES, NO, strict=True) if keys <= set(pair)), None)


def _share_with_digits(table: Table, column: str) -> float:
    values = _sample(table, column)
    return sum(any(map(str.isdigit, value)) for value in values) / len(values)


def _is_category(table: Table, column: str) -> bool:
    distinct = len(table.index(column))
    if _share_with_digits(table, column) > 0.5:
        return distinct <= len(table) / 4
    return distinct <= max(_FEW_VALUES, len(table) * 0.75)


def _fitness_as_key(table: Table, column: str, is_quantity: bool) -> tuple[bool, ...]:
    """Compared in order; `max` then prefers the leftmost column."""
    distinct = len(table.index(column)) / len(table)
    values = _sample(table, column)
    is_named_so = any(word in fold(column) for word in ("name", "title"))
    is_short = sum(map(len, values)) / len(values) < 50
    is_words = _share_with_digits(table, column) < 0.5 and not any("@" in v for v in values)
    return distinct > 0.5, is_named_so, distinct > 0.8, not is_quantity, is_short, is_words
