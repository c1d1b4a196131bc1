"""Spider, SParC and CoSQL: questions and conversations about the same SQLite databases."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ...engine.query import Query
from ...engine.view import Session
from .agreement import Rows, agreeing
from .sql import convert, repaired

SPLITS = ("spider/syn_train", "spider/dev", "sparc/dev", "cosql/train", "cosql/dev")


class SqlQuestion(NamedTuple):
    text: str
    sql: str
    rewording: str | None = None  # Spider-Syn's


class SqlConversation(NamedTuple):
    database: str
    turns: list[SqlQuestion]


def read_split(folder: Path, split: str) -> list[SqlConversation]:
    """Each of Spider's questions is a conversation of one turn."""
    conversations: list[SqlConversation] = []
    for entry in json.loads((folder / f"{split}.json").read_text(encoding="utf-8")):
        if "interaction" in entry:
            turns = [
                SqlQuestion(t["utterance"], repaired(t["query"])) for t in entry["interaction"]
            ]
            conversations.append(SqlConversation(entry["database_id"], turns))
            continue
        if split.startswith("spider") or "prompt" in entry:
            conversations.append(SqlConversation(entry["db_id"], []))
        text = entry.get("SpiderQuestion") or entry.get("question") or entry["utterance"]
        question = SqlQuestion(text, repaired(entry["query"]), entry.get("SpiderSynQuestion"))
        conversations[-1].turns.append(question)
    return conversations


def tables_of(sql: str) -> set[str]:
    return set(re.findall(r"\b(?:from|join)\s+(\w+)", sql.lower()))


def database_file(folder: Path, name: str) -> Path:
    return folder / "spider" / "database" / name / f"{name}.sqlite"


def by_database(
    conversations: list[SqlConversation],
) -> Iterator[tuple[str, list[SqlConversation]]]:
    for name in dict.fromkeys(each.database for each in conversations):
        yield name, [each for each in conversations if each.database == name]


def sqlite_rows(path: Path, sql: str) -> Rows | None:
    """None where SQLite rejects the SQL."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
        database.text_factory = lambda data: data.decode(errors="replace")
        try:
            return database.execute(sql).fetchall()
        except sqlite3.Error:
            return None


def as_query(session: Session, sql: str, expected: Rows) -> Query:
    return agreeing(session, convert(sql, session.schema), expected)
