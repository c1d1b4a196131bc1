"""The shipped checkpoint, on tables that it never saw. Its base encoder is downloaded."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from transformers import pipeline

from kbdialog import InputError, KnowledgeBase
from kbdialog.data.frames import Frame, Mention, Slot
from kbdialog.engine.engine import Engine
from kbdialog.engine.state import Edit, State
from kbdialog.models.parser.assistant import Assistant
from kbdialog.models.parser.readings import REFUSED, Reading
from kbdialog.models.parser.shipped import SHIPPED

SHOPS = Path(__file__).parents[2] / "examples/shops.csv"
BEST = [["Petal Pusher", "4.9"]]


@pytest.fixture(scope="module")
def bot():
    return pipeline("kb-dialogue", kb=SHOPS, clock=lambda: datetime(2025, 9, 1))


def converse(bot, *messages, with_state=True, **options):
    history = []
    for message in messages:
        history.append({"role": "user", "content": message})
        reply = bot(history, **options)
        state = {"state": json.loads(json.dumps(reply["state"]))} if with_state else {}
        history.append({"role": "assistant", "content": reply["text"], **state})
    return reply


def test_the_package_carries_a_small_delta_with_its_card():
    assert {file.name for file in SHIPPED.iterdir()} == {
        "README.md",
        "config.json",
        "delta.safetensors",
    }
    assert (SHIPPED / "delta.safetensors").stat().st_size < 25e6


@pytest.mark.parametrize(
    ("messages", "rows"),
    [
        (["any bakery in Old Town?"], [["Crumb Corner"], ["The Proving Drawer"]]),
        (["phone number for dog ear"], [["Dog-Ear Books", "555-0105"]]),
        (["how many shops have rating >= 4.5?"], [[7]]),
        (["which district has the most shops?"], [["Old Town", 6]]),
        (["list the bakeries", "phone of the second one"], [["Rye and Shine", "555-0102"]]),
        (["rating of The Proving Drawer", "which shops are rated higher than that?"], BEST),
        (["what is its phone number?", "Crumb Corner"], [["Crumb Corner", "555-0101"]]),
    ],
)
def test_it_answers_alike_from_a_state_and_by_replaying(bot, messages, rows):
    reply = converse(bot, *messages)
    assert reply["result"]["rows"] == rows
    assert converse(bot, *messages, with_state=False) == reply


@pytest.mark.parametrize(
    "message",
    [
        "how many pharmacies are there?",
        "how many restaurants are in Harbour?",
        "best rated dentist",
        "how many shops close after 9:00?",
        "phone of Blue Dragon",
        "who owns Crumb Corner?",
        "what is the median rating?",
        "which shops are rated higher than those?",
        "book me in for Friday",
        "what's the capital of Peru?",
        "bakery " * 200,
        pytest.param(f"list the bakeries {'0' * 3000}", id="one long word"),
    ],
)
def test_it_does_not_answer_what_the_table_cannot(bot, message):
    assert bot(message)["status"] in ("no_match", "decline")


@pytest.mark.parametrize(
    ("message", "offered"),
    [
        ("phone of Wild Stem", "the phone of the shops called Wild Stem"),
        ("how many bakeries are there?", "the number of shops with the kind bakery"),
        ("average rating by district", "the average rating of the shops by district"),
        ("which shop has the highest rating?", "the shop with the highest rating"),
    ],
)
def test_an_unsure_reading_is_offered_and_run_only_after_a_yes(bot, message, offered):
    unsure = converse(bot, message, min_confidence=1)
    assert (unsure["status"], unsure["result"]) == ("decline", None)
    assert f"Do you want {offered}?" in unsure["text"]
    for with_state in (True, False):
        taken = converse(bot, message, "Yes, please!", min_confidence=1, with_state=with_state)
        assert taken["text"] == bot(message)["text"]
    for replies in (["no"], ["thanks", "yes"]):
        assert converse(bot, message, *replies, min_confidence=1)["result"] is None


def test_a_row_that_an_offer_picked_does_not_replace_its_list(bot):
    history = []
    for least, message in [(None, "list the bakeries"), (1, "phone of the second one"), (1, "yes")]:
        history.append({"role": "user", "content": message})
        reply = bot(history, min_confidence=least)
        history.append({"role": "assistant", "content": "", "state": reply["state"]})
    assert reply["result"]["rows"] == [["Rye and Shine", "555-0102"]]
    assert bot([*history, {"role": "user", "content": "and the last one?"}])["status"] == "decline"


def test_an_offer_is_run_within_the_scope(bot):
    state = bot("phone of Crumb Corner", min_confidence=1)["state"]
    history = [{"role": "assistant", "content": "", "state": state}]
    history.append({"role": "user", "content": "yes"})
    assert "555-0101" in bot(history)["text"]
    assert bot(history, scope={"District": "Harbour"})["status"] == "no_match"


def test_a_follow_up_to_a_question_that_was_not_understood_is_not_answered(bot):
    history = [{"role": "user", "content": "list the bakeries"}]
    for sureness, message in ((None, "list the florists"), (1, "only the ones in Harbour")):
        reply = bot(history, min_confidence=sureness)
        history.append({"role": "assistant", "content": reply["text"], "state": reply["state"]})
        history.append({"role": "user", "content": message})
    offer = "Do you want the shops in Harbour with the kind florist?"
    reply = bot(history)
    assert reply["status"] == "decline" and offer in reply["text"]
    del history[-2]["state"]["offer"]
    assert "in full" in bot(history)["text"]


def test_a_follow_up_to_a_missing_column_does_not_repeat_an_older_question(bot):
    older, follow_up = "phone of Wild Stem", "what about Flour Yard?"
    assert converse(bot, older, follow_up)["result"]["rows"] == [["Flour Yard", "555-0104"]]
    assert converse(bot, older, "who owns Crumb Corner?", follow_up)["status"] == "decline"


@pytest.mark.parametrize(("request_", "status"), [("check", "answer"), ("new", "clarify")])
def test_it_keeps_its_row_unless_a_declined_message_may_have_picked_another(bot, request_, status):
    assistant = Assistant(bot.model, Engine(SHOPS))
    state = State.from_json(assistant.reply("phone of Wild Stem", State())["state"])
    district = Mention(0, 7, Slot("shops", "District"))
    frame = Frame("Harbour", context="keep", refer="it", request=request_, mentions=[district])
    unsure = Reading(frame, REFUSED, [Edit(act="not_understood")])
    state = State.from_json(assistant.act_on(unsure, state, None, 10)["state"])
    assert assistant.reply("what is its rating?", state)["status"] == status


def test_related_tables_and_dates_in_a_database(bot, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript(
            "CREATE TABLE regions (id INTEGER PRIMARY KEY, name TEXT);"
            "CREATE TABLE sales (id INTEGER PRIMARY KEY, region_id REFERENCES regions(id),"
            " SaleDate DATE, amount REAL);"
            "INSERT INTO regions VALUES (1, 'North'), (2, 'South');"
            "INSERT INTO sales VALUES (1, 1, '2025-06-03', 5), (2, 2, '2025-06-09', 4),"
            " (3, 2, '2025-07-01', 9), (4, 1, '2025-06-20', 2);"
        )
    reply = bot("total amount of sales in North last June", kb=tmp_path / "a.db")
    assert reply["result"]["rows"] == [[7]]


def test_a_sales_file_is_ranked_by_its_total_in_a_month(bot, tmp_path):
    (path := tmp_path / "sales.csv").write_text(
        "Date,Region,Product,Units\n"
        "2025-05-28,East,Kettle,90\n2025-06-02,North,Kettle,4\n2025-06-05,South,Toaster,30\n"
        "2025-06-11,North,Toaster,6\n2025-06-17,East,Blender,12\n2025-06-23,North,Blender,3\n"
        "2025-06-30,South,Kettle,8\n2025-07-04,North,Toaster,70\n2025-07-19,East,Kettle,5\n"
    )
    reply = bot("which region sold the most last June?", kb=path)
    assert reply["result"]["rows"] == [["South", 38]]


def test_two_hundred_columns_and_thirty_tables(bot, tmp_path):
    rows = KnowledgeBase.from_file(SHOPS).to_records()
    wide = [
        row | {f"measure_{n}": str(n + place) for n in range(200)} for place, row in enumerate(rows)
    ]
    paths = [tmp_path / f"ledger_{n}.csv" for n in range(29)]
    for n, path in enumerate(paths):
        path.write_text(f"account_{n},balance_{n}\nA{n}-1,5\nA{n}-2,7\n")
    for kb in (wide, [SHOPS, *paths]):
        reply = bot("what is the rating of Crumb Corner?", kb=kb)
        assert reply["result"]["rows"] == [["Crumb Corner", "4.6"]]


def test_scope_rows_and_threshold_are_per_call(bot):
    assert bot("phone of Crumb Corner", scope={"District": "Harbour"})["status"] != "answer"
    assert len(bot("list the bakeries", max_rows=2)["result"]["rows"]) == 2
    assert bot("list the bakeries", min_confidence=1)["status"] == "decline"
    strict = pipeline("kb-dialogue", model=bot.model, kb=SHOPS, settings={"min_confidence": 1})
    assert strict("list the bakeries")["status"] == "decline"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_beams": 2}, "num_beams"),
        ({"max_rows": 0}, "max_rows"),
        ({"min_confidence": "x"}, "0 to 1"),
    ],
)
def test_a_bad_option_is_named(bot, options, message):
    with pytest.raises(InputError, match=message):
        bot("hello", **options)


def test_threads_get_the_same_replies(bot):
    messages = ["any florist?", "rating of Wild Stem", "how many shops deliver?", "hello"] * 3
    with ThreadPoolExecutor(4) as pool:
        threaded = [reply["text"] for reply in pool.map(bot, messages)]
    assert threaded == [reply["text"] for reply in bot(messages)]


def test_ask_and_chat_need_no_checkpoint(run):
    status, printed, _ = run("ask", "--kb", SHOPS, "--json", "phone of Crumb Corner")
    assert not status and "555-0101" in json.loads(printed)["text"]
    status, printed, _ = run("chat", "--kb", SHOPS, typed="list the bakeries\nhow many?\n")
    assert not status and "bot: There are 4 shops" in printed.split("row:")[-1]
    assert "--kb" in run("chat")[2]
