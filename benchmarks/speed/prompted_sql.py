"""The parser, against a small instruction-tuned model that is prompted to write SQL."""

import random
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from time import perf_counter

import torch
from language_model import PEER
from timing import Figure, ratio
from transformers import pipeline

from kbdialog import KnowledgeBase, TableParserForDialogue
from kbdialog.data.questions import wikisql
from kbdialog.data.questions.builder import questions_folder
from kbdialog.engine.engine import Engine
from kbdialog.engine.state import State
from kbdialog.metrics.answers import VERDICTS, shares
from kbdialog.models.parser.assistant import Assistant
from kbdialog.training.parser.execution import judge_execution

QUESTIONS, SHOWN_ROWS = 50, 2
OPENING = [
    {"role": "system", "content": "Answer with one SQLite query, and nothing else."},
    {
        "role": "user",
        "content": "CREATE TABLE t (player text, team text, goals real)\n"
        "Rows: ('Ada', 'Reds', 4)\nQuestion: Which team does Ada play for?",
    },
    {"role": "assistant", "content": "SELECT team FROM t WHERE player = 'Ada'"},
]


def schema_of(table) -> str:
    """With plain names, and text compared without case, so that spelling costs the peer little."""
    names = [re.sub(r"\W+", "_", name.lower()).strip("_") for name in wikisql.headers(table)]
    names = [name if names.count(name) == 1 else f"{name}_{n}" for n, name in enumerate(names)]
    pairs = zip(names, table["types"], strict=True)
    return f"CREATE TABLE t ({', '.join(f'[{name}] {kind}' for name, kind in pairs)})"


def write_sql(peer, question: str, table) -> str:
    rows = " ".join(str(tuple(row)) for row in table["rows"][:SHOWN_ROWS])
    schema = re.sub(r"[][]", "", schema_of(table))
    asked = {"role": "user", "content": f"{schema}\nRows: {rows}\nQuestion: {question}"}
    written = peer([*OPENING, asked], max_new_tokens=60, do_sample=False)
    return written[0]["generated_text"][-1]["content"]


def judge_sql(sql: str, table, expected) -> str:
    """A query that does not run counts as declined."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(schema_of(table).replace("] text", "] text COLLATE NOCASE"))
        marks = ", ".join("?" * len(table["types"]))
        database.executemany(f"INSERT INTO t VALUES ({marks})", table["rows"])
        database.execute("PRAGMA query_only = ON")
        try:
            found = database.execute(sql.partition(";")[0]).fetchall()
        except sqlite3.Error:
            return "declined"
    return "right" if Counter(found) == Counter(expected) else "wrong"


def measure(device: str, checkpoint: str) -> Iterator[Figure]:
    questions, tables = wikisql.read_split(questions_folder("wikisql"), "dev")
    model = TableParserForDialogue.from_pretrained().to(device)
    peer = pipeline("text-generation", PEER, device=device, dtype=torch.float32)
    times, verdicts = [], []
    for question in random.Random(0).sample(questions, QUESTIONS):
        table = tables[question["table_id"]]
        engine = Engine(KnowledgeBase([wikisql.as_table(table, wikisql.NAME)]))
        assistant, expected = Assistant(model, engine), wikisql.sqlite_rows(question["sql"], table)
        assistant.reply("how many rows are there?", State())  # it indexes the table
        start = perf_counter()
        reply = assistant.reply(question["question"], State())
        middle = perf_counter()
        theirs = judge_sql(write_sql(peer, question["question"], table), table, expected)
        times.append((middle - start, perf_counter() - middle))
        verdicts.append((judge_execution(engine, reply, expected), theirs))
    yield Figure("A WikiSQL question", f"`{PEER}`, writing SQL", "50×", ratio(times))
    sides = (shares(side) for side in zip(*verdicts, strict=True))
    result = " against ".join(" / ".join(f"{side[v]:g}" for v in VERDICTS) for side in sides)
    yield Figure(f"Right / declined / wrong, of those {QUESTIONS}", "The same", "", result)
