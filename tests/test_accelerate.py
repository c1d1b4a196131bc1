"""Two real CPU ranks, started by `accelerate launch`, against one process."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import ranks
import torch
from tiny import hasty_toml, idle_second_stage, tiny_parser_toml

from kbdialog.models.classes import load_model
from kbdialog.models.common.processing import IGNORED
from kbdialog.training.evaluation import Evaluation


def launch(*program):
    """`--cpu --num_processes 2` would silently start a single process."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    command += ["--num_processes", "2", "--main_process_ip", "127.0.0.1"]
    command += ["--main_process_port", str(port), *map(str, program)]
    env = os.environ | {"ACCELERATE_USE_CPU": "true", "OMP_NUM_THREADS": "1"}
    run = subprocess.run(command, env=env, capture_output=True, text=True, timeout=400)
    assert run.returncode == 0, run.stderr[-4000:]
    return run.stdout


def result(folder):
    return json.loads((folder / "run.json").read_text())["result"]


def assert_same_run(folder, single, single_folder):
    weights = load_model(str(folder)).state_dict()
    torch.testing.assert_close(weights, single.state_dict(), rtol=0, atol=2e-5)
    assert result(folder)["dev"] == pytest.approx(result(single_folder)["dev"], rel=1e-4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    (folder / "stdout.txt").write_text(launch(Path(ranks.__file__), folder))
    return folder


@pytest.fixture(scope="module")
def reports(folder):
    return [json.loads((folder / f"rank{rank}.json").read_text()) for rank in range(2)]


def test_there_are_two_ranks_and_only_the_main_one_writes(folder, reports):
    assert [report["world_size"] for report in reports] == [2, 2]
    assert (folder / "stdout.txt").read_text().count(f"Saved to {folder / 'apart'}") == 1


@pytest.mark.parametrize("variant", ["eco-paper", "eco-default", "cmet-default"])
def test_ranks_that_accumulate_and_checkpoint_equal_one_process(folder, tmp_path, variant):
    assert_same_run(folder / variant, ranks.run(variant, tmp_path, 1), tmp_path)


def test_a_rank_may_get_no_labelled_entity(folder, reports, tmp_path):
    labelled = [{path[0] != IGNORED for path in report["apart"][0]} for report in reports]
    assert labelled == [{True}, {False}]
    assert_same_run(folder / "apart", ranks.run_with_labels_apart(tmp_path, 1), tmp_path)


def test_relex_draws_other_rows_on_each_rank(reports):
    first, second = (
        {tuple(path) for batch in report["eco-paper"] for path in batch} for report in reports
    )
    assert first - second and second - first


def test_mixed_precision_ends_near_full_precision(folder):
    rounded, exact = (result(folder / name)["dev"]["loss"] for name in ("bf16", "eco-default"))
    assert rounded != exact and rounded == pytest.approx(exact, rel=0.03)


def test_ctrl_c_on_one_rank_stops_both_and_the_run_resumes(folder, tmp_path):
    assert f"Stopped. {folder / 'interrupted'}" in (folder / "stdout.txt").read_text()
    assert_same_run(folder / "interrupted", ranks.run("cmet-default", tmp_path, 1), tmp_path)


def test_the_command_scores_each_dev_turn_once(data_folder, tmp_path):
    recipe, output = tmp_path / "tiny.toml", tmp_path / "run"
    recipe.write_text(hasty_toml("cmet-default"))
    options = ["--dataset", "camrest-condensed", "--recipe", recipe, "--max-steps", 80]
    launch("-m", "kbdialog", "train", "--model", "cmet", *options, "--output", output)
    dev = Evaluation("camrest-condensed", "dev")  # 539 turns, which two ranks cannot halve
    scores = dev.score(dev.predict(load_model(str(output))))
    assert result(output)["hardware"].startswith("2 of") and scores["entity_f1"] > 0
    assert result(output)["dev"] == pytest.approx({k: scores[k] for k in ("bleu", "entity_f1")})


def test_two_ranks_train_the_parser(tiny_base, tmp_path):
    (first := tmp_path / "first.toml").write_text(tiny_parser_toml(tiny_base))
    (recipe := tmp_path / "second.toml").write_text(idle_second_stage(first))
    (program := tmp_path / "short_dev.py").write_text(
        "from kbdialog.cli import main\n"
        "from kbdialog.training.parser.corpus import ParserCorpus\n"
        "whole = ParserCorpus.dev\n"
        "ParserCorpus.dev = lambda self: whole(self)[:8]\n"
        "main()\n"
    )
    output = tmp_path / "run"
    printed = launch(program, "train", "--model", "parser", "--recipe", recipe, "--output", output)
    assert printed.count("Saved to") == 1
    assert " ran 2 steps" in (output / "README.md").read_text()  # of 4 turns on each rank
    assert result(output)["steps"] == 1
    assert load_model(str(output)).config.calibration != [1, 0, 0, 0]
