"""Related files and sheets, and scopes."""

import csv

import pytest
from talk import COUNT, Talk, col, down, records, where

from kbdialog import InputError
from kbdialog.engine.query import Related
from kbdialog.engine.value_index import find_values

TABLES = {
    "customers": """
        id | Name | Credit | Tenant
        1  | Acme | 100    | north
        2  | Bolt | 50     | south
        3  | Bolt | 70     | south
        4  | Cogs | 10     | north""",
    "ports": """
        Port  | Country
        Dover | England
        Brest | France
        Cork  | Ireland
        Oslo  | Norway""",
    "orders": """
        id | customer_id | From  | To    | Units
        1  | 1           | Dover | brest | 1
        2  | 1           | Brest | Cork  | 2
        3  | 2           | Cork  | Dover | 3
        4  | 3           | Oslo  | Dover | 3
        5  | 1           | Dover | Cork  | 4""",
    "notices": """
        id | Notice
        1  | Closed on Friday
        2  | New prices""",
}
ACME = {"customers.Name": "Acme"}


@pytest.fixture
def files(tmp_path):
    for name, text in TABLES.items():
        with (tmp_path / f"{name}.csv").open("w", newline="") as file:
            rows = records(text)
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    return [tmp_path / f"{name}.csv" for name in TABLES]


def column_settings(table, column, **given):
    return {"tables": {table: {"columns": {column: given}}}}


def test_describe_shows_the_references_and_its_settings_keep_them(files, run, tmp_path):
    arguments = ["describe", *(part for file in files for part in ("--kb", file))]
    _, output, _ = run(*arguments, "--output", tmp_path / "s.toml")
    assert [line for line in output.splitlines() if line.startswith("Reference")] == [
        "Reference: orders.customer_id -> customers.id",
        "Reference: orders.From -> ports.Port",
        "Reference: orders.To -> ports.Port",
    ]
    edited = (tmp_path / "s.toml").read_text().replace('"customers.id"', "false")
    (tmp_path / "s.toml").write_text(edited)
    assert run(*arguments, "--settings", tmp_path / "s.toml")[1].count("Reference") == 2


@pytest.mark.parametrize(
    ("target", "message"), [("customers.Name", "their own Name"), ("x.y", "is not")]
)
def test_a_reference_needs_a_unique_key(files, target, message):
    with pytest.raises(InputError, match=message):
        Talk(files, column_settings("orders", "customer_id", references=target))


def test_a_related_row_is_totalled_once(files):
    credit = col("Credit", table="customers", aggregate="sum")
    assert Talk(files).rows(table="orders", select=[credit, COUNT]) == [[220, 5]]


def test_namesakes_in_a_related_table_are_neither_merged_nor_guessed(files):
    talk, units = Talk(files), col("Units", aggregate="sum")
    by_customer = talk.rows(table="orders", group=[col(table="customers")], select=[units])
    assert by_customer == [["Acme", 7], ["Bolt", 3], ["Bolt", 3]]
    talk(fresh=True, select=[units], where=[col("Name", table="customers").where("is", "Bolt")])
    assert talk.status == "clarify" and talk.rows(choose=2) == [[3]]


def test_two_paths_are_asked_back(files):
    talk = Talk(files)
    text = talk(
        table="orders", select=[COUNT], where=[col("Country", table="ports").where("is", "England")]
    )
    assert text == "Do you mean the from country England or the to country England?"
    assert talk.rows(choose=2) == [[2]] and talk.reply["query"]["where"][0]["via"] == ["To"]


def test_rows_are_found_by_those_that_point_at_them(files):
    talk, few = Talk(files), col("Units", table="orders").where("<", 3)
    assert talk.names(table="customers", where=[few]) == ["Acme"]
    assert talk.names(where=[Related(related="orders", exists=False)]) == ["Cogs"]
    assert talk.rows(fresh=True, order=down("Credit"), top=1) == [["Acme", "100"]]
    assert talk.rows(table="orders", refer="it", select=[COUNT]) == [[3]]


def test_a_scope_reaches_related_tables_and_hides_the_rest(files):
    talk = Talk(files, scope=ACME)
    assert talk.rows(table="orders", select=[COUNT]) == [[3]]
    assert talk.names(table="ports") == ["Dover", "Brest", "Cork"]
    assert talk(table="notices") == "There is no table called “notices”."
    shared = Talk(
        files, {"tables": {"notices": {"shared": True}, "ports": {"shared": True}}}, scope=ACME
    )
    assert len(shared.rows(table="notices")) == 2 and len(shared.rows(table="ports")) == 4


def test_a_scope_on_a_referring_column_limits_the_table_that_it_refers_to(files):
    assert Talk(files, scope={"customer_id": [1, 4]}).names(table="customers") == ["Acme", "Cogs"]


def test_a_hidden_column_can_hold_the_scope(files):
    talk = Talk(
        files, column_settings("customers", "Tenant", hidden=True), scope={"Tenant": "north"}
    )
    assert (
        talk.names(table="customers") == ["Acme", "Cogs"] and "Tenant" not in talk.reply["rows"][0]
    )
    assert "no column for “Tenant”" in talk(where=where(("Tenant", "is", "south")))


def test_the_index_finds_values_within_the_scope_alone(files):
    source = Talk(files).engine.source
    found = [{f.value for f in find_values(source.view(s), ["bolt", "ACME"])} for s in (None, ACME)]
    assert found == [{"Acme", "Bolt"}, {"Acme"}]


@pytest.mark.parametrize(
    "scope", [{}, {"Name": None}, {"Name": ""}, {"Name": []}, {"Nome": "x"}, "Acme"]
)
def test_a_faulty_scope_is_never_taken_for_none(files, scope):
    with pytest.raises(InputError, match="scope"):
        Talk(files, scope=scope)(table="orders")


def test_an_edited_file_is_noticed_and_a_broken_one_is_not_answered_from(files):
    talk, stale = Talk(files[0], {"refresh_seconds": 0}), Talk(files[0], {"refresh_seconds": 999})
    files[0].write_text(files[0].read_text() + "5,Dial,1,north\n")
    assert (talk.rows(select=[COUNT]), stale.rows(select=[COUNT])) == ([[5]], [[4]])
    files[0].unlink()
    with pytest.raises(InputError, match="Cannot read"):
        talk()
