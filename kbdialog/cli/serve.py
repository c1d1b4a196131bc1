"""`kbdialog app`."""

from importlib.util import find_spec
from typing import Annotated

from typer import Option

from ..errors import InputError
from .opening import open_pipeline
from .options import Checkpoint, Device, OtherTable, Revision, SettingsFile, Token


def serve(
    checkpoint: Checkpoint = None,
    kb: OtherTable = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, a free one.")] = None,
    revision: Revision = None,
    token: Token = None,
    device: Device = None,
    settings: SettingsFile = None,
) -> None:
    """Serve a page on this machine: the chat beside the table, with cited cells highlighted."""
    if find_spec("gradio") is None:
        raise InputError("The page needs Gradio. In kbdialog's folder, run: pip install '.[app]'")
    from ..app.page import Page

    Page(open_pipeline(checkpoint, kb, settings, device, revision=revision, token=token)).launch(
        port
    )
