"""Finding the table among titles, headings, totals and notes."""

import pytest

from kbdialog import KnowledgeBase

HEADER, ROWS = "Shop,Kind,Sales", ["Ada,toys,10", "Brix,maps,20", "Cog,toys,40"]
CLEAN = [dict(zip(HEADER.split(","), row.split(","), strict=True)) for row in ROWS]
A, B, C = ROWS


@pytest.fixture
def read(tmp_path):
    def from_lines(*lines, **settings):
        (tmp_path / "t.csv").write_text("\n".join(lines) + "\n")
        return KnowledgeBase.from_file(tmp_path / "t.csv", settings={"tables": {"t": settings}})

    return from_lines


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        ([HEADER, *ROWS, "Total,,70"], [5]),
        ([HEADER, *ROWS, "TOTAL:,,71.5"], [5]),
        ([HEADER, *ROWS, ",Grand total,70"], [5]),
        ([HEADER, *ROWS, ",,70"], [5]),
        ([HEADER, "All,All,70", *ROWS], [2]),
        ([HEADER, *ROWS, "Sum,,70", "Average,,23.3"], [5, 6]),
        ([HEADER, A, B, "North total,,30", C, "Subtotal,,40", "Total,,70"], [4, 6, 7]),
        ([HEADER, "North,,", A, B, "South,,", C], [2, 5]),
        ([HEADER, A, B, ",,", "South,,", C], [5]),
        ([HEADER, ",,(kg)", *ROWS], [2]),
        ([HEADER, "Unit,-,EUR", *ROWS], [2]),
        ([HEADER, *ROWS, "* provisional"], [5]),
        ([HEADER, *ROWS, ",,", "Town office,,", "Source: survey,,"], [6, 7]),
        ([HEADER, *ROWS, "Total,,70", "All figures are as of the last working day,,"], [5, 6]),
        ([HEADER, A, HEADER.upper(), B, C], [3]),
        (["Exported by,Town office", "From,2024-01-01", HEADER, *ROWS], [1, 2]),
        (["Report,,", "By:,Ada,", ",,", HEADER, *ROWS], [1, 2]),
        ([",About,", HEADER, *ROWS], [1]),
        (["Who,Who,What", HEADER, *ROWS], [1]),
        (["Shop,Details,", ",Kind,Sales", *ROWS], [1]),
    ],
)
def test_lines_that_are_no_rows_are_set_aside_and_named(read, lines, named):
    kb = read(*lines)
    assert kb.to_records() == CLEAN
    assert len(kb.notices()) == len(named)
    assert all(f"ine {n} " in notice for n, notice in zip(named, kb.notices(), strict=True))


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, *ROWS, "Total,fuel,70"],
        [HEADER, A, "Total,,5", B, C],
        [HEADER, *ROWS, "Total Fitness,gym,5"],
        [HEADER, *ROWS, "Dune,,"],
        [HEADER, A, "Dune,,", B, C],
        [HEADER, "Dune,,", *ROWS],
        ["Shop,Sales", "Ada,10", "Brix,20", "Total,500"],
        ["Shop,2023,2024", "Ada,10,11", "Brix,20,21"],
        ["Shop,Note", "Ada,", "Brix,Note: closed", "Cog,"],
    ],
)
def test_rows_that_only_look_odd_stay(read, lines):
    kb = read(*lines)
    assert [list(row.values()) for row in kb.to_records()] == [x.split(",") for x in lines[1:]]
    assert bool(kb.notices()) == (lines[-1] == "Total,500")


def test_the_settings_overrule_the_layout(read):
    assert len(read(HEADER, *ROWS, "Total,,70", keep_rows=[5])) == 4
    assert read(HEADER, *ROWS, "Dune,x,1", skip_rows=[5]).to_records() == CLEAN
    assert read("a,b,c", HEADER, *ROWS, header_row=2).to_records() == CLEAN
    assert "`header_row = 0`" in read(*ROWS).notices()[0]
    assert read(*ROWS, header_row=0).to_records()[0]["Column 1"] == "Ada"


def test_groups_tell_repeated_headers_apart(read):
    kb = read("Shop,2023,,2024,", ",Q1,Q2,Q1,Q2", "Ada,1,2,3,4", "Brix,5,6,7,8")
    assert kb.tables["t"].columns == ("Shop", "2023 Q1", "2023 Q2", "2024 Q1", "2024 Q2")


def test_a_units_row_gives_its_column_the_unit(read):
    assert read(HEADER, ",,kg", *ROWS).tables["t"].column("Sales").read("500 g") == 0.5


@pytest.mark.parametrize("line", [",,-", "---,---,---"])
def test_dashes_under_the_header_are_no_row(read, line):
    kb = read(HEADER, line, *ROWS)
    assert kb.to_records() == CLEAN and "only dashes" in kb.notices()[0]


@pytest.mark.parametrize("name", ["", "Unnamed: 0"])
def test_an_unnamed_index_is_left_out_unless_it_holds_labels(read, name):
    numbered = read(f"{name},{HEADER}", *(f"{i},{row}" for i, row in enumerate(ROWS)))
    assert numbered.to_records() == CLEAN and "first column" in numbered.notices()[0]
    assert read(f"{name},Kind,Sales", *ROWS).to_records()[0]["row"] == "Ada"


@pytest.mark.parametrize(
    ("lines", "rows", "has_notice"),
    [
        (["Name;Preis, netto", "Brot;1,50", "Ei;0,30"], [("Brot", "1,50"), ("Ei", "0,30")], True),
        (["Shop", "Ada", "Salt; Pepper", "Nut; Bolt"], [("Ada",), ("Salt; Pepper",)], True),
        (["Price", "$1,200", "$3,400"], [("$1,200",), ("$3,400",)], True),
        (["Name", "Byron, Ada", "Ray, Bob"], [("Byron, Ada",), ("Ray, Bob",)], True),
        (["sep=,", "a;b,c", "1;2,x", "3;4,y"], [("1;2", "x"), ("3;4", "y")], False),
        (["sep=~", "a~b", "x~1", "y~2"], [("x", "1"), ("y", "2")], False),
    ],
)
def test_the_separator_is_never_misread_in_silence(read, lines, rows, has_notice):
    kb = read(*lines)
    assert kb.tables["t"].rows[:2] == rows
    assert any("`separator`" in notice for notice in kb.notices()) == has_notice


def test_the_separator_can_be_set(read):
    kb = read("Shop", "Salt; Pepper", "Nut; Bolt", separator=";", header_row=2)
    assert kb.to_records() == [{"Salt": "Nut", "Pepper": "Bolt"}]
