"""What large, untidy tables ask of linking and decoding, and how training imitates them."""

import random
from datetime import datetime
from itertools import product

import numpy as np
import pytest
from test_parser_linking import STAFF, converse, rows_of

from kbdialog import KnowledgeBase
from kbdialog.data.frames import OPERATORS, Slot
from kbdialog.data.notation import read_frame
from kbdialog.engine.engine import Engine
from kbdialog.engine.state import State
from kbdialog.models.parser.assistant import logits_of
from kbdialog.models.parser.decoding import decode
from kbdialog.models.parser.labels import TAGS
from kbdialog.models.parser.linking.catalog import Catalog
from kbdialog.models.parser.linking.chance import without_chance_links
from kbdialog.models.parser.linking.links import Kind, link, overlaps
from kbdialog.models.parser.linking.quantities import read_quantity
from kbdialog.training.parser.clutter import with_lookalikes, with_stray_links

FIRSTS = "Amber Bitter Cold Distant Early Fallen Golden Hollow Iron Jade Kind Last".split()
SECONDS = "Anchor Bridge Crown Door Echo Field Garden Harbour Island Journey".split()
TITLES = [*map(" ".join, product(FIRSTS, SECONDS)), "Her Rating", "High Ice", "Ratings War"]
FILMS = [
    {
        "film_id": str(1900 + n),
        "title": title,
        "tagline": f"{TITLES[n - 1].split()[-1]} of the {TITLES[n - 7].split()[0]} {n}x",
        "year": str(1950 + n % 60),
        "rating": str(n % 9),
        "critic rating": str(n % 7),
        "sec_length": str(50 + n),
    }
    for n, title in enumerate(TITLES)
]


def catalog_of(rows):
    return Catalog.of(Engine(rows).source.view())


def linked(message, kinds, rows=FILMS):
    entries = (catalog := catalog_of(rows)).entries
    links = without_chance_links(link(message, catalog), message, entries)
    return {
        (message[each.start : each.end], entries[each.entry].slot.column)
        for each in links
        if each.kind in kinds
    }


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "hi, what is her rating",
            {(w, "title") for w in ("rating", "her rating")},
        ),
        ("hi, her best rating", set()),
        ("golden crown", {(words, "title") for words in ("golden", "crown", "golden crown")}),
        ("golden", {("golden", "title"), ("golden", "tagline")}),
        ("made before 1960", set()),
        ("in 1960", set()),
        ("film 1960", {("1960", "film_id")}),
    ],
)
def test_a_large_column_keeps_only_the_links_that_are_no_accident(message, expected):
    assert linked(message, [kind for kind in Kind if kind <= Kind.NAME]) == expected


def test_a_small_column_keeps_every_link():
    assert linked("her best rating", [Kind.PART_OF_VALUE], FILMS[-9:]) >= {("rating", "title")}


def test_a_header_within_a_longer_one_is_not_linked():
    assert linked("critic rating", [Kind.HEADER]) == {("critic rating", "critic rating")}


@pytest.mark.parametrize(
    ("message", "column"),
    [
        ("from 1999", "year"),
        ("last year", "year"),
        ("7 rating", "rating"),
        ("2 mins", "sec_length"),
    ],
)
def test_a_number_is_in_the_unit_of_one_column(message, column):
    assert {name for _, name in linked(message, [Kind.IN_UNIT])} == {column}


@pytest.mark.parametrize(
    ("text", "column", "values"),
    [
        ("the 1800s", "year", (1800, 1899)),
        ("2000s", "year", (2000, 2009)),
        ("1980s", "year", (1980, 1989)),
        ("a minute", "sec_length", (60,)),
    ],
)
def test_centuries_and_a_unit_that_opens_a_header(text, column, values):
    entry = catalog_of(FILMS).by_slot[Slot("table", column)]
    assert read_quantity(text, entry, datetime(2025, 1, 1)) == values


@pytest.mark.parametrize(
    ("message", "marked", "words"),
    [
        ("Ada's pay", {"Ada", "'", "s"}, ["Ada"]),
        ("Ada's pay", {"s"}, []),
        ("Ada's Place", {"Ada", "Place"}, ["Ada's Place"]),
        ("2019,2020", {"2019", "2020"}, ["2019", "2020"]),
        ("over 2,019", {"2", "019"}, ["2,019"]),
        ("the ones", {"the"}, []),
        ("over 4.5", {"4", "."}, ["4.5"]),
        ("the 90's", {"90", "s"}, ["90's"]),
    ],
)
def test_a_mark_never_splits_a_number_nor_ends_in_a_possessive(tiny_parser, message, marked, words):
    assert decoded(tiny_parser, message, marked, "is") == words


@pytest.mark.parametrize("part", ["the", "_"])
def test_any_text_can_be_searched_for(tiny_parser, part):
    assert decoded(tiny_parser, f"containing {part}", {part}, "contains") == [part]


def decoded(tiny_parser, message, marked, operator):
    said = tiny_parser.processor.link(message, catalog_of(STAFF), State())
    [logits] = logits_of(tiny_parser, [said])
    logits["tag"] = np.zeros_like(logits["tag"])
    for token in (token for word in said.encoding.words for token in word):
        word = next(each for each in said.encoding.words if token in each)
        text = message[said.encoding.offsets[word[0]][0] : said.encoding.offsets[word[-1]][1]]
        logits["tag"][token, len(TAGS) + 1 if text in marked else 0] = 20
    logits["operator"] = np.zeros_like(logits["operator"])
    logits["operator"][:, OPERATORS.index(operator)] = 20
    frame = decode(message, logits, said.encoding)[0][1]
    return list(map(frame.words, frame.mentions))


SONGS = rows_of(
    ["Song Name", "School", "League", "Writers"],
    "Onward|Elm|East|Ada Stone",
    "Rally|Elm's|West|Bo Fenn and Ada Stone",
    "Hail|Oak|West|Ada Stoner",
    "March On|Ash|East|Cy Marsh",
)
PEOPLE = rows_of(
    ["Name", "Sex", "Size", "Born"],
    "Ada|Female|M|France",
    "Bo|Male|XL|Paris, France",
    "Cy|Female|M|Lyon, France",
    "Di|Female|XL|Paris, Texas",
)
PEOPLE = KnowledgeBase.from_records(
    PEOPLE, settings={"tables": {"table": {"columns": {"Born": {"type": "name"}}}}}
)
GRADES = [
    {"Name": f"Place {n}", "Grades": grade, "Perks": perks}
    for n, (grade, perks) in enumerate(
        [
            ("A", "free wifi, free tea"),
            ("N/A", "free tea, garden"),
            ("B", "free wifi, garden"),
            ("B", "garden, free tea"),
        ]
    )
]


@pytest.mark.parametrize(
    ("rows", "lines", "expected"),
    [
        (SONGS, ["by [ada stone](Writers) => list"], [["Onward"], ["Rally"]]),
        (
            SONGS,
            ["at [Oak](School) or [East](League)? => check; or"],
            [["Onward"], ["Hail"], ["March On"]],
        ),
        (SONGS, ["any [onwards](Song Name contains) => list"], [["Onward"]]),
        (PEOPLE, ["born in [France](Born) => count"], [[3]]),
        (PEOPLE, ["born in [Paris, France](Born) => count"], [[1]]),
        (PEOPLE, ["born in [Paris](Born) => count"], [[2]]),
        (PEOPLE, ["[women](Sex) => count"], [[3]]),
        (PEOPLE, ["[men](Sex) => count"], [[1]]),
        (PEOPLE, ["[men](Size) => count"], "no_match"),
        (PEOPLE, ["is [Ada](Name) [M](Size) => check", "is [Bo](Name) => check"], [["Bo", "XL"]]),
        (STAFF, ["[10](Joined between) to [20 March 2025](Joined between) => count"], [[1]]),
        (GRADES, ["got an [A](Grades) => count"], [[1]]),
        (
            GRADES,
            ["[free wifi](Perks) [free tea](Perks) => count", "not free wifi => drop Perks"],
            [[3]],
        ),
        (SONGS, ["at [Elm](School)'s => list"], [["Rally"]]),
        (SONGS, ["is [Oak](School) [East](League) => check"], [["Hail", "West"]]),
        (
            STAFF,
            ["[welding](Skills) and [sales](Skills) => count", "forget welding => drop Skills"],
            [[3]],
        ),
        (STAFF, ["[welding](Skills) and [sales](Skills) => count", "any => drop Skills"], [[4]]),
        (
            STAFF,
            ["[Ada](First Name) => show Pay", "2 => #2; show Joined"],
            [["Ada", "Marsh", "2025-03-14"]],
        ),
    ],
)
def test_labelled_messages_get_their_rows(rows, lines, expected):
    assert converse(rows, *lines) == expected


@pytest.mark.parametrize(
    ("column", "first", "last"), [("N", "5", "0"), ("N", "0", ""), ("T", "a", "n/a")]
)
def test_how_none_is_written_may_show_only_in_the_last_row(column, first, last):
    cells = [first, *["7" if column == "N" else "b"] * 300, last]
    rows = [{"Name": f"row {place}", column: cell} for place, cell in enumerate(cells)]
    assert converse(rows, f"none => list; empty {column}") == [["row 301"]]


def test_clutter_leaves_a_label_true():
    catalog, grew, strayed = catalog_of(FILMS[:20]), 0, 0
    line = "original rating of [amber door](title) before [1960](year <) => show rating"
    frame = read_frame(line, {"table": list(FILMS[0])})
    for rng in map(random.Random, range(200)):
        cluttered = with_lookalikes(frame, catalog, rng)
        added = [each for each in cluttered.entries if each.slot not in catalog.by_slot]
        labels = [each.label for each in cluttered.entries]
        assert frame.slots() <= cluttered.by_slot.keys() and len(set(labels)) == len(labels)
        assert not any(each.is_naming or "original" in each.label for each in added)
        links = link(frame.message, cluttered)
        strays = with_stray_links(links, frame, cluttered, rng)[len(links) :]
        for stray in strays:
            own = [m for m in frame.mentions if m.slot == cluttered.entries[stray.entry].slot]
            assert not overlaps(stray, own)
        grew, strayed = grew + bool(added), strayed + bool(strays)
    assert grew > 150 and strayed > 50
