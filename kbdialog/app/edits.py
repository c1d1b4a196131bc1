"""Apply a visitor's edits to a table, and flag the cells that their columns cannot read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field

from ..errors import InputError
from ..kb.column import Column
from ..kb.settings import ColumnSettings
from ..kb.table import Table
from ..kb.values.flags import is_gap

_KINDS = {"boolean": "yes or no", "datetime": "date and time"}


class RowEdit(BaseModel):
    """A new row has no `position`, and a deleted one no `cells`. Only shown cells are sent."""

    position: int | None = Field(None, ge=0)
    was: list[str] = []
    cells: list[str] | None = None


def check_edits(shown: Table, edits: Sequence[RowEdit]) -> None:
    for edit in edits:
        place = edit.position
        is_stale = place is not None and shown.rows[place : place + 1] != [tuple(edit.was)]
        if is_stale or len(edit.cells or shown.columns) != len(shown.columns):
            raise InputError("The table has changed since you began. Discard these edits.")


def unreadable_cells(shown: Table, edits: Sequence[RowEdit]) -> Iterator[dict[str, Any]]:
    for number, edit in enumerate(edits):
        for place, text in enumerate(map(str.strip, edit.cells or ())):
            column = shown.column(shown.columns[place])
            is_kept = [text] == edit.was[place : place + 1]
            if is_kept or column.is_text or not text or is_gap(text):
                continue
            if column.format.read(text) is None:
                kind = _KINDS.get(column.type, column.type)
                example = next((e for e in column.examples if column.format.parse(e)), None)
                fault = f"{column.name} cannot read “{text}” as a {kind}."
                hint = f" Write it like {example}." if example else ""
                yield {"edit": number, "column": place, "message": fault + hint}


def edited(whole: Table, shown: Table, edits: Sequence[RowEdit]) -> Table:
    """`whole` has the hidden columns too. Every column keeps the way in which it was read."""
    rows: list[Any] = list(whole.rows)
    exact = {name: list(values) for name, values in whole.exact.items()}
    for edit in edits:
        if (place := edit.position) is None:
            place = len(rows)
            rows.append([""] * len(whole.columns))
            for values in exact.values():
                values.append("")
        record = dict(zip(whole.columns, rows[place], strict=True))
        typed = dict(zip(shown.columns, edit.cells or (), strict=False))
        changed = {name: text.strip() for name, text in typed.items() if text != record[name]}
        for name in changed.keys() & exact.keys():
            exact[name][place] = ""
        rows[place] = list((record | changed).values()) if edit.cells else []
    kept = [place for place, row in enumerate(rows) if any(row)]
    if not kept:
        raise InputError("A table needs at least one row.")
    formats = {name: _settled(shown.column(name)) for name in shown.columns}
    return replace(
        whole,
        rows=[rows[place] for place in kept],
        exact={name: [values[place] for place in kept] for name, values in exact.items()},
        settings=whole.settings.with_guesses(formats),
    )


def _settled(column: Column) -> ColumnSettings:
    """What the cells leave open stays open."""
    settings = ColumnSettings() if column.is_text else column.as_settings()
    return settings.model_copy(update={column.doubt: None} if column.doubt else {})
