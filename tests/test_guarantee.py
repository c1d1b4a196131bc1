"""Facts reach a reply only through slots, even when an untrained model samples at random."""

import re

import pytest
import torch
from tiny import fit, replies, synthetic
from transformers import set_seed

from kbdialog import KnowledgeBase
from kbdialog.data.replies import Fact
from kbdialog.kb.text import DENIAL, NUMBER_WORDS, WORD, search_key
from kbdialog.models.common.guard import FactGuard, ReplyWords
from kbdialog.models.common.vocabulary import Vocabulary, build_tokenizer


def as_number(text):
    return NUMBER_WORDS.get(text.lower()) or int(text)


@pytest.mark.parametrize(
    ("variant", "is_synthetic"),
    [("eco-default", False), ("eco-default", True), ("cmet-default", False)],
)
def test_every_value_and_number_is_cited_exactly(variant, is_synthetic, histories, kb):
    dialogues = synthetic(kb, 300) if is_synthetic else None
    # These rows are spelt in words that the model may write.
    spellable = [{"name": "The Food", "cuisine": "Meal"}, {"name": "Is-The", "price": "sorry"}]
    table = KnowledgeBase.from_records([*kb.to_records(), *spellable])
    keys = {search_key(cell) for row in table.to_records() for cell in row.values()} - {""}
    set_seed(0)
    sampling = {"do_sample": True, "temperature": 20.0, "top_k": 0, "num_return_sequences": 25}
    sampled = replies(fit(variant, kb, dialogues), histories, kb=table, **sampling)

    assert sum(len(reply["citations"]) for reply in sampled) > 100
    for number, reply in enumerate(sampled):
        text, plain, position = reply["text"], [], 0
        said = search_key(" ".join(m.content for m in histories[number // 25] if m.role == "user"))
        for citation in reply["citations"]:
            cited = text[citation["start"] : citation["end"]]
            if citation["source"] == "table":
                assert cited and cited == reply["rows"][citation["row"]][citation["column"]]
            elif citation["source"] == "count":
                assert 0 <= as_number(cited) <= len(table.to_records())  # the next test has which
            else:
                assert citation["source"] == "user" and search_key(cited) in said
            plain.append(text[position : citation["start"]])
            position = citation["end"]
        for stretch in [*plain, text[position:]]:
            words = WORD.findall(stretch.lower())
            runs = {
                "".join(words[i:j]) for i in range(len(words)) for j in range(i + 1, len(words) + 1)
            }
            assert not re.search(r"\d", stretch) and runs.isdisjoint({*keys, *NUMBER_WORDS}), (
                stretch
            )


def test_a_search_is_counted_exactly_and_never_denied_if_it_finds_rows(kb):
    model = fit("eco-default")
    set_seed(0)
    inputs = model.processor(["any thai place?"] * 200)
    output = model.generate(
        **inputs, do_sample=True, temperature=20.0, top_k=0, return_dict_in_generate=True
    )
    denies, counts = {True: [], False: []}, {True: set(), False: set()}
    for reply, entity in zip(
        output.replies, model.processor.batch_decode(output.entities), strict=True
    ):
        is_found = "<user1:cuisine>" in entity and "<row:none>" in entity
        denies[is_found].append(bool(DENIAL.search(reply["text"])))
        for each in (c for c in reply["citations"] if c["source"] == "count"):
            count = as_number(reply["text"][each["start"] : each["end"]])
            counts["<user1:cuisine>" in entity].add(count)
    cuisines = [row["cuisine"].lower() for row in kb.to_records()]
    assert counts == {True: {cuisines.count("thai")}, False: {len(cuisines)}}
    assert len(denies[True]) > 10 and not any(denies[True]) and any(denies[False])


@pytest.fixture
def vocabulary():
    return Vocabulary(build_tokenizer([" it is a an rice house , two 42 $"], 1), whole_words=True)


def test_the_guard_bans_only_the_word_that_would_finish_a_value(vocabulary):
    words = ReplyWords(vocabulary, vocabulary.encode(" it rice house , two 42"))
    guard = FactGuard(words, [words.completions(["ricehouse"])], [[7]], required=[[7]])

    def allowed(ids):
        scores = guard(torch.tensor([ids]), torch.zeros(1, len(vocabulary.tokenizer)))
        return set(scores[0].isfinite().nonzero()[:, 0].tolist())

    assert allowed(vocabulary.encode(" it")) == {7, *vocabulary.encode(" it rice house ,")}
    assert allowed(vocabulary.encode(" rice ,")) == {7, *vocabulary.encode(" it rice ,")}
    assert vocabulary.eos in allowed([7])


@pytest.mark.parametrize(
    ("before", "value", "expected"),
    [(" is a", "Italian", " is an "), (" is an", "European", " is a "), (" is $", "8", " is $")],
)
def test_a_slot_fits_the_word_before_it(vocabulary, before, value, expected):
    ids = vocabulary.encode(before)
    assert vocabulary.fill([*ids, 0], {len(ids): Fact(value, "table")})[0] == expected
