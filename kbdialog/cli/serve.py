"""`kbdialog app`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import InputError
from .output import quiet_libraries


def serve(
    checkpoint: Annotated[str, Argument(help="A checkpoint's folder.")],
    kb: Annotated[
        list[Path] | None, Option(help="A table to use in place of the model's own.")
    ] = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, a free one.")] = None,
) -> None:
    """Serve a page on this machine: the chat beside the table, with cited cells highlighted."""
    if find_spec("gradio") is None:
        raise InputError("The page needs Gradio. In kbdialog's folder, run: pip install '.[app]'")
    from ..app.page import Page
    from ..kb.table import KnowledgeBase
    from ..models.classes import load_model
    from ..pipeline import KbDialoguePipeline

    quiet_libraries()
    table = KnowledgeBase.from_file(*kb) if kb else None
    Page(KbDialoguePipeline(load_model(checkpoint), kb=table)).launch(port)
