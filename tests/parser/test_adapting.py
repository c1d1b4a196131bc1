"""Adapting the shipped checkpoint to one source."""

import json
import random
from pathlib import Path

import pytest
from transformers import pipeline

from kbdialog import TableParserForDialogue
from kbdialog.data.frames import Slot
from kbdialog.data.own_questions import Question
from kbdialog.engine.engine import Engine
from kbdialog.models.parser.assistant import Assistant
from kbdialog.training.parser import adapting
from kbdialog.training.parser.own_source import own_setting, simulated_turns
from kbdialog.training.parser.weak_labels import labelled_turns

SHOPS = Path(__file__).parents[2] / "examples/shops.csv"
# Nothing in these words points at the column.
PRIVATE = {
    f"what is the zone of {shop}?": kind
    for shop, kind in [
        ("Flour Yard", "bakery"),
        ("Margin Notes", "bookshop"),
        ("Wild Stem", "florist"),
        ("Plumb Line", "hardware"),
        ("Salt Pantry", "grocer"),
    ]
}


@pytest.fixture(scope="module")
def assistant():
    return Assistant(TableParserForDialogue.from_pretrained(), Engine(SHOPS))


def test_an_answer_alone_finds_the_query(assistant):
    questions = [
        Question(1, "what is the zone of Flour Yard?", ("bakery",)),
        Question(2, "what is its phone?", ("555-0104",)),
        Question(3, "how many bakeries are there?", ("no such answer",)),
        Question(4, "list the bakeries", ("(decline)",)),
    ]
    setting = own_setting(assistant.engine.source.view())
    zone, phone, refused = labelled_turns(assistant, setting, [questions])
    assert zone.frame.select == [(Slot("shops", "Kind"), None)]
    assert phone.frame.refer == "it" and phone.true_state.focus
    assert refused.frame.act != "ask"


def test_odd_headers_and_cells_do_not_spoil_the_simulation():
    odd = ["a [b](c)", "x => y", "{n}", "(p|q)", "plain"]
    records = [
        {"name": f"Thing {n}", "a, b; c)": odd[n % 5], "tag (new)": odd[n % 5]} for n in range(20)
    ]
    setting = own_setting(
        Engine(records, {"tables": {"table": {"row_name": "widget"}}}).source.view()
    )
    messages = [turn.frame.message for turn in simulated_turns(setting, 200, random.Random(0))]
    assert len(messages) == 200 and any("widget" in message for message in messages)
    assert not any("](" in message for message in messages)


def test_the_command_teaches_a_word_and_keeps_no_table(run, tmp_path, monkeypatch, assistant):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(adapting, "_SCORED_TURNS", 16)
    Path("q.csv").write_text(
        "question,answer\n" + "".join(f"{q},{a}\n" for q, a in PRIVATE.items())
    )
    Path("short.toml").write_text(
        "[turns]\nsimulated = 16\nwritten = 16\n"
        "[training]\nper_device_train_batch_size = 8\nlearning_rate = 1e-4"
    )
    command = ["train", "--model", "parser", "--kb", SHOPS, "--questions", "q.csv"]
    status, printed, _ = run(*command, "--recipe", "short.toml", "--output", "out")
    assert not status and "for 4 of 4 questions" in printed and "Other tables" in printed
    result = json.loads(Path("out/run.json").read_text())["result"]
    assert [result[when]["Your questions"]["right"] for when in ("before", "after")] == [0, 100]
    reply = pipeline("kb-dialogue", model="out", kb=SHOPS)("what is the zone of Paper Kite?")
    assert reply["result"]["rows"] == [["Paper Kite", "toys"]]
    for file in Path("out").iterdir():
        assert file.suffix in (".json", ".md", ".safetensors")
        assert not any(w in file.read_bytes() for w in (b"Flour Yard", b"555-01", b"shops.csv"))
    assert "finished run" in run(*command, "--recipe", "short.toml", "--output", "out")[2]
