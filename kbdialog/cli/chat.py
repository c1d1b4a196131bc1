"""`kbdialog chat`."""

import io
import json
import sys
from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

from ..errors import InputError
from .opening import open_assistant
from .options import Checkpoint, Device, OtherTable, Revision, SettingsFile, Token
from .output import show_reply


def chat(
    checkpoint: Checkpoint = None,
    kb: OtherTable = None,
    as_json: Annotated[bool, Option("--json", help="Print each reply as a line of JSON.")] = False,
    revision: Revision = None,
    token: Token = None,
    device: Device = None,
    settings: SettingsFile = None,
) -> None:
    """Talk to a model, one message a line. Each reply comes with the rows behind it."""
    if sys.stdin is None:
        raise InputError("Standard input is closed, so no message can be read.")
    bot = open_assistant(checkpoint, kb, settings, device, revision=revision, token=token)
    bot("hello")  # indexes the table, and reports an unusable one before anything is typed
    history: list[dict[str, Any]] = []
    for line in _typed_lines():
        message = {"role": "user", "content": line}
        try:
            reply = bot([*history, message])
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            if as_json:  # a program counts on one line for each of its own
                print(json.dumps({"error": str(error)}), flush=True)
            continue
        answer = {"role": "assistant", "content": reply["text"], "state": reply.get("state")}
        history = [answer] if answer["state"] else [*history, message, answer]
        print(json.dumps(reply) if as_json else show_reply(reply), flush=True)


def _typed_lines() -> Iterator[str]:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    if is_terminal := sys.stdin.isatty():
        print("Type a message. Ctrl-D ends the chat.", file=sys.stderr)
    while True:
        try:
            yield input("you: " if is_terminal else "")
        except EOFError:
            return
