"""The examples of the README, the manual and examples/ run, and the links lead somewhere."""

import re
import runpy
import shlex
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from accelerate.commands.config import load_config_from_file
from transformers import ByT5Tokenizer, T5Config, T5ForConditionalGeneration, pipeline

from kbdialog import KnowledgeBase
from kbdialog.cli import main
from kbdialog.server.access import load_keys
from kbdialog.training.recipe import SYNTHETIC, load_recipe

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    *sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("hub_cards/metrics/*/*.md")]),
]


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [text for named, text in fenced if named == language]


def run(monkeypatch, program, *arguments):
    monkeypatch.setattr(sys, "argv", [program, *map(str, arguments)])
    runpy.run_path(str(ROOT / "examples" / program), run_name="__main__")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the README's training command has run, cut short."""
    folder = tmp_path_factory.mktemp("readme")
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "short.toml").write_text("[datasets.synthetic.simulation]\nturns = 300\n")
    command = re.search(r"^kbdialog train .*--kb.*", PAGES[0].read_text(encoding="utf-8"), re.M)[0]
    with chdir(folder), pytest.raises(SystemExit) as ended:
        main(f"{command} --recipe short.toml --max-steps 2".split()[1:])
    assert not ended.value.code
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    for code in blocks(page, "python"):
        exec(compile(code, page, "exec"), {})
        assert bool(capsys.readouterr().out.strip()) == ("print(" in code)


def test_the_manuals_recipe_loads(tmp_path):
    (tmp_path / "mine.toml").write_text(*blocks(ROOT / "docs/training.md", "toml"))
    recipe = load_recipe("eco", str(tmp_path / "mine.toml"), SYNTHETIC)
    assert (recipe.training["num_train_epochs"], recipe.simulation["turns"]) == (5, 10_000)


def test_the_manuals_settings_load(tmp_path):
    (tmp_path / "s.toml").write_text(*blocks(ROOT / "docs/reading.md", "toml"))
    kb = KnowledgeBase.from_file(ROOT / "examples/shops.csv", settings=tmp_path / "s.toml")
    assert "Rating" in kb.to_records()[0] and "Phone" not in kb.to_records()[0]


def test_the_manuals_keys_load(tmp_path):
    (tmp_path / "keys.toml").write_text(*blocks(ROOT / "docs/service.md", "toml"))
    assert load_keys(tmp_path / "keys.toml").scopes() == [None, {"District": "Harbour"}]


def test_the_manuals_questions_are_all_answered_rightly(capsys):
    command = blocks(ROOT / "docs/teaching.md", "")[0].split()[1:]
    with chdir(ROOT), pytest.raises(SystemExit) as ended:
        main([*command, "--min-right", "100"])
    assert not ended.value.code and "6 of 6" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_own_table_example_runs(folder, monkeypatch, capsys):
    run(monkeypatch, "own_table.py", folder / "runs/shops")
    printed = capsys.readouterr().out
    speakers = re.findall(r"^(you|bot|after an edit): \S", printed, re.M)
    assert speakers == ["you", "bot"] * 3 + ["after an edit"]
    assert "555-0101" not in printed.partition("after an edit")[2]  # the old number


def test_the_stock_trainer_example_saves_a_model_that_replies(tmp_path, monkeypatch, capsys):
    run(monkeypatch, "stock_trainer.py", tmp_path, 2)
    saved = pipeline("kb-dialogue", model=str(tmp_path))("Any cheap thai place?")
    assert capsys.readouterr().out.endswith(f"bot: {saved['text']}\n")


def test_the_multi_gpu_config_loads():
    config = load_config_from_file(str(ROOT / "examples/multi_gpu.yaml"))
    assert (config.distributed_type, config.mixed_precision) == ("MULTI_GPU", "bf16")


def test_the_demo_prints_a_conversation(monkeypatch, capsys):
    run(monkeypatch, "demo.py")
    texts = re.findall(r"^bot: (.*)", capsys.readouterr().out, re.M)
    facts = [
        "Crumb Corner",
        "555-0103",
        "Old Town",
        "Dog-Ear Books",
        "“pharmacies”",
        "no column for “owns”",
    ]
    assert [fact for fact, text in zip(facts, texts, strict=True) if fact not in text] == []


def test_the_readme_shows_what_its_commands_print(capsys):
    (shown,) = blocks(PAGES[0], "console")
    for command, printed in re.findall(r"^\$ kbdialog (.*)\n((?:[^$].*\n)+)", shown, re.M):
        with chdir(ROOT), pytest.raises(SystemExit):
            main(shlex.split(command))
        assert capsys.readouterr().out == printed
        shown = shown.replace(f"$ kbdialog {command}\n{printed}", "")
    assert not shown


def test_the_trie_example_answers_with_shops(tmp_path, monkeypatch, capsys):
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = T5Config(vocab_size=384, decoder_start_token_id=0, **sizes)
    T5ForConditionalGeneration(config).save_pretrained(tmp_path)
    ByT5Tokenizer().save_pretrained(tmp_path)
    run(monkeypatch, "trie_with_t5.py", tmp_path)
    shops = KnowledgeBase.from_file(ROOT / "examples/shops.csv").to_records()
    answers = capsys.readouterr().out.splitlines()
    assert len(answers) == 2 and set(answers) <= {shop["Shop"] for shop in shops}
