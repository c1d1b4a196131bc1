"""SQLite and PostgreSQL: present rows, limits, lost connections and passwords."""

import logging
import pickle
import traceback

import pytest
import sqlalchemy as sa
from talk import COUNT, Talk, col, down, where
from tiny import fit
from transformers import pipeline

from kbdialog import InputError
from kbdialog.engine import view
from kbdialog.engine.value_index import find_values

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
AT_ONCE = {"refresh_seconds": 0}


def execute(url, *statements):
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        for statement in statements:
            connection.execute(sa.text(statement))


def stock(url):
    execute(
        url,
        'CREATE TABLE shops (id INTEGER PRIMARY KEY, name TEXT, kind TEXT, "tax %" REAL)',
        "INSERT INTO shops VALUES (1, 'Ada', 'bakery', 19.99), (2, 'Émile', 'Bakery', 7)",
        "CREATE VIEW cheap AS SELECT name FROM shops WHERE id = 2",
    )
    return url


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    is_file = request.param == "sqlite"
    return stock(f"sqlite:///{tmp_path}/a.db" if is_file else request.getfixturevalue("postgres"))


def test_replies_show_the_present_rows_and_new_values_are_found(url):
    talk, bakeries = Talk(url, AT_ONCE), where(("kind", "is", "bakery"))
    assert talk.names(where=bakeries) == ["Ada", "Émile"]
    assert not find_values(talk.engine.source.view(), ["cole"])
    execute(
        url, "INSERT INTO shops VALUES (3, 'Cole', 'BAKERY ', 1)", "DELETE FROM shops WHERE id = 1"
    )
    assert talk.names() == ["Émile", "Cole"]
    assert [found.value for found in find_values(talk.engine.source.view(), ["cole"])] == ["Cole"]


def test_the_sql_of_a_reply_runs_as_it_is(url):
    talk = Talk(url)
    conditions = where(("tax %", "is", 7), ("name", "contains", "ÉM"))
    assert talk.names(where=conditions) == ["Émile"]
    with talk.engine.source.backend._engine.connect() as connection:
        cursor = connection.connection.cursor()
        assert cursor.execute(talk.reply["sql"]).fetchall() == [(2, "Émile", "Bakery", 7)]


def test_tables_and_views_are_chosen_in_the_settings(url):
    assert list(Talk(url).engine.source.view().schema.tables) == ["shops"]
    assert Talk(url, {"only": ["cheap"]}).names() == ["Émile"]
    with pytest.raises(InputError, match="Did you mean 'cheap'"):
        Talk(url, {"only": ["chep"]})


def test_a_large_column_is_asked_and_not_copied(url, monkeypatch):
    monkeypatch.setattr(view, "MOST_INDEXED_VALUES", 1)
    talk = Talk(url)
    seen = talk.engine.source.view()
    assert [found.value for found in find_values(seen, ["ada"])] == ["Ada"]
    assert seen.values("shops", "name") is None
    assert talk.rows(where=where(("name", "is", "Ada")), select=[col("tax %")]) == [
        ["Ada", "19.99"]
    ]


def test_a_connection_cannot_write(url):
    with (
        pytest.raises(InputError, match=r"(?i)read_?only"),
        Talk(url).engine.source.backend.connect() as fetch,
    ):
        fetch(sa.text("DELETE FROM shops RETURNING id"))
    assert Talk(url).rows(select=[COUNT]) == [[2]]


def test_a_query_has_a_time_limit_and_a_row_limit(url):
    talk = Talk(url, {"timeout_seconds": 0.5, "row_limit": 1}, max_rows=50)
    with (
        pytest.raises(InputError, match=r"stopped after 0\.5"),
        talk.engine.source.backend.connect() as fetch,
    ):
        fetch(sa.text(ENDLESS))
    assert len(talk.rows()) == 1 and talk.reply["result"]["total"] == 2


def test_a_query_on_files_has_the_time_limit():
    backend = Talk([{"a": "b"}], {"timeout_seconds": 0.2}).engine.source.backend
    with pytest.raises(InputError, match="stopped after"), backend.connect() as fetch:
        fetch(sa.text(ENDLESS))


def test_a_lost_connection_is_an_error_and_the_next_turn_reconnects(postgres):
    talk = Talk(stock(postgres))
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    with pytest.raises(InputError, match="was lost"), talk.engine.source.backend.connect() as fetch:
        execute(postgres, f"SELECT pg_terminate_backend(pid, 5000) {others}")
        fetch(sa.select(1))
    assert talk.rows(select=[COUNT]) == [[2]]
    execute(postgres, f"SELECT pg_terminate_backend(pid, 5000) {others}")
    assert talk.rows() == [[2]]


def test_a_password_shows_nowhere(postgres, run, caplog):
    caplog.set_level(logging.DEBUG)
    good, secret = sa.make_url(stock(postgres)), "s3cret"
    place = f"{good.host}:{good.port}"
    shown = [str(Talk(postgres).engine.answer({"version": 1, "table": "shops"}))]
    for bad in (
        f"postgresql://tester:{secret}@{place}/postgres",
        f"postgresql://tester@{place}/postgres?password={secret}",
        f"postgresql://tester:a@{secret}@{place}/postgres",
        f"postgresql://tester:{secret}@{good.host}:port/postgres",
        f"postgresql://tester:{secret}/postgres",
        f"postgresql:/tester:{secret}@{place}/postgres",
        f"nosuch://tester:{secret}@{place}/postgres",
    ):
        with pytest.raises(InputError) as raised:
            Talk(bad)
        status, *printed = run("describe", "--kb", bad)
        shown += [*traceback.format_exception(raised.value), *printed]
        assert status == 1
    everything = " ".join([*shown, *run("describe", "--kb", postgres)[1:], caplog.text])
    assert secret not in everything and good.password not in everything


def test_an_error_quotes_no_cell(postgres):
    execute(
        stock(postgres),
        "CREATE VIEW v AS SELECT id, nullif(nullif(name, 'Ada'), 'Émile')::int AS n FROM shops",
    )
    talk = Talk(postgres, {"only": ["v"]})
    execute(postgres, "INSERT INTO shops VALUES (3, 'private', '', 0)")
    with pytest.raises(InputError, match="could not run") as raised:
        talk()
    assert "private" not in "".join(traceback.format_exception(raised.value)[-1:])


def test_postgres_types_are_read(postgres):
    execute(
        postgres,
        "CREATE TYPE mood AS ENUM ('glad', 'sad')",
        "CREATE SCHEMA s",
        "CREATE TABLE s.t (id uuid PRIMARY KEY, name char(5), mood mood, doc json, tags text[],"
        " took interval, seen timestamptz, score float8, photo bytea)",
        "INSERT INTO s.t VALUES"
        " (gen_random_uuid(), 'Ada', 'glad', '{}', '{red,blue}', '90 min', '2024-01-02', 'NaN',"
        " 'x'),"
        " (gen_random_uuid(), 'Brix', 'sad', '[]', '{blue,tan}', '1 day', '2023-01-02', 2, 'y')",
    )
    talk = Talk(postgres, {"only": ["s.t"]})
    for condition in (
        ("mood", "is", "glad"),
        ("tags", "is", "red"),
        ("took", "<", "2 hours"),
        ("seen", "is", "2024"),
    ):
        assert talk.names(fresh=True, where=where(condition)) == ["Ada"]
    assert talk.rows(refer="it", select=[col("mood")]) == [["Ada", "glad"]]
    assert talk.names(fresh=True, order=down("score"), top=1) == ["Brix"]


def test_a_sqlite_key_that_repeats_is_not_followed(tmp_path, run):
    execute(
        stock(f"sqlite:///{tmp_path}/a.db"),
        "UPDATE shops SET kind = 'bakery'",
        "CREATE TABLE sales (kind TEXT REFERENCES shops (kind), shop INTEGER REFERENCES SHOPS)",
    )
    output = run("describe", "--kb", tmp_path / "a.db")[1]
    assert "Reference: sales.shop -> shops.id" in output and "'kind' of 'sales' cannot be" in output


@pytest.mark.parametrize(
    ("content", "message"), [(None, "no such file"), ("a,b" * 99, "no SQLite"), ("", "no table")]
)
def test_a_bad_sqlite_file_is_named(tmp_path, run, content, message):
    if content is not None:
        (tmp_path / "a.sqlite").write_text(content)
    status, _, error = run("describe", "--kb", tmp_path / "a.sqlite")
    assert (
        status == 1
        and message in error
        and (tmp_path / "a.sqlite").exists() == (content is not None)
    )


def test_the_papers_models_follow_a_database_and_a_scope(url):
    bot = pipeline("kb-dialogue", model=fit("cmet-default"), kb=url, settings=AT_ONCE)
    execute(url, "INSERT INTO shops VALUES (3, 'Cole', 'grocer', 1)")
    assert [row["name"] for row in pickle.loads(pickle.dumps(bot._kb)).overview()[0].to_records()][
        -1
    ] == "Cole"
    assert [row["name"] for row in bot.kb.to_records()] == ["Ada", "Émile", "Cole"]
    assert [row["name"] for row in bot._tables(None, {"kind": "grocer"}).to_records()] == ["Cole"]
    assert all(
        row["name"] == "Cole" for row in bot("any bakery?", scope={"kind": "grocer"})["rows"]
    )
