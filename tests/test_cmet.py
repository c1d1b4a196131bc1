"""The memory mask, the losses, the ablations, and the two errors of section 4.6."""

import random

import pytest
import torch
from tiny import CMET, batch, fit, replies, teach, texts
from torch.utils.flop_counter import FlopCounterMode

from kbdialog import CmetConfig, InputError, KnowledgeBase
from kbdialog.data.dialogues import Dialogue, Message
from kbdialog.models.cmet.features import Feature
from kbdialog.models.cmet.layers import attend
from kbdialog.models.cmet.linking import NO_LINK, l21_norm
from kbdialog.models.cmet.memory import PADDING_ROW, MemoryGenerator, MemoryLayer
from kbdialog.models.cmet.turn import FEATURES


def dense_attend(layer, states, rows):
    """Section 3.3.1 as written: one mask over all pairs of entities."""
    first, rows = layer.summaries, rows.flatten(1)
    ids = torch.nn.functional.pad(rows, (first, 0), value=-2)
    is_summary = ids == -2
    allowed = (ids[:, :, None] == ids[:, None]) | is_summary[:, None]
    allowed |= is_summary[:, :, None] & (ids != PADDING_ROW)[:, None]
    mask = torch.zeros(allowed.shape).masked_fill(~allowed, -torch.inf)[:, None]
    attention = layer.attention
    keys, values = attention.project(states)
    queries = attention._split(attention.query(states))
    weights = (queries @ keys.mT / keys.shape[-1] ** 0.5 + mask).softmax(-1)
    return attention.output((weights @ values).transpose(1, 2).flatten(2))


@pytest.mark.parametrize("use_summary", [True, False])
@pytest.mark.parametrize("variant", ["cmet-paper", "cmet-default"])
def test_blocked_attention_equals_the_dense_mask(monkeypatch, dialogues, variant, use_summary):
    model = fit(variant, use_summary=use_summary)
    inputs = batch(model, dialogues[:3])
    assert inputs["memory_rows"].shape[1] > 1

    def run():
        model.zero_grad()
        output = model(**inputs)
        output.loss.backward()
        return output.logits, {name: w.grad.clone() for name, w in model.named_parameters()}

    blocked = run()
    monkeypatch.setattr(MemoryLayer, "attend", dense_attend)
    torch.testing.assert_close(blocked, run(), rtol=1e-4, atol=1e-5)


def generate_memory(entities, rows, **settings):
    torch.manual_seed(0)
    generator = MemoryGenerator(CmetConfig(**CMET | settings))
    return generator(entities, rows, torch.ones(1, 1, 32))[0]


def test_the_memory_costs_time_linear_in_the_rows():
    def operations(blocks):
        rows = torch.arange(blocks * 32).view(1, blocks, 32) // 4
        math = torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH)
        with math, FlopCounterMode(display=False) as counter:
            generate_memory(torch.zeros(1, blocks, 32, 32), rows)
        return counter.get_total_flops()

    assert operations(40) - operations(20) == 2 * (operations(20) - operations(10))


@pytest.mark.parametrize(
    ("settings", "rows_meet"),
    [
        ({"num_memory_layers": 1}, False),
        ({"num_memory_layers": 2}, True),  # through the summary
        ({"num_memory_layers": 2, "use_summary": False}, False),
        ({"num_memory_layers": 1, "memory_mask": False}, True),
    ],
)
def test_what_one_row_can_learn_of_another(settings, rows_meet):
    rows, entities = torch.tensor([[[0, 0, 1, 1]]]), torch.randn(1, 1, 4, 32)
    changed = entities.clone()
    changed[0, 0, 0] += torch.randn(32)
    before, after = (generate_memory(e, rows, **settings)[0, -1] for e in (entities, changed))
    assert torch.allclose(before, after) != rows_meet


@pytest.mark.parametrize(
    "ablation",
    [{"memory_mask": False}, {"use_summary": False}, {"use_gate": False}, {"l21_weight": 0}]
    + [{"num_memory_layers": depth} for depth in (1, 5)],
    ids=str,
)
def test_each_ablation_trains_and_replies(dialogues, histories, ablation):
    whole, model = fit("cmet-paper"), fit("cmet-paper", **ablation)
    inputs = batch(model, dialogues[:2])
    loss = model(**inputs).loss
    loss.backward()
    assert loss != whole(**inputs).loss
    assert all(weight.grad is not None for weight in model.parameters())
    assert len(texts(model, histories, num_beams=3)) == len(histories)


def test_l21_is_the_sum_of_column_norms():
    probs = torch.tensor([[[0.6, 0.4], [0.5, 0.5], [0.8, 0.2]]])
    norm = l21_norm(probs.log(), torch.tensor([[0, NO_LINK, 1]]))
    assert norm.item() == pytest.approx((0.6**2 + 0.8**2) ** 0.5 + (0.4**2 + 0.2**2) ** 0.5)


def exchange(question, answer, records):
    messages = [Message("user", question), Message("assistant", answer)]
    return Dialogue(messages, KnowledgeBase.from_records(records))


def test_a_tag_is_labelled_with_the_row_that_overlaps_most():
    records = [{"name": "Alder", "area": "north"}, {"name": "Birch", "area": "north"}]
    dialogue = exchange("Hello", "Birch is in the north.", records)
    model = fit("cmet-paper", dialogues=[dialogue])
    inputs = batch(model, [dialogue])
    links = inputs["link_labels"][0]
    assert links[links != NO_LINK].tolist() == [2, 3]


@pytest.mark.parametrize("variant", ["cmet-paper", "cmet-default"])
def test_masking_hides_entities_afresh_in_training_only(dialogues, variant):
    model = fit(variant, entity_mask_prob=0.5, word_dropout=0, min_word_count=1)
    example, unknown = (
        model.processor.examples(dialogues)[0],
        model.processor.tokenizer.unk_token_id,
    )
    first, second = (model.processor.collate([example.draw(random.Random(s))]) for s in (1, 2))
    cells = first["memory_ids"][first["memory_kinds"] > 0]
    assert 0.3 < (cells == unknown).float().mean() < 0.7
    assert not torch.equal(first["memory_ids"], second["memory_ids"])
    plain = model.processor(next(dialogues[0].histories()))
    assert not (plain["memory_ids"][plain["memory_kinds"] > 0] == unknown).any()


def places(rng, prefix):
    """A table whose first three rows are shops, shuffled, with the shops nearest first."""
    names = [f"{prefix}{letter}" for letter in rng.sample("abcdefghijklmnop", 6)]
    kinds = ["grocery"] * 3 + ["garage", "hospital", "garage"]
    miles = rng.sample(range(2, 40), 6)
    rows = [
        {"name": name, "kind": kind, "distance": f"{far} miles"}
        for name, kind, far in zip(names, kinds, miles, strict=True)
    ]
    return rng.sample(rows, 6), sorted(rows[:3], key=lambda row: int(row["distance"].split()[0]))


@pytest.fixture(scope="module")
def navigator():
    rng, dialogues = random.Random(0), []
    for _ in range(150):
        table, shops = places(rng, "store")
        nearest = "{name} is {distance} away.".format(**shops[0])
        listed = "There is {}, {} and {}.".format(*(shop["name"] for shop in rng.sample(shops, 3)))
        dialogues.append(exchange("Where is the nearest grocery?", nearest, table))
        dialogues.append(exchange("List every grocery.", listed, table))
    return teach(fit("cmet-default", kb=KnowledgeBase(), dialogues=dialogues), dialogues, steps=250)


def test_a_list_never_links_one_entity_twice(navigator):
    for seed in range(10):
        table, shops = places(random.Random(seed), "unseen")
        (reply,) = replies(navigator, "List every grocery.", kb=table, num_beams=3)
        assert sorted(row["name"] for row in reply["rows"]) == sorted(s["name"] for s in shops)


def test_the_nearest_of_several_rows_is_chosen(navigator):
    for seed in range(10):
        table, shops = places(random.Random(seed), "unseen")
        (reply,) = replies(navigator, "Where is the nearest grocery?", kb=table)
        assert reply["text"] == "{name} is {distance} away.".format(**shops[0])


@pytest.mark.parametrize("variant", ["cmet-paper", "cmet-default"])
def test_a_dialogue_without_a_table_is_valid(variant):
    dialogues = [Dialogue([Message("user", "Wake me up."), Message("assistant", "Done.")])]
    model = fit(variant, kb=KnowledgeBase(), dialogues=dialogues, min_word_count=1)
    assert model(**batch(model, dialogues)).loss.isfinite()
    assert replies(model, "Wake me up.")[0]["rows"] == []


def test_only_the_best_matching_rows_enter_the_default_memory(kb):
    turn = fit("cmet-default", max_rows=3).processor("Any cheap thai place?")["turns"].turns[0]
    rows = {entity.fact.row for entity in turn.entities} - {None}
    assert {kb.record(row)["name"] for row in rows} > {"Juniper Kitchen"} and len(rows) == 3


def test_cells_are_told_which_columns_were_named_and_which_values_were_refused():
    messages = [
        Message("user", "A cheap thai place, and its district."),
        Message("assistant", "Anything else?"),
        Message("user", "Make that italian. What is the phone?"),
    ]
    turn = fit("cmet-default", max_rows=None).processor(messages)["turns"].turns[0]
    cells = [
        (e.fact, bits) for e, bits in zip(turn.entities, turn.memory[:, FEATURES], strict=True)
    ]

    def marked(feature):
        return [fact for fact, bits in cells if fact.row and bits & feature]

    assert {fact.column for fact in marked(Feature.COLUMN_IN_QUESTION)} == {"phone"}
    assert {fact.column for fact in marked(Feature.COLUMN_IN_EARLIER_QUESTION)} == {"district"}
    refused = {fact.text for fact in marked(Feature.CONFLICTS)}
    assert refused >= {"thai", "expensive"} and refused.isdisjoint({"italian", "cheap"})
    kb, conflicting = turn.tagger.kb, {fact.row for fact in marked(Feature.ROW_CONFLICTS)}
    left = [kb.record(row) for row in kb.rows() if row not in conflicting]
    assert {(row["cuisine"], row["price"]) for row in left} == {("italian", "cheap")}


def asked_cells(model, question, kb=None):
    turn = model.processor(question, kb=kb)["turns"].turns[0]
    cells = zip(turn.entities, turn.memory[:, FEATURES], strict=True)
    return {e.fact.text for e, bits in cells if e.fact.row and bits & Feature.IN_QUESTION}


@pytest.mark.parametrize(
    ("question", "cell"),
    [
        ("Something moderately priced.", "moderate"),
        ("Any itallian place?", "italian"),
        ("Where is Juniper?", "Juniper Kitchen"),
    ],
)
def test_a_value_that_is_not_spelt_as_in_the_table_still_matches_its_cell(question, cell):
    assert asked_cells(fit("cmet-default"), question) == {cell}
    assert asked_cells(fit("cmet-default", imply_values=False), question) == set()


def test_a_synonym_is_learnt_from_the_rows_that_replies_offer():
    rng, dialogues = random.Random(0), []
    for word, kind in [("supermarket", "grocery"), ("mechanic", "garage"), ("nurse", "hospital")]:
        for _ in range(12):
            table, _ = places(rng, "store")
            name = next(row["name"] for row in table if row["kind"] == kind)
            dialogues.append(exchange(f"Please find a {word}.", f"Try {name}.", table))
    model = fit("cmet-default", kb=KnowledgeBase(), dialogues=dialogues)
    assert asked_cells(model, "A mechanic, please.", table) == {"garage"}
    assert asked_cells(model, "Please find it.", table) == set()


def test_a_value_that_no_table_holds_is_repeated_from_the_user():
    held = ["thai", "greek", "indian", "french"]
    table = [{"name": f"Chez {food[::-1]}", "food": food} for food in held]
    offers = [exchange(f"I want {r['food']} food.", f"Try {r['name']}.", table) for r in table]
    denials = [
        exchange(f"I want {food} food.", f"Nobody serves {food} food.", table)
        for food in ("welsh", "cuban", "swiss")
    ]
    dialogues = (offers + denials) * 3
    model = fit("cmet-default", kb=KnowledgeBase(), dialogues=dialogues, open_columns=["food"])
    (reply,) = replies(teach(model, dialogues, steps=80), "I want peruvian food.", kb=table)
    assert reply["text"] == "Nobody serves peruvian food."
    assert [citation["source"] for citation in reply["citations"]] == ["user"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"open_columns": ["cusine"]}, "'cusine', which no table has"),
        ({"open_columns": ["cuisine"], "imply_values": False}, "needs `imply_values"),
        ({"plan_threshold": 35}, "between 0 and 1"),
    ],
)
def test_a_setting_that_could_not_work_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        fit("cmet-default", **settings)


def test_a_reply_cannot_end_before_the_planned_types_that_its_table_holds():
    table = [{"name": "Alder", "cuisine": "thai", "phone": ""}]
    model = fit("cmet-default")
    torch.nn.init.constant_(model.planner.by_history.bias, 1000)
    inputs = model.processor("Hello", kb=table)
    context = model.encode(**{name: value for name, value in inputs.items() if name != "turns"})
    guard, end = inputs["turns"].guard(context), model.config.eos_token_id
    name, cuisine = context.tags[0, :2].tolist()

    def may_end(*written):
        scores = guard(torch.tensor([written]), torch.zeros(1, model.config.vocab_size))
        return bool(scores[0, end].isfinite())

    assert may_end(cuisine, name) and not may_end(name) and not may_end(cuisine, cuisine)


def test_a_table_too_large_points_to_eco():
    records = [{"name": f"place {number}", "price": "cheap"} for number in range(10_001)]
    with pytest.raises(InputError, match="Use ECO"):
        fit("cmet-default").processor("hi", kb=records)


def test_plain_attention_in_bfloat16_agrees_with_the_fused_kernel():
    torch.manual_seed(0)
    queries, keys, values = torch.randn(3, 2, 4, 9, 8).bfloat16()
    mask = torch.ones(9, 9, dtype=torch.bool).tril()
    fused = attend(queries, keys, values, mask)
    plain = attend(queries.clone().requires_grad_(), keys, values, mask)
    assert "Attention" not in plain.grad_fn.name()
    torch.testing.assert_close(plain, fused, atol=0.03, rtol=0)
