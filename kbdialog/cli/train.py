"""`kbdialog train`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..errors import InputError
from .opening import open_tables
from .options import Device, Questions, SettingsFile
from .output import quiet_libraries


def train(
    model: Annotated[str, Option(help="eco, cmet or parser.")],
    output: Annotated[Path, Option(help="A new folder for the checkpoint.")],
    dataset: Annotated[str | None, Option(help="A benchmark's name.")] = None,
    kb: Annotated[list[str] | None, Option(help="Your table. Repeat it for several.")] = None,
    dialogues: Annotated[Path | None, Option(help="Your chat logs, as JSON Lines.")] = None,
    questions: Questions = None,
    key_column: Annotated[list[str] | None, Option(help="The column that names a row.")] = None,
    search_column: Annotated[list[str] | None, Option(help="A column to search by.")] = None,
    ignore_column: Annotated[list[str] | None, Option(help="A column to leave out.")] = None,
    synthetic: Annotated[bool, Option(help="Add synthetic dialogues about --kb.")] = True,
    recipe: Annotated[
        str, Option(help="default, paper, paper-short (ECO), or a TOML file.")
    ] = "default",
    max_steps: Annotated[int | None, Option(min=1, help="Train for so many steps.")] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
    resume: Annotated[bool, Option("--resume", help="Continue the output folder's run.")] = False,
    device: Device = None,
    settings: SettingsFile = None,
) -> None:
    """Train a model, and keep the checkpoint that does best on dev.

    With --kb, the pretrained parser is adapted to that source, in a few minutes.
    """
    if model == "parser":
        if dataset or dialogues or key_column or search_column or ignore_column or not synthetic:
            raise InputError(
                "The parser takes --kb, --questions and --settings, or no data at all."
            )
        return _train_parser(
            kb, questions, settings, recipe, output, seed, max_steps, resume, device
        )
    if questions:
        raise InputError("--questions is for the parser. ECO and CMET learn from --dialogues.")
    if bool(dataset) == bool(kb or dialogues):
        raise InputError("Give either --dataset, or your own --kb, --dialogues or both.")
    if not (dataset or dialogues or synthetic):
        raise InputError("With --no-synthetic there is nothing to learn from. Give --dialogues.")
    if kb and not dialogues:
        print("To just ask a table, you need no training: kbdialog chat --kb FILE", file=sys.stderr)
    from ..data.dialogues import read_dialogues
    from ..training import train as training
    from ..training.corpus import Corpus
    from ..training.recipe import SYNTHETIC, load_recipe

    quiet_libraries()
    chosen = load_recipe(model, recipe, SYNTHETIC if kb and synthetic else dataset)
    if not synthetic:
        chosen.simulation.clear()
    roles = {
        "key_columns": key_column,
        "search_columns": search_column,
        "ignored_columns": ignore_column,
    }
    chosen.model.update({role: columns for role, columns in roles.items() if columns})
    table = open_tables(kb, settings)
    if dataset:
        corpus = Corpus.from_benchmark(dataset)
    else:
        corpus = Corpus.from_dialogues(table, read_dialogues(dialogues) if dialogues else ())
    training.train(chosen, corpus, output, seed, max_steps, resume, device)
    return None


def _train_parser(
    kb: list[str] | None, questions: Path | None, settings: Path | None, recipe: str, *run: Any
) -> None:
    if not kb and (questions or settings):
        raise InputError("--questions and --settings are about --kb. Give that too.")
    from ..data.own_questions import read_questions
    from ..engine.source import Source

    source = Source(kb, settings) if kb else None
    conversations = read_questions(questions) if questions else []
    from ..training.parser.adapting import adapt_parser
    from ..training.parser.train import train_parser

    quiet_libraries()
    if source:
        adapt_parser(source, conversations, recipe, *run)
    else:
        train_parser(recipe, *run)
