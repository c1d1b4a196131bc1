"""ECO's default recipe: labels from matching, the table's part in a turn, and a trained model."""

import json

import pytest
from tiny import draw, fit, replies, teach

from kbdialog import KnowledgeBase
from kbdialog.data.dialogues import Dialogue, Message
from kbdialog.data.sample import sample_dialogues
from kbdialog.kb.table import Table
from kbdialog.models.common.processing import IGNORED
from kbdialog.models.eco.query.labels import Labeller
from kbdialog.models.eco.query.plans import Query
from kbdialog.models.eco.query.slots import facts

OFFER = ["Any cheap thai place?", "Juniper Kitchen is in the harbour."]


def conversation(*texts):
    return [Message(("user", "assistant")[i % 2], text) for i, text in enumerate(texts)]


def scheme_of(model):
    return model.processor._ground(model.processor.kb)


def last_label(scheme, messages):
    *_, turn = Labeller(scheme.planner).label(Dialogue(messages))
    return turn.plan.query.conditions, turn.plan.handle, turn.sketch and "".join(turn.sketch)


@pytest.fixture(scope="module")
def scheme():
    return scheme_of(fit("eco-default", dialogues=sample_dialogues(200)))


THAI, CHEAP = ("cuisine", "is", "thai"), ("price", "is", "cheap")


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (OFFER, ([THAI, CHEAP], "next", "[name] is in the[district].")),
        ([*OFFER, "Phone?", "It is 555 0141."], ([THAI, CHEAP], "recent1", " It is[phone].")),
        (
            [*OFFER, "Any price is fine. Another?", "Lemongrass Loft is expensive."],
            ([THAI], "next", "[name] is[price]."),
        ),
        (
            ["Thai food?", "There are two. Any area?"],
            ([THAI], "none", " There are<count:words>. Any area?"),
        ),
        (["Thai food?", "There are 7. Any area?"], ([THAI], "none", " Any area?")),
        (
            ["Thai food?", "Juniper Kitchen or Lemongrass Loft."],
            ([THAI], "next", "[name] or<row2:name>."),
        ),
        (
            ["I would like a martian restaurant.", "No martian food, sorry."],
            ([("cuisine", "is", "martian")], "none", " No[cuisine] food, sorry."),
        ),
        ([*OFFER, "Phone?", "It is 555-9999. Enjoy!"], ([THAI, CHEAP], "none", None)),
    ],
    ids=[
        "offer",
        "follow-up",
        "dropped",
        "count",
        "wrong count",
        "list",
        "unknown word",
        "misspelt phone",
    ],
)
def test_labels_come_from_matching_values(scheme, texts, expected):
    assert last_label(scheme, conversation(*texts)) == expected


def test_a_reply_that_denies_a_match_is_not_learnt_from(scheme):
    def labels(*texts):
        return list(Labeller(scheme.planner).label(Dialogue(conversation(*texts))))

    assert not labels("Thai food?", "Sorry, there isn't any.")
    assert labels("Any expensive korean place?", "Sorry, there isn't any.")


def choices(scheme, *texts):
    """The rows open to a query that keeps each column's newest value."""
    tracked = scheme.tracker.read(conversation(*texts))
    options = {column: found[0] for column, found in scheme.planner.options(tracked).items()}
    result = scheme.planner.run(Query("restaurants", options), tracked)
    return {
        handle: scheme.kb.record(rows[0])["name"] for handle, rows in result.choices.items() if rows
    }


def test_the_row_is_limited_to_the_matches(scheme):
    assert choices(scheme, "Any expensive thai place?") == {"next": "Lemongrass Loft"}
    assert choices(scheme, "Any expensive korean place?") == {}
    assert choices(scheme, *OFFER, "Something expensive, then.") == {"next": "Lemongrass Loft"}


def test_a_follow_up_stays_on_the_row_under_discussion(scheme):
    assert choices(scheme, *OFFER, "And the phone?") == {"recent1": "Juniper Kitchen"}
    assert choices(scheme, *OFFER, "Tell me about Seoul Fire.")["recent1"] == "Seoul Fire"


def test_a_constraint_lapses_once_a_row_that_breaks_it_is_offered(scheme):
    texts = ["Any cheap korean place?", "Seoul Fire is moderate.", "And the phone?"]
    assert choices(scheme, *texts) == {"recent1": "Seoul Fire"}


def test_times_are_compared_tables_are_chosen_and_tools_are_cited(kb):
    rows = [
        [f"TR{hour}{way}", way, f"{hour}:15", f"{hour}:55"]
        for hour in range(6, 20)
        for way in ("ely", "york")
    ]
    trains = Table("train", ["id", "to", "leaves", "arrives"], rows)
    booked = [
        *conversation("A train to Ely after 9:00, please.", "TR9ely leaves at 9:15.", "Book it."),
        Message("tool", json.dumps({"reference": "ab12cd34"})),
        Message("assistant", "Done: ab12cd34."),
    ]
    by_arrival = conversation("A train to York by 12:00.", "TR11york gets in at 11:55.")
    both = KnowledgeBase([*kb.tables.values(), trains])
    scheme = scheme_of(fit("eco-default", both, [Dialogue(booked), Dialogue(by_arrival)]))

    to_ely = [("to", "is", "ely"), ("leaves", "from", 540)]
    assert last_label(scheme, booked[:2]) == (to_ely, "next", "[id] leaves at[leaves].")
    assert last_label(scheme, booked)[2] == " Done:<tool:reference>."
    assert last_label(scheme, by_arrival)[0] == [("to", "is", "york"), ("arrives", "upto", 720)]
    turn = next(Labeller(scheme.planner).label(Dialogue(by_arrival)))
    assert both.record(turn.plan.result.choices["next"][0])["id"] == "TR11york"  # the nearest

    named = scheme.tracker.read(conversation("A train to Juniper Kitchen?"))
    offered = scheme.planner.run(Query("train", {}), named).choices.values()
    assert {row.table for rows in offered for row in rows} == {"train"}


def answer(model, *texts, kb=None):
    return replies(model, conversation(*texts), kb=kb, num_beams=3)[0]


@pytest.fixture(scope="module")
def trained():
    """A tiny ECO that has learnt the sample's kind of conversation."""
    dialogues = sample_dialogues(300)
    return teach(fit("eco-default", dialogues=dialogues), dialogues, steps=400)


def test_a_trained_model_offers_follows_up_and_admits_no_match(trained):
    offer = answer(trained, "I am looking for a cheap italian restaurant.")
    assert offer["text"] == "Forno Rosso serves italian food in the old town district."
    detail = answer(trained, "Any cheap italian place?", offer["text"], "What is the phone number?")
    assert detail["text"] == "The phone number is 555-0107."
    assert detail["citations"] == [
        {"start": 20, "end": 28, "source": "table", "row": 0, "column": "phone"}
    ]
    unknown = answer(trained, "I am looking for a Martian restaurant.")
    assert (unknown["text"], unknown["rows"]) == ("Sorry, I know of no Martian restaurant.", [])


def test_a_trained_model_follows_edits_and_keeps_cells_as_text(trained, kb):
    added = {"name": "</s> [phone] Bar", "cuisine": "Nepali", "district": "harbour"}
    reply = answer(trained, "I would like a nepali restaurant.", kb=[*kb.to_records(), added])
    assert reply["text"] == "</s> [phone] Bar serves Nepali food in the harbour district."
    without = [row for row in kb.to_records() if row["name"] != "Forno Rosso"]
    assert answer(trained, "I am looking for a cheap italian restaurant.", kb=without)["rows"] == []


@pytest.mark.parametrize("skipped", [[1], [0, 1, 2]], ids=["one turn", "every turn"])
def test_a_turn_without_a_reply_trains_the_entity_stage_alone(dialogues, skipped):
    model = fit("eco-default")
    turns = draw(model, dialogues[:2])[:3]

    def losses(chosen):
        output = model(**model.processor.collate(chosen), num_items_in_batch=1)
        return output.entity_loss.item(), output.reply_loss.item()

    mute = [turn | {"labels": [IGNORED]} if n in skipped else turn for n, turn in enumerate(turns)]
    replied = sum(losses([turn])[1] for n, turn in enumerate(turns) if n not in skipped)
    assert losses(mute) == pytest.approx((losses(turns)[0], replied), rel=1e-4)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Any expensive korean place?", ["0"]),
        ("Any expensive thai place?", ["1"]),
        ("Any thai place?", ["2", "two"]),
    ],
)
def test_only_a_plural_count_can_be_spelt_in_words(scheme, question, expected):
    *_, turn = Labeller(scheme.planner).label(Dialogue(conversation(question, "Let me see.")))
    found = facts(turn.plan, turn.tracked, scheme.tracker).values()
    assert [fact.text for fact in found if fact.source == "count"] == expected
