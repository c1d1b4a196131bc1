"""One sheet as a grid.

openpyxl's streaming rows pad every row to its last styled cell, and hide merges, hidden columns
and unsaved formulas. So this reads from the parser beneath them, which gives only the stored cells.
"""

from collections import defaultdict
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from ...errors import InputError
from ..limits import check_size
from .excel_cells import show_number
from .grid import Grid
from .lines import Line

SparseRows = dict[int, dict[int, str]]  # by row number, then by column from 0


class _Parser(WorkSheetParser):
    unsaved_formula: str | None = None  # the address of the first

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        if cell["value"] is None and element.find(FORMULA_TAG) is not None:
            is_empty_text = element.get("t") == "str" and element.find(VALUE_TAG) is not None
            if not is_empty_text:
                self.unsaved_formula = self.unsaved_formula or element.get("r", "?")
        return cell


def read_sheet(sheet: Any, path: str) -> Grid:
    place = f"{path}, sheet {sheet.title!r}"
    rows: SparseRows = defaultdict(dict)
    exact: SparseRows = defaultdict(dict)  # by column, then by row number
    numeric, formats, is_1904 = set(), {}, sheet.parent.epoch.year == 1904
    with sheet._get_source() as source:
        parser = _Parser(source, sheet._shared_strings, data_only=True)
        for number, cells in parser.parse():
            for cell in (cell for cell in cells if cell["value"] is not None):
                value, column, style = cell["value"], cell["column"] - 1, cell["style_id"]
                if cell["data_type"] == "n":
                    if style not in formats:
                        formats[style] = _number_format(sheet, style)
                    value, true_value = show_number(value, formats[style], is_1904)
                    numeric.add(column)
                    if true_value:
                        exact[column][number] = true_value
                if text := str(value).strip():
                    rows[number][column] = text
    if parser.unsaved_formula:
        raise InputError(
            f"{place}, cell {parser.unsaved_formula}, has a formula with no saved result. "
            "Open the workbook in Excel or LibreOffice, and save it again."
        )
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        _fill(merged, rows, exact, place)
    return _grid(place, rows, exact, numeric, _hidden_columns(parser))


def _number_format(sheet: Any, style: Any) -> str:
    is_defined = int(style or 0) < len(sheet.parent._cell_styles)
    return (
        ReadOnlyCell(sheet, 1, 1, None, style_id=style or 0).number_format
        if is_defined
        else "General"
    )


def _fill(merged: Any, rows: SparseRows, exact: SparseRows, place: str) -> None:
    """A line that is one merged cell is a title or a heading, and stays a single cell."""
    top, left = merged.min_row, merged.min_col - 1
    if not (text := rows.get(top, {}).get(left)):
        return
    check_size(f"{place}, range {merged.coord},", merged.size["rows"], merged.size["columns"])
    right = left + 1 if len(rows[top]) == 1 else merged.max_col
    true_value = exact.get(left, {}).get(top)
    for number in (n for n in range(top, merged.max_row + 1) if n in rows):
        for column in range(left, right):
            rows[number][column] = text
            if true_value:
                exact[column][number] = true_value


def _hidden_columns(parser: _Parser) -> list[range]:
    spans = (
        span for span in parser.column_dimensions.values() if span.get("hidden") in ("1", "true")
    )
    return [range(int(span["min"]) - 1, int(span.get("max", span["min"]))) for span in spans]


def _grid(
    place: str, rows: SparseRows, exact: SparseRows, numeric: set[int], hidden: list[range]
) -> Grid:
    width = max((max(cells) + 1 for cells in rows.values()), default=0)
    check_size(place, len(rows) - 1, width)
    lines: list[Line] = []
    blank = [""] * width
    for number in sorted(rows):
        if number - 1 not in rows:
            lines.append((number - 1, ()))
        lines.append((number, tuple(map(rows[number].get, range(width), blank))))
    are_hidden = [column for column in range(width) if any(column in span for span in hidden)]
    return Grid(f"{place}, row", lines, exact, sorted(numeric), are_hidden)
