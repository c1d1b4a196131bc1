"""Exported data sets, and cards."""

import json
import re
from pathlib import Path

import pytest
from datasets import load_dataset
from huggingface_hub import DatasetCard, ModelCard
from tiny import short

from kbdialog import KnowledgeBase, load_benchmark, load_benchmark_kb
from kbdialog.data.benchmarks import BENCHMARKS
from kbdialog.data.dialogues import parse_kb
from kbdialog.hub.cards import dataset_card
from kbdialog.training.train import train

CARDS = Path(__file__).parents[1] / "hub_cards"


@pytest.mark.parametrize(("name", "warns"), [("camrest", False), ("smd", True)])
def test_plain_load_dataset_reads_a_benchmark_back(run, data_folder, tmp_path, name, warns):
    output = tmp_path / name
    status, _, errors = run("export", "--dataset", name, "--output", output)
    assert not status and ("no licence" in errors) == warns
    assert ("No licence" in DatasetCard.load(output / "README.md").text) == warns

    loaded, original = load_dataset(str(output), cache_dir=tmp_path), load_benchmark(name)
    assert {s: rows.to_list() for s, rows in loaded.items()} == {
        s: rows.to_list() for s, rows in original.items()
    }
    if len(kb := load_benchmark_kb(name)):
        assert (
            parse_kb(load_dataset(str(output), "kb", cache_dir=tmp_path)["train"].to_list()) == kb
        )


def test_edited_dialogues_never_come_back_stale(run, tmp_path):
    logs, table = tmp_path / "logs.jsonl", tmp_path / "shops.csv"
    table.write_text("name,zip\nAda,02134\n")
    for version in ("first", "second"):
        said = [("system", "Be brief."), ("user", "hi"), ("assistant", version)]
        messages = [{"role": role, "content": content} for role, content in said]
        logs.write_text(json.dumps({"id": "a", "messages": messages, "kb": [{"price": "1.50"}]}))
        output = tmp_path / version / "data"  # `datasets` goes by the last part of the path
        assert not run("export", "--dialogues", logs, "--kb", table, "--output", output)[0]
        (row,) = load_dataset(str(output), cache_dir=tmp_path)["train"]
        assert (row["id"], row["messages"], row["kb"][0]["rows"]) == ("a", messages, [["1.50"]])

    shared = load_dataset(str(output), "kb", cache_dir=tmp_path)["train"].to_list()
    assert parse_kb(shared) == KnowledgeBase.from_file(table)
    assert DatasetCard.load(output / "README.md").data.format_version == 1
    status, _, errors = run("export", "--dialogues", logs, "--output", output)
    assert status == 1 and "not empty" in errors


@pytest.mark.parametrize("name", BENCHMARKS)
def test_each_data_sets_card_is_current(name):
    committed = (CARDS / "datasets" / name / "README.md").read_text(encoding="utf-8")
    assert committed == str(dataset_card(BENCHMARKS[name], {}))


def test_a_runs_card_has_an_example_that_runs_and_keeps_names_as_text(corpus, tmp_path, capsys):
    output, recipe = tmp_path / 'a "b" {{7*7}} ```', short("cmet-default")
    object.__setattr__(recipe, "name", "/home/me/<img src=x>|[a](b).toml")
    train(recipe, corpus, output, max_steps=1)
    text = ModelCard.load(output / "README.md").text
    assert not any(markup in text for markup in ("<img", "[a]", "/home/me"))
    capsys.readouterr()
    exec(re.search(r"```python\n(.*?)\n```", text, re.S)[1], {})
    assert "'citations'" in capsys.readouterr().out
