"""How the probability of several parses comes together in one reply."""

from datetime import datetime

import pytest

from kbdialog.data.notation import read_frame
from kbdialog.engine.engine import Engine
from kbdialog.engine.state import State
from kbdialog.models.parser.checks import dropped_unknown
from kbdialog.models.parser.linking.catalog import Catalog
from kbdialog.models.parser.pooling import agreeing, pooled
from kbdialog.models.parser.readings import Interpreter

HEADER = ["Name", "Type", "Food", "Area", "Phone", "Fax", "Seats"]
ROWS = [
    dict(
        zip(
            HEADER,
            (f"Place {n}", "cafe", food, area, f"555-010{n}", f"555-020{n}", f"1{n}"),
            strict=True,
        )
    )
    for n, (food, area) in enumerate([("thai", "north"), ("greek", "south")] * 4)
]
PLACE = "[Place 1](Name)"


def readings(*lines):
    """With the probabilities 0.4, 0.3 and 0.2."""
    frames = [read_frame(line, {"table": HEADER}) for line in lines]
    catalog = Catalog.of(Engine(ROWS).source.view())
    interpreter = Interpreter(catalog, State(), None, datetime(2025, 1, 1))
    return interpreter.readings(list(zip((0.4, 0.3, 0.2), frames, strict=False)))


def replies(*lines):
    return [
        (Engine(ROWS).respond(each.edits, State()), round(each.probability, 2))
        for each in pooled(readings(*lines))
    ]


@pytest.mark.parametrize(("condition", "count"), [("[cafe](Type)", 1), ("[north](Area)", 2)])
def test_a_condition_that_every_row_meets_makes_no_other_reading(condition, count):
    assert len(readings("[thai](Food) => list", f"[thai](Food) {condition} => list")) == count


def test_an_unknown_value_is_unknown_in_any_column():
    [(reply, share), *_] = replies("[welsh](Food) => list", "[welsh](Area) => list", "a => list")
    assert (reply["status"], share) == ("no_match", 0.7)


def test_one_more_column_is_shown_but_another_column_is_asked_about():
    [(reply, share)] = replies(f"{PLACE} => show Phone", f"{PLACE} => show Phone, Area")
    assert (reply["result"]["columns"], share) == (["Name", "Phone", "Area"], 0.7)
    [(reply, share)] = replies(f"{PLACE} => show Phone", f"{PLACE} => show Fax")
    assert (reply["status"], share) == ("clarify", 0.7)


@pytest.mark.parametrize(("area", "shares"), [("north", [0.7]), ("south", [0.4])])
def test_readings_pool_where_running_them_gives_one_result(area, shares):
    found = readings("[thai](Food) => show Phone", f"[{area}](Area) => show Phone")
    joined = agreeing(found, lambda each: Engine(ROWS).respond(each.edits, State()))
    assert [round(each.probability, 2) for each in joined] == shares


@pytest.mark.parametrize(
    ("clause", "count"), [("by Food", 1), ("asc Seats", 1), ("by Area", 2), ("asc Seats; top", 2)]
)
def test_one_group_and_the_order_of_one_total_make_no_other_reading(clause, count):
    line = "[thai](Food) => mean Seats"
    assert len(readings(line, f"{line}; {clause}")) == count


def test_readings_of_other_rows_do_not_pool():
    assert not replies("[thai](Food) => show Phone", "thai => show Phone, Area")


def test_a_search_covers_its_count_and_the_top_row_its_value():
    [(reply, share)] = replies("[thai](Food) => count", "[thai](Food) => list")
    assert (reply["text"][:12], len(reply["result"]["rows"]), share) == ("There are 4 ", 4, 0.7)
    [(reply, share)] = replies("most => max Seats", "most => desc Seats; top")
    assert (reply["result"]["rows"], share) == ([["Place 7", "17"]], 0.7)
    assert not replies("most => min Seats", "most => desc Seats; top")
    assert not replies("[thai](Food) => count", "thai => list")


def test_it_asks_whether_to_count_rows_or_add_a_column():
    lines = (f"most => by Area; desc {total}; top" for total in ("count", "sum Seats"))
    [(reply, share)] = replies(*lines)
    assert (reply["text"], share) == ("Do you mean the most rows or the highest total seats?", 0.7)
    assert not replies("most => by Area; desc count; top", "most => by Food; desc sum Seats; top")


def test_asking_for_the_column_that_ranks_the_rows_makes_no_other_reading():
    assert len(readings("most => desc Seats; top", "most => desc Seats; top; show Seats")) == 1


@pytest.mark.parametrize(("doubt", "dropped"), [(0.1, "welsh"), (0.01, None)])
def test_a_word_that_may_be_an_unknown_value_is_not_passed_over(tiny_parser, doubt, dropped):
    lines = ("welsh in [north](Area) => count", "[welsh](Food) in [north](Area) => count")
    best, rival = readings(*lines)
    rival.probability, catalog = doubt, Catalog.of(Engine(ROWS).source.view())
    linked = tiny_parser.processor.link(best.frame.message, catalog, State())
    assert dropped_unknown([best, rival], linked) == dropped
