"""Rows as a CSV or Excel file in which no cell is a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from ..errors import InputError

Rows = Sequence[Sequence[Any]]
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![$€£]?[\d.,]* ?[%€]?$))")
_PLAIN_NUMBER = re.compile(r"(?!-0$)-?(?:0|[1-9]\d{0,8})(?:\.\d{0,5}[1-9])?", re.ASCII)
_EXCEL_ROWS, _EXCEL_CELL = 1_048_576, 32_767


def csv_file(header: Sequence[str], rows: Rows) -> bytes:
    """CSV cannot mark a cell as text, so an apostrophe goes before any would-be formula.

    >>> csv_file(["a"], [["=1+1"], ["-2+A1"], ["-$2.50"], [-2]]).decode("utf-8-sig").split()
    ['a', "'=1+1", "'-2+A1", '-$2.50', '-2']
    """
    text = io.StringIO()
    guarded = ([f"'{c}" if _is_formula(c) else c for c in row] for row in (header, *rows))
    csv.writer(text).writerows(guarded)
    return text.getvalue().encode("utf-8-sig", errors="replace")  # Excel needs the mark


def _is_formula(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_FORMULA.match(cell))


def excel_file(header: Sequence[str], rows: Rows, amounts: Iterable[str] = ()) -> bytes:
    """In the columns of `amounts`, a cell becomes a number if Excel would then spell it alike."""
    longest = max((len(cell) for row in rows for cell in row if isinstance(cell, str)), default=0)
    if len(rows) >= _EXCEL_ROWS or longest > _EXCEL_CELL:
        raise InputError("Excel cannot hold so many rows, or so long a cell. Download it as CSV.")
    book, file = Workbook(write_only=True), io.BytesIO()
    sheet, are_amounts = book.create_sheet(), list(map(set(amounts).__contains__, header))
    sheet.append([_excel_cell(sheet, name, False) for name in header])
    for row in rows:
        sheet.append([_excel_cell(sheet, *each) for each in zip(row, are_amounts, strict=True)])
    book.save(file)
    return file.getvalue()


def _excel_cell(sheet: Any, value: Any, is_amount: bool) -> Any:
    if not isinstance(value, str) or not value:
        return None if value == "" else value
    if is_amount and _PLAIN_NUMBER.fullmatch(value):
        return float(value)
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
    cell.data_type = "s"
    cell.quotePrefix = _is_formula(value)  # so that it stays text when someone edits it
    return cell
