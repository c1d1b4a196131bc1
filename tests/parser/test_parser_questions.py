"""Labelling and scoring people's questions, on small synthetic files in the publishers' layouts."""

import json
import sqlite3
from contextlib import closing

import pytest

from kbdialog.data.labelled import LabelledSource
from kbdialog.data.questions.builder import load_questions

SINGERS = [["Ada Stone", "Peru", 31], ["Bo Marsh", "Chile", 45], ["Cy Fenn", "Peru", 52]]
SQL = {
    "How many singers are from Peru?": "SELECT count(*) FROM singer WHERE country = 'Peru'",
    "Name the two oldest singers.": "SELECT name FROM singer ORDER BY age DESC LIMIT 2",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    def write(name, *entries):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        lines = map(json.dumps, entries if name.endswith("l") else [entries])
        (tmp_path / name).write_text("\n".join(lines))

    types = {"header": ["Name", "Country", "Age"], "types": ["text", "text", "real"]}
    form = {"sel": 2, "agg": 4, "conds": [[0, 0, "bo marsh"]]}  # a sum that no word asks for
    for split in ("train", "test"):
        write(f"wikisql/{split}.tables.jsonl", {"id": "t", "rows": SINGERS, **types})
        write(
            f"wikisql/{split}.jsonl",
            {"table_id": "t", "question": "What is the age of Bo Marsh?", "sql": form},
        )
    for split in ("syn_train", "dev"):
        write(
            f"spider/{split}.json",
            *({"db_id": "d", "question": q, "query": s} for q, s in SQL.items()),
        )
    turns = [{"utterance": question, "query": sql} for question, sql in SQL.items()]
    write("sparc/dev.json", {"database_id": "d", "interaction": turns})
    (tmp_path / "spider/database/d").mkdir(parents=True)
    with closing(sqlite3.connect(tmp_path / "spider/database/d/d.sqlite")) as database, database:
        database.execute("CREATE TABLE singer (name TEXT, country TEXT, age INTEGER)")
        database.executemany("INSERT INTO singer VALUES (?, ?, ?)", SINGERS)
    monkeypatch.setenv("KBDIALOG_DATA", str(tmp_path))
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")


def frames(name):
    source = LabelledSource.from_json(json.loads(load_questions(name)[0]["source"]))
    return [frame for conversation in source.conversations for frame in conversation]


def test_gold_queries_become_frames(folder):
    (look_up,), (count, top) = frames("wikisql"), frames("spider")
    assert [f.words(f.mentions[0]) for f in (look_up, count, top)] == ["Bo Marsh", "Peru", "two"]
    assert look_up.select == [(("table", "Age"), None)]
    assert (top.sort, top.rank, top.select) == ((("singer", "age"), None, True), "top", [])


@pytest.mark.parametrize(
    ("dataset", "score", "share"),
    [
        ("wikisql", "all", "right"),
        ("spider", "whole database", "right"),
        ("sparc", "all turns", "right"),
        ("refusals", "value removed", "declined"),
    ],
)
def test_the_shipped_parser_is_scored(folder, run, dataset, score, share):
    status, printed, _ = run("evaluate", "--dataset", dataset, "--json")
    assert not status and json.loads(printed)[score][share] == 100


def test_a_missing_data_set_is_named(folder, run):
    status, _, errors = run("evaluate", "--dataset", "sgd")
    assert status == 1 and "holds sgd/" in errors
