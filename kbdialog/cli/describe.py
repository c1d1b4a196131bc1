"""`kbdialog describe`."""

import logging
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import InputError
from .options import SettingsFile


def describe(
    kb: Annotated[
        list[str], Option(help="A file, a SQLite file or a URL. Repeat it for several files.")
    ],
    settings: SettingsFile = None,
    output: Annotated[Path | None, Option(help="A new settings file, with the guesses.")] = None,
) -> None:
    """Show how a table is read: each column's type and role, and all that was guessed."""
    if output and output.exists():
        raise InputError(f"{output} exists already. Choose another file.")
    from ..engine.places import database_place
    from ..kb import knowledge_base
    from ..kb.description import report, settings_file
    from ..kb.references import find_references

    level = knowledge_base.logger.level
    knowledge_base.logger.setLevel(logging.ERROR)  # the report holds the notices
    try:
        if (database := database_place(kb)) or settings:  # the engine checks what settings teach
            from ..engine.source import Source
            from ..engine.teaching import idle_aliases

            with closing(Source(kb, settings)) as source:
                tables, references = source.overview()
                tables.remarks += idle_aliases(source.view())
        else:
            tables = knowledge_base.KnowledgeBase.from_file(*kb, settings=settings)
            references = find_references(tables.unabridged())
    finally:
        knowledge_base.logger.setLevel(level)
    print(report(tables, references, is_sample=bool(database)))
    if output:
        output.write_text(settings_file(tables, references), encoding="utf-8")
        print(f"Saved to {output}. Edit it, and pass it with --settings.")
