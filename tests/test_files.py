"""Files as people save them."""

import json
from decimal import Decimal
from functools import partial
from pathlib import Path

import datasets
import numpy
import pandas
import pyarrow.parquet
import pytest

from kbdialog import InputError, KnowledgeBase
from kbdialog.data.dialogues import read_dialogues
from kbdialog.kb import limits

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
        ("t.csv", CLEAN.encode("cp1252")),
        ("t.txt", CLEAN.encode("utf-16")),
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


@pytest.mark.parametrize("via_parquet", [False, True])
def test_a_frames_values_and_named_index_survive(tmp_path, via_parquet):
    def read_frame(frame):
        frame.to_parquet(tmp_path / "t.parquet")
        from_file = partial(KnowledgeBase.from_file, tmp_path / "t.parquet")
        return from_file() if via_parquet else KnowledgeBase.from_records(frame, "t")

    columns = {
        "price": numpy.array([19.99, numpy.nan], "float32"),
        "rate": [1.234, 2.5e-7],
        "cost": [Decimal("12.50"), None],
        "at": pandas.to_datetime(["2024-03-01 09:30", None]),
        "kind": pandas.Categorical(["a", None]),
        "sizes": [[1, 2], None],
    }
    frame = pandas.DataFrame(columns, index=[7, 3])
    kb = read_frame(frame)
    assert kb.tables["t"].rows == [
        ("19.99", "1.234", "12.50", "2024-03-01 09:30:00", "a", "[1, 2]"),
        ("", "2.5e-07", "", "", "", ""),
    ]
    assert kb.tables["t"].column("at").type == "datetime" and not kb.notices()
    for named in (frame.rename_axis("id"), frame.reset_index(drop=True).rename_axis("id")):
        assert read_frame(named).to_records()[0]["id"] == str(named.index[0])


def test_nested_numbers_stay_numbers(read):
    kb = read("t.json", '[{"a": {"n": [1.50, "2", null, true]}, "b": 1.234}]')
    assert kb.to_records() == [{"a": '{"n": [1.50, "2", null, true]}', "b": "1.234"}]
    assert not kb.notices()


def test_parquet_is_measured_before_it_is_read(tmp_path, monkeypatch):
    pandas.DataFrame({"a": range(200)}).to_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    monkeypatch.delattr(pyarrow.parquet.ParquetFile, "read")
    with pytest.raises(InputError, match=r"t\.parquet.*past the limit"):
        KnowledgeBase.from_file(tmp_path / "t.parquet")


def test_another_encoding_can_be_set(tmp_path):
    (path := tmp_path / "t.csv").write_bytes("name\nМосква\n".encode("cp1251"))
    assert "`encoding`" in KnowledgeBase.from_file(path).notices()[0]
    kb = KnowledgeBase.from_file(path, settings={"encoding": "cp1251"})
    assert kb.to_records() == [{"name": "Москва"}] and not kb.notices()


@pytest.mark.parametrize("rest", ["2\nc,3\n", None], ids=["once", "again and again"])
@pytest.mark.parametrize("start", ["b,", '"b'], ids=["cut in a row", "cut in a quote"])
def test_a_file_that_changes_is_read_again_or_refused(tmp_path, monkeypatch, start, rest):
    (path := tmp_path / "t.csv").write_text(f"name,n\na,1\n{start}")
    writes, read_bytes = (
        iter(['",' * (start != "b,") + rest] if rest else ["x"] * 9),
        Path.read_bytes,
    )

    def read_then_write(file):
        data = read_bytes(file)
        with file.open("a") as growing:
            growing.write(next(writes, ""))
        return data

    monkeypatch.setattr(Path, "read_bytes", read_then_write)
    if rest:
        assert list(KnowledgeBase.from_file(path).tables["t"].cells("n")) == ["1", "2", "3"]
    else:
        with pytest.raises(InputError, match="keeps changing"):
            KnowledgeBase.from_file(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "name,zip\n", "is empty"),
        ("t.csv", "name,Name\na,b\n", "line 1 .* two columns named 'name'"),
        ("t.csv", "name,zip\na,1\nb\n", "line 3, has 1 cells"),
        ("t.csv", "name,zip\na,1\nb,2,3\n", "line 3, has a value in column 3"),
        ("t.csv", 'name,zip\na,1\n"b,2\nc,3\n', "line 3, has a quote"),
        ("t.csv", "name,zip\na,1\nCafé,2\n".encode("utf-16-le"), "Set its `encoding`"),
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
