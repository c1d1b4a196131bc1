"""One training run, from a recipe and a corpus to a checkpoint."""

import os
import platform
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from transformers import TrainingArguments, set_seed

from ..errors import InputError
from ..hub.cards import model_card
from ..models.classes import model_class
from ..models.common.devices import choose_device
from ..models.common.modeling import DialogueModel
from ..models.common.processing import DialogueProcessor, Example
from .batching import TurnDataset, mix
from .corpus import Corpus
from .interruption import Interruption
from .recipe import Recipe
from .run_folder import RunFolder, saving_to, step_of
from .selection import SELECTED_ON, benchmark_scores, loss_per_token
from .trainer import DialogueTrainer


def train(
    recipe: Recipe,
    corpus: Corpus,
    output: Path,
    seed: int = 0,
    max_steps: int | None = None,
    resume: bool = False,
    device: str | None = None,
) -> DialogueModel:
    """Leave the checkpoint that did best on dev in `output`, with a record and a card."""
    with claimed(output, device) as (folder, chosen):
        return _train(recipe, corpus, folder, seed, max_steps, resume, chosen)


@contextmanager
def claimed(output: Path, device: str | None) -> Iterator[tuple[RunFolder, torch.device]]:
    chosen, folder = choose_device(device), RunFolder(output)
    if chosen.index:
        raise InputError(
            f"Training takes the first visible GPU, not {chosen}. Choose it in the environment, "
            f"as in CUDA_VISIBLE_DEVICES={chosen.index}."
        )
    # The ranks of one launch share the folder, so the first holds it for all.
    with folder.claim() if int(os.environ.get("RANK", 0)) == 0 else nullcontext():
        yield folder, chosen


def _train(
    recipe: Recipe,
    corpus: Corpus,
    folder: RunFolder,
    seed: int,
    max_steps: int | None,
    resume: bool,
    device: torch.device,
) -> DialogueModel:
    started, output = time.monotonic(), folder.path
    settings = {
        "recipe": asdict(recipe),
        "data": corpus.description,
        "seed": seed,
        "max_steps": max_steps,
    }
    folder.check(settings, resume)
    if not (corpus.train or recipe.simulation.get("turns")):
        raise InputError(f"Recipe {recipe.name} makes no synthetic dialogues. Give --dialogues.")
    corpus = corpus.with_synthetic(recipe, seed)
    selected_on = ("mean" if corpus.evaluation else "loss") if corpus.dev else None
    arguments = training_arguments(recipe, selected_on, folder, seed, max_steps, device)

    set_seed(seed)
    cls = model_class(recipe.model_name)
    processor = cls.processor_class.fit(recipe.config(), corpus.kb, corpus.train)
    model = cls.from_processor(processor)
    model.generation_config.update(**recipe.generation)
    real = processor.examples([dialogue for dialogue in corpus.train if not dialogue.acts])
    synthetic = processor.examples([dialogue for dialogue in corpus.train if dialogue.acts])
    if not (real or synthetic):
        raise InputError("The dialogues hold no turn to learn from.")
    PartialState().wait_for_everyone()  # every rank has checked the folder
    if arguments.should_save:
        print(*_findings(processor, real, synthetic), sep="\n")
        with saving_to(output):
            folder.write(settings=settings)

    trainer = DialogueTrainer(
        score=partial(benchmark_scores, model, corpus.evaluation)
        if corpus.evaluation
        else partial(loss_per_token, model, processor.examples(corpus.dev)),
        optimizer=recipe.optimizer,
        model=model,
        args=arguments,
        train_dataset=TurnDataset(mix(real, synthetic), seed),
        data_collator=processor.collate,
    )
    checkpoint = folder.last_checkpoint() if resume else None
    with Interruption(trainer.accelerator) as interruption:
        trainer.add_callback(interruption)
        trainer.train(resume_from_checkpoint=checkpoint)
    model = trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False).eval()
    trainer.accelerator.wait_for_everyone()  # every rank has loaded the best checkpoint

    if arguments.should_save:
        result = run_result(trainer, time.monotonic() - started, checkpoint)
        record = {"settings": settings, "result": result}
        with saving_to(output):
            model.save_pretrained(output)
            if interruption.has_stopped:
                print(f"Stopped. {output} holds the best model so far; --resume continues the run.")
            else:
                model_card(record, str(output)).save(output / "README.md")
                folder.write(**record)  # last, since it marks the run as finished
                folder.remove_checkpoints()
                print(f"Saved to {output}")
    if interruption.has_stopped:
        raise KeyboardInterrupt
    return model


def _findings(
    processor: DialogueProcessor, real: Sequence[Example], synthetic: Sequence[Example]
) -> list[str]:
    schemas = processor.config.infer_schemas(processor.kb) if synthetic else []
    lines = list(dict.fromkeys([*(s.describe() for s in schemas), *processor.describe()]))
    if real:
        matched = sum(example.is_matched for example in real)
        lines.append(f"{matched} of {len(real)} training replies are labelled from the table.")
    if synthetic:
        lines.append(f"Made {len(synthetic):,} synthetic replies from the table.")
    return lines


def training_arguments(
    recipe: Any,
    selected_on: str | None,
    folder: RunFolder,
    seed: int,
    max_steps: int | None,
    device: torch.device,
) -> TrainingArguments:
    interval = recipe.training.get("eval_steps", 0.1)
    settings = {
        "output_dir": str(folder.checkpoints),
        "seed": seed,
        "eval_strategy": "steps" if selected_on else "no",
        "save_steps": interval,
        "logging_steps": interval,
        "save_total_limit": 2,
        "load_best_model_at_end": bool(selected_on),
        "metric_for_best_model": selected_on,
        "label_names": ["labels"],
        "remove_unused_columns": False,
        "dataloader_pin_memory": False,
        "ddp_find_unused_parameters": False,
        "use_cache": True,  # the Trainer copies this into the saved config
        "disable_tqdm": False,
        "report_to": "none",
        "use_cpu": device.type == "cpu",  # or the Trainer would refuse `bf16`
        **recipe.training,
    }
    if max_steps is not None:
        # A short trial is scored once, at its end.
        steps = {"max_steps": max_steps, "eval_steps": max_steps, "save_steps": max_steps}
        settings |= (
            steps if max_steps * interval < 50 and interval < 1 else {"max_steps": max_steps}
        )
    try:
        arguments = TrainingArguments(**settings)
    except (ValueError, TypeError) as error:
        raise InputError(f"Recipe {recipe.name}: {error}") from error
    # Without a launcher the Trainer would use DataParallel, which cannot split a batch's tries.
    arguments._n_gpu = min(arguments.n_gpu, 1)
    return arguments


def run_result(trainer: DialogueTrainer, seconds: float, resumed: str | None) -> dict[str, Any]:
    state = trainer.state
    at_best = [entry for entry in state.log_history if entry["step"] == state.best_global_step]
    dev = {k: v for entry in at_best for k, v in entry.items() if k.startswith("eval_")}
    return {
        "steps": state.global_step,
        "best_step": state.best_global_step,
        "dev": {
            k.removeprefix("eval_"): v for k, v in dev.items() if k[5:] in (*SELECTED_ON, "loss")
        },
        "parameters": trainer.model.num_parameters(),
        "minutes": round(seconds / 60, 1),
        "timed_from_step": step_of(resumed) if resumed else 0,
        "hardware": _hardware(trainer.args),
    }


def _hardware(arguments: TrainingArguments) -> str:
    if arguments.device.type == "cuda":
        return f"{arguments.world_size} x {torch.cuda.get_device_name()}"
    threads = torch.get_num_threads() * arguments.world_size
    return f"{threads} of {os.cpu_count()} CPU cores ({platform.machine()})"
