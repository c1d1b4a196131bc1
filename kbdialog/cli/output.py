"""What the commands print."""

from collections.abc import Mapping
from typing import Any

from ..kb.text import printable


def quiet_libraries() -> None:
    """Leave the training bar as the only one."""
    import datasets
    import transformers

    datasets.disable_progress_bars()
    transformers.logging.disable_progress_bar()


def show_reply(reply: Mapping[str, Any]) -> str:
    lines = [f"bot: {reply['text']}"]
    for row in reply["rows"]:
        lines.append(
            "     row: " + " | ".join(f"{name}: {cell}" for name, cell in row.items() if cell)
        )
    return "\n".join(map(printable, lines))
