"""`kbdialog app`."""

from importlib.util import find_spec
from typing import Annotated

from typer import Option

from ..errors import InputError
from .options import Checkpoint, OtherTable, Revision, Token
from .output import quiet_libraries


def serve(
    checkpoint: Checkpoint,
    kb: OtherTable = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, a free one.")] = None,
    revision: Revision = None,
    token: Token = None,
) -> None:
    """Serve a page on this machine: the chat beside the table, with cited cells highlighted."""
    if find_spec("gradio") is None:
        raise InputError("The page needs Gradio. In kbdialog's folder, run: pip install '.[app]'")
    from ..app.page import Page
    from ..kb.table import KnowledgeBase
    from ..models.classes import load_model
    from ..pipeline import KbDialoguePipeline

    quiet_libraries()
    model = load_model(checkpoint, revision=revision, token=token)
    table = KnowledgeBase.from_file(*kb) if kb else None
    Page(KbDialoguePipeline(model, kb=table)).launch(port)
