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
    checkpoint: str,
    kb: Sequence[str] | None,
    settings: Path | None,
    device: str | None,
    **hub_options: Any,
) -> Any:
    from ..engine.source import Source, database_url
    from ..models.classes import load_model
    from ..models.common.devices import choose_device
    from ..pipeline import KbDialoguePipeline

    quiet_libraries()
    chosen = choose_device(device)
    table = Source(kb, settings) if kb and database_url(kb) else open_tables(kb, settings) or None
    return KbDialoguePipeline(load_model(checkpoint, **hub_options), kb=table, device=chosen)
