"""From a command's arguments to the assistant that they name."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from .output import quiet_libraries


def open_tables(kb: Sequence[str] | None, settings: Path | None) -> Any:
    """Empty without --kb."""
    if settings and not kb:
        raise InputError("--settings says how to read --kb. Give that too.")
    from ..engine.snapshot import read_whole
    from ..kb.knowledge_base import KnowledgeBase

    return read_whole(kb, settings) if kb else KnowledgeBase()


def open_assistant(
    checkpoint: str | None,
    kb: Sequence[str] | None,
    settings: Path | None,
    device: str | None,
    **hub_options: Any,
) -> Callable[[Any], Any]:
    """From a conversation to its reply. The shipped parser starts sooner with no pipeline."""
    if checkpoint or not kb:
        return open_pipeline(checkpoint, kb, settings, device, **hub_options)
    with _without_collecting():
        from ..engine.engine import MAX_ROWS, Engine

        engine = Engine(kb, settings)  # first, so that a fault in the table is reported at once
        from ..models.common.devices import choose_device
        from ..models.parser.assistant import Assistant
        from ..models.parser.conversation import reply_to
        from ..models.parser.shipped import open_shipped

    chosen = choose_device(device)
    return partial(
        reply_to, Assistant(open_shipped().to(chosen), engine), scope=None, max_rows=MAX_ROWS
    )


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Imports make many objects and little garbage, so searching them for it is time lost."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def open_pipeline(
    checkpoint: str | None,
    kb: Sequence[str] | None,
    settings: Path | None,
    device: str | None,
    needs_table: bool = True,
    **hub_options: Any,
) -> Any:
    if needs_table and not (checkpoint or kb):
        raise InputError("Give a table with --kb, or a checkpoint that has its own.")
    from ..engine.source import Source

    # Before the slow imports, so that a fault in the table is reported at once.
    source = Source(kb, settings) if kb else open_tables(kb, settings) or None
    from ..models.classes import load_model
    from ..models.common.devices import choose_device
    from ..models.parser.shipped import SHIPPED
    from ..pipeline import KbDialoguePipeline

    quiet_libraries()
    chosen, model = choose_device(device), load_model(checkpoint or str(SHIPPED), **hub_options)
    return KbDialoguePipeline(model, kb=source, device=chosen)
