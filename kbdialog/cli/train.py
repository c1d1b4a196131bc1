"""`kbdialog train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import InputError
from .output import quiet_libraries


def train(
    model: Annotated[str, Option(help="eco or cmet.")],
    output: Annotated[Path, Option(help="A new folder for the checkpoint.")],
    dataset: Annotated[str | None, Option(help="A benchmark's name.")] = None,
    kb: Annotated[list[Path] | None, Option(help="Your table. Repeat it for several.")] = None,
    dialogues: Annotated[Path | None, Option(help="Your chat logs, as JSON Lines.")] = None,
    recipe: Annotated[str, Option(help="default, paper, or a TOML file.")] = "default",
    max_steps: Annotated[int | None, Option(min=1, help="Train for so many steps.")] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
    resume: Annotated[bool, Option("--resume", help="Continue the output folder's run.")] = False,
) -> None:
    """Train a model, and keep the checkpoint that does best on dev."""
    if bool(dataset) == bool(kb or dialogues):
        raise InputError("Give either --dataset, or --kb with --dialogues.")
    if kb and not dialogues:
        raise InputError("Training on --kb needs chat logs to learn from: give --dialogues.")
    from ..data.dialogues import read_dialogues
    from ..kb.table import KnowledgeBase
    from ..training import train as training
    from ..training.corpus import Corpus
    from ..training.recipe import load_recipe

    quiet_libraries()
    settings = load_recipe(model, recipe, dataset)
    if dialogues:
        table = KnowledgeBase.from_file(*kb) if kb else KnowledgeBase()
        corpus = Corpus.from_dialogues(table, read_dialogues(dialogues))
    else:
        corpus = Corpus.from_benchmark(str(dataset))
    training.train(settings, corpus, output, seed, max_steps, resume)
    print(f"Saved to {output}")
