"""Workbooks read as Excel shows them."""

import datetime
import random
import zipfile

import openpyxl
import pytest
from openpyxl.styles import Font

from kbdialog import InputError, KnowledgeBase
from kbdialog.kb import limits
from kbdialog.kb.values.dates import to_seconds

SHOPS = [["Shop", "Kind", "Sales"], ["Ada", "toys", 10], ["Brix", "maps", 20], ["Cog", "toys", 45]]


def workbook(rows=SHOPS):
    book = openpyxl.Workbook()
    book.active.title = "shops"
    for row in rows:
        book.active.append(row)
    return book


@pytest.fixture
def read(tmp_path):
    def from_book(book, **settings):
        book.save(tmp_path / "t.xlsx")
        return KnowledgeBase.from_file(tmp_path / "t.xlsx", settings={"tables": settings})

    return from_book


@pytest.mark.parametrize(
    ("value", "number_format", "shown", "true_value"),
    [
        (2.5, "0", "3", 2.5),
        (0.125, "0.00", "0.13", 0.125),
        (1.234, "General", "1.234", 1.234),
        (0.1 + 0.2, "General", "0.3", 0.3),
        (1200, "[$£-809]#,##0.00", "£1,200.00", 1200),
        (-50.4, "$#,##0_);[Red]($#,##0)", "($50)", -50.4),
        (0.256, "0%", "26%", 25.6),
        (1_500_400, '#,##0,"K"', "1,500K", 1_500_400),
        (1_540_000, '0.0,,"M"', "1.5M", 1_540_000),
        (2.54, '0.0" kg"', "2.5 kg", 2.54),
        (0.75, "# ?/?", "3/4", 0.75),
        (2134, "00000", "02134", None),
        (5550101, "000-0000", "555-0101", None),
        (1632960002, "00000 000000", "01632 960002", None),
        (
            datetime.date(2026, 3, 1),
            "dd/mm/yy",
            "01/03/26",
            to_seconds(datetime.datetime(2026, 3, 1)),
        ),
        (
            datetime.date(2026, 3, 9),
            "mmm yyyy",
            "Mar 2026",
            to_seconds(datetime.datetime(2026, 3, 9)),
        ),
        (datetime.time(21, 30), "h:mm AM/PM", "9:30 PM", 1290),
        (datetime.time(9, 58, 45), "h:mm", "9:58", 598.75),
        (datetime.timedelta(hours=25), "[h]:mm", "25:00", 1500),
    ],
)
def test_a_cell_reads_as_shown_and_compares_as_stored(
    read, value, number_format, shown, true_value
):
    book = workbook([["what", "x"], ["a", value]])
    book.active["B2"].number_format = number_format
    table = read(book).tables["shops"]
    values = table.column("x").values
    assert table.rows[0][1] == shown and not table.notices()
    assert (None if values is None else values[0]) == true_value


@pytest.mark.parametrize("seed", range(5))
def test_true_values_survive_any_format(read, seed):
    rng = random.Random(seed)
    formats = ["0", "#,##0.0", "0.0E+00", '"€"#,##0', '#,##0,"K"', "#,##0;(#,##0)", "General"]
    values = [[round(rng.uniform(-9e6, 9e6), 3) for _ in formats] for _ in range(20)]
    book = workbook([[f"c{i}" for i in range(len(formats))], *values])
    for cells, number_format in zip(book.active.iter_cols(min_row=2), formats, strict=True):
        for cell in cells:
            cell.number_format = number_format
    table = read(book).tables["shops"]
    assert (
        list(map(list, zip(*(table.column(c).values for c in table.columns), strict=True)))
        == values
    )


def test_each_visible_sheet_is_a_table_but_notes_are_not(read):
    book = workbook()
    book.create_sheet("blank")
    book.create_sheet("staff")["B2"], book["staff"]["B3"] = "name", "Ada"
    book.create_sheet("Sheet9").append(["These figures come from the town's spring survey."])
    for row in (["a", "b"], [1, 2], [1, 2, 3]):
        (book["scratch"] if "scratch" in book else book.create_sheet("scratch")).append(row)
    book.copy_worksheet(book["shops"]).sheet_state = "hidden"
    kb = read(book)
    assert list(kb.tables) == ["shops", "staff"] and kb.tables["staff"].rows == [("Ada",)]
    assert [n.split("'")[1] for n in kb.notices()] == ["scratch", "Sheet9"]
    assert "shops Copy" in read(book, **{"shops Copy": {"hidden": False}}).tables


def test_merged_cells_fill_their_range_but_a_title_stays_one(read):
    book = workbook([["Our shops"], *SHOPS])
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("B3:B4")
    assert list(read(book).tables["shops"].cells("Kind")) == ["toys"] * 3


def test_hidden_columns_stay_out_and_hidden_rows_stay_in(read):
    book = workbook()
    book.active.column_dimensions.group("B", "C", hidden=True)
    book.active.row_dimensions[3].hidden = True
    kb = read(book)
    assert kb.to_records() == [{"Shop": name} for name in ("Ada", "Brix", "Cog")]
    assert "'Kind', 'Sales'" in kb.notices()[0]
    asked = read(book, shops={"columns": {"Sales": {"hidden": False}}})
    assert asked.tables["shops"].columns == ("Shop", "Sales")


def test_a_formula_needs_its_saved_result(read):
    with pytest.raises(InputError, match=r"sheet 'shops', cell C5, .* save it again"):
        read(workbook([*SHOPS, ["Dune", "maps", "=C2+1"]]))


def test_a_styled_cell_far_away_adds_no_columns(read):
    book = workbook()
    book.active["XFD2"].font = book.active["A1048576"].font = Font(bold=True)
    assert read(book).tables["shops"].rows[0] == ("Ada", "toys", "10")


def test_rows_are_counted_before_they_are_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "<row></row>" * 200)
    with pytest.raises(InputError, match="past the limit"):
        KnowledgeBase.from_file(tmp_path / "t.xlsx")


@pytest.mark.parametrize("seed", range(20))
def test_a_damaged_workbook_is_refused_or_read_whole(tmp_path, seed):
    workbook().save(path := tmp_path / "t.xlsx")
    rng, data = random.Random(seed), bytearray(path.read_bytes())
    data[(start := rng.randrange(len(data))) : start + 8] = rng.randbytes(8)
    path.write_bytes(data)
    try:
        assert len(KnowledgeBase.from_file(path)) == 3
    except InputError as error:
        assert "t.xlsx" in str(error)
