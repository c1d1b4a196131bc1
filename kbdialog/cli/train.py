"""`kbdialog train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from .output import quiet_libraries


def train(
    model: Annotated[str, Option(help="eco or cmet.")],
    dataset: Annotated[str, Option(help="A benchmark's name.")],
    output: Annotated[Path, Option(help="A new folder for the checkpoint.")],
    recipe: Annotated[str, Option(help="default, paper, or a TOML file.")] = "default",
    max_steps: Annotated[int | None, Option(min=1, help="Train for so many steps.")] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
    resume: Annotated[
        bool, Option("--resume", help="Continue the run in the output folder.")
    ] = False,
) -> None:
    """Train a model, and keep the checkpoint that does best on dev."""
    from ..training import train as training
    from ..training.corpus import Corpus
    from ..training.recipe import load_recipe

    quiet_libraries()
    settings = load_recipe(model, recipe, dataset)
    training.train(settings, Corpus.from_benchmark(dataset), output, seed, max_steps, resume)
    print(f"Saved to {output}")
