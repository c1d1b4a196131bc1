"""Adapt the shipped parser to one source, and report what that changed."""

import random
import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from transformers import set_seed

from ...data.own_questions import Conversation
from ...engine.engine import Engine
from ...engine.source import Source
from ...errors import InputError
from ...hub.cards import adapted_card
from ...metrics.answers import VERDICTS, Verdict, shares
from ...models.parser.assistant import Assistant
from ...models.parser.modeling import TableParserForDialogue
from ..batching import TurnDataset
from ..run_folder import RunFolder, saving_to
from ..train import claimed, run_result, training_arguments
from .calibration import run_trials
from .corpus import ParserCorpus
from .examples import encode, examples_of
from .own_questions import ask_all
from .own_source import own_setting, simulated_turns
from .recipe import ParserRecipe
from .train import ParserTrainer
from .turns import LabelledTurn
from .weak_labels import labelled_turns

_PARTS = ("simulated", "questions", "written")
_HELD_OUT = 5  # one conversation in so many
_MOST_QUESTIONS, _SCORED_TURNS = 400, 200
_REPEATS_IF_RIGHT, _REPEATS_IF_MISSED = 2, 20
Scores = dict[str, dict[str, float]]


def adapt_parser(
    source: Source,
    conversations: Sequence[Conversation],
    recipe_name: str,
    output: Path,
    seed: int = 0,
    max_steps: int | None = None,
    resume: bool = False,
    device: str | None = None,
) -> None:
    """It is too short to save along the way, so `resume` starts it again."""
    started = time.monotonic()
    recipe = adapting_recipe(recipe_name)
    named = {"model_name": "parser"} | asdict(recipe)
    settings = {"recipe": named, "adapted": True, "seed": seed, "max_steps": max_steps}
    with claimed(output, device) as (folder, chosen):
        folder.check(settings, resume)
        arguments = training_arguments(recipe, None, folder, seed, max_steps, chosen)
        if arguments.world_size > 1:
            raise InputError("Adapting takes minutes on one device. Run it without a launcher.")
        model = TableParserForDialogue.from_pretrained().to(chosen)
        adaptation = Adaptation(model, Engine(source), conversations, seed)
        before, trainer = adaptation.scores(), adaptation.train(recipe, arguments)
        result = {"before": before, "after": adaptation.scores()}
        result |= run_result(trainer, time.monotonic() - started, None)
        result |= {"questions_learnt": adaptation.learnt}  # type: ignore[dict-item]
        _save(model, folder, {"settings": settings, "result": result})
    print(*_report(result["before"], result["after"]), f"Saved to {output}", sep="\n")


def adapting_recipe(name: str) -> ParserRecipe:
    recipe = ParserRecipe.load(name, _PARTS, default="adapt")
    if recipe.model:
        raise InputError(f"Recipe {recipe.name}: adapting keeps the shipped [model] as it is.")
    if recipe.start is not None:
        raise InputError(f"Recipe {recipe.name}: adapting starts from the shipped checkpoint.")
    return recipe


class Adaptation:
    def __init__(
        self, model: Any, engine: Engine, conversations: Sequence[Conversation], seed: int
    ) -> None:
        self.model, self.assistant, self.seed = model, Assistant(model, engine), seed
        self.setting, self.corpus = own_setting(engine.source.view()), ParserCorpus(seed)
        self.rng, self.learnt = random.Random(seed), 0
        self.taught, self.held_out = _split(conversations, self.rng)
        self.simulated = simulated_turns(self.setting, _SCORED_TURNS, self.rng)
        self.others = self.rng.sample(self.corpus.dev(), _SCORED_TURNS)

    def scores(self) -> Scores:
        """A simulated or written message is right if it is read as the query that it stands for."""
        self.model.eval()
        verdicts = {"Your questions": [j.verdict for j in ask_all(self.assistant, self.held_out)]}
        verdicts["Simulated"] = self._verdicts(self.simulated)
        verdicts["Other tables"] = self._verdicts(self.others)
        return {name: shares(some) for name, some in verdicts.items() if some}

    def _verdicts(self, turns: Sequence[LabelledTurn]) -> list[Verdict]:
        calibration, least = self.model.config.calibration, self.assistant.min_confidence
        return [trial.verdict(calibration, least) for trial in run_trials(self.model, turns)]

    def _repeated(self, turns: Sequence[LabelledTurn]) -> list[LabelledTurn]:
        """Each once before any twice. Drilling what it knows would only make it forget the rest."""
        counts = [
            _REPEATS_IF_RIGHT if verdict == "right" else _REPEATS_IF_MISSED
            for verdict in self._verdicts(turns)
        ]
        pairs = list(zip(turns, counts, strict=True))
        return [turn for n in range(_REPEATS_IF_MISSED) for turn, count in pairs if n < count]

    def train(self, recipe: ParserRecipe, arguments: Any) -> ParserTrainer:
        counts, unseen = recipe.turns, {turn.frame.message for turn in self.simulated}
        labelled = list(labelled_turns(self.assistant, self.setting, self.taught))
        if answered := sum(bool(question.answer) for each in self.taught for question in each):
            print(
                f"Found a query that gives the answer for {len(labelled)} of {answered} questions."
            )
        self.learnt = min(len(labelled), counts["questions"])
        simulated = simulated_turns(self.setting, counts["simulated"], self.rng)
        turns = [
            *self._repeated(labelled)[: counts["questions"]],
            *(turn for turn in simulated if turn.frame.message not in unseen),
            *self.corpus.train({"written": counts["written"]}),
        ]
        if not (examples := examples_of(self.model.processor, turns)):
            raise InputError(f"Recipe {recipe.name} has no turns to learn from.")
        set_seed(self.seed)
        self.model.encoder.embeddings.word_embeddings.requires_grad_(False)
        trainer = ParserTrainer(
            score=dict,
            optimizer=recipe.optimizer,
            model=self.model,
            args=arguments,
            train_dataset=TurnDataset(examples, self.seed),
            data_collator=partial(encode, self.model.processor),
        )
        trainer.train()
        trainer.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False).eval()
        return trainer


def _split(
    conversations: Sequence[Conversation], rng: random.Random
) -> tuple[list[Conversation], list[Conversation]]:
    """Into those to learn from and those to score. A repeated conversation counts once."""
    answered = (each for each in conversations if any(question.answer for question in each))
    distinct = list({tuple((q.text, q.answer) for q in each): each for each in answered}.values())
    rng.shuffle(distinct)
    totals = accumulate(map(len, distinct), initial=0)
    kept = [each for each, total in zip(distinct, totals, strict=False) if total < _MOST_QUESTIONS]
    if len(kept) < len(distinct):
        print(f"Using a sample of about {_MOST_QUESTIONS} of the questions.")
    held = len(kept) // _HELD_OUT
    return kept[held:], kept[:held]


def _save(model: Any, folder: RunFolder, record: dict[str, Any]) -> None:
    with saving_to(folder.path):
        folder.write(settings=record["settings"])
        model.save_pretrained(folder.path)
        adapted_card(record, str(folder.path)).save(folder.path / "README.md")
        folder.write(**record)  # last: it marks the run as finished
        folder.remove_checkpoints()


def _report(before: Scores, after: Scores) -> list[str]:
    lines = [f"{'Held out, in %':<16}{'messages':>9}" + "".join(f"{v:>16}" for v in VERDICTS)]
    for name, old in before.items():
        changes = (f"{old[verdict]:.1f} -> {after[name][verdict]:.1f}" for verdict in VERDICTS)
        lines.append(f"{name:<16}{old['messages']:>9}" + "".join(f"{c:>16}" for c in changes))
    return lines
