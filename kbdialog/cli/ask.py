"""`kbdialog ask`."""

import json
from typing import Annotated

from typer import Argument, Option

from .opening import open_assistant
from .options import Device, SettingsFile
from .output import show_reply


def ask(
    question: Annotated[str, Argument(help="In quotes.")],
    kb: Annotated[
        list[str], Option(help="A file, a SQLite file or a URL. Repeat it for several files.")
    ],
    as_json: Annotated[bool, Option("--json", help="Print the whole reply as JSON.")] = False,
    checkpoint: Annotated[str | None, Option(help="By default, the pretrained parser.")] = None,
    device: Device = None,
    settings: SettingsFile = None,
) -> None:
    """Answer one question about a table, with no training."""
    reply = open_assistant(checkpoint, kb, settings, device)(question)
    print(json.dumps(reply) if as_json else show_reply(reply))
