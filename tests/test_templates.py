import random

import pytest

from kbdialog.data.dialogues import Dialogue, Message
from kbdialog.data.templates import delex, relex
from kbdialog.kb.mentions import MentionFinder
from kbdialog.kb.schema import infer_schema


@pytest.fixture
def template(kb):
    schemas = [infer_schema(table) for table in kb.tables.values()]

    def make(question, answer):
        dialogue = Dialogue([Message("user", question), Message("assistant", answer)])
        return delex(dialogue, kb, schemas, MentionFinder.from_kb(kb, schemas))

    return make


def test_relex_fills_every_placeholder_from_one_row_that_has_the_values(template, kb):
    made = template("Any THAI food for 2?", "juniper_kitchen is cheap. Call 5550141.")
    drawn = set()
    for seed in range(200):
        dialogue, row = relex(made, random.Random(seed))
        texts = ["Any {cuisine} food for 2?", "{name} is {price}. Call {phone}."]
        assert [m.content for m in dialogue.messages] == [t.format(**kb.record(row)) for t in texts]
        drawn.add(kb.record(row)["name"])
    assert drawn == {row["name"] for row in kb.to_records() if row["phone"]}


@pytest.mark.parametrize(
    "answer",
    ["We have thai food.", "Juniper Kitchen is greek.", "Juniper Kitchen or Lemongrass Loft."],
)
def test_a_template_needs_exactly_one_consistent_row(template, answer):
    assert template("Any thai food?", answer) is None
