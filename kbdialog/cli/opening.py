"""From a command's arguments to the assistant that they name."""

from collections.abc import Sequence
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
    from ..models.parser.modeling import SHIPPED
    from ..pipeline import KbDialoguePipeline

    quiet_libraries()
    chosen, model = choose_device(device), load_model(checkpoint or str(SHIPPED), **hub_options)
    return KbDialoguePipeline(model, kb=source, device=chosen)
