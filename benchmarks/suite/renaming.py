"""A source with its headers as databases spell them, and its columns shuffled."""

import csv
import random
import re
import sqlite3
from contextlib import closing

from kbdialog import KnowledgeBase
from kbdialog.models.parser.linking.words import label_of

STYLES = (
    "_".join,
    lambda words: "".join(map(str.capitalize, words)),
    lambda words: "_".join(map(clipped, words)).upper(),
)


def clipped(word):
    """A long word loses its vowels, as in DPRTMNT."""
    return word[0] + re.sub("[aeiou]", "", word[1:]) if len(word) > 6 else word


def renamed(path, scratch):
    made = scratch / "renamed" / path.name
    if not made.exists():
        made.parent.mkdir(exist_ok=True)
        rng = random.Random(path.name)
        style = rng.choice(STYLES)
        write = _database if path.suffix == ".db" else _table
        write(path, made, rng, lambda name: style(label_of(name).split()))
    return made


def _table(path, made, rng, spell):
    records = KnowledgeBase.from_file(path).to_records()
    columns = rng.sample(list(records[0]), len(records[0]))
    with made.open("w", newline="", encoding="utf-8") as file:
        rows = ([record[column] for column in columns] for record in records)
        csv.writer(file).writerows([list(map(spell, columns)), *rows])


def _database(path, made, rng, spell):
    with closing(sqlite3.connect(path)) as old, closing(sqlite3.connect(made)) as new, new:
        for (table,) in old.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            columns = old.execute(f'PRAGMA table_info("{table}")').fetchall()
            rng.shuffle(columns)
            parts = [f'"{spell(name)}" {kind}' for _, name, kind, *_ in columns]
            if key := [f'"{spell(column[1])}"' for column in columns if column[5]]:
                parts.append(f"PRIMARY KEY ({', '.join(key)})")
            for _, _, target, name, *_ in old.execute(f'PRAGMA foreign_key_list("{table}")'):
                parts.append(f'FOREIGN KEY ("{spell(name)}") REFERENCES "{target}"')
            new.execute(f'CREATE TABLE "{table}" ({", ".join(parts)})')
            names = ", ".join(f'"{column[1]}"' for column in columns)
            rows = old.execute(f'SELECT {names} FROM "{table}"')
            new.executemany(f'INSERT INTO "{table}" VALUES ({",".join("?" * len(columns))})', rows)
