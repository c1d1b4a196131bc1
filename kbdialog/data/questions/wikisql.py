"""WikiSQL: each question selects or totals one column of one table, under a few conditions."""

import json
import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ...engine.query import Query, Term
from ...kb.settings import ColumnSettings, TableSettings
from ...kb.table import Table
from .agreement import Rows

AGGREGATES: Sequence[Any] = (None, "max", "min", "count", "sum", "mean")
_FUNCTIONS = ("", "max", "min", "count", "sum", "avg")
OPERATORS: Sequence[Any] = ("is", ">", "<")
_NUMBER = re.compile(r"[-+]?\d*\.\d+|[-+]?\d+")
TYPES = {"real": "number", "text": "category"}
NAME = "table"  # the questions were written without sight of a title
Entry = Mapping[str, Any]


def read_split(folder: Path, split: str) -> tuple[list[Entry], dict[str, Entry]]:
    """Its questions, and its tables by their ids."""
    questions, tables = (
        _lines(folder / "wikisql" / f"{split}{end}.jsonl") for end in ("", ".tables")
    )
    return questions, {table["id"]: table for table in tables}


def by_table(questions: Sequence[Entry]) -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = {}
    for question in questions:
        found.setdefault(question["table_id"], []).append(question)
    return found


def _lines(path: Path) -> list[Entry]:
    with path.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def headers(table: Entry) -> list[str]:
    """Some tables repeat a header."""
    names: list[str] = []
    for header in table["header"]:
        taken = {name.strip().casefold() for name in names}
        numbered = (f"{header} {number}" for number in range(2, len(names) + 3))
        names.append(next(n for n in (header, *numbered) if n.strip().casefold() not in taken))
    return names


def as_table(table: Entry, name: str | None = None) -> Table:
    """With the data set's own types: numbers, and text."""
    given = {
        "real": ColumnSettings(type="number", decimal="."),
        "text": ColumnSettings(type="category"),
    }
    columns = {
        h: given[kind].model_copy(update={"references": False})
        for h, kind in zip(headers(table), table["types"], strict=True)
    }
    rows = [list(map(str, row)) for row in table["rows"]]
    return Table(name or table["id"], list(columns), rows, settings=TableSettings(columns=columns))


def as_queries(form: Entry, table: Table) -> Iterator[Query]:
    """The plain query, then one that tells apart values which we take for one, or for none."""
    select = Term(column=table.columns[form["sel"]], aggregate=AGGREGATES[form["agg"]])
    where = [Term(column=table.columns[c]).where(OPERATORS[o], v) for c, o, v in form["conds"]]
    query = Query(table=table.name, select=(select,), where=tuple(where))
    yield query
    for place, (column, operator, value) in enumerate(form["conds"]):
        cells = {row[column] for row in table.rows if row[column].lower() == str(value).lower()}
        if cells and not operator and table.column(table.columns[column]).is_text:
            where[place] = where[place].where("is_exactly", *sorted(cells))
    yield query.but(where=tuple(where))


def sqlite_rows(form: Entry, table: Entry) -> Rows:
    """As the data set's authors run a question: numbers parsed, and text without case."""

    def stored(column: int, value: Any) -> Any:
        found = (
            _NUMBER.search(str(value).replace(",", ""))
            if table["types"][column] == "real"
            else None
        )
        return float(found[0]) if found else str(value)

    declared = (f"c{n} {kind} COLLATE anycase" for n, kind in enumerate(table["types"]))
    tests = " AND ".join(f"c{column} {'=><'[operator]} ?" for column, operator, _ in form["conds"])
    with closing(sqlite3.connect(":memory:")) as database:
        database.create_collation(
            "anycase", lambda a, b: (a.lower() > b.lower()) - (a.lower() < b.lower())
        )
        database.execute(f"CREATE TABLE t ({', '.join(declared)})")
        rows = ([stored(*pair) for pair in enumerate(row)] for row in table["rows"])
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(table['types']))})", rows)
        sql = f"SELECT {_FUNCTIONS[form['agg']]}(c{form['sel']}) FROM t WHERE {tests or 1}"
        return database.execute(sql, [stored(c, value) for c, _, value in form["conds"]]).fetchall()
