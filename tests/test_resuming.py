"""A run that is killed, interrupted or out of disk ends, once resumed, as an unbroken one does."""

import os
import resource
import shutil
import signal
import sys
from pathlib import Path

import pytest
from tiny import assert_same_weights, short, texts

from kbdialog import InputError
from kbdialog.models.classes import load_model
from kbdialog.training.train import train
from kbdialog.training.trainer import DialogueTrainer

STEPS = 7  # in the second epoch, and between two saves


def run(variant, corpus, output, **options):
    settings = short(variant)
    settings.model.update({"dropout": 0.1} if "cmet" in variant else {})
    settings.optimizer["average_weights"] = "cmet" in variant
    return train(settings, corpus, output, max_steps=STEPS, **options)


def at_step(patch, number, action):
    step = DialogueTrainer.training_step

    def acting(trainer, *arguments):
        if trainer.state.global_step == number:
            action()
        return step(trainer, *arguments)

    patch.setattr(DialogueTrainer, "training_step", acting)


@pytest.fixture(scope="module")
def unbroken(corpus, tmp_path_factory):
    return run("cmet-default", corpus, tmp_path_factory.mktemp("unbroken"))


def test_a_run_killed_at_any_write_resumes(corpus, tmp_path, unbroken):
    """A kill leaves the folder as it is, so it is copied as each file is opened or removed."""
    output, copies, is_watching = tmp_path / "run", {}, True

    def copy_folder(event, arguments):
        nonlocal is_watching
        if not is_watching or event not in ("open", "os.rename", "shutil.rmtree"):
            return
        path = Path(str(arguments[0]))
        if not path.is_relative_to(output) or (event == "open" and "w" not in str(arguments[1])):
            return
        is_watching = False
        copy = tmp_path / f"copy{len(copies)}"
        copies[copy] = shutil.copytree(output, copy) and path.relative_to(output)
        if event == "open":
            (copy / copies[copy]).write_bytes(b"")
        is_watching = True

    sys.addaudithook(copy_folder)
    try:
        run("cmet-default", corpus, output)
    finally:
        is_watching = False
    # One of each file's moments, and all those of the last save and after it.
    moments = {path.name: copy for copy, path in copies.items() if "checkpoint-4" in path.parts}
    moments |= {copy: copy for copy, path in copies.items() if len(path.parts) < 3}
    assert {"trainer_state.json", "config.json"} < moments.keys()
    for copy in set(moments.values()):
        shutil.rmtree(output)
        copy.rename(output)
        if "result" not in "".join(file.read_text() for file in output.glob("run.json")):
            run("cmet-default", corpus, output, resume=True)
        assert_same_weights(load_model(str(output)), unbroken)
        assert f"| {STEPS} | step" in (output / "README.md").read_text()


@pytest.mark.parametrize("variant", ["eco-paper", "cmet-default"])
def test_ctrl_c_leaves_a_usable_checkpoint(corpus, tmp_path, monkeypatch, variant):
    output, handler = tmp_path / "broken", signal.getsignal(signal.SIGINT)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        at_step(patch, 4, lambda: os.kill(os.getpid(), signal.SIGINT))
        run(variant, corpus, output)
    assert texts(load_model(str(output)), ["hello"])[0]
    assert signal.getsignal(signal.SIGINT) is handler

    with pytest.raises(InputError, match="Pass --resume"):
        run(variant, corpus, output)
    with pytest.raises(InputError, match="its seed is not the same"):
        run(variant, corpus, output, seed=5, resume=True)
    resumed = run(variant, corpus, output, resume=True)
    assert_same_weights(resumed, run(variant, corpus, tmp_path / "unbroken"))
    assert "from resuming at step 5 " in (output / "README.md").read_text()


@pytest.mark.parametrize("resume", [False, True])
def test_a_second_run_into_the_folder_is_refused(corpus, tmp_path, monkeypatch, unbroken, resume):
    refusals = []

    def intrude():
        with pytest.raises(InputError, match="Another run is training") as refusal:
            run("cmet-default", corpus, tmp_path, resume=resume)
        refusals.append(refusal)

    at_step(monkeypatch, 0, intrude)
    assert_same_weights(run("cmet-default", corpus, tmp_path), unbroken)
    assert refusals and not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("room", [0.5, 1.5], ids=["in the weights", "in the optimiser"])
def test_a_full_disk_is_named_and_spares_the_last_checkpoint(
    corpus, tmp_path, monkeypatch, unbroken, room
):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    size = int(room * 4 * unbroken.num_parameters())
    with monkeypatch.context() as patch, pytest.raises(OSError, match="If the disk is full"):
        at_step(patch, 3, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1])))
        try:
            run("cmet-default", corpus, tmp_path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    load_model(str(tmp_path / "checkpoints/checkpoint-2"))
    assert_same_weights(run("cmet-default", corpus, tmp_path, resume=True), unbroken)
