"""What a message's wording settles without the network."""

import pytest

from kbdialog.data.notation import read_frame
from kbdialog.engine.engine import Engine
from kbdialog.engine.query import Term
from kbdialog.engine.state import Edit, State
from kbdialog.models.parser.checks import (
    dropped_comparison,
    dropped_request,
    lacking_operation,
    pointer_taken_for_name,
    with_operand_named,
)
from kbdialog.models.parser.linking.catalog import Catalog

ROWS = [{"Name": "Ada", "Pay": "4"}, {"Name": r"Bo \1", "Pay": "7"}]


def state_after(*names):
    where = (Term(table="table", column="Name").where("is", *names),)
    return State.from_json(Engine(ROWS).respond([Edit(where=where)], State())["state"])


@pytest.mark.parametrize(
    ("names", "message", "named"),
    [
        (["Ada"], "who earns more than her?", "who earns more than Ada?"),
        (["Ada"], "any cheaper than that one is", "any cheaper than Ada"),
        ([r"Bo \1"], "less than him, please", r"less than Bo \1, please"),
        (["Ada"], "later than this year", "later than this year"),
        (["Ada", r"Bo \1"], "more than that", "more than that"),
    ],
)
def test_a_pronoun_after_than_is_the_one_row_under_discussion(names, message, named):
    assert with_operand_named(message, state_after(*names)) == named


@pytest.mark.parametrize(
    ("line", "dropped"),
    [
        ("who earns more than them? => list", "than them"),
        ("[Ada](Name) earns more than usual => list", "than usual"),
        ("more than [5](Pay >) => list", None),
        ("more than average => above Pay", None),
        ("more than anyone => desc Pay; top", None),
        ("the mean rather than the total => mean Pay", None),
    ],
)
def test_a_comparison_needs_something_to_compare_with(line, dropped):
    assert dropped_comparison(read_frame(line, {"table": ["Name", "Pay"]})) == dropped


@pytest.mark.parametrize(
    ("row", "message", "lacking"),
    [
        ({"Pay": "4"}, "what's the Median pay?", "Median"),
        ({"median_pay": "4"}, "what's the median pay?", None),
        ({"Pay": "4"}, "what percentage earn 4?", "percentage"),
        ({"Tax": "4%"}, "what percentage does she pay?", None),
        ({"Title": "The Golden Ratio"}, "who wrote golden ratio?", None),
    ],
)
def test_a_calculation_is_lacking_unless_the_table_holds_it(tiny_parser, row, message, lacking):
    catalog = Catalog.of(Engine([row]).source.view())
    assert lacking_operation(tiny_parser.processor.link(message, catalog, State())) == lacking


@pytest.mark.parametrize(
    ("line", "dropped"),
    [
        ("who hired [Ada](Name)? => list", "hired"),
        ("when did [Ada](Name) start => list", "start"),
        ("who's [Ada](Name)? => list", None),
        ("how about [Ada](Name)? => list", None),
        ("how much does [Ada](Name) earn? => show Pay", None),
        ("who earns [4](Pay)? => list", None),
    ],
)
def test_a_row_is_no_answer_to_a_question_about_one_fact(tiny_parser, line, dropped):
    frame = read_frame(line, {"table": ["Name", "Pay"]})
    catalog = Catalog.of(Engine(ROWS).source.view())
    linked = tiny_parser.processor.link(frame.message, catalog, State())
    assert dropped_request(frame, linked) == dropped


@pytest.mark.parametrize(
    ("line", "follows_a_list", "pointer"),
    [
        ("pay of the [next](Name) one => show Pay", True, "the next one"),
        ("and [the other](Name)? => list", True, "the other"),
        ("pay of the [next](Name) one => show Pay", False, None),
        ("pay of the [Next](Name) one => show Pay", True, None),
        ("pay of [next](Name) => show Pay", True, None),
        ("pay of the [first choice](Name) => show Pay", True, None),
    ],
)
def test_a_word_that_points_into_a_list_names_no_row(tiny_parser, line, follows_a_list, pointer):
    frame = read_frame(line, {"table": ["Name", "Pay"]})
    catalog = Catalog.of(Engine(ROWS).source.view())
    state = state_after("Ada", r"Bo \1") if follows_a_list else State()
    linked = tiny_parser.processor.link(frame.message, catalog, state)
    assert pointer_taken_for_name(frame, linked) == pointer
