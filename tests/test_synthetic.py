"""Dialogues made from a table, and the plans that a model learns from them."""

import random
from dataclasses import replace

import pytest
from tiny import batch, fit, replies, synthetic, teach

from kbdialog import KnowledgeBase
from kbdialog.data.dialogues import Message
from kbdialog.data.replies import compose
from kbdialog.data.sample import sample_dialogues
from kbdialog.kb.query import Order
from kbdialog.kb.table import Table
from kbdialog.models.eco.query.act_labels import label_acts
from kbdialog.models.eco.query.plans import Plan, Query
from kbdialog.training.batching import mix

BIKES = Table(
    "bikes",
    ["Model", "Type", "Price", "Pickup time", "Electric"],
    [
        ["Swift Comet", "Road bike", "$900", "09:00", "No"],
        ["Dusty Mule", "Cargo", "$2,400", "14:30", "Yes"],
        ["Little Wren", "Road bike", "$350", "18:00", "No"],
        ["Night Heron", "Road bike", "", "10:15", "Yes"],
        ["Iron Goat", "Cargo", "$1,200", "16:00", "No"],
    ],
)
ODD_TABLES = {
    "one cell": [Table("t", ["name"], [["Ada"]])],
    "numbers": [Table("t", ["a", "b"], [[str(n), str(n * 1.5 - 4)] for n in range(9)])],
    "patterns": [Table("(t|u)", ["{name}", "<is>"], [["(a|b) {x}", "<want>"], ["</s>", "{it}"]])],
    "punctuation": [Table("t", ["#", "%", "?"], [["Ada", "-", "5"], ["Brix", "x y", "0"]])],
    "not latin": [Table("店", ["名前", "町"], [["さくら", "京都"], ["うめ", "京都"]])],
    "sparse": [Table("t", ["name", "town"], [["Ada", ""], ["", "Ely"], ["Ada", "York"]])],
    "several": [BIKES, Table("shops", ["name", "Type"], [["Ada", "Cargo"], ["Brix", "Cargo"]])],
}


@pytest.fixture(scope="module")
def bikes():
    return KnowledgeBase([BIKES])


@pytest.fixture(scope="module")
def made(bikes):
    return synthetic(bikes, 1000)


@pytest.fixture(scope="module")
def computing(bikes, made):
    return fit("eco-default", bikes, made)


def test_the_seed_alone_decides_the_dialogues(bikes):
    first, again, other = (synthetic(bikes, 50, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_every_move_and_operator_occurs_unless_the_model_cannot_compute(bikes, made):
    def kinds(dialogues):
        acts = [act for dialogue in dialogues for act in dialogue.acts]
        return {act.move for act in acts} | {c.operator for act in acts for c in act.conditions}

    plain = {"none", "offer", "another", "about", "is"}
    computed = {"count", "list", "rest", "under", "over", "upto", "from", "between", "not"}
    assert kinds(made) == plain | computed
    assert kinds(synthetic(bikes, 300, computes=False)) == plain


def test_nearly_every_turn_has_a_legal_path_that_reads_back_as_its_query(computing, made):
    kept = 0
    for dialogue in made:
        scheme = computing.processor._ground(dialogue.kb)
        for tracked, plan, sketch in label_acts(scheme.planner, dialogue):
            paths, kept = scheme.paths(tracked), kept + 1
            path = paths.spell(plan.query)
            assert all(token in legal for token, legal in zip(path, paths.menu(), strict=True))
            found = {each.handle: each for each in paths.plans(path).values()}
            assert found[plan.handle].query == plan.query
            slots = set(scheme.vocabulary.encode_sketch(sketch)) & scheme._markers
            assert slots <= paths.fillings(plan).keys()
    assert kept > 0.97 * sum(len(dialogue.acts) for dialogue in made)


@pytest.mark.parametrize("name", ODD_TABLES)
@pytest.mark.parametrize("variant", ["eco-default", "cmet-default"])
def test_any_table_gives_dialogues_to_train_on(variant, name):
    kb = KnowledgeBase(ODD_TABLES[name])
    dialogues = synthetic(kb, 120, computes=variant == "eco-default")
    model = fit(variant, kb, dialogues, max_reply_length=40)
    assert model(**batch(model, dialogues)).loss.isfinite()
    sampling = {"do_sample": True, "temperature": 20.0, "top_k": 0}
    sampled = replies(model, ["Any under 3 in Ely?"] * 60, **sampling)
    cited = [(reply, each) for reply in sampled for each in reply["citations"]]
    quoted = {r["text"][c["start"] : c["end"]] for r, c in cited if c["source"] == "table"}
    cells = {cell for table in ODD_TABLES[name] for row in table.rows for cell in row}
    assert quoted and quoted <= cells


def test_real_and_synthetic_dialogues_train_together(kb):
    dialogues = [*sample_dialogues(10), *synthetic(kb, 60)]
    model = fit("eco-default", kb, dialogues)
    examples = model.processor.examples(dialogues)
    assert len(examples) > 0.95 * sum(len(dialogue.replies()) for dialogue in dialogues)
    inputs = model.processor.collate([e.draw(random.Random(0)) for e in examples[::8]])
    before = model(**inputs).loss
    teach(model, dialogues, steps=10)
    assert model(**inputs).loss < 0.8 * before


@pytest.mark.parametrize(("real", "repeats"), [(2, 10), (20, 2), (500, 1)])
def test_a_few_real_turns_are_repeated(real, repeats):
    assert mix(["real"] * real, ["made"] * 100).count("real") == real * repeats


def run_query(model, texts, conditions, handle, order=None):
    """What the slots hold when the decoder picks these conditions and this row."""
    scheme = model.processor._ground(model.processor.kb)
    roles = ("user", "assistant")
    tracked = scheme.tracker.read([Message(roles[i % 2], text) for i, text in enumerate(texts)])
    options = scheme.planner.options(tracked)
    chosen = {c[0]: next(o for o in options[c[0]] if o.condition == c) for c in conditions}
    query = Query("bikes", chosen, order)
    result = scheme.planner.run(query, tracked)
    paths, plan = scheme.paths(tracked), Plan(query, result, handle, result.choices[handle])
    fillings = paths.fillings(replace(plan, stated=list(paths.statements(plan))))
    name_of = model.processor.tokenizer.convert_ids_to_tokens
    return {
        name_of(token): compose(fill if isinstance(fill, list) else [fill], scheme.kb)["text"]
        for token, fill in fillings.items()
    }


ROAD = ("Type", "is", "road bike")


def test_the_table_lists_counts_and_shows_the_query(computing):
    slots = run_query(computing, ["road bikes under 1k"], [ROAD, ("Price", "under", 1000)], "all")
    assert slots["<list>"] == "Swift Comet and Little Wren" and slots["<count>"] == "2"
    assert slots["<query>"] == "(type: Road bike, price < 1k)"


def test_the_table_ranks_and_an_empty_cell_is_never_the_cheapest(computing):
    slots = run_query(computing, ["road bike"], [ROAD], "next", Order("Price", False))
    assert (slots["[Model]"], slots["[Price]"]) == ("Little Wren", "$350")


def test_a_bare_hour_is_read_by_the_column(computing):
    slots = run_query(computing, ["after 3"], [("Pickup time", "over", 15 * 60)], "next")
    assert slots["[Model]"] == "Iron Goat"


def test_a_place_points_into_the_last_list_and_an_empty_cell_has_no_slot(computing):
    texts = ["list them", "Little Wren, Night Heron and Iron Goat.", "price of the second one?"]
    slots = run_query(computing, texts, [], "listed2")
    assert slots["[Model]"] == "Night Heron"
    assert slots["<gap:Price>"] == "price" and "[Price]" not in slots
