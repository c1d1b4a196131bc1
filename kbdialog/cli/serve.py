"""`kbdialog serve` and `kbdialog app`."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import InputError
from .opening import open_pipeline
from .options import Checkpoint, Device, OtherTable, Revision, SettingsFile, Token


def serve(
    checkpoint: Checkpoint = None,
    kb: OtherTable = None,
    host: Annotated[str, Option(help="Any other needs an API key.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    keys: Annotated[
        Path | None, Option(help="API keys and their scopes, as TOML. Or set KBDIALOG_API_KEY.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(help="A web site that may call it. Repeat it for several.")
    ] = None,
    log: Annotated[Path | None, Option(help="Add declined and unsure questions to it.")] = None,
    revision: Revision = None,
    token: Token = None,
    device: Device = None,
    settings: SettingsFile = None,
) -> None:
    """Answer over HTTP, with routes of its own and those of OpenAI's chat API."""
    _require("server", "fastapi", "uvicorn")
    from ..server.access import check_host, load_keys
    from ..server.hosting import Host

    check_host(host, known := load_keys(keys))
    origins, listening = list(map(_origin, allow_origin or ())), Host(host, port)
    bot = open_pipeline(checkpoint, kb, settings, device, revision=revision, token=token)
    from ..server.question_log import QuestionLog
    from ..server.service import Service

    listening.run(Service(bot, known, QuestionLog(log) if log else None).app(host, origins))


def show_page(
    checkpoint: Checkpoint = None,
    kb: OtherTable = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, a free one.")] = None,
    revision: Revision = None,
    token: Token = None,
    device: Device = None,
    settings: SettingsFile = None,
) -> None:
    """Serve a page on this machine: drop a spreadsheet on it, and ask."""
    _require("app", "fastapi", "uvicorn", "python_multipart")
    from ..server.hosting import Host

    listening, hub = Host(port=port or 0), {"revision": revision, "token": token}
    bot = open_pipeline(checkpoint, kb, settings, device, needs_table=False, **hub)
    from ..app.page import Page

    listening.run(Page(bot).app())


def _require(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(
            f"This needs an extra. In kbdialog's folder, run: pip install '.[{extra}]'"
        )


def _origin(text: str) -> str:
    if not re.fullmatch(r"[a-z][a-z\d+.-]*://[^/*\s]+/?", text, re.IGNORECASE):
        raise InputError(f"An origin is written as https://shop.example, and {text!r} is not.")
    return text.lower().removesuffix("/")
