"""The judges pass true replies, and fail forged ones."""

import copy
from pathlib import Path

import pytest

from kbdialog.engine.engine import Engine
from kbdialog.engine.query import Order, Term
from kbdialog.engine.state import Edit
from kbdialog.metrics.answers import judge, shares
from kbdialog.training.parser.execution import judge_execution

ENGINE = Engine(Path(__file__).parents[2] / "examples/shops.csv")
CRUMB = [Term(column="Shop").where("is", "Crumb Corner")]
BAKERIES = [Term(column="Kind").where("is", "bakery")]
RATING = {"expect": "rows", "answer": [["Crumb Corner", "4.6"]]}


def ask(*columns, **edit):
    return ENGINE.respond(Edit(**{"select": [Term(column=name) for name in columns]} | edit))


def test_a_look_up_must_give_and_cite_its_cell():
    reply = ask("Rating", where=CRUMB)
    assert judge(RATING, reply) == "right"
    misquoted = reply | {"text": reply["text"].replace("4.6", "4.1")}
    clipped = copy.deepcopy(reply)
    clipped["citations"][-1]["end"] -= 2  # "4" for 4.6
    others = [ask("Phone", where=CRUMB), ask("Rating", where=BAKERIES), ask(None, where=CRUMB)]
    for forged in (misquoted, clipped, reply | {"citations": []}, *others):
        assert judge(RATING, forged) == "wrong"


@pytest.mark.parametrize(
    ("turn", "edit", "verdict"),
    [
        ({"expect": "count", "answer": 4}, {"where": BAKERIES}, "right"),
        ({"expect": "count", "answer": 4}, {"select": [Term(aggregate="count")]}, "wrong"),
        ({"expect": "none"}, {"where": BAKERIES}, "wrong"),
        ({"expect": "none"}, {"where": [Term(column="Kind").where("is", "zoo")]}, "right"),
        (RATING, {"where": [Term(column="Kind").where("is", "zoo")]}, "wrong"),
        (RATING, {"act": "not_understood"}, "declined"),
        (RATING, {"refer": "it"}, "declined"),
        ({"expect": "clarify"}, {"refer": "it"}, "right"),
        ({"expect": "decline"}, {"where": CRUMB}, "wrong"),
        (
            RATING | {"expect": "yes"},
            {"where": CRUMB, "check": [Term(column="Rating").where(">", 4)]},
            "right",
        ),
        (
            RATING | {"expect": "yes"},
            {"where": CRUMB, "check": [Term(column="Rating").where("<", 4)]},
            "wrong",
        ),
    ],
)
def test_each_kind_of_reply(turn, edit, verdict):
    assert judge(turn, ask(**edit)) == verdict


def test_order_counts_where_it_was_asked_for():
    down, up = (ask(where=BAKERIES, order=[Order(column="Rating", descending=d)]) for d in (1, 0))
    rows = [row[:1] for row in down["result"]["rows"]]
    turn = {"expect": "rows", "answer": rows, "ordered": True}
    assert [judge(turn, reply) for reply in (down, up)] == ["right", "wrong"]
    sql = "SELECT shop FROM shops ORDER BY rating DESC"
    verdicts = [judge_execution(ENGINE, r, rows, sql) for r in (down, up, ask(where=BAKERIES))]
    assert verdicts == ["right", "wrong", "wrong"]
    assert judge_execution(ENGINE, up, rows, "SELECT shop FROM shops") == "right"


def test_execution_compares_just_the_columns_asked_for():
    reply = ask("Rating", "Phone", where=CRUMB)
    assert judge_execution(ENGINE, reply, [("555-0101", 4.6)]) == "right"
    for expected in ([(4.6,)], [("555-0101", 4.5)], [], None):
        assert judge_execution(ENGINE, reply, expected) == "wrong"


def test_shares():
    found = shares(["right", "right", "wrong", "declined"])
    assert found == {"right": 50, "declined": 25, "wrong": 25, "messages": 4}
