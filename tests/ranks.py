"""The program that each rank runs for test_accelerate.py, and the runs that it is compared with."""

import json
import os
import signal
import sys
from pathlib import Path

import torch
from accelerate import PartialState
from tiny import recipe

from kbdialog.data.sample import sample_dialogues, sample_kb
from kbdialog.models.common.processing import IGNORED
from kbdialog.training import train as training
from kbdialog.training.corpus import Corpus
from kbdialog.training.trainer import DialogueTrainer


def run(variant, output, ranks, resume=False, **changes):
    """Two epochs of plain SGD, whose steps show a gradient's scale, on global batches of 16."""
    settings = recipe(variant)
    settings.optimizer.clear()
    settings.optimizer["average_weights"] = "cmet" in variant
    settings.training.update(
        per_device_train_batch_size=16 // ranks // changes.get("gradient_accumulation_steps", 1),
        num_train_epochs=2,
        eval_steps=2,
        optim="sgd",
        learning_rate=0.05,
        max_grad_norm=0,
        dataloader_drop_last=True,
        use_cpu=True,
        **changes,
    )
    corpus = Corpus.from_dialogues(sample_kb(), sample_dialogues(10))
    return training.train(settings, corpus, output, resume=resume)


def run_with_labels_apart(output, ranks):
    """Each global batch has its labelled entities in its first half, which rank 0 gets."""
    sampler = DialogueTrainer._get_train_sampler

    def labelled_first(trainer, *_):
        turns = trainer.train_dataset
        order = sorted(range(len(turns)), key=lambda i: turns[i]["entity_labels"][0] == IGNORED)
        return order[:8] + order[-8:]

    DialogueTrainer._get_train_sampler = labelled_first
    try:
        return run("eco-paper", output, ranks)
    finally:
        DialogueTrainer._get_train_sampler = sampler


def main(folder):
    torch.set_num_threads(1)
    step, seen = DialogueTrainer.training_step, []

    def watched(trainer, model, inputs, *rest):
        seen.append((trainer.args.output_dir, inputs.get("entity_labels")))
        is_time = trainer.state.global_step == 2 and trainer.args.process_index == 1
        if is_time and "interrupted" in trainer.args.output_dir:
            os.kill(os.getpid(), signal.SIGINT)
        return step(trainer, model, inputs, *rest)

    DialogueTrainer.training_step = watched
    run_with_labels_apart(folder / "apart", 2)
    for variant in ("eco-paper", "eco-default", "cmet-default"):
        run(
            variant,
            folder / variant,
            2,
            gradient_accumulation_steps=2,
            activation_checkpointing=True,
        )
    run("eco-default", folder / "bf16", 2, bf16=True)
    try:
        run("cmet-default", folder / "interrupted", 2)
    except KeyboardInterrupt:
        PartialState().wait_for_everyone()
        run("cmet-default", folder / "interrupted", 2, resume=True)

    state = PartialState()
    report = {
        "world_size": state.num_processes,
        **{
            name: [labels.tolist() for output, labels in seen if f"/{name}/" in output]
            for name in ("apart", "eco-paper")
        },
    }
    (folder / f"rank{state.process_index}.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
