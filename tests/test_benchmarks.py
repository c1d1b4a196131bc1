"""The builders, on the published files."""

import hashlib
import json
import re
import shutil
from functools import cache
from itertools import pairwise

import pytest
from tiny import fit

from kbdialog import InputError, load_benchmark, load_benchmark_kb
from kbdialog.data.benchmarks import file_provenance, sources
from kbdialog.data.benchmarks.multiwoz_bookings import amount_key, booking_result
from kbdialog.data.dialogues import Dialogue

load = cache(load_benchmark)
COUNTS = {
    "camrest": [(406, 1620), (135, 562), (135, 562)],
    "camrest-condensed": [(405, 1666), (135, 539), (136, 539)],
    "smd": [(2425, 6290), (302, 777), (304, 807)],
    "multiwoz": [(2446, 11219), (204, 968), (226, 1065)],
    "multiwoz-condensed": [(1839, 8529), (117, 576), (141, 711)],
}


def dialogues_of(name, split):
    return [Dialogue.from_dict(example) for example in load(name)[split]]


@pytest.mark.parametrize("name", COUNTS)
def test_dialogue_and_turn_counts(data_folder, name):
    splits = [dialogues_of(name, split) for split in ("train", "validation", "test")]
    counts = [(len(split), sum(len(d.replies()) for d in split)) for split in splits]
    if name == "multiwoz" and file_provenance(name)["multiwoz/train.json.zip"] == "published":
        assert counts[0][0] == 2447 and counts[1:] == COUNTS[name][1:]
    else:
        assert counts == COUNTS[name]
    assert "edited" not in file_provenance(name).values()


def test_camrest_keeps_its_table_and_drops_its_annotations(data_folder):
    rows = load_benchmark_kb("camrest").to_records()
    assert len(rows) == 110 and rows[0]["postcode"] == "C.B 2, 1 A.B" and "pricerange" in rows[0]
    assert [sum(not row[column] for row in rows) for column in ("phone", "food")] == [3, 1]
    for dialogue in dialogues_of("camrest", "train"):
        assert [m.role for m in dialogue.messages] == ["user", "assistant"] * len(
            dialogue.replies()
        )
        assert not re.search(
            "api_call|<SILENCE>| R_", " ".join(m.content for m in dialogue.messages)
        )


def test_camrest_templates(data_folder):
    train, kb = dialogues_of("camrest", "train"), load_benchmark_kb("camrest")
    model = fit("eco-paper", kb, train, ignored_columns=["id", "location", "type"])
    assert model.processor.count_templates(train) == 210


def test_the_two_camrest_splits_overlap(data_folder):
    """Why no model may be trained on one and scored on the other."""

    def users(name, split):
        said = ("".join(m.content for m in d.messages[::2]) for d in dialogues_of(name, split))
        return {re.sub(r"[\W_]", "", text) for text in said}

    assert len(users("camrest", "test") & users("camrest-condensed", "train")) > 30


def test_smd_tables_are_rows_and_columns_in_every_domain(data_folder):
    examples = load("smd")["train"]
    columns = {}
    for table in (table for tables in examples["kb"] for table in tables):
        columns.setdefault(table["name"], set()).update(table["columns"])
        assert table["name"] != "weather" or len(table["rows"]) == 49
    assert columns == {
        "navigate": {"poi", "distance", "traffic_info", "poi_type", "address"},
        "schedule": {"event", "time", "date", "party", "room", "agenda"},
        "weather": {"location", "date", "forecast", "low", "high"},
        "calendar": {"today"},
    }
    schedules = [example["kb"] for example in examples if example["domain"] == "schedule"]
    assert 0.3 < sum(not kb for kb in schedules) / len(schedules) < 0.6
    assert sum(not messages for messages in examples["messages"]) == 4


def test_choice_and_ref_stand_apart_from_the_rows(data_folder):
    tables = [table for tables in load("multiwoz-condensed")["test"]["kb"] for table in tables]
    apart = [table for table in tables if table["name"] == "search"]
    assert apart and all(set(table["columns"]) <= {"choice", "ref"} for table in apart)
    for table in tables:
        assert table in apart or {"choice", "ref"}.isdisjoint(table["columns"])
        assert len(table["rows"]) <= 7


def test_multiwoz_tables(data_folder):
    tables = load_benchmark_kb("multiwoz").tables
    assert list(tables) == ["attraction", "hotel", "restaurant", "train"]
    trains = tables["train"]
    assert (len(trains), len(trains.index("trainID"))) == (2828, 2462)
    arrivals, departures = (trains.index(column).amounts for column in ("arriveBy", "leaveAt"))
    assert ((arrivals >= 24 * 60).sum(), (arrivals < departures).sum()) == (126, 42)
    assert sum(not phone for phone in tables["restaurant"].cells("phone")) == 3
    assert "?" not in tables["attraction"].cells("entrance fee")


@pytest.mark.parametrize("split", ["train", "validation", "test"])
def test_a_tool_message_holds_only_what_no_table_supplies(data_folder, split):
    cells = {
        amount_key(c) for row in load_benchmark_kb("multiwoz").to_records() for c in row.values()
    }
    fields = set()
    for messages in (dialogue.messages for dialogue in dialogues_of("multiwoz", split)):
        for message, reply in pairwise(messages):
            if message.role == "tool":
                result = json.loads(message.content)
                fields |= result.keys()
                assert reply.role == "assistant"
                assert all(
                    v in reply.content and amount_key(v) not in cells for v in result.values()
                )
    assert fields == {"reference", "car", "contact", "fare"}


@pytest.mark.parametrize(
    ("reply", "domain", "expected"),
    [
        (
            "tr4354 is booked for 35.2 gbp , reference plynp1vg .",
            "train",
            {"reference": "plynp1vg", "fare": "35.2"},
        ),
        ("it costs 4.4 pounds and leaves at 12:09 .", "train", {}),
        ("your reference number is cbkxevpz .", "hotel", {"reference": "cbkxevpz"}),
        ("the postcode is cb259aq . need a reference for saturday ?", "hotel", {}),
        (
            "a red audi , contact 07463778759 .",
            "taxi",
            {"car": "red audi", "contact": "07463778759"},
        ),
    ],
)
def test_the_booking_rule(reply, domain, expected):
    assert booking_result(reply, domain, {amount_key("4.40 pounds")}) == expected


@pytest.fixture
def copied(data_folder, tmp_path, monkeypatch):
    def copy(name):
        (tmp_path / name).mkdir()
        for path in (data_folder / name).iterdir():
            shutil.copyfile(path, tmp_path / name / path.name)
        monkeypatch.setenv("KBDIALOG_DATA", str(tmp_path))
        return tmp_path / name

    return copy


@pytest.mark.parametrize(
    ("name", "file", "line"),
    [
        ("camrest", "camrest676-train.txt", "no number and no tab"),
        ("smd", "train.txt", "0 one two three four five six seven"),
        ("smd", "train.txt", "1 hello\thi\tnot a list"),
        ("camrest-condensed", "train.txt", "1 hello\thi"),
        ("multiwoz-condensed", "train.txt", "zero name area north"),
    ],
)
def test_a_malformed_line_is_named(copied, name, file, line):
    path = copied(name) / file
    lines = path.read_text().split("\n")
    path.write_text("\n".join([*lines[:2], line, *lines[2:]]))
    with pytest.raises(InputError, match=f"{file}, line 3,"):
        load_benchmark(name)


@pytest.mark.parametrize(
    ("name", "file"), [("camrest", "CamRest676.json"), ("multiwoz", "train.json.zip")]
)
def test_a_damaged_or_missing_file_is_named(copied, name, file):
    path = copied(name) / file
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match=f"{file} is malformed"):
        load_benchmark(name)
    path.unlink()
    with pytest.raises(InputError, match=f"{file} is missing"):
        load_benchmark(name)


def test_an_edited_file_is_read_afresh_and_recorded(copied):
    path = copied("camrest") / "camrest676-train.txt"
    load_benchmark("camrest")
    path.write_bytes(path.read_bytes().replace(b"i need", b"we need", 1).replace(b"\n", b"\r\n"))
    assert load_benchmark("camrest")["train"][0]["messages"][0]["content"].startswith("we need")
    assert file_provenance("camrest")["camrest/camrest676-train.txt"] == "edited"


def test_a_download_is_checked_against_its_hash(tmp_path):
    (served := tmp_path / "dev.txt").write_bytes(b"hello\n")
    url, sha256 = served.as_uri(), hashlib.sha256(b"hello\n").hexdigest()
    git_sha1 = "ce013625030ba8dba906f756967f9e9ca394464a"
    for pinned in ({"sha256": sha256}, {"git_sha1": git_sha1}):
        assert sources.download("dev.txt", {"url": url} | pinned).read_bytes() == b"hello\n"
    with pytest.raises(InputError, match="wrong hash"):
        sources.download("dev.txt", {"url": url, "sha256": "0" * 64})
    with pytest.raises(InputError, match="Cannot download"):
        sources.download("dev.txt", {"url": (tmp_path / "absent.txt").as_uri(), "sha256": sha256})


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="Choose from: camrest"):
        load_benchmark("camrst")
