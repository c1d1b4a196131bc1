"""`kbdialog describe`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import InputError
from .options import SettingsFile


def describe(
    kb: Annotated[list[Path], Option(help="Your table. Repeat it for several.")],
    settings: SettingsFile = None,
    output: Annotated[Path | None, Option(help="A new settings file, with the guesses.")] = None,
) -> None:
    """Show how a table is read: each column's type and role, and all that was guessed."""
    if output and output.exists():
        raise InputError(f"{output} exists already. Choose another file.")
    from ..kb import knowledge_base
    from ..kb.description import report, settings_file

    level = knowledge_base.logger.level
    knowledge_base.logger.setLevel(logging.ERROR)  # the report holds the notices
    try:
        tables = knowledge_base.KnowledgeBase.from_file(*kb, settings=settings)
    finally:
        knowledge_base.logger.setLevel(level)
    print(report(tables))
    if output:
        output.write_text(settings_file(tables), encoding="utf-8")
        print(f"Saved to {output}. Edit it, and pass it with --settings.")
