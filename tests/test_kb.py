import random

import pytest

from kbdialog import InputError, KnowledgeBase
from kbdialog.kb.amounts import find_amounts, on_scale, read_quantity
from kbdialog.kb.files.records import table_from_records
from kbdialog.kb.mentions import MentionFinder
from kbdialog.kb.query import Condition, select
from kbdialog.kb.schema import conform, infer_schema, infer_schemas
from kbdialog.kb.table import Table

RECORDS = [
    {"name": "The Golden Curry", "area": "centre", "price": "$12.50", "zip": "C.B 2, 1 A.B"},
    {"name": "Golden Wok", "area": "north", "price": "$1250", "zip": "02134"},
    {"name": "Café Müller", "area": "north east", "price": "$8", "zip": "no"},
    {"name": "Chiquito Restaurant Bar", "area": "centre", "price": "", "zip": "C++"},
]
ORDINARY = {"golden", "restaurant", "bar", "center", "worth", "about", "trench", "please"}


@pytest.fixture(scope="module")
def table():
    return table_from_records("places", RECORDS)


def find(table, text, ordinary=None):
    finder = MentionFinder.from_kb(KnowledgeBase([table]), [infer_schema(table)], ordinary)
    return [(text[m.start : m.end], m.value) for m in finder.find(text) if m.columns]


def test_an_accent_with_no_letter_is_no_word():
    table = table_from_records("t", [{"Name": "12 kg lot"}, {"Name": "12 kg box"}])
    assert find(table, "\u0301 12 kg lot \u0301 12", ()) == [("12 kg lot", "12 kg lot")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("try GOLDEN_WOK.", [("GOLDEN_WOK", "Golden Wok")]),
        ("cafe muller's menu", [("cafe muller", "Café Müller")]),
        ("Cafe\u0301 Mu\u0308ller", [("Cafe\u0301 Mu\u0308ller", "Café Müller")]),
        ("is it cb21ab?", [("cb21ab", "C.B 2, 1 A.B")]),
        ("north-east, or north", [("north-east", "north east"), ("north", "north")]),
        ("$12.50 or 1250", [("$12.50", "$12.50"), ("1250", "$1250")]),
        ("no, northampton, C or 2134", []),
    ],
)
def test_values_are_found_whatever_their_spelling(table, text, expected):
    assert find(table, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the northern part", [("north", "north")]),
        ("the center", [("center", "centre")]),
        ("about goldn wok please", [("goldn wok", "Golden Wok")]),
        ("golden curry", [("golden curry", "The Golden Curry")]),
        ("chiquito please", [("chiquito", "Chiquito Restaurant Bar")]),
        ("the golden wok", [("golden wok", "Golden Wok")]),
        ("Golden Wok's phone", [("Golden Wok", "Golden Wok")]),
        ("golden_wok 's phone", [("golden_wok", "Golden Wok")]),
        ("a golden restaurant worth 02135", []),
    ],
)
def test_inflected_shortened_and_misspelt_values_are_found(table, text, expected):
    assert find(table, text, ORDINARY) == expected


DISTINCT = [
    *(
        "A",
        "A-",
        "A+",
        "C",
        "C-",
        "C#",
        "AB",
        "AB-",
        "US",
        "IT",
        "$",
        "$$",
        ".NET",
        "Net",
        "-5",
        "5",
    ),
    *("H&M", "HM", "Xi'an", "Xian", "Peña", "Pena", "Ann Aly", "Anna Ly", "Unit 1-12", "Unit 11-2"),
    *("1/19/2023", "11/9/2023", "🍕", "🍔", "Pie 🍎", "Pie 🍒", "दिल्ली", "दल", "சென்னை", "சனை"),
    *("ガスト", "カスト", "東京"),
]


@pytest.mark.parametrize("value", DISTINCT)
@pytest.mark.parametrize("ordinary", [None, ORDINARY])
def test_distinct_values_stay_apart_and_each_is_found(value, ordinary):
    table = Table("t", ["kind"], [[value] for value in DISTINCT])
    finder = MentionFinder.from_kb(KnowledgeBase([table]), [infer_schema(table)], ordinary)
    for text in (f"how many of kind {value}?", f'is "{value}" there'):
        [mention] = finder.find(text)
        assert text[mention.start : mention.end] == mention.value == value
        assert select(table, [Condition("kind", "is", mention.key)]) == [DISTINCT.index(value)]


@pytest.mark.parametrize(
    ("cell", "text", "is_found"),
    [
        ("Nuts & Bolts", "nuts and bolts", True),
        ("Rye and Shine", "Rye & Shine", True),
        ("H&M", "h & m's phone", True),
        ("555-0101", "5550101", True),
        ("Unit 1-12", "unit 1 12", True),
        ("C", "grade c", True),
        ("Unit 1-12", "unit 11-2", False),
        ("Unit 1-12", "unit 112", False),
        ("Unit 1", "unit 1-12", False),
        ("1/19/2023", "11/9/2023", False),
        ("AB", "type AB-?", False),
        ("AB-", "type AB?", False),
        ("US", "tell us", False),
        ("A", "A shop, or a cafe", False),
        ("It", "It is late", False),
        ("It", "who wrote It?", True),
    ],
)
def test_only_a_spelling_of_the_same_value_is_found(cell, text, is_found):
    assert bool(find(Table("t", ["kind"], [[cell]]), text, ORDINARY)) == is_found


def test_a_long_cell_is_found_whole():
    story = "so it goes on " * 2000
    found = find(Table("t", ["note"], [[story], [story + "more"]]), f"It says {story}.", ORDINARY)
    assert [value for _, value in found] == [story]


@pytest.mark.parametrize(
    ("cells", "key", "rows"),
    [
        (["bakery", "bakery, cafe", "cafe; bakery", "", "cafe"], "cafe", [1, 2, 4]),
        (['["cafe"]', '["bar", "Cafe"]', "[]"], "cafe", [0, 1]),
        (["TRUE", "N", "✓", "", "y"], "yes", [0, 2, 4]),
        (["yes", "no"], "false", [1]),
        (["x", "", "x"], "no", [1]),
    ],
)
def test_tags_and_flags_match_by_value(cells, key, rows):
    table = Table("t", ["c"], [[cell] for cell in cells])
    assert select(table, [Condition("c", "is", key)]).tolist() == rows


def test_an_amount_never_names_the_rows():
    rows = [["North", "120"], ["North", "3400000000000"], ["North", "95"]]
    schema = infer_schema(Table("t", ["Region", "Sales"], rows))
    assert (schema.key, schema.scales) == ("Region", {"Sales": "number"})


def test_plurals_are_found():
    kinds = ["bakery", "hat", "sleeping bag", "watch"]
    table = table_from_records("shops", [{"kind": kind} for kind in kinds])
    found = find(table, "bakeries, hats, sleeping bags or watches", ORDINARY)
    assert [value for _, value in found] == kinds


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4_miles", ("number", 4)),
        ("-3.5", ("number", -3.5)),
        ("12 am", ("time", 0)),
        ("24:08", ("time", 1448)),
        ("02134", None),
        ("12 Quay Lane 4", None),
    ],
)
def test_quantities(text, expected):
    assert (read_quantity(text) and read_quantity(text)[:2]) == expected


def test_a_typed_amount_takes_its_columns_unit():
    index = Table("t", ["weight"], [["900 g"], ["2 kg"], ["50 g"]]).index("weight")
    found = find_amounts("1.5 kg, 2kg or 5 in Ely")
    assert [on_scale(quantity, "number", index) for _, quantity in found] == [1500, 2000, 5]


def test_roles_are_inferred(kb, table):
    schema = infer_schema(kb.tables["restaurants"])
    assert (schema.key, schema.searched) == ("name", ["cuisine", "district", "price"])
    assert infer_schema(table, ignored=["zip"]).scales == {"price": "number"}


def test_roles_can_be_overruled(kb):
    (schema,) = infer_schemas(kb, ignored=["address"], keys=["phone"], searched=["name"])
    assert (schema.key, schema.searched, len(schema.columns)) == ("phone", ["name"], 5)
    with pytest.raises(InputError, match="No column is named 'fone'"):
        infer_schemas(kb, [], ["fone"], [])


@pytest.mark.parametrize("seed", range(10))
def test_select_agrees_with_a_scan(seed):
    rng = random.Random(seed)
    rows = [
        (rng.choice(["Red", "red", "blue", ""]), rng.choice(["", "1", "5", "9"])) for _ in range(40)
    ]
    bound = rng.choice([1, 5, 9])
    conditions = [Condition("colour", "is", "red"), Condition("size", "upto", bound)]
    expected = [i for i, (c, s) in enumerate(rows) if c.lower() == "red" and s and int(s) <= bound]
    assert select(Table("t", ["colour", "size"], rows), conditions).tolist() == expected


def test_another_table_takes_the_trained_shape(table, caplog):
    other = KnowledgeBase.from_records([{"Area ": "south", "NAME": "Brix", "owner": "Ada"}])
    conformed = conform(other, [infer_schema(table)])
    assert conformed.to_records() == [{"name": "Brix", "area": "south", "price": "", "zip": ""}]
    assert "owner" in caplog.text


def test_the_stored_form_keeps_every_cell(table):
    kb = KnowledgeBase([table, Table("other", ["a"], [["1"]])])
    assert KnowledgeBase.from_dict(kb.to_dict()) == kb


@pytest.mark.parametrize(
    ("records", "cause"), [([], "empty"), ([{"a": ""}], "empty"), ([{"a": "1"}, "b"], "Row 2")]
)
def test_unusable_records_are_refused(records, cause):
    with pytest.raises(InputError, match=cause):
        KnowledgeBase.from_records(records)
