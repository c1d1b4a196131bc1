"""The wording of replies, and what follow-ups make of the state."""

from datetime import datetime

import pytest
from talk import COUNT, TODAY, Talk, col, down, records, where

from kbdialog import InputError, KnowledgeBase
from kbdialog.engine.examples import example_questions
from kbdialog.engine.query import Query
from kbdialog.engine.state import Edit, Guess
from kbdialog.kb.values.periods import read_period

SHOPS = records("""
Shop   | Kind    | District | Price  | Opens | Founded    | Delivers
Ada's  | bakery  | Old Town | $4.50  | 07:00 | 2024-04-30 | yes
Brix   | bakery  | Harbour  | $1.2k  | 9am   | 2023-06-01 | no
Cole   | florist | Old Town | $12    | 09:30 | 2024-05-01 | yes
Dune   | bakery  | Old Town | ask us | 08:00 | 2023-06-30 |
Elm    | grocer  | Harbour  | $12.00 | 08:00 | 2022-01-15 | no
Elm    | grocer  | Old Town | $3     | 10:00 | 2021-03-02 | no
Fern   | florist | Harbour  |        | 10:00 | 2020-12-31 | yes
Grove  | bakery  | Harbour  | $7     | 06:00 | 2019-07-04 | no
""")
ADA, BRIX = where(("Shop", "is", "Ada's")), where(("Shop", "is", "Brix"))
OLD_TOWN = where(("District", "is", "Old Town"))
MEAN_PRICE = Query(table="shops", select=[col("Price", aggregate="mean")])
PRICE_OF_COLE = Query(table="shops", select=[col("Price")], where=where(("Shop", "is", "Cole")))
SKIPPED = " I left out 2 shops whose price is empty or unreadable."
UNREAD = " I could not compare 1 shop whose price is unreadable."


@pytest.fixture
def talk():
    return Talk(KnowledgeBase.from_records(SHOPS, "shops"))


# fmt: off
REPLIES = [
    ({"where": OLD_TOWN}, "There are 4 shops in Old Town: Ada's, Cole, Dune and Elm."),
    ({"where": ADA, "select": [col("Opens")]}, "The opening time of Ada's is 07:00."),
    ({"where": BRIX, "select": [col("Price"), col("Kind")]},
     "Brix has the price $1.2k and the kind bakery."),
    ({"where": where(("Price", ">", "1k"))},
     "There is 1 shop with a price over $1,000: Brix (price $1.2k)." + UNREAD),
    ({"where": where(("Founded", "is", "last month"))},
     "There is 1 shop with a date founded in April 2024: Ada's."),
    ({"where": where(("Founded", "is", "last June")), "select": [COUNT]},
     "There are 2 shops with a date founded in June 2023."),
    ({"where": ADA, "check": where(("Delivers", "is", True))},
     "Yes. Ada's is marked yes for “delivers”."),
    ({"where": BRIX, "check": OLD_TOWN}, "No. The district of Brix is Harbour."),
    ({"select": [col("Price", aggregate="sum")]},
     "The total price of the shops is $1,238.50." + SKIPPED),
    ({"select": [col("Price", aggregate="max")]},
     "The highest price of the shops is $1.2k." + SKIPPED),
    ({"order": down("Price"), "nth": 2},
     "Of the shops, 2 tie for the second highest price: Cole (price $12) and Elm (price $12.00)."
     + SKIPPED),
    ({"group": [col("Kind")]}, "The shops have 3 kinds: bakery, florist and grocer."),
    ({"group": [col("Kind")], "select": [COUNT], "having": [COUNT.where(">", 2)]},
     "For the shops, by kind with over 2 shops: bakery (4 shops)."),
    ({"where": [col("Price").where(">").but(than=PRICE_OF_COLE)], "select": [COUNT]},
     "There is 1 shop with a price over that of Cole ($12)." + UNREAD),
    ({"where": [col("Price").where("<").but(than=MEAN_PRICE)], "select": [COUNT]},
     "There are 5 shops with a price under the average price ($206.42)." + UNREAD + SKIPPED),
    ({"where": where(("Kind", "is", "grocer")), "select": [COUNT],
      "guesses": [Guess(typed="veg", value="grocer")]},
     "Taking “veg” as grocer, there are 2 shops with the kind grocer."),
]
REFUSALS = [
    ({"where": where(("Kind", "is", "pharmacy")), "select": [COUNT]}, "no_match",
     "No shop has the kind “pharmacy”. The kinds are bakery, florist and grocer."),
    ({"where": where(("Shop", "is", "Brix", "Zo")), "select": [col("Price")]}, "no_match", "“Zo”"),
    ({"where": where(("District", "is_not", "Harbor"))}, "no_match", "“Harbor”"),
    ({"where": where(("Shop", "is", "Fern")), "select": [col("Price")]}, "no_match",
     "The table gives no price for Fern."),
    ({"where": where(("Shop", "is", "Dune")), "check": where(("Delivers", "is", True))},
     "no_match", "I cannot tell."),
    ({"select": [col("Email")]}, "decline", "no column for “Email”"),
    ({"select": [col("Kind", aggregate="sum")]}, "decline", "not an amount"),
    ({"where": where(("Kind", ">", "b"))}, "decline", "cannot compare the kind"),
    ({"where": where(("Price", "<", "3 kg"))}, "decline", "cannot read “3 kg”"),
    ({"select": [col("Kind"), COUNT]}, "decline", "differs from row to row"),
    ({"act": "unsupported", "words": "a median"}, "decline", "“a median”"),
]
# fmt: on


@pytest.mark.parametrize(("edit", "text"), REPLIES)
def test_an_answer_restates_its_conditions_and_says_what_it_skipped(talk, edit, text):
    assert (talk(**edit), talk.status) == (text, "answer")


@pytest.mark.parametrize(("edit", "status", "text"), REFUSALS)
def test_a_smaller_question_is_never_answered(talk, edit, status, text):
    assert text in talk(**edit) and talk.status == status


def test_a_total_cites_its_column_and_a_cell_its_row(talk):
    talk(select=[col("Price", aggregate="mean")], where=BRIX)
    cited = [(c["source"], c["table"], c["column"]) for c in talk.reply["citations"]]
    assert cited == [("user", "shops", "Shop"), ("computed", "shops", "Price")]
    talk(select=[col("Kind")])
    assert talk.reply["rows"] == [SHOPS[1]]
    assert talk.reply["result"] == {
        "columns": ["Shop", "Kind"],
        "rows": [["Brix", "bakery"]],
        "total": 1,
    }


def test_conditions_are_added_changed_widened_and_dropped(talk):
    talk(where=OLD_TOWN)
    assert talk.names(where=where(("Kind", "is", "bakery"))) == ["Ada's", "Dune"]
    assert talk.names(where=where(("District", "is", "Harbour"))) == ["Brix", "Grove"]
    assert talk.names(where=where(("Kind", "is", "florist")), widen=True) == [
        "Brix",
        "Fern",
        "Grove",
    ]
    assert talk.names(where=where(("Price", ">", 5))) == ["Brix", "Grove"]
    assert talk.names(where=where(("Price", "<", 100))) == ["Grove"]
    assert talk.names(where=where(("Price", "<", 5)), drop=[col("District")]) == ["Ada's"]
    assert talk.rows(select=[COUNT]) == [[1]]
    assert talk.rows(fresh=True, select=[COUNT]) == [[8]]


def test_the_same_is_asked_of_another_row_whatever_found_the_first(talk):
    talk(where=OLD_TOWN + where(("Kind", "is", "florist")), select=[col("Opens")])
    assert talk.rows(where=BRIX) == [["Brix", "9am"]]


def test_it_them_and_places_in_a_list(talk):
    talk(where=where(("Kind", "is", "bakery")), order=down("Opens"), top=3)
    assert talk.rows(refer=2, select=[col("District")]) == [["Dune", "Old Town"]]
    assert talk.rows(refer="it", select=[col("Founded")]) == [["Dune", "2023-06-30"]]
    assert talk.rows(refer=-1) == [["Ada's", "2024-04-30"]]
    assert talk.rows(refer="them", select=[col("Price", aggregate="sum")]) == [[1204.5]]


def test_a_group_can_be_followed_up(talk):
    talk(group=[col("Kind")], select=[COUNT], where=OLD_TOWN)
    assert talk.rows(order=down(aggregate="count"), top=1) == [["bakery", 2]]
    assert talk.names(refer="it", select=[]) == ["Ada's", "Dune"]


def test_a_page_may_hold_one_row(talk):
    talk.options["max_rows"] = 1
    assert "This is the first: " in talk() and "This is number 2: " in talk(more=True)


def test_an_unknown_name_is_not_said_to_be_a_shops_shop():
    talk = Talk([{"Shop": "Elm", "Kind": "toys"}, {"Shop": "Fern", "Kind": "toys"}])
    assert talk(where=where(("Shop", "is", "Oak"))).startswith("There is no shop called “Oak”.")


def test_pages_follow_one_another(talk):
    talk.options["max_rows"] = 5
    assert "There are 8 shops. These are the first 5" in talk()
    assert talk.names(more=True) == ["Elm", "Fern", "Grove"]
    assert talk(more=True) == "There are no more to show."


def test_it_with_no_row_or_several_is_asked_back(talk):
    assert talk(refer="it", select=[col("Opens")]) == "Which shop do you mean?"
    assert talk.rows(where=BRIX) == [["Brix", "9am"]]
    talk(fresh=True, where=where(("Kind", "is", "florist")))
    assert talk(refer="it", select=[col("Opens")]) == "Which shop do you mean: Cole or Fern?"
    assert talk.rows(choose=2) == [["Fern", "10:00"]]


@pytest.mark.parametrize(
    ("answer", "times"),
    [
        ({"choose": 1}, ["08:00"]),
        ({"choose": 3}, ["08:00", "10:00"]),
        ({"where": OLD_TOWN}, ["10:00"]),
    ],
)
def test_namesakes_are_asked_back(talk, answer, times):
    assert talk(where=where(("Shop", "is", "Elm")), select=[col("Opens")]) == (
        "There are 2 shops called Elm. "
        "Do you mean Elm (district Harbour), Elm (district Old Town) or all of them?"
    )
    assert [time for _, time in talk.rows(**answer)] == times


def test_a_namesake_to_compare_with_is_asked_back(talk):
    elm = Query(table="shops", select=[col("Price")], where=where(("Shop", "is", "Elm")))
    talk(where=[col("Price").where(">").but(than=elm)])
    assert talk.status == "clarify" and talk.names(choose=1) == ["Brix"]


def test_two_readings_are_asked_back(talk):
    readings = [Edit(where=ADA, select=[col(name)]) for name in ("Opens", "Founded")]
    assert talk(*readings) == "Do you mean the opening time or the date founded?"
    assert talk.rows(choose=2) == [["Ada's", "2024-04-30"]]


def test_a_declined_message_keeps_the_state_unless_it_named_another_row(talk):
    talk(where=ADA, select=[col("Price")])
    before = talk.state
    talk(refer="it", select=[col("Email")])
    assert talk.state == before
    talk(where=BRIX, select=[col("Email")])
    assert talk(refer="it", select=[col("Opens")]) == "Which shop do you mean?"


def test_a_row_is_remembered_by_what_it_is_and_not_where(talk):
    talk(where=OLD_TOWN)
    edited = Talk(KnowledgeBase.from_records([r | {"Opens": "5am"} for r in SHOPS[::-1]], "shops"))
    edited.state = talk.state
    assert edited.rows(refer=2, select=[col("Opens")]) == [["Cole", "5am"]]


def test_the_questions_that_help_suggests_have_answers(talk):
    text = talk(act="help")
    with talk.engine.source.view().connect() as session:
        examples = list(example_questions(session, session.schema.tables["shops"]))
    assert len(examples) == 4 and "What is the price of Ada's?" in text
    for example in examples:
        talk(example.edit)
        assert talk.status == "answer"


def test_dates_of_unknown_order_are_not_compared():
    days = records("Name | Day\nA | 03/04/2024\nB | 05/06/2024")
    march = {"where": where(("Day", "is", "2024-03"))}
    assert "`date_order`" in Talk(days)(**march)
    settings = {"tables": {"table": {"columns": {"Day": {"date_order": "MDY"}}}}}
    assert Talk(days, settings).names(**march) == ["A"]


def test_odd_headers_and_cells_stay_text():
    headers = ['a"; DROP TABLE t; --', "50% (x)", "%(p)s", "?", "Name (value)", "NAME_"]
    cells = ["{items}", "'; --", "\\", "100%", "a\nb", "🙂"]
    rows = [{"Name": "x"} | dict(zip(headers, cells, strict=True)), {"Name": "y"}]
    talk = Talk(rows, {"tables": {"table": {"naming_columns": ["Name"]}}})
    for header, cell in zip(headers, cells, strict=True):
        conditions = where((header, "is_exactly", cell), (header, "contains", cell))
        assert talk.rows(fresh=True, where=conditions, select=[col(header)]) == [["x", cell]]
        assert cell in talk.reply["text"]


def nested(depth):
    query = {"table": "shops", "select": [{"column": "Price"}]}
    for _ in range(depth):
        query = query | {"where": [{"column": "Price", "than": query}]}
    return query


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ("SELECT 1", "must be a JSON object"),
        ({"query": None}, "no valid format version"),
        ({"version": 2}, "Upgrade kbdialog"),
        ({"version": 1, "sql": "SELECT 1"}, "damaged at `sql`"),
        ({"version": 1, "query": {"table": "shops", "top": -1}}, "damaged at `query.top`"),
        ({"version": 1, "query": {"table": "x" * 3_000_000}}, "past the limit"),
        ({"version": 1, "query": nested(200)}, "damaged"),
    ],
)
def test_a_state_from_outside_is_checked(talk, state, message):
    with pytest.raises(InputError, match=message):
        talk.engine.respond(Edit(), state)


def test_a_version_1_state_keeps_its_meaning(talk):
    identity = [{"column": "Shop", "table": "shops", "operator": "is_exactly", "values": ["Cole"]}]
    query = {"table": "shops", "where": [{"column": "Price", "operator": "<", "values": [20]}]}
    talk.state = {"version": 1, "query": query, "shown": [identity], "total": 1, "focus": identity}
    assert talk.rows(refer="it", select=[col("Kind")]) == [["Cole", "florist"]]


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("yesterday", "2024-05-14"),
        ("last quarter", "2024-Q1"),
        ("last week", "2024-05-06/2024-05-12"),
        ("last May", "2023-05"),
        ("next January", "2025-01"),
        ("this year", "2024"),
        ("the past 3 months", "2024-02-16/2024-05-15"),
        ("Dec 2023", "2023-12"),
        ("1 March 2020 2pm", "2020-03-01T14:00"),
    ],
)
def test_periods_are_pinned_by_the_clock(text, iso):
    assert read_period(text, TODAY).iso() == iso
    assert read_period(iso, datetime(1999, 1, 1)) == read_period(text, TODAY)


def test_no_group_has_the_most_where_no_row_matches(talk):
    most = {"group": [col("Kind")], "order": down(aggregate="count"), "top": 1}
    text = talk(where=where(("Price", ">", 5000)), **most)
    assert "with a price over $5,000, none has a claim to the most shops." in text
