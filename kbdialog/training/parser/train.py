"""One training run of the parser, from a recipe to a calibrated checkpoint."""

import multiprocessing
import os
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from huggingface_hub.errors import StrictDataclassError
from transformers import TrainingArguments, set_seed

from ...errors import InputError
from ...hub.cards import parser_card
from ...models.parser.configuration import TableParserConfig
from ...models.parser.modeling import TableParserForDialogue
from ...models.parser.processing import TableParserProcessor
from ..batching import TurnDataset
from ..interruption import Interruption
from ..recipe import Settings, check_keys, check_number, field_names, read_recipe
from ..run_folder import RunFolder, saving_to
from ..train import claimed, run_result, training_arguments
from ..trainer import DialogueTrainer
from .calibration import fit_calibration, run_trials, share_right
from .corpus import PARTS, ParserCorpus
from .examples import embed_ahead, encode, examples_of

_MOST_WORKERS = 14
_WATCHED = 7  # one held-out turn in so many is scored along the way


@dataclass(frozen=True)
class ParserRecipe:
    name: str
    model: Settings
    turns: Settings  # how many to draw from each part of the corpus
    optimizer: Settings
    training: Settings

    @classmethod
    def load(
        cls, name: str, parts: Sequence[str] = PARTS, default: str = "default"
    ) -> "ParserRecipe":
        known = {
            "model": field_names(TableParserConfig),
            "turns": parts,
            "optimizer": ["new_learning_rate"],
            "training": field_names(TrainingArguments),
        }
        settings = read_recipe("parser", name, None, default)
        check_keys(settings, known, name, "")
        for section, keys in known.items():
            check_keys(settings.setdefault(section, {}), keys, name, f"{section}.")
        for part in parts:
            check_number(settings["turns"], f"turns.{part}", name, whole=True, least=0)
        check_number(settings["optimizer"], "optimizer.new_learning_rate", name, least=0)
        return cls(name, **settings)

    def config(self) -> TableParserConfig:
        try:
            return TableParserConfig(**self.model)
        except (StrictDataclassError, TypeError) as error:
            raise InputError(f"Recipe {self.name}: {' '.join(str(error).split())}") from error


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
    recipe = ParserRecipe.load(recipe_name)
    settings = {
        "recipe": {"model_name": "parser"} | asdict(recipe),
        "seed": seed,
        "max_steps": max_steps,
    }
    with claimed(output, device) as (folder, chosen):
        folder.check(settings, resume)
        arguments = training_arguments(recipe, "right", folder, seed, max_steps, chosen)
        if "dataloader_num_workers" not in recipe.training:
            arguments.dataloader_num_workers = _workers(arguments)
        _train(recipe, arguments, folder, settings, resume)


def _workers(arguments: TrainingArguments) -> int:
    """One core cannot vary turns as fast as a GPU learns them. Forked workers share the corpus."""
    if arguments.device.type != "cuda" or multiprocessing.get_start_method() != "fork":
        return 0
    return min((os.cpu_count() or 1) // arguments.world_size - 1, _MOST_WORKERS)


def _train(
    recipe: ParserRecipe, arguments: Any, folder: RunFolder, settings: Settings, resume: bool
) -> None:
    started, corpus = time.monotonic(), ParserCorpus(arguments.seed)
    turns, dev = corpus.train(recipe.turns), corpus.dev()
    set_seed(arguments.seed)
    processor = TableParserProcessor.from_config(recipe.config())
    if not (examples := examples_of(processor, turns)):
        raise InputError(f"Recipe {recipe.name} has no turns to learn from.")
    model = TableParserForDialogue.from_processor(processor)
    if arguments.max_steps < 0:  # a run that is cut short would not need most of them
        embed_ahead(processor, turns, arguments.device)
    PartialState().wait_for_everyone()  # every rank has checked the folder
    if arguments.should_save:
        with saving_to(folder.path):
            folder.write(settings=settings)

    trainer = ParserTrainer(
        score=lambda: {"right": share_right(run_trials(model, dev[::_WATCHED]))},
        optimizer=recipe.optimizer,
        model=model,
        args=arguments,
        train_dataset=TurnDataset(examples, arguments.seed),
        data_collator=partial(encode, processor),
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
        trials = run_trials(model, dev)
        model.config.calibration = fit_calibration(trials)
        result = run_result(trainer, time.monotonic() - started, checkpoint)
        result["dev"] = {"right": round(share_right(trials), 1), "messages": len(trials)}
        result["processes"] = arguments.world_size
        record = {"settings": settings, "result": result}
        with saving_to(folder.path):
            model.save_pretrained(folder.path)
            card = parser_card(record, model.config.pretrained, str(folder.path))
            card.save(folder.path / "README.md")
            folder.write(**record)  # last: it marks the run as finished
            folder.remove_checkpoints()
        print(f"Saved to {folder.path}")
