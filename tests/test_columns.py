"""Each column's type, and the values of its cells."""

import random
from datetime import datetime, timedelta

import numpy as np
import pytest

from kbdialog import KnowledgeBase
from kbdialog.kb.naming import naming_columns
from kbdialog.kb.settings import ColumnSettings, TableSettings
from kbdialog.kb.table import Table
from kbdialog.kb.values.dates import to_seconds
from kbdialog.kb.values.numbers import parse_number, read_number

nan = float("nan")


def column(cells, header="x", **settings):
    cells = cells.split("|") if isinstance(cells, str) else cells
    given = TableSettings(columns={header: ColumnSettings(**settings)})
    return Table("t", [header], [[cell] for cell in cells], settings=given).column(header)


def day(*parts):
    return to_seconds(datetime(*parts))


@pytest.mark.parametrize(
    ("cells", "kind", "unit", "values"),
    [
        ("1.00E+05|.4|−50|1 200|1'500|５２", "number", "", [1e5, 0.4, -50, 1200, 1500, 52]),
        ("+13%|-5 %|0.5%", "number", "%", [13, -5, 0.5]),
        (
            "-$15.00|($50)|$-3|$ (7)|USD 9|$1,200|Free",
            "number",
            "$",
            [-15, -50, -3, -7, 9, 1200, 0],
        ),
        ("4,9|1.049,00|12,-|3", "number", "", [4.9, 1049, 12, 3]),
        ("1.049,00 €|€5|7 EUR", "number", "€", [1049, 5, 7]),
        ("900K|1.2 million|3m|2bn|1.5B", "number", "", [9e5, 1.2e6, 3e6, 2e9, 1.5e9]),
        ("$900k|$3M", "number", "$", [9e5, 3e6]),
        ("21000000000000|2700000000000", "number", "", [2.1e13, 2.7e12]),
        ("900 g|2 kg|1.1kg|250g", "number", "g", [900, 2000, 1100, 250]),
        ("500m|2 km|800 m", "number", "m", [500, 2000, 800]),
        ("1,23,456|₹2 lakh|₹5", "number", "₹", [123456, 2e5, 5]),
        ("4 stars|1 star|1 1/2", "number", "star", [4, 1, 1.5]),
        ("3|N/A|-|5|ask|4", "number", "", [3, nan, nan, 5, nan, 4]),
        ("$3|$4|$5|€900", "number", "$", [3, 4, 5, nan]),
        ("Y|n|TRUE|✓|✗|No.|?", "boolean", "", [1, 0, 1, 1, 0, 0, nan]),
        ("x||x", "boolean", "", [1, 0, 1]),
        ("✔️|x|", "boolean", "", [1, 0, nan]),
        ("1|0|1", "boolean", "", [1, 0, 1]),
        ("9 a.m.|1 p.m.|07:30|noon|24:08", "time", "", [540, 780, 450, 720, 1448]),
        ("50 minutes|2 hours|5 min", "duration", "min", [50, 120, 5]),
        ("1h 30m|1:02:30|1 day, 1:00:00", "duration", "min", [90, 62.5, 1500]),
        ("1/19/2023|11/9/2023", "date", "", [day(2023, 1, 19), day(2023, 11, 9)]),
        ("19/1/23|11/9/99", "date", "", [day(2023, 1, 19), day(1999, 9, 11)]),
        ("3.4.2023|Mon, 1st May 2023", "date", "", [day(2023, 4, 3), day(2023, 5, 1)]),
        ("20230403|20231231", "date", "", [day(2023, 4, 3), day(2023, 12, 31)]),
        (
            "Mar-24|Sept 2023|2022-07",
            "date",
            "",
            [day(2024, 3, 1), day(2023, 9, 1), day(2022, 7, 1)],
        ),
        ("2023-04-03 00:00:00|2023-04-04", "date", "", [day(2023, 4, 3), day(2023, 4, 4)]),
        (
            "2023-04-03T10:00+02:00|2023-04-03 11:00+02:00|2023-04-03T10:00Z",
            "datetime",
            "",
            [day(2023, 4, 3, hour) for hour in (10, 11, 12)],
        ),
    ],
)
def test_cells_compare_by_value(cells, kind, unit, values):
    typed = column(cells)
    assert (typed.type, typed.unit, typed.doubt) == (kind, unit, None)
    np.testing.assert_allclose(typed.values, values)


@pytest.mark.parametrize(
    ("header", "cells", "kind"),
    [
        ("x", "02134|90210|10001|60601", "identifier"),
        ("Zip Code", "90210|10001", "identifier"),
        ("order_no", "1001|1002", "identifier"),
        ("Number of rooms", "1001|1002", "number"),
        ("x", "555-0101|555-0102", "identifier"),
        ("x", "+44 1632 960001|+441632960002", "identifier"),
        ("x", "4155550134|2125550188", "identifier"),
        ("x", "12 High St|9 Mill Lane|3 Broadway", "name"),
        ("x", "P0 - Urgent|P2 - Normal|P2 - Normal", "category"),
        ("x", "$|$$|$|$$$", "category"),
        ("x", "F|F|F|F|F|F|F|F|M", "category"),
        ("x", "NA|EU|NA|NA", "category"),
        ("x", "1980s|1990s|" * 4, "category"),
        ("x", "bakery|bakery, cafe|florist", "tags"),
        ("x", "Drama|Comedy, Drama|Drama; Crime|Crime, Comedy", "tags"),
        ("x", '["a b"]|["c", "d"]|[]', "tags"),
        ("x", "1 High St, Ely|2 Mill Lane, Ely|The Barn, Low Road, Ely|Ely", "name"),
        ("x", "Byron, Ada|Ray, Bob|Byron, Bob", "name"),
        ("x", "Paris, TX|Austin, TX|Paris, KY|Salem, OR", "name"),
        ("x", f"{'a long story ' * 9}|{'and another ' * 9}", "text"),
        ("Track length", "3:45|4:10", "duration"),
    ],
)
def test_columns_that_look_alike_are_told_apart(header, cells, kind):
    assert column(cells, header).type == kind


def test_a_rare_cell_decides_for_the_whole_column():
    dates = [f"{1 + n % 12}/{1 + n // 12 % 12}/{1900 + n // 144}" for n in range(5000)]
    assert column([*dates[:777], "1/13/2020", *dates[777:]]).values[1] == day(1900, 2, 1)
    assert column([*["0", "1"] * 3000, "2", "0"]).type == "number"
    assert column([*["1,200"] * 3000, "1,25", "7"]).values[0] == 1.2


@pytest.mark.parametrize(
    ("cells", "setting", "choice", "first"),
    [
        ("3/4/2023|5/6/2023", "date_order", "MDY", day(2023, 3, 4)),
        ("1.200|2.450", "decimal", ",", 1200),
        ("1,200|2,450", "decimal", ",", 1.2),
        ("45:30|3:45", "clock", "h:mm", 2730),
    ],
)
def test_an_open_convention_is_named_and_can_be_set(cells, setting, choice, first):
    guessed, settled = column(cells), column(cells, **{setting: choice})
    assert guessed.doubt == setting and f"`{setting} = " in guessed.notices[0]
    assert settled.values[0] == first != guessed.values[0] and not settled.notices


def test_a_neighbour_settles_a_convention():
    table = Table("t", ["from", "to"], [["3/4/2023", "3/25/2023"]])
    assert table.column("from").values[0] == day(2023, 3, 4) and not table.notices()


def test_cells_that_do_not_fit_are_counted():
    assert "2 of its 7 cells" in column("1|2|3|4|5|ask|ask|N/A|").notices[0]
    mostly_words = column("1|2|many|few")
    assert mostly_words.is_text and "Set its `type`" in mostly_words.notices[0]
    assert column("1|2|many|few", type="number").misfits == 2


@pytest.mark.parametrize(
    ("cells", "typed", "value"),
    [
        ("900 g|2 kg|5 g", "1.5 kg", 1500),
        ("900 g|2 kg|5 g", "3 km", None),
        ("1.049,00|4,5", "1.200", 1200),
        ("1.049,00|4,5", "4.5", 4.5),
        ("900K|5", "2m", 2e6),
        ("1h 30m|2h 5m", "2 hours", 120),
        ("1/19/2023|2/2/2023", "3/4/2023", day(2023, 3, 4)),
    ],
)
def test_a_message_is_read_as_its_column_is(cells, typed, value):
    assert column(cells).read(typed) == value


@pytest.mark.parametrize("seed", range(5))
def test_the_shortcut_for_numbers_agrees_with_the_whole_grammar(seed):
    rng = random.Random(seed)
    pieces = [*"-+($ €)%kMs.,e", "kg", " million", "USD", "0", "7", "12", "500", "1990", ",000"]
    read = 0
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 5)))
        arguments = text, rng.choice(".,"), rng.choice([None, "", "km"])
        assert read_number(*arguments) == parse_number(*arguments), arguments
        read += read_number(*arguments) is not None
    assert read > 300


def spell_number(rng, amount, style):
    group, decimal, before, after, negative = style
    digits = f"{abs(amount):,.2f}".translate(str.maketrans({",": group, ".": decimal}))
    body = before + digits + after
    return negative.format(body) if amount < 0 else rng.choice(["", "", "+"]) + body


@pytest.mark.parametrize("seed", range(60))
def test_numbers_survive_every_spelling(seed):
    rng = random.Random(seed)
    marks = [(",", "."), ("", "."), (" ", "."), ("'", "."), (".", ","), ("\u202f", ","), ("", ",")]
    units = [("", ""), ("$", ""), ("€ ", ""), ("", " €"), ("CHF ", ""), ("", "%"), ("", " kg")]
    style = *rng.choice(marks), *rng.choice(units), rng.choice(["-{}", "−{}", "({})", "{}-"])
    amounts = [round(rng.uniform(-1, 1) * 10 ** rng.randrange(13), 2) for _ in range(30)]
    typed = column([spell_number(rng, amount, style) for amount in amounts])
    assert typed.values.tolist() == amounts and not typed.notices


@pytest.mark.parametrize("clock", ["", " %H:%M:%S", " %I:%M:%S %p", "T%H:%M:%SZ"])
@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%d-%b-%y"),
        *("%d %B %Y", "%B %d, %Y", "%a, %d %b %Y", "%A, %B %d, %Y", "%d%b%Y"),
    ],
)
def test_dates_survive_every_spelling(spelling, clock):
    rng, step = random.Random(spelling), 1 if clock else 86_400
    start = datetime(1975, 1, 1)
    moments = [start + timedelta(seconds=rng.randrange(0, 2 * 10**9, step)) for _ in range(40)]
    typed = column([moment.strftime(spelling + clock) for moment in moments])
    assert typed.type == ("datetime" if clock else "date") and not typed.notices
    np.testing.assert_allclose(typed.values, list(map(to_seconds, moments)), rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Region,Month,Sales|North,Jan,120|North,Feb,340|South,Jan,95|South,Feb,7|North,Mar,2", []),
        ("Product,Store,Price|Lamp,N,1.5|Lamp,S,2.5|Kettle,N,3.5|Kettle,S,4.5", ["Product"]),
        ("id,First Name,Surname|1,Ada,Ray|2,Ada,Lin", ["First Name", "Surname"]),
        ("sku,item,note|A1,Lamp,red|A2,Kettle,blue", ["item"]),
        ("Order ID,Day,Total|1001,2024-01-02,5|1002,2024-01-03,6", ["Order ID"]),
        ("Day,Total|2024-01-02,5|2024-01-03,6", []),
    ],
)
def test_which_columns_name_the_rows(text, expected):
    header, *rows = (line.split(",") for line in text.split("|"))
    assert naming_columns(Table("t", header, rows)) == expected


def test_true_values_and_settings_are_stored():
    settings = TableSettings(columns={"n": ColumnSettings(decimal=",")})
    kb = KnowledgeBase([Table("t", ["n"], [["3"], ["1.200"]], {"n": ["2,5", ""]}, settings)])
    stored = KnowledgeBase.from_dict(kb.to_dict())
    assert stored.tables["t"].column("n").values.tolist() == [2.5, 1200]
    assert kb.to_dict()["format_version"] == 2
