"""From words to values, and from labelled messages to replies, with no network."""

from datetime import datetime
from pathlib import Path

import pytest

from kbdialog.data.frames import Slot
from kbdialog.data.notation import read_frame
from kbdialog.engine.engine import Engine
from kbdialog.engine.state import State
from kbdialog.models.parser.linking.catalog import Catalog
from kbdialog.models.parser.linking.labels import spaced
from kbdialog.models.parser.linking.links import Kind, link
from kbdialog.models.parser.linking.matching import Matcher
from kbdialog.models.parser.linking.quantities import read_quantity
from kbdialog.models.parser.readings import Interpreter


def rows_of(header, *rows):
    return [dict(zip(header, row.split("|"), strict=True)) for row in rows]


NOW = datetime(2025, 6, 18)  # a Wednesday
SHOPS = Path(__file__).parents[2] / "examples/shops.csv"
HEADER = ["First Name", "Last Name", "Pay", "shift_mins", "Starts", "Joined", "Skills"]
STAFF = rows_of(
    HEADER,
    "Ada|Stone|$40,000|90|14:00|2024-09-03|welding, paint",
    "Ada|Marsh|$52,000|240|17:30|2025-03-14|paint, sales",
    "Bo|Stone|$61,000|120|15:00|2025-06-16|sales, welding",
    "Cy|Fenn|$45,000|180|16:00|2024-12-01|welding, paint, sales",
)
VALUES = [
    "AB",
    "AB-",
    "B+",
    "Unit 1-12",
    "SO-1053",
    "United Kingdom",
    "USA",
    "Thursday",
    "Sweden",
    "Nepal",
    "Rye & Shine",
]


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *((value.lower(), value) for value in VALUES),
        ("1053", "SO-1053"),
        ("so1053", "SO-1053"),
        ("uk", "United Kingdom"),
        ("United States of America", "USA"),
        ("thurs", "Thursday"),
        ("Swedish", "Sweden"),
        ("nepalese", "Nepal"),
        ("thrusdays", "Thursday"),
        ("rye and shine's", "Rye & Shine"),
        *((typed, None) for typed in ("Unit 11-2", "SO-1054", "Tuesday", "Rye Bakery", "B-", "")),
    ],
)
def test_a_value_is_found_as_people_type_it_and_its_neighbours_are_not(typed, value):
    match = Matcher.of(VALUES).find(typed)
    assert (match and list(match.values)) == (value and [value])


@pytest.mark.parametrize(
    ("column", "typed", "read"),
    [
        ("Pay", "50k", (50_000,)),
        ("Pay", "forty five thousand", (45_000,)),
        ("Pay", "half a million", (500_000,)),
        ("Pay", "€50", ()),
        ("Pay", "2 hours", ()),
        ("shift_mins", "an hour and a half", (90,)),
        ("Starts", "5", ("17:00",)),
        ("Starts", "5am", ("05:00",)),
        ("Starts", "3 in the morning", ("03:00",)),
        ("Starts", "evening 4:30", ("16:30",)),
        ("Starts", "quarter to five", ("16:45",)),
        ("Starts", "half past 1 at night", ("01:30",)),
        ("Starts", "evening", ("17:00", "23:59")),
        ("Joined", "september", ("2024-09",)),
        ("Joined", "March", ("2025-03",)),
        ("Joined", "March last year", ("2024-03",)),
        ("Joined", "the 14th of March", ("2025-03-14",)),
        ("Joined", "the twenty-third of March", ("2025-03-23",)),
        ("Joined", "September third", ("2024-09-03",)),
        ("Joined", "2nd quarter", ("2025-Q2",)),
        ("Joined", "monday", ("2025-06-16",)),
        ("Joined", "next friday", ("2025-06-20",)),
        ("Joined", "first quarter", ("2025-Q1",)),
        ("Joined", "two days ago", ("2025-06-16",)),
        ("Joined", "the 14th", ("2025-06-14",)),
        ("Joined", "the 31st", ("2025-05-31",)),
        ("Joined", "2nd of next month", ("2025-07-02",)),
        ("Joined", "31st of this month", ()),
        ("Joined", "Tuesday next week", ("2025-06-24",)),
        ("Joined", "last week Friday", ("2025-06-13",)),
        ("Joined", "the day before yesterday", ("2025-06-16",)),
        ("Joined", "Easter", ()),
        ("Joined", "the '80s", ("1980-01-01/1989-12-31",)),
        ("Joined", "twenties", ("2020-01-01/2029-12-31",)),
    ],
)
def test_a_quantity_is_read_on_its_columns_scale(column, typed, read):
    entry = Catalog.of(Engine(STAFF).source.view()).by_slot[Slot("table", column)]
    assert read_quantity(typed, entry, NOW) == read


@pytest.mark.parametrize(
    ("header", "typed", "amount"),
    [
        ("Hrs/Wk", "30 hrs", 30),
        ("hoursPerWeek", "90 minutes", 1.5),
        ("price per kg", "$5", 5),
        ("Weight/kg", "500 g", 0.5),
        ("height in cm", "2 m", 200),
    ],
)
def test_a_header_gives_its_unit_and_a_rate_its_first(header, typed, amount):
    rows = [{"Name": "Ada", header: "12"}, {"Name": "Bo", header: "40"}]
    entry = Catalog.of(Engine(rows).source.view()).by_slot[Slot("table", header)]
    assert read_quantity(typed, entry, NOW) == (amount,)


@pytest.mark.parametrize(
    ("cells", "typed", "ends"),
    [
        ((24, 61), "thirties", (30, 39)),
        ((24, 61), "30s", (30,)),
        ((1905, 2001), "30s", (1930, 1939)),
        ((1905, 2001), "the 2010s", (2010, 2019)),
    ],
)
def test_a_decade_is_of_ages_or_of_years_as_the_column_is(cells, typed, ends):
    rows = [{"Name": name, "When": str(n)} for name, n in zip(("Ada", "Bo"), cells, strict=True)]
    entry = Catalog.of(Engine(rows).source.view()).by_slot[Slot("table", "When")]
    assert read_quantity(typed, entry, NOW) == ends


def test_linking_sees_only_the_scope():
    source, message = Engine(SHOPS).source, "phone of Crumb Corner \u0301"
    for district, is_seen in (("Old Town", True), ("Harbour", False)):
        links = link(message, Catalog.of(source.view({"District": district})))
        assert any(each.kind == Kind.NAME for each in links) == is_seen


def converse(kb, *lines):
    engine, state = Engine(kb, clock=lambda: NOW), State()
    catalog = Catalog.of(engine.source.view())
    headers = {name: list(table.columns) for name, table in catalog.schema.tables.items()}
    for line in lines:
        reading = Interpreter(catalog, state, None, NOW).read(read_frame(line, headers))
        reply = engine.respond(reading.edits, state)
        state = State.from_json(reply["state"])
    return reply["result"]["rows"] if reply["status"] == "answer" else reply["status"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["[Ada Marsh](First Name) => show Pay"], [["Ada", "Marsh", "$52,000"]]),
        (["[fenn](First Name) => show Pay"], [["Cy", "Fenn", "$45,000"]]),
        (["[Ada](First Name) => show Pay"], "clarify"),
        (["[Ada](First Name) => show Pay", "second => #2"], [["Ada", "Marsh", "$52,000"]]),
        (["[Bo Marsh](First Name) => count"], [[0]]),
        (["[Di Stone](First Name) => show Pay"], "no_match"),
        (["[41](Pay between) to [55k](Pay between) => count"], [[2]]),
        (["[Cy](Pay >) => count"], [[2]]),
        (["[paint](Skills) and [sales](Skills) => count"], [[2]]),
        (["[paint](Skills) or [sales](Skills) => count"], [[4]]),
        (["[60k](Pay >) [2024](Joined) => count; or"], [[3]]),
        (["joined this [year](Joined) => count"], [[2]]),
        (["joined in [March](Joined) 2024 or so => count"], [[0]]),
        (["before the end of [March](Joined <) => count"], [[3]]),
        (["after [the start of 2025](Joined >) => count"], [[2]]),
        (["by the [end of the month](Joined <=) => count"], [[4]]),
        (["after the end of [last year](Joined >=) => count"], [[2]]),
        (["[overdue](Joined <) => count"], [[4]]),
        (["[last year's](Joined) => count"], [[2]]),
        (["at the end of [March](Joined) => count"], "decline"),
        (["[paint, mostly](Skills) => count"], [[3]]),
        (["[Ada, Jones](First Name) => show Pay"], "no_match"),
        (["over [2](shift_mins >) hours => count"], [[2]]),
        (["its pay => it; show Pay", "[Cy](First Name) => list"], [["Cy", "Fenn", "$45,000"]]),
        (["pay >= [52k](Pay) => count"], [[2]]),
        (["pay <= [52k](Pay >) => count"], [[3]]),
        (["pay <> [52k](Pay >) => count"], [[3]]),
        (["pay [45k](Pay)+ => count"], [[3]]),
        (["[lots](Pay >) => count"], "decline"),
        (["[two](top) => desc Pay", "sum => them; sum Pay"], [[113_000]]),
        (
            ["[Cy](First Name) [50k](Pay <) => check", "[Bo](First Name) => keep"],
            [["Bo", "Stone", "$61,000"]],
        ),
    ],
)
def test_a_frame_gives_its_answer(lines, expected):
    assert converse(STAFF, *lines) == expected


def test_a_way_between_tables_is_found_through_a_third(tmp_path):
    files = {
        "books": "book_id,Title\nB1,Salt\nB2,Ice\nB3,Ash",
        "members": "member_id,Name\nM1,Ada\nM2,Bo",
        "loans": "loan_id,book_id,member_id,Fine\nL1,B1,M1,2\nL2,B3,M1,5\nL3,B1,M2,1\nL4,B1,M1,0",
    }
    for name, text in files.items():
        (tmp_path / f"{name}.csv").write_text(text)
    kb = sorted(tmp_path.iterdir())
    assert converse(kb, "[Ada](members.Name) => from books; list") == [["Salt"], ["Ash"]]
    assert converse(kb, "[Salt](Title) => from books; sum loans.Fine") == [[3]]
    salt, who = "[Salt](Title) => from books; list", "=> it; from members; list"
    assert converse(kb, salt, f"who had it {who}") == [["Ada"], ["Bo"]]
    assert converse(kb, salt, f"who paid over [2](loans.Fine >) for it {who}") == "no_match"
    assert converse(kb, "never lent => from books; empty loans") == [["Ice"]]


def test_labels_are_sorted_but_not_ranked():
    rows = [{"Task": f"T{n}", "Priority": ("High", "Low")[n % 2]} for n in range(8)]
    assert converse(rows, "most urgent => desc Priority; top") == "decline"
    assert len(converse(rows, "by priority => asc Priority")) == 8


def test_part_of_several_names_is_searched_for_but_asked_about_in_a_look_up():
    rows = [{"Name": name, "Fee": "4"} for name in ("Gentle Yoga", "Power Yoga", "Chess")]
    assert converse(rows, "[yoga](Name) => count") == [[2]]
    assert converse(rows, "[yoga](Name) => show Fee") == "clarify"


def test_a_frame_that_fixes_a_number_and_bounds_it_too_yields_to_its_rival():
    catalog = Catalog.of(Engine(STAFF).source.view())
    lines = ["I get [45k](Pay), who gets at least [45k](Pay >=) => list"]
    lines.append("I get 45k, who gets at least [45k](Pay >=) => list")
    frames = [read_frame(line, {"table": HEADER}) for line in lines]
    best, _ = Interpreter(catalog, State(), None, NOW).readings(
        [(0.6, frames[0]), (0.4, frames[1])]
    )
    assert best.frame is frames[1]


def test_a_preposition_links_only_to_headers_that_hold_it():
    rows = [{"Code": "A1", "from_city": "Oslo", "To": "Rome"}]
    catalog = Catalog.of(Engine(rows).source.view())
    linked = {catalog.entries[each.entry].slot.column for each in link("from where?", catalog)}
    assert linked == {"from_city"}


READINGS = rows_of(
    ["Day", "Rain", "Sky", "knots per hour"],
    "2011-12-30|0|clear|3",
    "2012-01-02|4.5|NA|",
    "2012-03-01|0||0",
    "2012-03-02|1|fog|2",
)


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("in [March](Day) => count", 2),
        ("in [December](Day) => count", 1),
        ("on [2 January](Day) => count", 1),
        ("no rain => count; empty Rain", 2),
        ("some rain => count; filled Rain", 2),
        ("no wind noted => count; empty knots per hour", 1),
        ("no sky noted => count; empty Sky", 2),
        ("a sky noted => count; filled Sky", 2),
    ],
)
def test_a_column_settles_an_unsaid_year_and_how_none_is_written(line, count):
    assert converse(READINGS, line) == [[count]]


def test_a_header_is_linked_by_its_initials():
    links = link("highest kph", Catalog.of(Engine(READINGS).source.view()))
    assert [each[2:] for each in links] == [(4, Kind.HEADER)]


@pytest.mark.parametrize(
    ("said", "count"), [("[AB](Kind)-?", 1), ("[AB](Kind)+", 2), ("[AB](Kind)", 2)]
)
def test_a_sign_left_unmarked_joins_its_value_if_a_cell_has_it(said, count):
    rows = [
        {"Name": name, "Kind": kind} for name, kind in zip("xyz", ("AB", "AB", "AB-"), strict=True)
    ]
    assert converse(rows, f"{said} => count") == [[count]]


@pytest.mark.parametrize(
    ("codes", "typed", "code"),
    [
        ("FMU", "females", "F"),
        ("SML", "Large", "L"),
        ("FM", "women", None),
        ("ABCF", "bad", None),
        (["MA", "VT"], "Maine", None),
        (["S", "Tall"], "short", None),
    ],
)
def test_a_word_is_taken_for_its_initial_only_in_a_column_of_initials(codes, typed, code):
    assert Matcher.of(codes).coded(typed) == code


def test_a_header_is_spaced_where_it_joins_two_words():
    words = {"unit", "price", "carpet", "car", "pet", "pets", "name"}
    rows = [dict.fromkeys(("name", "net_unitprice", "carpets", "unitxyz"), "1")]
    catalog = spaced(Catalog.of(Engine(rows).source.view()), words.__contains__)
    labels = [entry.label for entry in catalog.entries[1:]]
    assert labels == ["name", "net unit price", "carpets", "unitxyz"]
