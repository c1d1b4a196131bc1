"""Read a database's tables, keys and column types. Only a sample of rows leaves it."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from ...errors import InputError
from ...kb.column import Format
from ...kb.knowledge_base import KnowledgeBase
from ...kb.limits import MAX_CELL_LENGTH
from ...kb.naming import MOST_IDENTIFYING_COLUMNS, naming_columns
from ...kb.references import Reference, given_references, repeated_key
from ...kb.settings import VALUE_TYPES, ColumnSettings, Settings, TableSettings, check_names
from ...kb.table import Table
from ...kb.values.flags import is_gap
from ..schema import ColumnSchema, Join, Schema, TableSchema
from .backend import Fetch, is_fine
from .cells import CastCells, Cells, TextCells
from .native import native_storage, spell
from .sqlite import SqliteNumbers, SqliteValues

SAMPLE_ROWS = 2000


def reflect(
    inspector: sa.Inspector, fetch: Fetch, settings: Settings
) -> tuple[Schema, KnowledgeBase]:
    with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):  # unknown types
        reflection = _Reflection(inspector, fetch, settings)
        schema = reflection.schema()
    sample = KnowledgeBase(reflection.samples[name] for name in schema.tables)
    sample.remarks = reflection.notices
    tables = {name: settings.table(name) for name in (*schema.tables, *settings.tables)}
    sample.settings = settings.model_copy(update={"tables": tables})
    return schema, sample


class _Reflection:
    def __init__(self, inspector: sa.Inspector, fetch: Fetch, settings: Settings) -> None:
        self.inspector, self.fetch, self.settings = inspector, fetch, settings
        self.is_sqlite = inspector.dialect.name == "sqlite"
        self.notices: list[str] = []
        self.samples: dict[str, Table] = {}
        self.places = self._places()
        self.declared = {
            name: {
                column["name"]: column["type"]
                for column in inspector.get_columns(*place)
                if not isinstance(column["type"], sa.LargeBinary)
            }
            for name, place in self.places.items()
        }
        self.primary = {
            name: tuple(inspector.get_pk_constraint(*place)["constrained_columns"])
            for name, place in self.places.items()
        }

    def schema(self) -> Schema:
        references = list(dict.fromkeys(r for name in self.places for r in self._references(name)))
        tables = {name: self._table(name, references) for name in self.places}
        tables = {name: table for name, table in tables.items() if table.columns}
        if not tables:
            raise InputError("The database has no table to answer from.")
        joined = (r for r in references if {r.table, r.target} <= tables.keys())
        joins = [Join(r, r.columns, r.keys) for r in joined if self._is_to_one(r, tables[r.target])]
        return Schema(tables, joins)

    def _places(self) -> dict[str, tuple[str, str | None]]:
        """Each chosen table's own name and its schema. Views must be asked for."""
        asked = [*(self.settings.only or ()), *self.settings.tables]
        places: dict[str, tuple[str, str | None]] = {}
        schemas = {name.partition(".")[0] for name in asked} & set(
            self.inspector.get_schema_names()
        )
        for schema in (None, *sorted(schemas)):
            names = [
                *self.inspector.get_table_names(schema),
                *self.inspector.get_view_names(schema),
            ]
            if self.inspector.dialect.name == "postgresql":
                names += self.inspector.get_materialized_view_names(schema)
            places |= {f"{schema}.{name}" if schema else name: (name, schema) for name in names}
        check_names(self.settings.only or (), places, "only", "table or view")
        check_names(self.settings.tables, places, "tables", "table or view")
        chosen = self.settings.only or [*self.inspector.get_table_names(), *self.settings.tables]
        return {name: places[name] for name in chosen if not self.settings.table(name).hidden}

    def _references(self, table: str) -> Iterator[Reference]:
        given = self.settings.table(table)
        check_names(given.columns, self.declared[table], f"tables.{table}.columns", "column")
        yield from given_references(table, given, self.declared)
        for key in self.inspector.get_foreign_keys(*self.places[table]):
            name = ".".join(filter(None, (key["referred_schema"], key["referred_table"])))
            if not (found := _spelt([name], self.places)):
                continue
            ours = _spelt(key["constrained_columns"], self.declared[table])
            theirs = key["referred_columns"] or self.primary[found[0]]
            keys = _spelt(theirs, self.declared[found[0]])
            is_overruled = any(given.column(column).references is not None for column in ours)
            if ours and len(ours) == len(keys) and not is_overruled:
                yield Reference(table, ours, found[0], keys)

    def _is_to_one(self, reference: Reference, target: TableSchema) -> bool:
        """SQLite and the settings can name a key that repeats, and a join would repeat rows."""
        if set(reference.keys) == set(self.primary[target.name]):
            return True
        keys = [target.stored.c[name] for name in reference.keys]
        repeats = sa.select(*keys).where(*(key.is_not(None) for key in keys)).group_by(*keys)
        if is_repeated := bool(self.fetch(repeats.having(sa.func.count() > 1).limit(1))):
            self.notices.append(repeated_key(reference))
        return not is_repeated

    def _table(self, name: str, references: Sequence[Reference]) -> TableSchema:
        given, primary, declared = (
            self.settings.table(name),
            self.primary[name],
            self.declared[name],
        )
        own_name, schema = self.places[name]
        headers = (sa.quoted_name(n, True) for n in dict.fromkeys([*declared, *primary]))
        stored = sa.table(sa.quoted_name(own_name, True), *map(sa.column, headers), schema=schema)
        keys = {*primary, *(c for r in references if r.table == name for c in r.columns)}
        sample, values = self._sample(name, stored, keys)
        columns = {n: self._column(sample, n, declared[n], values[n]) for n in declared}
        shown = [n for n in declared if not given.column(n).hidden]
        check_names(given.naming_columns or (), shown, f"tables.{name}.naming_columns", "column")
        sample = self.samples[name] = sample.select({header: header for header in shown})
        naming = naming_columns(sample)
        short = [n for n in (*naming, *shown) if columns[n].type != "text"] or shown
        identity = tuple(dict.fromkeys(short))[:MOST_IDENTIFYING_COLUMNS]
        sortable = [n for n in identity if columns[n].storage is not CastCells]
        return TableSchema(
            name,
            stored,
            columns={n: columns.pop(n) for n in shown},
            hidden=columns,
            naming=tuple(naming),
            identity=primary if primary and set(primary) <= set(shown) else identity,
            order=primary or tuple(sortable),
            is_shared=bool(given.shared),
        )

    def _sample(
        self, name: str, stored: sa.TableClause, keys: set[str]
    ) -> tuple[Table, dict[str, list[Any]]]:
        """Its first rows, with what the declarations settle as their settings."""
        declared, given = self.declared[name], self.settings.table(name)
        cells = [
            sa.cast(stored.c[n], sa.String) if self._is_cast(kind) else stored.c[n]
            for n, kind in declared.items()
        ]
        rows = self.fetch(sa.select(*cells).limit(SAMPLE_ROWS)) if cells else []
        values = {n: [row[place] for row in rows] for place, n in enumerate(declared)}
        texts = [[spell(value)[:MAX_CELL_LENGTH] for value in row] for row in rows]
        unsettled = Table(name, list(declared), texts)
        guesses = {
            n: self._guess(unsettled, n, declared[n], values[n], n in keys, given) for n in declared
        }
        return replace(unsettled, settings=given.with_guesses(guesses)), values

    def _is_cast(self, declared: Any) -> bool:
        return not self.is_sqlite and native_storage(declared)[1] is CastCells

    def _guess(
        self,
        sample: Table,
        name: str,
        declared: Any,
        values: Sequence[Any],
        is_key: bool,
        given: TableSettings,
    ) -> ColumnSettings:
        kind = native_storage(declared)[0]
        if self.is_sqlite and _holds_text(values):
            is_coded = is_key and sample.column(name).type in ("number", "boolean")
            return ColumnSettings(type="identifier" if is_coded else None)
        if kind == "number" or (self.is_sqlite and any(map(_is_number, values))):
            seen = sample.column(name).type
            is_whole = not any(isinstance(value, float) for value in values)
            if is_whole and (is_key or (seen == "identifier" and values)):
                return ColumnSettings(type="identifier")
            is_flag = kind == "boolean" or (seen == "boolean" and is_whole)
            return ColumnSettings(type="boolean" if is_flag else "number", decimal=".")
        if kind or self.is_sqlite:
            return ColumnSettings(type=kind)
        if given.column(name).type in VALUE_TYPES:
            raise InputError(
                f"Column {name!r} of {sample.name!r} holds text, which this database cannot "
                f"compare as a {given.column(name).type}. Cast it in a view."
            )
        return ColumnSettings(type=None if sample.column(name).is_text else "category")

    def _column(
        self, sample: Table, name: str, declared: Any, values: Sequence[Any]
    ) -> ColumnSchema:
        typed = sample.column(name)
        kind, storage = native_storage(declared)
        form, is_numbered = typed.format, kind == "number"
        if self.is_sqlite:
            is_numbered = not _holds_text(values) and (is_numbered or any(map(_is_number, values)))
            storage = _sqlite_storage(form, is_numbered, declared)
        elif kind == "duration":
            form = Format(kind, "min")
        elif kind and kind != "number":
            form = Format(kind)
        elif kind and form.type in ("date", "datetime", "time"):
            raise InputError(
                f"Column {name!r} of {sample.name!r} holds numbers. Cast it in a view."
            )
        return ColumnSchema(
            name,
            form,
            storage,
            (name,),
            is_numbered=is_numbered and typed.is_text,
            doubt=typed.doubt if storage is SqliteValues else None,
            may_misfit=storage is SqliteValues
            or (storage is SqliteNumbers and bool(typed.misfits)),
            is_fine=is_fine(typed),
        )


def _sqlite_storage(form: Format, is_numbered: bool, declared: Any) -> Callable[..., Cells]:
    if is_numbered and form.type not in ("date", "datetime", "time"):
        return SqliteNumbers
    if form.type in VALUE_TYPES:
        return SqliteValues
    return TextCells if isinstance(declared, sa.String) else CastCells


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def _holds_text(values: Sequence[Any]) -> bool:
    return any(isinstance(value, str) and not is_gap(value) for value in values)


def _spelt(names: Sequence[str], known: Mapping[str, Any]) -> tuple[str, ...]:
    """SQLite lets a foreign key spell names in another case. Empty if any is unknown."""
    folded = {name.casefold(): name for name in known}
    found = [name if name in known else folded.get(name.casefold(), "") for name in names]
    return tuple(found) if all(found) else ()
