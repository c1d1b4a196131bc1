"""A catalog for tables that exist only in outline."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from ...data.frames import Slot
from ...data.labelled import ColumnOutline, TableOutline
from ...engine.backends.cells import Cells
from ...engine.schema import ColumnSchema, Join, Schema, TableSchema
from ...kb.column import Format
from ...kb.references import Reference
from ...kb.settings import VALUE_TYPES
from ...kb.values.tags import split_tags
from ...models.parser.linking.catalog import Catalog, Entry, column_entry
from ...models.parser.linking.matching import Matcher
from ...models.parser.linking.words import label_of

_SAMPLE = 30


def catalog_of(tables: Sequence[TableOutline]) -> Catalog:
    schemas = {table.names[0]: _table_schema(table) for table in tables}
    joins = [
        Join(Reference(table.names[0], (column.names[0],), target, (key,)), (), ())
        for table in tables
        for column in table.columns
        for target, _, key in [(column.references or "").rpartition(".")]
        if target in schemas
    ]
    schema, entries = Schema(schemas, joins), []
    for table, own in zip(tables, schemas.values(), strict=True):
        entries.append(Entry(Slot(own.name), label_of(own.name)))
        for column in table.columns:
            values = column.values
            if column.type == "tags":
                values = [tag for cell in values for tag in split_tags(cell)]
            matcher = None if column.type in VALUE_TYPES else Matcher.of(values)
            typed = own.columns[column.names[0]]
            entries.append(column_entry(schema, own, typed, values[:_SAMPLE], matcher=matcher))
    return Catalog(schema, entries)


def _table_schema(table: TableOutline) -> TableSchema:
    columns = {column.names[0]: _column_schema(column) for column in table.columns}
    naming = tuple(column.names[0] for column in table.columns if column.is_naming)
    name, identity = table.names[0], naming or tuple(columns)[:1]
    return TableSchema(name, sa.table(name), columns, {}, naming, identity, ())


def _column_schema(column: ColumnOutline) -> ColumnSchema:
    unit: Any = None
    if column.type in ("number", "duration"):
        read = filter(None, map(Format(column.type).parse, column.values[:5]))
        unit = next(iter(Counter(value.unit for value in read).most_common(1)), [""])[0]
    is_numbered = column.type == "identifier" and all(map(str.isdecimal, column.values[:5]))
    return ColumnSchema(column.names[0], Format(column.type, unit), Cells, (), is_numbered)
