"""A copy of a view's rows, for the models that read whole tables."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import sqlalchemy as sa

from ..kb.knowledge_base import KnowledgeBase
from ..kb.limits import MAX_CELLS, MAX_ROWS
from ..kb.settings import ColumnSettings, SettingsSource, TableSettings
from ..kb.table import Table
from .backends.native import spell
from .schema import TableSchema
from .source import Source, database_url
from .view import Session, View


def read_whole(places: Sequence[Any], settings: SettingsSource) -> KnowledgeBase:
    """Files, or one database."""
    if not database_url(places):
        return KnowledgeBase.from_file(*places, settings=settings)
    with closing(Source(places, settings)) as source:
        return snapshot(source.view())


def whole_tables(source: Source) -> KnowledgeBase:
    """Files are in memory already."""
    view = source.view()
    return view.backend.sample if view.backend.is_in_memory else snapshot(view)


def snapshot(view: View) -> KnowledgeBase:
    if view.snapshot is None:
        with view.connect() as session:
            tables = [_copy(session, table) for table in view.schema.tables.values()]
        view.snapshot = KnowledgeBase(table for table in tables if len(table))
    return view.snapshot


def _copy(session: Session, table: TableSchema) -> Table:
    rows = session.view.rows(table.name)
    cells = [session.view.cells(rows, table.name, c).cell for c in table.columns.values()]
    most = min(MAX_ROWS, MAX_CELLS // len(cells)) + 1  # so that `Table` refuses what is too large
    found = session.fetch(sa.select(*cells).order_by(*(rows.c[n] for n in table.order)).limit(most))
    formats = {
        name: ColumnSettings(
            type=column.type,
            unit=column.unit or None,
            decimal=column.format.decimal,  # type: ignore[arg-type]
            date_order=column.format.date_order,  # type: ignore[arg-type]
        )
        for name, column in table.columns.items()
    }
    settings = TableSettings(columns=formats, naming_columns=list(table.naming))
    return Table(table.name, list(formats), [list(map(spell, r)) for r in found], settings=settings)
