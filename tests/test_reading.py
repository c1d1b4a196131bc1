"""Files as people save them."""

import datetime
import json

import datasets
import openpyxl
import pandas
import pytest

from kbdialog import InputError, KnowledgeBase
from kbdialog.data.dialogues import read_dialogues

RECORDS = [
    {"name": "Café, Ada", "zip": "02134", "price": "12.50"},
    {"name": "None", "zip": "NA", "price": ""},
]
CLEAN = 'name,zip,price\n"Café, Ada",02134,12.50\nNone,NA,\n'


@pytest.fixture
def read(tmp_path):
    def from_file(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return KnowledgeBase.from_file(tmp_path / name)

    return from_file


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", CLEAN),
        ("my [shops]* é.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("t.csv", CLEAN.replace("\n", "\r")),
        ("t.csv", "name;zip;price\nCafé, Ada;02134;12.50\nNone;NA;"),
        ("t.csv", "sep=;\nname;zip;price\nCafé, Ada;02134;12.50\nNone;NA;"),
        ("t.tsv", "name\tzip\tprice\nCafé, Ada\t02134\t12.50\nNone\tNA\t\n"),
        ("t.csv", "\n" + CLEAN.replace("\n", "\n,,\n\n")),
        ("t.csv", f"Our shops,,\n{CLEAN}"),
        ("t.csv", f"Our shops\nExported,1 May\n\n{CLEAN}"),
        ("t.csv", ',name, zip ,price,\n, "Café, Ada", 02134,12.50,\n,None,NA,,\n'),
        (
            "t.json",
            '[{"name": "Café, Ada", "zip": "02134", "price": 12.50},\n'
            '{"name": "None", "zip": "NA"}]',
        ),
        ("t.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
    ],
)
def test_every_spelling_of_a_file_gives_the_same_table(read, name, content):
    assert read(name, content).to_records() == RECORDS


def test_a_single_column_is_a_table(read):
    assert read("t.csv", "name\nAda; and sons\nBrix\n").to_records()[0] == {"name": "Ada; and sons"}


def test_data_frames_data_sets_and_parquet(tmp_path):
    frame = pandas.DataFrame(RECORDS).replace("", pandas.NA)
    frame.to_parquet(tmp_path / "t.parquet")
    assert KnowledgeBase.from_file(tmp_path / "t.parquet").to_records() == RECORDS
    for source in (frame, datasets.Dataset.from_list(RECORDS)):
        assert KnowledgeBase.from_records(source).to_records() == RECORDS


def test_each_sheet_or_file_is_a_table_and_cells_read_as_shown(tmp_path):
    shown = {
        "02134": (2134, "00000"),
        "12.50": (12.5, "0.00"),
        "£1,200.00": (1200, "[$£-809]#,##0.00"),
        "15%": (0.15, "0%"),
        "0.3": (0.1 + 0.2, "General"),
        "2026-03-01": (datetime.date(2026, 3, 1), "dd/mm/yyyy"),
        "09:30": (datetime.time(9, 30), "h:mm"),
    }
    book = openpyxl.Workbook()
    book.active.title = "stock"
    for row in (["Stock list"], [], ["value", "note"], *([value] for value, _ in shown.values())):
        book.active.append(row)
    for number, (_, number_format) in enumerate(shown.values(), 4):
        book.active.cell(number, 1).number_format = number_format
    book.create_sheet("blank")
    staff = book.create_sheet("staff")
    staff["B2"], staff["B3"] = "name", "Ada"
    book.save(tmp_path / "t.xlsx")
    (tmp_path / "shops.csv").write_text(CLEAN)

    tables = KnowledgeBase.from_file(tmp_path / "t.xlsx", tmp_path / "shops.csv").tables
    assert list(tables) == ["stock", "staff", "shops"]
    assert list(tables["stock"].cells("value")) == list(shown)
    assert tables["staff"].record(0) == {"name": "Ada"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "name,zip\n", "is empty"),
        ("t.csv", "name,Name\na,b\n", "line 1 .* two columns named 'name'"),
        ("t.csv", "name,zip\na,1\nb\n", "line 3, has 1 cells"),
        ("t.csv", "name,zip\na,1\nb,2,3\n", "line 3, has a value in column 3"),
        ("t.csv", 'name,zip\na,1\n"b,2\nc,3\n', "line 3, has a quote"),
        ("t.csv", "name,zip\na,1\nCafé,2\n".encode("cp1252"), "line 3, is not UTF-8"),
        ("t.csv", f"name,zip\na,{'x' * 40_001}\n", "40,000 characters in column 'zip'"),
        ("t.csv", "a," * 1001, "past the limit"),
        ("t.json", '[{"a": 1},\n{"a": }]', "line 2, is not valid JSON"),
        ("t.json", '[{"a": 1, "a": 2}]', "two members named 'a'"),
        ("t.json", "[" * 40 + "]" * 40, "nests deeper"),
        ("t.json", "[" * 100_000, "nests deeper"),
        ("t.json", '{"a": 1}', "list of records"),
        ("t.jsonl", '{"a": 1}\n\n{"a"\n', "line 3, is not valid JSON"),
        ("t.xlsx", "text", "no Excel workbook"),
        ("t.parquet", "text", "no Parquet file"),
        ("t.xls", "text", "save it as"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_file_gets_a_message_that_names_the_place(read, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(name, content)


def test_dialogues_are_read_with_their_own_tables(tmp_path):
    said = [{"role": "System", "content": "Be kind."}, {"role": "User", "content": "Hi"}]
    example = {"messages": [*said, {"role": "assistant", "content": "Ada."}], "kb": RECORDS}
    (path := tmp_path / "logs.jsonl").write_text(f"\ufeff{json.dumps(example)}\r\n\r\n")
    (dialogue,) = read_dialogues(path)
    assert dialogue.messages == [("user", "Hi"), ("assistant", "Ada.")]
    assert dialogue.kb.to_records() == RECORDS


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "hi"}', "line 2: .*`messages`"),
        ('{"messages": [{"role": "bot", "content": "hi"}]}', "line 2: Message 1 has role 'bot'"),
        ('{"messages": [{"role": "user", "content": "hi"}]}', "no reply from the assistant"),
    ],
)
def test_faulty_dialogues_are_refused(tmp_path, line, cause):
    (path := tmp_path / "logs.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(InputError, match=cause):
        read_dialogues(path)
