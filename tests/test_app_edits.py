"""Edits and downloads, without a browser."""

import io

import openpyxl
import pytest

from kbdialog import InputError, KnowledgeBase
from kbdialog.app.downloads import csv_file, excel_file
from kbdialog.app.edits import RowEdit, check_edits, edited
from kbdialog.kb.table import Table

FORMULAS = ["=1+1", " =A1", "\t=A1", "@SUM(1)", "+A1", "-1+2", "-cmd|x"]


def test_an_edit_keeps_hidden_columns_and_how_the_others_are_read():
    records = [
        {"name": n, "owner": o, "day": d}
        for n, o, d in [("a", "x", "1/13/2024"), ("b", "y", "2/3/2024")]
    ]
    settings = {"tables": {"table": {"columns": {"owner": {"hidden": True}}}}}
    kb = KnowledgeBase.from_records(records, settings=settings)
    edits = [RowEdit(position=0, was=["a", "1/13/2024"]), RowEdit(cells=[" c ", "4/5/2024"])]
    kb = kb.with_table(edited(kb.unabridged()["table"], kb.tables["table"], edits))
    assert kb.unabridged()["table"].rows == [("b", "y", "2/3/2024"), ("c", "", "4/5/2024")]
    assert kb.tables["table"].columns == ("name", "day")
    assert kb.tables["table"].column("day").format.date_order == "MDY"  # its only proof has gone


def test_only_an_edited_cell_loses_its_true_value():
    rows, exact = [("a", "1.2"), ("b", "2.3"), ("c", "3.4")], {"n": ["1.23", "2.34", "3.45"]}
    table = Table("t", ["name", "n"], rows, exact)
    edits = [RowEdit(position=0), RowEdit(position=1, cells=["b", "9"]), RowEdit(cells=["d", "5"])]
    assert edited(table, table, edits).column("n").values.tolist() == [9, 3.45, 5]


@pytest.mark.parametrize("position", [0, 5])
def test_an_edit_to_a_row_that_has_changed_is_refused(position):
    with pytest.raises(InputError, match="has changed"):
        check_edits(Table("t", ["a"], [["x"]]), [RowEdit(position=position, was=["y"])])


def test_no_cell_or_header_becomes_a_formula():
    assert csv_file(FORMULAS, [FORMULAS]).count(b"'") == 2 * len(FORMULAS)
    sheet = openpyxl.load_workbook(io.BytesIO(excel_file(FORMULAS, [FORMULAS]))).active
    assert [[(c.value, c.data_type) for c in row] for row in sheet] == [
        [(text, "s") for text in FORMULAS]
    ] * 2


def test_excel_gets_a_number_only_where_the_spelling_survives():
    cells = [["4.5"], ["4.50"], ["007"], ["1234567890123456789"], ["-3"]]
    sheet = openpyxl.load_workbook(io.BytesIO(excel_file(["n"], cells, ["n"]))).active
    assert [row[0] for row in sheet.values] == ["n", 4.5, "4.50", "007", cells[3][0], -3]
