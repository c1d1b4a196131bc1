"""Excel workbooks: one table for each visible sheet, with cells as the sheet shows them."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

from ...errors import InputError
from ..limits import check_size
from ..settings import Settings
from ..table import Table
from .contents import Contents
from .grid import Grid, table_from_grid

_CHUNK = 2**22
_NOTES_NAMES = re.compile(r"(?:foot)?notes?|read ?me|about|info|instructions|cover", re.IGNORECASE)
_SENTENCE_WORDS = 5
_FEW_ROWS = 50


def read_excel(path: Path, settings: Settings) -> Contents:
    """A sheet that holds no table is left out, as long as another holds one."""
    tables, skipped, faults = [], {}, {}
    for name, grid in _grids(path, settings):
        if grid is None:
            skipped[name] = ""
            continue
        try:
            tables.append(table_from_grid(name, grid, settings.table(name)))
        except InputError as error:
            faults[name] = error
    filled = [table for table in tables if table.columns]
    data = [table for table in filled if not _is_notes(table)]
    if faults and not data:
        raise next(iter(faults.values()))
    skipped |= {name: f"Left out sheet {name!r}. {error}" for name, error in faults.items()}
    for table in (table for table in filled if data and _is_notes(table)):
        skipped[table.name] = (
            f"Left out sheet {table.name!r}, which holds notes. To use it, set `hidden = false`."
        )
    return Contents(data or filled, skipped)


def _is_notes(table: Table) -> bool:
    if not table.rows or table.settings.hidden is False:
        return not table.rows
    if len(table.columns) > 2 or len(table) > _FEW_ROWS:
        return False
    words = [len(text.split()) for text in (table.columns[0], *table.cells(table.columns[0]))]
    is_prose = len(table.columns) == 1 and sum(words) >= _SENTENCE_WORDS * len(words)
    return is_prose or bool(_NOTES_NAMES.fullmatch(table.name))


def _grids(path: Path, settings: Settings) -> list[tuple[str, Grid | None]]:
    """Each sheet's cells, or None for a hidden one."""
    from openpyxl import load_workbook

    from .excel_sheet import read_sheet

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            _check_size(file, path)
            sheets = load_workbook(file, read_only=True, keep_links=False).worksheets
            return [
                (s.title, None if _is_hidden(s, settings) else read_sheet(s, str(path)))
                for s in sheets
            ]
        except (InputError, MemoryError):
            raise
        except Exception as error:  # zipfile, zlib, the XML parser and openpyxl each have several
            raise InputError(
                f"{path} is damaged, locked by a password, or no Excel workbook."
            ) from error


def _is_hidden(sheet: Any, settings: Settings) -> bool:
    wish = settings.table(sheet.title).hidden
    return sheet.sheet_state != "visible" if wish is None else wish


def _check_size(file: IO[bytes], path: Path) -> None:
    """Counting rows takes a hundredth of the time that parsing them does."""
    with ZipFile(file) as archive:
        parts = archive.infolist()
        check_size(str(path), rows=0, unpacked=sum(part.file_size for part in parts))
        for part in (part for part in parts if part.filename.endswith(".xml")):
            rows = 0
            for chunk in _chunks(archive.open(part)):
                rows += chunk.count(b"</row>") + chunk.count(b":row>")
                check_size(str(path), rows - 1)


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    with stream:
        while chunk := stream.read(_CHUNK):
            yield chunk
