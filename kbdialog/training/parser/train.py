"""One training run of the parser, from a recipe to a calibrated checkpoint."""

import multiprocessing
import os
import time
from collections.abc import Callable
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import torch
from accelerate import PartialState
from transformers import TrainingArguments, set_seed

from ...errors import InputError
from ...hub.cards import parser_card
from ...models.parser.modeling import TableParserForDialogue
from ...models.parser.processing import TableParserProcessor
from ..batching import TurnDataset
from ..interruption import Interruption
from ..recipe import Settings
from ..run_folder import RunFolder, saving_to
from ..train import claimed, run_result, training_arguments
from ..trainer import DialogueTrainer
from .calibration import fit_calibration, run_trials, share_right
from .corpus import ParserCorpus
from .examples import embed_ahead, encode, examples_of
from .recipe import ParserRecipe, stages_of

_MOST_WORKERS = 14
_WATCHED = 7  # one held-out turn in so many is scored along the way


class _Stage(NamedTuple):
    recipe: ParserRecipe
    settings: Settings
    folder: RunFolder
    start: RunFolder | None  # where the stage before it is saved


class ParserTrainer(DialogueTrainer):
    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        groups: dict[tuple[bool, bool], list[torch.Tensor]] = {}
        for name, weight in self.model.named_parameters():
            if weight.requires_grad:
                groups.setdefault((name.startswith("encoder."), weight.dim() > 1), []).append(
                    weight
                )
        rates = {True: self.args.learning_rate, False: self._settings["new_learning_rate"]}
        self.optimizer = torch.optim.AdamW(
            [
                {
                    "params": some,
                    "lr": rates[is_old],
                    "weight_decay": self.args.weight_decay * decays,
                }
                for (is_old, decays), some in groups.items()
            ],
            betas=(0.9, 0.98),
            fused=True,
        )
        return self.optimizer


def train_parser(
    recipe_name: str,
    output: Path,
    seed: int = 0,
    max_steps: int | None = None,
    resume: bool = False,
    device: str | None = None,
) -> None:
    recipes = stages_of(recipe_name)
    settings = [{"recipe": r.to_json(), "seed": seed, "max_steps": max_steps} for r in recipes]
    with claimed(output, device) as (folder, chosen):
        folder.check(settings[-1], resume)
        start = RunFolder(folder.checkpoints / "start") if len(recipes) > 1 else None
        stages = [_Stage(recipes[-1], settings[-1], folder, start)]
        if start and not start.is_finished:
            stages.insert(0, _Stage(recipes[0], settings[0], start, None))
        for stage in stages:
            arguments = training_arguments(
                stage.recipe.for_device(chosen), "right", stage.folder, seed, max_steps, chosen
            )
            if "dataloader_num_workers" not in stage.recipe.training:
                arguments.dataloader_num_workers = _workers(arguments)
            _train(stage, arguments, partial(folder.write, settings=settings[-1]), resume)
    if arguments.should_save:
        print(f"Saved to {folder.path}")


def _workers(arguments: TrainingArguments) -> int:
    """One core cannot vary turns as fast as a GPU learns them. Forked workers share the corpus."""
    if arguments.device.type != "cuda" or multiprocessing.get_start_method() != "fork":
        return 0
    return min((os.cpu_count() or 1) // arguments.world_size - 1, _MOST_WORKERS)


def _counts(recipe: ParserRecipe, arguments: TrainingArguments) -> dict[str, int]:
    """A run that is cut short draws the same mix, and no more of it than it needs."""
    per_step = arguments.train_batch_size * arguments.gradient_accumulation_steps
    needed, total = (
        arguments.max_steps * per_step * arguments.world_size,
        sum(recipe.turns.values()),
    )
    share = needed / total if 0 < needed < total else 1
    return {part: ceil(count * share) for part, count in recipe.turns.items()}


def _first_model(stage: _Stage) -> Any:
    if stage.start is None:
        processor = TableParserProcessor.from_config(stage.recipe.config())
        return TableParserForDialogue.from_processor(processor)
    PartialState().wait_for_everyone()  # until the first rank has saved it
    model = TableParserForDialogue.from_pretrained(stage.start.path)
    model.encoder.embeddings.word_embeddings.requires_grad_(False)
    return model


@torch.no_grad()
def _draw_back(model: Any, start: RunFolder, share: float) -> None:
    """Move each weight that share of the way back to where the stage began."""
    first = TableParserForDialogue.from_pretrained(start.path).state_dict()
    for name, weight in model.named_parameters():
        weight.lerp_(first[name].to(weight), share)


def _train(stage: _Stage, arguments: Any, mark_as_begun: Callable[[], None], resume: bool) -> None:
    started, corpus = time.monotonic(), ParserCorpus(arguments.seed)
    recipe, folder = stage.recipe, stage.folder
    turns, dev = corpus.train(_counts(recipe, arguments)), corpus.dev()
    set_seed(arguments.seed)
    model = _first_model(stage)
    if not (examples := examples_of(model.processor, turns)):
        raise InputError(f"Recipe {recipe.name} has no turns to learn from.")
    embed_ahead(model.processor, turns, arguments.device)
    PartialState().wait_for_everyone()  # every rank has checked the folder
    if arguments.should_save:
        with saving_to(folder.path):
            mark_as_begun()

    trainer = ParserTrainer(
        score=lambda: {"right": share_right(run_trials(model, dev[::_WATCHED]))},
        optimizer=recipe.optimizer,
        model=model,
        args=arguments,
        train_dataset=TurnDataset(examples, arguments.seed),
        data_collator=partial(encode, model.processor),
    )
    checkpoint = folder.last_checkpoint() if resume else None
    with Interruption(trainer.accelerator) as interruption:
        trainer.add_callback(interruption)
        trainer.train(resume_from_checkpoint=checkpoint)
    if interruption.has_stopped:
        print("Stopped. --resume continues the run.")
        raise KeyboardInterrupt
    model = trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False).eval()
    if arguments.should_save:
        if stage.start:
            _draw_back(model, stage.start, recipe.optimizer.get("start_share", 0))
        trials = run_trials(model, dev)
        model.config.calibration = fit_calibration(trials)
        result = run_result(trainer, time.monotonic() - started, checkpoint)
        result["dev"] = {"right": round(share_right(trials), 1), "messages": len(trials)}
        result["processes"] = arguments.world_size
        record = {"settings": stage.settings, "result": result}
        record |= {"start": stage.start.read()} if stage.start else {}
        with saving_to(folder.path):
            model.save_pretrained(folder.path)
            card = parser_card(record, model.config.pretrained, str(folder.path))
            card.save(folder.path / "README.md")
            folder.write(**record)  # last: it marks the run as finished
            folder.remove_checkpoints()
