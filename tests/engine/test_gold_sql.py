"""Other people's SQL as our queries, on a small database."""

import pytest
import worlds

from kbdialog.data.questions import spider, wikisql
from kbdialog.data.questions.agreement import agreeing
from kbdialog.data.questions.sql_sources import Inexpressible
from kbdialog.engine.source import Source
from kbdialog.kb.knowledge_base import KnowledgeBase

JOINED = "FROM sales AS a JOIN shops AS b ON a.parent = b.id"


@pytest.fixture(scope="module")
def convert(tmp_path_factory):
    path = worlds.as_sqlite(worlds.draw_world(0), tmp_path_factory.mktemp("gold") / "a.db")

    def convert(sql, expected=None):
        with Source(path).view().connect() as session:
            return spider.as_query(session, sql, expected or spider.sqlite_rows(path, sql))

    return convert


@pytest.mark.parametrize(
    "sql",
    [
        'SELECT id FROM shops WHERE name = "elm" OR name LIKE "%r%"',
        "SELECT count(*), max(id) FROM sales WHERE units BETWEEN 2 AND 4 AND id NOT IN (1, 2)",
        f"SELECT b.name, count(*) {JOINED} GROUP BY b.id HAVING count(*) > 2",
        f"SELECT b.name {JOINED} GROUP BY a.parent ORDER BY count(*) DESC LIMIT 1",
        "SELECT id FROM sales WHERE id > (SELECT min(id) FROM sales) ORDER BY id DESC",
        "SELECT id FROM shops WHERE id NOT IN (SELECT parent FROM sales WHERE parent > 0)",
        f"SELECT id FROM shops EXCEPT SELECT b.id {JOINED} WHERE a.units = 3",
    ],
)
def test_sql_converts_only_where_the_results_agree(convert, sql):
    assert convert(sql).table in ("sales", "shops")
    with pytest.raises(Inexpressible, match="another result"):
        convert(sql, [("forged",)])


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT units * 2 FROM sales", "arithmetic"),
        ("SELECT a.id FROM sales AS a JOIN towns AS t ON a.id = t.id", "along no key"),
        (f"SELECT count(b.id) {JOINED}", "another result"),  # SQL counts a shop for each sale
    ],
)
def test_what_a_query_cannot_say_is_named(convert, sql, reason):
    with pytest.raises(Inexpressible, match=reason):
        convert(sql)


def test_wikisql_runs_as_its_authors_run_it():
    rows = [["A", "1,200", "x"], ["a", "30", "-"], ["B", "5", "?"]]
    entry = {
        "id": "t",
        "header": ["Team", "Gate", "team"],
        "types": ["text", "real", "text"],
        "rows": rows,
    }
    table = wikisql.as_table(entry)
    with Source(KnowledgeBase([table])).view().connect() as session:
        for conditions, total in (([[0, 0, "a"], [1, 1, "10"]], 1230), ([[2, 0, "-"]], 30)):
            form = {"sel": 1, "agg": 4, "conds": conditions}
            assert wikisql.sqlite_rows(form, entry) == [(total,)]
            assert agreeing(session, wikisql.as_queries(form, table), [(total,)]).totals
