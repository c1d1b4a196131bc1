"""`kbdialog describe`, and the settings file that it writes."""

import re
import subprocess
import sys

import pytest
from tiny import fit
from transformers import pipeline

from kbdialog import KnowledgeBase
from kbdialog.kb.description import report

TABLE = """\
name,"Price ""net"" [a.b]",Since,Weight,Tags
Ada\x1b[2J,$5,3/4/2023,2 kg,"a, b"
Brix,$7.50,5/6/2023,900 g,b
Cog,ask,5/6/2023,500 g,a
Total,$12.50,,,
"""


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my shops.csv").write_text(TABLE)
    return tmp_path / "my shops.csv"


def test_it_prints_types_roles_and_notices_without_torch(table):
    command = [sys.executable, "-X", "importtime", "-m", "kbdialog", "describe", "--kb", table]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not re.search(r"\b(torch|transformers|pandas)\b", done.stderr)
    assert "3 rows, named by name" in done.stdout and "\x1b" not in done.stdout
    assert re.search(r"Weight +number \(g\) +compared +2 kg \| 900 g", done.stdout)
    assert done.stdout.count("Notice: ") == 3 and "Set aside" not in done.stderr


def test_the_written_settings_read_the_same_until_edited(run, table):
    assert not run("describe", "--kb", table, "--output", "s.toml")[0]
    assert "exists already" in run("describe", "--kb", table, "--output", "s.toml")[2]
    plain, settings = KnowledgeBase.from_file(table), table.with_name("s.toml")
    assert report(KnowledgeBase.from_file(table, settings=settings)) == report(plain)

    text = settings.read_text().replace('# date_order = "DMY"', 'date_order = "MDY"')
    settings.write_text(text.replace('type = "tags"', "hidden = true"))
    printed = run("describe", "--kb", table, "--settings", settings, "--output", "again.toml")[1]
    assert "date_order" not in printed and "Tags" not in printed
    assert run("describe", "--kb", table, "--settings", "again.toml")[1] in printed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("encodng = 'x'", "`encodng` is not a setting. Did you mean 'encoding'"),
        ("encoding = 'klingon'", "`encoding`"),
        ("format_version = 9", "Upgrade kbdialog"),
        ("[tables.myshops]", "`tables` names 'myshops'.* Did you mean 'my shops'"),
        ("[tables.'my shops'.columns.Wait]", "`tables.my shops.columns` names 'Wait'"),
        ("[tables.'my shops'.columns.Since]\ntype = 'day'", "`tables.my shops.columns.Since.type`"),
        ("[tables.'my shops']\nheader_row = '2'", "`tables.my shops.header_row` is wrong"),
        ("[tables.'my shops']\nheader_row = 99", "`header_row`"),
        ("[tables.'my shops']\nnaming_columns = ['x']", "naming_columns` names 'x'"),
        ("[tables.'my shops']\nhidden = true", "Every table"),
        ("[tables", "as TOML"),
    ],
)
def test_a_mistake_in_the_settings_is_named(run, table, text, cause):
    table.with_name("s.toml").write_text(text)
    status, printed, errors = run("describe", "--kb", table, "--settings", "s.toml")
    assert (status, printed) == (1, "") and re.search(cause, errors)


def test_chat_and_the_pipeline_take_settings(run, table):
    table.with_name("s.toml").write_text("[tables.'my shops']\nskip_rows = [2]")
    (model := fit("cmet-default")).save_pretrained("model")
    bot = pipeline("kb-dialogue", model=model, kb=table, settings="s.toml", device="cpu")
    assert len(bot.kb) == 2
    assert not run("chat", "model", "--kb", table, "--settings", "s.toml", typed="hi\n")[0]
    assert "Give that too" in run("chat", "model", "--settings", "s.toml")[2]
