"""From a command's arguments to the assistant that they name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .output import quiet_libraries


def open_pipeline(
    checkpoint: str, kb: Sequence[Path] | None, device: str | None, **hub_options: Any
) -> Any:
    from ..kb.table import KnowledgeBase
    from ..models.classes import load_model
    from ..models.devices import choose_device
    from ..pipeline import KbDialoguePipeline

    quiet_libraries()
    chosen, table = choose_device(device), KnowledgeBase.from_file(*kb) if kb else None
    return KbDialoguePipeline(load_model(checkpoint, **hub_options), kb=table, device=chosen)
