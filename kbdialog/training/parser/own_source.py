"""A user's source, as a setting in which to simulate conversations."""

import random
import re
from collections.abc import Iterator

from ...data.labelled import ColumnOutline, LabelledSource, TableOutline
from ...data.synthetic.marked_requests import simulate
from ...engine.query import Query
from ...engine.running import Runner
from ...engine.schema import TableSchema
from ...engine.view import Session, View
from ...engine.wording.names import rows_noun
from ...models.parser.linking.catalog import Catalog
from .turns import LabelledTurn, Setting, turns_of

_SAMPLED_ROWS, _TRIES = 200, 3
# The grammar and the notation have their own use for other signs.
_SAYABLE = re.compile(r"(?=.*\w)[^\[\]{}|\n]{1,60}")
_MARKABLE = re.compile(r"(?:[^()\[\]{}|;\n]|\([^()\[\]{}|;\n]*\))+")


def own_setting(view: View) -> Setting:
    with view.connect() as session:
        tables = [_outline(session, table) for table in view.schema.tables.values()]
    setting = Setting(LabelledSource(tables))
    setting.catalog = Catalog.of(view)
    return setting


def _outline(session: Session, table: TableSchema) -> TableOutline:
    items = Runner(session).run(Query(table=table.name), _SAMPLED_ROWS).items
    joins = (join.reference for join in session.schema.steps(table.name).values())
    targets = {each.columns[0]: f"{each.target}.{each.keys[0]}" for each in joins}
    columns = []
    for name, column in table.columns.items():
        rows = items if _MARKABLE.fullmatch(name) else []
        cells = dict.fromkeys(item.records[()].cells[name] for item in rows)
        is_text = column.holds == "text" or column.is_numbered
        values = [c for c in cells if _SAYABLE.fullmatch(c) and (is_text or column.format.parse(c))]
        names = [name, *filter(None, [column.taught.label]), *column.taught.other_names]
        columns.append(
            ColumnOutline(names, column.type, name in table.naming, values, targets.get(name))
        )
    return TableOutline([table.name, *_nouns(table)], columns)


def _nouns(table: TableSchema) -> list[str]:
    return [rows_noun(table), *table.taught.other_names]


def simulated_turns(setting: Setting, count: int, rng: random.Random) -> list[LabelledTurn]:
    """Fewer where the source leaves little to ask."""
    nouns = {name: _nouns(table) for name, table in setting.catalog.schema.tables.items()}

    def turns() -> Iterator[LabelledTurn]:
        for _ in range(_TRIES * count):
            yield from turns_of(setting, simulate(setting.source, rng, nouns), rng)

    return [turn for turn, _ in zip(turns(), range(count), strict=False)]
