import pytest

from kbdialog.kb.amounts import find_amounts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("under £1,200.50 or 50k", [("number", 1200.5), ("number", 50_000)]),
        ("between 2-3kg, below -4", [("number", 2), ("number", 3), ("number", -4)]),
        ("twenty-one or two hundred and five", [("number", 21), ("number", 205)]),
        ("9:30, 9.30pm, 12 a.m. or noon", [("time", m) for m in (570, 1290, 0, 720)]),
        ("$3M, 4,9, −50, .4 or 1.2 billion", [("number", n) for n in (3e6, 4.9, -50, 0.4, 1.2e9)]),
        ("1.049,00 or +13% of 1.00E+05", [("number", n) for n in (1049, 13, 1e5)]),
        ("the second one, code 02134, version 1.2.3, A4", []),
    ],
)
def test_amounts_are_read_as_people_type_them(text, expected):
    assert [quantity[:2] for _, quantity in find_amounts(text)] == expected
