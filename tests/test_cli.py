import json
import subprocess
import sys

import pytest
from tiny import SIZES, fit, hasty_toml, toml

from kbdialog.training.evaluation import Evaluation


@pytest.mark.parametrize(("model", "dataset"), [("eco", "camrest"), ("cmet", "camrest-condensed")])
def test_train_evaluate_and_chat(run, data_folder, tmp_path, model, dataset):
    recipe, output, saved = tmp_path / "tiny.toml", tmp_path / "run", tmp_path / "replies.txt"
    recipe.write_text(hasty_toml(f"{model}-default"))
    train = [
        "train",
        "--model",
        model,
        "--dataset",
        dataset,
        "--recipe",
        recipe,
        "--output",
        output,
    ]
    assert run(*train, "--max-steps", 2)[0] == 0
    evaluate = ["evaluate", "--dataset", dataset, "--split", "dev", "--json"]
    _, printed, _ = run(*evaluate, "--checkpoint", output, "--save-predictions", saved)
    assert run(*evaluate, "--predictions", saved)[1] == printed
    chosen_on = json.loads((output / "run.json").read_text())["result"]["dev"]
    assert chosen_on.items() <= json.loads(printed).items()
    status, printed, _ = run("chat", output, "--json", typed="any cheap place?\n\nthanks\n")
    assert status == 0 and [len(json.loads(line)) for line in printed.splitlines()] == [3, 3, 3]


@pytest.mark.parametrize("model", ["eco", "cmet"])
def test_training_on_your_own_files_first_reports_what_it_found(run, tmp_path, model):
    table, logs, recipe = tmp_path / "shops.csv", tmp_path / "logs.jsonl", tmp_path / "tiny.toml"
    table.write_text("shop;town;code\nAda;Ely;A1\nBrix;Ely;B2\n")
    turns = [("user", "In Ely?"), ("assistant", "Ada."), ("user", "Thanks"), ("assistant", "Bye")]
    logs.write_text(json.dumps({"messages": [{"role": r, "content": c} for r, c in turns]}))
    recipe.write_text(toml(SIZES[f"{model}-default"]) + "\n[simulation]\nturns = 50")
    files = ["--kb", table, "--dialogues", logs, "--recipe", recipe, "--output", tmp_path / "run"]
    status, printed, _ = run("train", "--model", model, *files, "--max-steps", 1)
    assert status == 0 and "1 of 2 training replies are labelled from the table" in printed
    assert "named by shop, and searched by town." in printed and "synthetic replies" in printed
    assert run("chat", tmp_path / "run", typed="In Ely?\n")[1].startswith("bot: ")


def test_a_table_alone_is_enough_and_its_columns_roles_can_be_set(run, tmp_path):
    table, recipe, output = tmp_path / "shops.csv", tmp_path / "tiny.toml", tmp_path / "run"
    table.write_text("shop,town,code,note\nAda,Ely,A1,x\nBrix,Ely,B2,y\n")
    recipe.write_text(toml(SIZES["eco-default"]) + "\n[simulation]\nturns = 50")
    train = ["train", "--model", "eco", "--kb", table, "--output", output, "--max-steps", 1]
    assert "no device 'tpu'" in run(*train, "--device", "tpu")[2]
    assert "Give --dialogues" in run(*train, "--no-synthetic")[2]
    assert "Give --dialogues" in run(*train, "--recipe", "paper")[2]
    assert "No column is named 'Note'" in run(*train, "--ignore-column", "Note")[2]
    assert not output.exists()

    roles = ["--key-column", "code", "--search-column", "shop", "--ignore-column", "note"]
    status, printed, _ = run(*train, "--recipe", recipe, *roles)
    assert status == 0 and "named by code, and searched by shop." in printed
    assert "**synthetic**" in (output / "README.md").read_text()
    assert "[note]" not in (output / "tokenizer.json").read_text()


def test_chat_shows_the_row_and_outlives_a_message_that_is_too_long(run, tmp_path):
    model = fit("eco-paper")
    model.lm_head.bias.data[model.processor.tokenizer.convert_tokens_to_ids("<none>")] = -100
    model.save_pretrained(tmp_path / "model")
    (tmp_path / "t.csv").write_text('name,cuisine\n"Ada\x1b[2J",thai\n')
    typed = f"{'word ' * 3000}\nhello\n"
    status, printed, errors = run(
        "chat", tmp_path / "model", "--kb", tmp_path / "t.csv", typed=typed
    )
    assert status == 0 and "Shorten it" in errors
    assert printed.count("bot: ") == 1 and "row: name: Ada [2J | cuisine: thai" in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --model eko --dataset camrest --output x", "Unknown model 'eko'"),
        ("train --model eco --dataset nope --output x", "Unknown data set 'nope'"),
        ("train --model eco --dataset camrest --recipe no.toml --output x", "no.toml"),
        ("train --model eco --output x", "either --dataset"),
        ("train --model eco --kb no.csv --dialogues no.jsonl --output x", "Cannot read no.csv"),
        ("evaluate --dataset camrest", "either --checkpoint or --predictions"),
        ("evaluate --dataset camrest --predictions p --protocol df-net", "scored under gpt-ke"),
        ("evaluate --dataset camrest --predictions p --split best", "Unknown split"),
        ("evaluate --dataset camrest --predictions p --save-predictions .", "exists already"),
        ("chat .", "no kbdialog checkpoint"),
        ("chat . --device tpu", "no device 'tpu'"),
        ("app . --device cuda:99", "no device 'cuda:99'"),
        ("evaluate --dataset camrest --checkpoint . --device gpu", "no device 'gpu'"),
        ("chat runs/none/here", "runs/none/here"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(run, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    status, printed, errors = run(*arguments.split())
    assert (status, printed, errors.count("\n")) == (1, "", 1) and cause in errors
    assert not any(tmp_path.iterdir())


def test_a_predictions_file_must_have_a_line_for_each_turn(run, data_folder, tmp_path):
    lines, path = Evaluation("camrest").references, tmp_path / "replies.txt"
    command = ["evaluate", "--dataset", "camrest", "--predictions", path]
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert "87.41" in run(*command)[1]
    path.write_text("\n".join(lines[1:]) + "\n")
    assert "has 561 lines" in run(*command)[2]
    path.unlink()
    assert "Cannot read predictions" in run(*command)[2]


def test_a_closed_standard_input_is_named():
    done = subprocess.run(
        f"'{sys.executable}' -m kbdialog chat . <&-", shell=True, capture_output=True
    )
    assert done.returncode == 1 and done.stderr.startswith(b"error: Standard input is closed")


def test_help_does_not_wait_for_torch():
    command = [sys.executable, "-X", "importtime", "-m", "kbdialog", "train", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--recipe" in done.stdout and "torch" not in done.stderr
