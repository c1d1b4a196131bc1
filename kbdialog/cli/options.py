"""The arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Checkpoint = Annotated[
    str | None,
    Argument(help="A folder, or a repository on the Hub. By default, the pretrained parser."),
]
OtherTable = Annotated[
    list[str] | None, Option(help="A file or a database. It replaces a model's own table.")
]
SettingsFile = Annotated[
    Path | None, Option(help="What to know of the table: a file that `describe --output` wrote.")
]
Questions = Annotated[
    Path | None, Option(help="Your questions and their answers, as CSV or JSON Lines.")
]
Device = Annotated[
    str | None, Option(help="cpu, cuda, cuda:1, mps and so on. By default, a GPU if there is one.")
]
Revision = Annotated[str | None, Option(help="A branch, tag or commit of the repository.")]
Token = Annotated[str | None, Option(help="A Hub token. By default, HF_TOKEN or your login.")]
