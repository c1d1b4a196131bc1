"""Each public data set's training split, as labelled sources."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from itertools import islice
from pathlib import Path

from ...engine.query import Query
from ...engine.refusals import Ambiguous, Declined
from ...engine.resolving import resolve
from ...engine.schema import Schema
from ...engine.snapshot import snapshot
from ...engine.source import Source
from ...errors import InputError
from ...kb.naming import naming_columns
from ...kb.table import Table
from ...kb.values.tags import split_tags
from ..frames import Frame, Slot
from ..labelled import ColumnOutline, LabelledSource, TableOutline
from . import sgd, spider, wikisql
from .framing import frame_of, mark
from .sql import convert
from .sql_sources import Inexpressible

_MOST_VALUES = 1500  # of a column
_BEYOND_QUERIES = ("arithmetic, or a function", "a comparison of two columns")
# WikiSQL often labels a plain look-up with a total, so a total counts only where words ask for it.
_CUES = {
    "count": re.compile(r"how many|number of|count\b|amount of", re.I),
    "sum": re.compile(r"\bsum|total|altogether|combined", re.I),
    "mean": re.compile(r"average|mean\b", re.I),
    "max": re.compile(r"highest|most|largest|greatest|max|biggest|latest|\btop|longest", re.I),
    "min": re.compile(r"lowest|least|smallest|fewest|min|earliest|shortest", re.I),
}
_CHAT = {
    "greeting": "greet",
    "thank_you": "thank",
    "goodbye": "thank",
    "what_can_i_ask_you": "help",
}
_OFF_TOPIC_DOMAINS = ("utility", "small_talk")
_REQUESTS_TO_ACT = (
    "freeze_account pin_change pay_bill transfer order_checks report_fraud cancel_reservation "
    "restaurant_reservation todo_list_update reminder_update calendar_update shopping_list_update "
    "schedule_meeting pto_request book_flight uber make_call text play_music"
).split()


def outline(
    table: Table,
    other_names: Mapping[str, Sequence[str]] = {},
    references: Mapping[str, str] = {},
) -> TableOutline:
    naming, columns = naming_columns(table), []
    for name in table.columns:
        kind, cells = table.column(name).type, filter(None, dict.fromkeys(table.cells(name)))
        values = (tag for cell in cells for tag in split_tags(cell)) if kind == "tags" else cells
        names, some = [name, *other_names.get(name, ())], list(islice(values, _MOST_VALUES))
        columns.append(ColumnOutline(names, kind, name in naming, some, references.get(name)))
    return TableOutline([table.name], columns)


def wikisql_sources(folder: Path, split: str = "train") -> Iterator[LabelledSource]:
    questions, tables = wikisql.read_split(folder, split)
    for name, own in wikisql.by_table(questions).items():
        entry, headers = tables[name], wikisql.headers(tables[name])
        columns = [
            ColumnOutline(
                [header], wikisql.TYPES[kind], False, list(dict.fromkeys(map(str, cells)))
            )
            for header, kind, *cells in zip(headers, entry["types"], *entry["rows"], strict=True)
        ]
        frames = filter(None, (_wikisql_frame(question, columns) for question in own))
        yield LabelledSource([TableOutline([wikisql.NAME], columns)], [[f] for f in frames])


def _wikisql_frame(question: wikisql.Entry, columns: list[ColumnOutline]) -> Frame | None:
    frame, form = Frame(question["question"].strip(), table=wikisql.NAME), question["sql"]
    slots = [Slot(wikisql.NAME, column.names[0]) for column in columns]
    try:
        for column, operator, value in sorted(form["conds"], key=lambda c: -len(str(c[2]))):
            mark(frame, value, slots[column], wikisql.OPERATORS[operator])
    except Inexpressible:
        return None
    total = wikisql.AGGREGATES[form["agg"]]
    if total and not _CUES[total].search(frame.message):
        total = None
    if total == "count" and columns[form["sel"]].type == "number":
        return None  # "how many points?" wants the cell or the sum, and not a count of rows
    frame.select = [(slots[form["sel"]], "distinct_count" if total == "count" else total)]
    return frame


def sql_sources(folder: Path, split: str) -> Iterator[LabelledSource]:
    for name, conversations in spider.by_database(spider.read_split(folder, split)):
        try:
            with closing(Source(spider.database_file(folder, name))) as source:
                schema, tables = source.view().schema, snapshot(source.view()).tables
        except InputError:
            continue
        if tables.keys() != schema.tables.keys():  # some have no rows to learn from
            continue
        outlines = [
            outline(table, {}, _references(schema, table.name)) for table in tables.values()
        ]
        framed = (_sql_frames(each.turns, schema) for each in conversations)
        yield LabelledSource(outlines, [frames for some in framed for frames in some if frames])


def _references(schema: Schema, table: str) -> dict[str, str]:
    references = (join.reference for join in schema.steps(table).values())
    return {r.columns[0]: f"{r.target}.{r.keys[0]}" for r in references}


def _sql_frames(turns: Sequence[spider.SqlQuestion], schema: Schema) -> list[list[Frame]]:
    """The conversation, then each rewording by itself."""
    found: list[list[Frame]] = [[]]
    earlier: Query | None = None
    for turn in turns:
        try:
            query = resolve(next(convert(turn.sql, schema)), schema, datetime.now())
            found[0].append(frame_of(turn.text, query, schema, earlier))
            if turn.rewording not in (None, turn.text):
                found.append([frame_of(str(turn.rewording), query, schema)])
        except (Inexpressible, Declined, Ambiguous) as error:
            if str(error) in _BEYOND_QUERIES:
                found[0].append(Frame(turn.text, "unsupported"))
            break
        earlier = query
    return found


def sgd_sources(folder: Path, split: str = "train") -> Iterator[LabelledSource]:
    for service in sgd.read_services(folder, split).values():
        conversations = (list(sgd.frames_of(service, turns)) for turns in service.conversations)
        yield LabelledSource(
            [outline(service.table, service.headers)], [*filter(None, conversations)]
        )


def clinc_sources(folder: Path) -> Iterator[LabelledSource]:
    """With no table, since they suit any. Requests that a table might answer are left out."""
    data, domains = (
        json.loads((folder / "clinc" / f"{name}.json").read_bytes())
        for name in ("data_oos_plus", "domains")
    )
    acts = {intent: "off_topic" for domain in _OFF_TOPIC_DOMAINS for intent in domains[domain]}
    acts |= {"oos": "off_topic", **dict.fromkeys(_REQUESTS_TO_ACT, "unsupported"), **_CHAT}
    said = (pair for pair in (*data["train"], *data["oos_train"]) if pair[1] in acts)
    yield LabelledSource([], [[Frame(text, acts[intent])] for text, intent in said])
