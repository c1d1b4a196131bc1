"""From a command's arguments to the assistant that they name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from .output import quiet_libraries


def open_tables(kb: Sequence[Path] | None, settings: Path | None) -> Any:
    """Empty without --kb."""
    if settings and not kb:
        raise InputError("--settings says how to read --kb. Give that too.")
    from ..kb.knowledge_base import KnowledgeBase

    return KnowledgeBase.from_file(*kb, settings=settings) if kb else KnowledgeBase()


def open_pipeline(
    checkpoint: str,
    kb: Sequence[Path] | None,
    settings: Path | None,
    device: str | None,
    **hub_options: Any,
) -> Any:
    from ..models.classes import load_model
    from ..models.common.devices import choose_device
    from ..pipeline import KbDialoguePipeline

    quiet_libraries()
    chosen, table = choose_device(device), open_tables(kb, settings) or None
    return KbDialoguePipeline(load_model(checkpoint, **hub_options), kb=table, device=chosen)
