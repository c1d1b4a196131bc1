"""`kbdialog push` and `kbdialog export`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import InputError
from .opening import open_tables
from .options import SettingsFile, Token
from .output import quiet_libraries


def push(
    folder: Annotated[Path, Argument(help="A checkpoint's folder.")],
    repo_id: Annotated[str, Argument(help="As in your-name/shops.")],
    public: Annotated[bool, Option("--public", help="Let anyone read it, table too.")] = False,
    token: Token = None,
) -> None:
    """Upload a checkpoint and its card to the Hub, privately unless told otherwise."""
    from ..hub import push as hub

    quiet_libraries()
    print(hub.push(folder, repo_id, public, token, announce=print))


def export(
    output: Annotated[Path, Option(help="A new folder for the data set.")],
    dataset: Annotated[str | None, Option(help="A benchmark's name.")] = None,
    dialogues: Annotated[Path | None, Option(help="Your chat logs, as JSON Lines.")] = None,
    kb: Annotated[list[str] | None, Option(help="The table that they share.")] = None,
    settings: SettingsFile = None,
) -> None:
    """Write a benchmark, or your dialogues, as a Parquet data set with a card."""
    if bool(dataset) == bool(dialogues) or (dataset and kb):
        raise InputError("Give either --dataset, or --dialogues and perhaps --kb.")
    from ..data.benchmarks import get_benchmark
    from ..hub.export import export_benchmark, export_dialogues

    quiet_libraries()
    if dialogues:
        export_dialogues(dialogues, open_tables(kb, settings), output)
    elif dataset:
        export_benchmark(dataset, output)
        if not get_benchmark(dataset).may_redistribute:
            print(f"warning: no licence allows you to redistribute {dataset}.", file=sys.stderr)
    print(f"Saved to {output}")
