"""Training turns in other words."""

import random

from kbdialog import KnowledgeBase
from kbdialog.data.frames import MISSING, Slot
from kbdialog.data.notation import read_frame
from kbdialog.engine.engine import Engine
from kbdialog.kb.table import Table
from kbdialog.models.parser.linking.catalog import Catalog
from kbdialog.training.parser.rewording import about_other_things, with_other_header

COLUMNS = ["Name", "Price"]
VANS = Table("vans", COLUMNS, [["Price Buster", "9"], ["Big Blue", "12"]])
CATALOG = Catalog.of(Engine(KnowledgeBase([VANS])).source.view())


def frame(line):
    return read_frame(line, {"vans": COLUMNS})


def test_a_header_changes_in_the_message_and_the_table_but_not_in_a_value():
    said = frame("price of [Price Buster](Name) => show Price")
    said, catalog = with_other_header(said, CATALOG, {"number": ["top speed"]}, random.Random(0))
    assert said.message == "top speed of Price Buster"
    assert said.words(said.mentions[0]) == "Price Buster"
    assert catalog.by_slot[Slot("vans", "Price")].label == "top speed"


def test_a_header_said_as_a_verb_stays():
    said = frame("priced under [10](Price <) => list")
    assert with_other_header(said, CATALOG, {"number": ["drag"]}, random.Random(0))[0] == said


def test_another_tables_rows_are_missing_unless_this_one_may_hold_them():
    said = frame("vans under [10](Price <) => list")
    other = about_other_things(said, CATALOG, {"table": ["ladders"]}, random.Random(0))
    assert (other.message, other.act) == ("ladders under 10", "missing_column")
    marked = {each.slot: other.words(each) for each in other.mentions}
    assert marked == {MISSING: "ladders", Slot("vans", "Price"): "10"}
    assert about_other_things(said, CATALOG, {"table": ["busters"]}, random.Random(0)) == said
