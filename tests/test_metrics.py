import json
from functools import cache
from pathlib import Path

import evaluate
import pytest

import kbdialog.metrics
from kbdialog import InputError, KnowledgeBase
from kbdialog.training.evaluation import METRICS, Evaluation

evaluation = cache(Evaluation)
RESULTS = Path(__file__).parents[1] / "hub_cards/models"


def dialogue(exchanges, gold=(), goal=None, domain="restaurant", cells=()):
    messages = [
        {"role": role, "content": text}
        for pair in exchanges
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]
    kb = [{"name": domain, "columns": ["name"], "rows": [[c] for c in cells]}] if cells else []
    fields = {"id": "0", "domain": domain, "gold_entities": list(gold), "goal": json.dumps(goal)}
    return fields | {"messages": messages, "kb": kb}


def compute(protocol, replies, reference, **inputs):
    metric = METRICS[protocol](keep_in_memory=True)
    return metric.compute(predictions=[replies], references=[reference], **inputs)


def test_df_net_counts_against_gold_lists_and_skips_turns_without():
    reference = dialogue([("a", "x"), ("b", "y")], [["ada", "north"], []], cells=["ada", "brix"])
    replies = ["ada brix brix far_south North", "brix"]
    scores = compute("df-net", replies, reference, entities={"area": ["Far South", "north"]})
    assert scores["entity_f1"] == pytest.approx(100 * 2 / (2 + 2 + 1))


def test_q_tod_reads_the_outermost_entities_from_both_sides():
    reference = dialogue([("a", "doctor_appointment at 7 pm , 3 miles away")])
    entities = {"event": ["doctor appointment"], "time": ["7pm"], "distance": ["3"]}
    scores = compute("q-tod", ["Doctor at 7pm."], reference, dataset="smd", entities=entities)
    assert scores["entity_f1"] == pytest.approx(100 * 2 / (2 + 1 + 2))


ROWS = [
    {"name": "Ada", "area": "north", "phone": "01 23", "address": "", "postcode": ""},
    {"name": "Brix", "area": "south", "phone": "45 67", "address": "", "postcode": ""},
]


@pytest.mark.parametrize(
    ("reply", "f1", "success", "consistency"),
    [("ada , 01_23.", 100, 100, 100), ("ada 45_67", 50, 0, 0), ("0-1-2-3", 0, 100, 100)],
)
def test_gpt_ke_on_camrest(reply, f1, success, consistency):
    goal = {"constraints": {"area": "north"}, "requests": ["phone"], "in_subset": False}
    reference = dialogue([("north please", "ada is at 01_23.")], goal=goal)
    inputs = {
        "kb": KnowledgeBase.from_records(ROWS),
        "entities": ["ada", "north", "01_23", "45_67"],
    }
    scores = compute("gpt-ke", [reply], reference, dataset="camrest", **inputs)
    assert [scores[m] for m in ("entity_f1", "success", "consistency")] == [
        f1,
        success,
        consistency,
    ]


@pytest.mark.parametrize(
    ("reply", "inform", "success"),
    [("Ada , reference AB12", 100, 100), ("ada", 100, 0), ("brix , reference ab12", 0, 0)],
)
def test_gpt_ke_on_multiwoz(reply, inform, success):
    goal = {
        "constraints": {"area": "north"},
        "requests": [],
        "books": True,
        "api_results": ["AB12"],
    }
    reference = dialogue([("north please", "ada")], [["Ada"]], goal)
    inputs = {"kb": KnowledgeBase.from_records(ROWS, "restaurant"), "entities": ["ada", "brix"]}
    scores = compute("gpt-ke", [reply], reference, dataset="multiwoz", **inputs)
    assert (scores["inform"], scores["success"]) == (inform, success)
    assert scores["score"] == scores["bleu"] + (inform + success) / 2


@pytest.mark.parametrize(
    ("protocol", "inputs", "missing"),
    [
        ("df-net", {}, "entities"),
        ("df-net", {"entities": {"area": ["north"]}}, "kb"),
        ("q-tod", {"dataset": "smd"}, "entities"),
        ("q-tod", {"entities": {"area": ["north"]}}, "dataset"),
        ("gpt-ke", {"dataset": "camrest"}, "entities"),
        ("gpt-ke", {"dataset": "camrest", "entities": ["north"]}, "kb"),
    ],
)
def test_a_scorer_refuses_to_work_without_its_inputs(protocol, inputs, missing):
    with pytest.raises(InputError, match=f"`{missing}`"):
        compute(protocol, ["hi"], dialogue([("a", "b")]), **inputs)


@pytest.mark.parametrize("protocol", METRICS)
def test_evaluate_loads_each_protocol_from_its_file(protocol):
    script = Path(kbdialog.metrics.__file__).with_name(f"{protocol.replace('-', '_')}.py")
    reference = dialogue([("a", "it is in the north")], [["north"]], cells=["ada"])
    inputs = {"dataset": "smd", "entities": {"area": ["north"]}}
    scores = evaluate.load(str(script)).compute(
        predictions=[["it is in the north"]], references=[reference], **inputs
    )
    assert (scores["bleu"], scores["entity_f1"]) == pytest.approx((100, 100))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("camrest", {"success": 87.41, "success_on_gpt_ke_subset": 86.08}),
        ("camrest-condensed", {"entity_f1": 98.73}),
        ("smd", {"entity_f1": 99.89}),
        ("multiwoz-condensed", {"entity_f1": 78.10}),
        ("multiwoz", {"inform": 87.17, "success": 85.40}),  # published: 87.17 and 85.84
        ("multiwoz", {"inform_unbroken_names": 92.48, "success_unbroken_names": 90.71}),
    ],
)
def test_the_references_own_scores(data_folder, name, expected):
    scores = evaluation(name).score(evaluation(name).references)
    assert {metric: scores[metric] for metric in expected} == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("protocol", ["df-net", "q-tod"])
@pytest.mark.parametrize("name", ["smd", "multiwoz-condensed"])
def test_agrees_with_the_published_scorers(data_folder, name, protocol):
    golden = data_folder.with_name("golden")
    if not golden.is_dir():
        pytest.skip("no folder of reference outputs beside KBDIALOG_DATA")
    test = evaluation(name, "test", protocol)
    for kind, expected in json.loads((golden / "expected.json").read_text())[name].items():
        scores = test.score(test.read_predictions(golden / name / f"{kind}.txt"))
        for metric in expected[protocol].keys() - {"tp", "fp", "fn"}:
            assert scores[metric] == pytest.approx(expected[protocol][metric], abs=0.01)


@pytest.mark.parametrize("folder", sorted(RESULTS.glob("*")), ids=lambda folder: folder.name)
def test_each_card_states_what_its_predictions_score(data_folder, folder):
    from huggingface_hub import ModelCard

    stated = ModelCard.load(folder / "README.md").data.eval_results
    assert stated
    for protocol in {result.metric_config for result in stated}:
        test = evaluation(stated[0].dataset_type, "test", protocol)
        scores = test.score(test.read_predictions(folder / "predictions.txt"))
        for result in (result for result in stated if result.metric_config == protocol):
            assert result.metric_value == pytest.approx(scores[result.metric_type], abs=0.005)
