"""Excel workbooks: one table for each visible sheet, with cells as the sheet shows them."""

import datetime
import re
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from ...errors import InputError
from ..table import Table, cell_text
from .grid import table_from_grid

_DIGITS = re.compile(r"[#0,]*0(?:\.(0+))?")


def read_excel(path: Path) -> list[Table]:
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file:
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
            return [_read_sheet(path, sheet) for sheet in sheets if sheet.sheet_state == "visible"]
    except (BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(
            f"{path} is damaged, locked by a password, or no Excel workbook."
        ) from error


def _read_sheet(path: Path, sheet: Any) -> Table:
    sheet.reset_dimensions()  # some programs declare a wrong size, which would cut the table
    rows = [[_shown(cell) for cell in row] for row in sheet.iter_rows()]
    width = max((len(row) for row in rows if any(row)), default=0)
    grid = (
        (number, row + [""] * (width - len(row))) for number, row in enumerate(rows, 1) if any(row)
    )
    return table_from_grid(sheet.title, f"{path}, sheet {sheet.title!r}, row", grid)


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(":00").removesuffix(" 00:00")
    if isinstance(value, datetime.time):
        return value.isoformat("seconds").removesuffix(":00")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _formatted(value, cell.number_format)
    return cell_text(value)


def _formatted(value: float, number_format: str) -> str:
    """The common formats: 0.00, 00000, #,##0, 0% and currencies. Others show the plain number."""
    pattern = re.sub(r"\[\$([^-\]]*)[^\]]*\]", r"\1", number_format.split(";")[0])
    pattern = re.sub(r'[_*].|\[[^\]]*\]|["\\]', "", pattern)
    digits = _DIGITS.search(pattern)
    if not digits or re.search(r"[#0?]", _DIGITS.sub("", pattern, 1)):
        return f"{value:.15g}"
    value *= 100 if "%" in pattern else 1
    width = len(digits[0].replace("#", "").replace(",", ""))
    number = f"{abs(value):0{width}{',' * (',' in digits[0])}.{len(digits[1] or '')}f}"
    return "-" * (value < 0) + pattern.replace(digits[0], number, 1).strip()
