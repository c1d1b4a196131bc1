"""Random related tables of typed values, and the same tables in each back end."""

import random
import sqlite3
from contextlib import closing
from datetime import date, datetime, time, timedelta

import sqlalchemy as sa

from kbdialog import KnowledgeBase
from kbdialog.kb.settings import load_settings
from kbdialog.kb.table import Table

WORDS = "amber birch cedar dune elm fern grove heath iris juniper".split()
TAGS = "red green blue plum".split()
# Each column's type. `parent` points at the next table.
COLUMNS = {
    "sales": {
        "id": "identifier",
        "kind": "category",
        "price": "number",
        "units": "number",
        "day": "date",
        "at": "time",
        "paid": "boolean",
        "labels": "tags",
        "parent": "identifier",
    },
    "shops": {
        "id": "identifier",
        "name": "name",
        "kind": "category",
        "rent": "number",
        "seen": "datetime",
        "parent": "identifier",
    },
    "towns": {"id": "identifier", "name": "name", "people": "number", "labels": "tags"},
}
PARENTS = {"sales": "shops", "shops": "towns"}
SIZES = {"sales": 40, "shops": 9, "towns": 4}
DECLARED = {
    "identifier": sa.Integer,
    "date": sa.Date,
    "datetime": sa.DateTime,
    "time": sa.Time,
    "boolean": sa.Boolean,
    "price": sa.Numeric(8, 2),
    "rent": sa.REAL,
    "number": sa.Integer,
}


def draw_value(rng, table, column):
    """From small ranges, so that values tie."""
    match COLUMNS[table][column], column:
        case _, "parent":
            return rng.randint(1, SIZES[PARENTS[table]] - 1)  # the last has no children
        case "identifier", _:
            return rng.randint(1, SIZES[table])
        case "number", "price" | "rent":
            return rng.randint(-2, 12) / 10
        case "number", _:
            return rng.randint(0, 6)
        case "date", _:
            return date(2022, 11, 30) + timedelta(31 * rng.randint(0, 7) + rng.randint(0, 1))
        case "datetime", _:
            return datetime(2023, 3, 31, 23, 30) + timedelta(minutes=30 * rng.randint(0, 3))
        case "time", _:
            return time(rng.randint(8, 12), rng.choice((0, 30)))
        case "boolean", _:
            return rng.random() < 0.5
        case "tags", _:
            return tuple(rng.sample(TAGS, rng.randint(1, 3)))
    return rng.choice(WORDS[:4] if column == "kind" else WORDS)


def draw_world(seed):
    rng = random.Random(seed)
    return {
        table: [
            {c: None if rng.random() < 0.15 else draw_value(rng, table, c) for c in columns}
            | {"id": number}
            for number in range(1, SIZES[table] + 1)
        ]
        for table, columns in COLUMNS.items()
    }


def settings(has_keys=True):
    """With the types that so few random cells might not show."""
    tables = {
        table: {
            "naming_columns": ["name"] if "name" in columns else [],
            "columns": {column: {"type": kind} for column, kind in columns.items()},
        }
        for table, columns in COLUMNS.items()
    }
    for table, parent in () if has_keys else PARENTS.items():
        tables[table]["columns"]["parent"]["references"] = f"{parent}.id"
    return {"tables": tables}


def _typed(value, column, number):
    """As a person might have typed it."""
    rng = random.Random(f"{column} {number}")
    if value is None:
        return rng.choice(("", "N/A")) if column in ("price", "day", "paid") else ""
    if isinstance(value, bool):
        return rng.choice(("yes", "Y") if value else ("no", "N"))
    if column == "price":
        return rng.choice((f"{value:.2f}", str(value)))
    if column == "day":
        return rng.choice((value.isoformat(), f"{value:%d %B %Y}"))
    if column == "kind":
        return rng.choice((value, value, value.title()))
    return ", ".join(value) if isinstance(value, tuple) else str(value)


def _rows(world, table, spell):
    return [
        [spell(value, column, row["id"]) for column, value in row.items()] for row in world[table]
    ]


def as_files(world, given):
    loaded = load_settings(given)
    tables = [
        Table(t, list(c), _rows(world, t, _typed), settings=loaded.table(t))
        for t, c in COLUMNS.items()
    ]
    return KnowledgeBase._from_tables(tables, loaded, {})


def as_sqlite(world, path):
    """Numbers are numbers, and all else is text as it was typed."""

    def spell(value, column, number):
        is_plain = isinstance(value, int | float) and column != "paid"
        return (
            value
            if is_plain or (value is None and column == "parent")
            else _typed(value, column, number)
        )

    with closing(sqlite3.connect(path)) as database, database:
        for table, columns in COLUMNS.items():
            declared = {
                c: "TEXT" if k in ("name", "category", "tags") else "NUMERIC"
                for c, k in columns.items()
            }
            declared["id"] = "INTEGER PRIMARY KEY"
            if table in PARENTS:
                declared["parent"] = f"INTEGER REFERENCES {PARENTS[table]}"
            database.execute(f"CREATE TABLE {table} ({', '.join(map(' '.join, declared.items()))})")
            marks = ", ".join("?" * len(columns))
            database.executemany(
                f"INSERT INTO {table} VALUES ({marks})", _rows(world, table, spell)
            )
    return path


def as_postgres(world, url):
    metadata = sa.MetaData()

    def spell(value, column, number):
        is_text = column == "kind" or isinstance(value, tuple)
        return _typed(value, column, number) if is_text else value

    def declare(table, column, kind):
        keys = [sa.ForeignKey(f"{PARENTS[table]}.id")] if column == "parent" else []
        declared = DECLARED.get(column) or DECLARED.get(kind, sa.Text)
        return sa.Column(column, declared, *keys, primary_key=column == "id")

    for table, columns in COLUMNS.items():
        sa.Table(table, metadata, *(declare(table, *pair) for pair in columns.items()))
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as database:
        metadata.drop_all(database)
        metadata.create_all(database)
        for table in metadata.sorted_tables:
            if rows := _rows(world, table.name, spell):
                database.execute(table.insert().values(list(map(tuple, rows))))
    return url
