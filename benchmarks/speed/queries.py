"""The engine's replies at a million rows, against their own SQL run directly."""

import csv
import sqlite3
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path

from reading import HEADER, ROWS, write_orders
from timing import Figure, duration, seconds

from kbdialog.engine.engine import Engine
from kbdialog.engine.query import Term
from kbdialog.engine.state import Edit

REPEATS = 15
WORK = {
    "A look-up": (
        "20 ms",
        Edit(select=[Term(column="Price")], where=[Term(column="Order").where("is", "A-0765432")]),
    ),
    "A filtered count": (
        "20 ms",
        Edit(
            select=[Term(aggregate="count")],
            where=[
                Term(column="Region").where("is", "North"),
                Term(column="Quantity").where(">", 40),
            ],
        ),
    ),
    "A grouped total": (
        "100 ms",
        Edit(select=[Term(column="Price", aggregate="sum")], group=[Term(column="Region")]),
    ),
}


def as_sqlite(file: Path) -> Path:
    """Typed, and with the indexes that its owner would have made."""
    types = ["TEXT PRIMARY KEY", "TEXT", "TEXT", "DATE", "REAL", "TEXT", "INTEGER", "TEXT"]
    columns = ", ".join(f'"{name}" {kind}' for name, kind in zip(HEADER, types, strict=True))
    path = file.with_suffix(".db")
    with file.open(newline="") as lines, closing(sqlite3.connect(path)) as database, database:
        rows = csv.reader(lines)
        next(rows)
        database.execute(f"CREATE TABLE orders ({columns})")
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?)", map(typed, rows))
        database.execute("CREATE INDEX by_region ON orders (Region, Quantity)")
    return path


def typed(row: list[str]) -> list[object]:
    day, price = datetime.strptime(row[3], "%d/%m/%Y"), float(row[4][1:].replace(",", ""))
    return [*row[:3], day.date().isoformat(), price, *row[5:]]


def figures(name: str, engine: Engine, run: Callable[[str], object]) -> Iterator[Figure]:
    for work, (target, edit) in WORK.items():
        reply = engine.respond(edit)
        assert reply["status"] == "answer"
        jobs = (
            lambda edit=edit: engine.respond(edit),
            lambda sql=reply["sql"]: [run(statement) for statement in sql.split(";\n\n")],
        )
        pairs = [list(map(seconds, jobs)) for _ in range(REPEATS)]
        ours, direct = map(statistics.median, zip(*pairs, strict=True))
        result = f"{duration(ours)}: {ours / direct:.1f}× its {duration(direct)}"
        yield Figure(f"{work}, {name}", "Its SQL alone", target, result)


def measure(**_: str) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        file = write_orders(Path(folder, "orders.csv"), ROWS)
        engine = Engine(file)
        with engine.source.backend._cursor() as cursor:
            yield from figures("a CSV file", engine, lambda sql: cursor.execute(sql).fetchall())
        path = as_sqlite(file)
        with closing(sqlite3.connect(path)) as database:
            yield from figures("SQLite", Engine(path), lambda sql: database.execute(sql).fetchall())


if __name__ == "__main__":
    for figure in measure():
        print("|", " | ".join(figure), "|")
