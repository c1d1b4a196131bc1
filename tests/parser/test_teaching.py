"""What the settings teach the shipped checkpoint, with no training."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from transformers import pipeline

from kbdialog import InputError
from kbdialog.engine.engine import Engine
from kbdialog.engine.query import Term
from kbdialog.engine.source import Source
from kbdialog.engine.state import Edit
from kbdialog.engine.wording.templates import TEMPLATES
from kbdialog.models.parser.linking.catalog import Catalog

SHOPS = Path(__file__).parents[2] / "examples/shops.csv"
EXPORT = [
    {"nm": name, "k": kind, "c3": rent, "c4": staff}
    for name, kind, rent, staff in [
        ("Spoke Easy", "cycles", "900", "4"),
        ("Chain Gang", "cycles", "1200", "2"),
        ("Bike Street Bakery", "bakery", "700", "6"),
        ("Crumb Corner", "bakery", "650", "3"),
        ("Petal Pusher", "florist", "800", "5"),
        ("Flour Yard", "bakery", "500", "1"),
    ]
]
TAUGHT = {
    "row_name": "tenant",
    "other_names": ["occupiers"],
    "naming_columns": ["nm"],
    "columns": {
        "nm": {"label": "name", "aliases": {"PP": "Petal Pusher"}},
        "k": {
            "type": "category",
            "label": "trade",
            "aliases": {"bike": "cycles", "non-food": ["cycles", "florist"]},
        },
        "c3": {"description": "The rent that is due each month"},
        "c4": {"other_names": ["headcount", "employees"]},
    },
}


@pytest.fixture(scope="module")
def bot():
    return pipeline("kb-dialogue", kb=EXPORT, settings={"tables": {"table": TAUGHT}})


@pytest.mark.parametrize(
    ("message", "rows"),
    [
        ("any bike tenants?", [["Spoke Easy"], ["Chain Gang"]]),
        ("how many occupiers are in the bike trade?", [[2]]),
        ("how many non-food tenants are there?", [[3]]),
        ("headcount of PP", [["Petal Pusher", "5"]]),
        ("which tenant has the most employees?", [["Bike Street Bakery", "6"]]),
        ("what is the rent of Chain Gang?", [["Chain Gang", "1200"]]),
    ],
)
def test_taught_words_are_understood(bot, message, rows):
    assert bot(message)["result"]["rows"] == rows
    untaught = bot(message, kb=Source(EXPORT))["result"]
    assert not untaught or untaught["rows"] != rows


def test_an_alias_inside_a_rows_name_is_left_alone(bot):
    reply = bot("what trade is Bike Street Bakery?")
    assert reply["result"]["rows"] == [["Bike Street Bakery", "bakery"]]


def test_replies_use_the_taught_names(bot):
    assert bot("how many bakery tenants?")["text"] == "There are 3 tenants with the trade bakery."
    assert "C3: The rent that is due each month." in bot("what can I ask?")["text"]


def shops(table=None, **top):
    return Engine(SHOPS, {"tables": {"shops": table or {}}, **top})


def test_a_plural_can_be_given():
    engine = shops({"row_name": "place to shop", "row_name_plural": "places to shop"})
    count = (Term(aggregate="count"),)
    assert engine.respond(Edit(select=count))["text"] == "There are 20 places to shop."
    by_kind = engine.respond(Edit(select=count, group=(Term(column="Kind"),)))
    assert "bakery (4 places to shop)" in by_kind["text"]
    assert by_kind["result"]["columns"] == ["Kind", "number of places to shop"]


def test_a_list_shows_the_chosen_columns_unless_others_are_asked_for():
    engine = shops({"list_columns": ["Phone", "Opens"]})
    where = (Term(column="Kind").where("is", "bakery"),)
    reply = engine.respond(Edit(where=where))
    assert reply["result"]["rows"][0] == ["Crumb Corner", "555-0101", "07:00"]
    assert "Crumb Corner (phone 555-0101, opening time 07:00)" in reply["text"]
    asked = engine.respond(Edit(where=where, select=(Term(column="Rating"),)))
    assert asked["result"]["columns"] == ["Shop", "Rating"]


def test_a_greeting_is_plain_text_and_a_template_keeps_its_citations():
    templates = {"cell": "{name} {{{column}}}: {value}!"}
    engine = shops(greeting="Hi from {us}, open 24/7", templates=templates)
    assert engine.respond(Edit(act="greet"))["text"] == "Hi from {us}, open 24/7"
    edit = Edit(
        where=(Term(column="Shop").where("is", "Flour Yard"),), select=(Term(column="Phone"),)
    )
    reply = engine.respond(edit)
    assert reply["text"] == "Flour Yard {phone}: 555-0104!"
    cited = [reply["text"][each["start"] : each["end"]] for each in reply["citations"]]
    assert cited == ["Flour Yard", "555-0104"]
    assert shops().respond(edit)["text"] == "The phone of Flour Yard is 555-0104."


def test_every_default_template_would_be_accepted():
    assert shops(templates=TEMPLATES).source.view().schema.templates == TEMPLATES


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{column} {name}: {value.__class__}", "by name alone"),
        ("{column} {name}: {value[0]}", "by name alone"),
        ("{column} {name}: {value!r}", "by name alone"),
        ("{column} {name}: {value:>999999999}", "by name alone"),
        ("{column} {name}: {value} {}", "by name alone"),
        ("{column} {name}: {value} {price}", "only its own slots"),
        ("{column} {name}: {value", "stray brace"),
        ("{column} {name} is fine.", "must keep the slot {value}"),
        ("{column}{name}{value}", "some text"),
        ("{column} {name}: {value}, or $5", "states '5'"),
        ("{column} {name}: {value}, or ½", "states '1'"),
        ("{column} {name}: {value}, or twelve", "states 'twelve'"),
        ("{column} {name}: {value}, in old town", "states 'Old Town'"),
    ],
)
def test_a_template_is_no_code_and_adds_no_value(pattern, cause):
    with pytest.raises(InputError, match=f"The template `cell` .*{re.escape(cause)}"):
        shops(templates={"cell": pattern})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"templates": {"gret": "Hi"}}, "Did you mean 'greet'"),
        ({"table": {"list_columns": ["Fone"]}}, "list_columns` names 'Fone'"),
        ({"table": {"list_columns": ["Phone"], "columns": {"Phone": {"hidden": True}}}}, "shown"),
        ({"table": {"columns": {"Rating": {"aliases": {"top": "5"}}}}}, "the type 'number'"),
        ({"table": {"row_name": " "}}, "row_name` is wrong"),
    ],
)
def test_a_mistake_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        shops(**settings)


def test_an_alias_does_not_reach_outside_the_scope(bot):
    reply = bot("headcount of PP", scope={"k": "bakery"})
    assert reply["status"] != "answer" and "Petal" not in str(reply)


def test_an_alias_finds_a_value_in_a_column_too_large_to_index(tmp_path, monkeypatch):
    monkeypatch.setattr("kbdialog.engine.view.MOST_INDEXED_VALUES", 2)
    with closing(sqlite3.connect(tmp_path / "a.db")) as database, database:
        database.execute("create table t (nm text, k text)")
        database.executemany("insert into t values (:nm, :k)", EXPORT)
    columns = {"nm": TAUGHT["columns"]["nm"]}
    source = Source(tmp_path / "a.db", {"tables": {"t": {"columns": columns}}})
    entry = Catalog.of(source.view()).entries[1]
    assert entry.ask and entry.matcher_for(["pp"]).find("pp").values == ["Petal Pusher"]


def test_describe_keeps_what_was_taught_and_names_an_idle_alias(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.toml").write_text(
        'greeting = "Hi"\n[templates]\nthank = "Any time."\n[tables.shops]\nrow_name = "store"\n'
        '[tables.shops.columns.Kind]\naliases = { bread = "bakery", "a.b" = ["florst"] }\n'
    )
    printed = run("describe", "--kb", SHOPS, "--settings", "s.toml", "--output", "t.toml")[1]
    assert "the alias 'a.b' means 'florst'" in printed and "'bread'" not in printed
    first, second = (Source(SHOPS, name).view().schema for name in ("s.toml", "t.toml"))
    assert first.templates == second.templates == {"thank": "Any time.", "greet": "Hi"}
    assert second.tables["shops"].taught.row_name == "store"
    aliases = second.tables["shops"].columns["Kind"].taught.aliases
    assert aliases == {"bread": "bakery", "a.b": ["florst"]}
