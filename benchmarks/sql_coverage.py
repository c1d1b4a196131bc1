"""The share of other people's SQL that becomes a query with the same result as SQLite's.

python benchmarks/sql_coverage.py FOLDER [SPLIT ...]
"""

import argparse
from collections import Counter
from functools import cache
from pathlib import Path

from kbdialog.data.questions import spider, wikisql
from kbdialog.data.questions.agreement import agreeing
from kbdialog.data.questions.sql_sources import Inexpressible
from kbdialog.engine.backends.backend import SourceError
from kbdialog.engine.source import Source
from kbdialog.errors import InputError
from kbdialog.kb.knowledge_base import KnowledgeBase

AGREES, EMPTY = "agrees", "agrees, with no row"
WIKISQL_SPLITS = ("wikisql/dev", "wikisql/test", "wikisql/train")


def outcome(convert, expected):
    try:
        convert(expected)
    except Inexpressible as error:
        return str(error)
    except SourceError as error:
        return type(error).__name__
    return AGREES if expected else EMPTY


def wikisql_outcomes(folder, split):
    questions, tables = wikisql.read_split(folder, split.partition("/")[2])
    for name, asked in wikisql.by_table(questions).items():
        table = wikisql.as_table(tables[name])
        with Source(KnowledgeBase([table])).view().connect() as session:
            for form in (question["sql"] for question in asked):
                queries, expected = (
                    wikisql.as_queries(form, table),
                    wikisql.sqlite_rows(form, tables[name]),
                )
                yield True, outcome(lambda rows: agreeing(session, queries, rows), expected)  # noqa: B023


def spider_outcomes(folder, split):
    for name, conversations in spider.by_database(spider.read_split(folder, split)):
        path, turns = (
            spider.database_file(folder, name),
            [t for c in conversations for t in c.turns],
        )
        try:
            view = Source(path).view()
        except InputError:
            yield from ((is_on_one_table(turn.sql), "no database") for turn in turns)
            continue

        @cache
        def judge(sql, view=view, path=path):
            if (expected := spider.sqlite_rows(path, sql)) is None:
                return "SQLite rejects it"
            with view.connect() as session:
                return outcome(lambda rows: spider.as_query(session, sql, rows), expected)

        yield from ((is_on_one_table(turn.sql), judge(turn.sql)) for turn in turns)


def is_on_one_table(sql):
    return len(spider.tables_of(sql)) == 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("splits", nargs="*", default=(*spider.SPLITS, *WIKISQL_SPLITS))
    arguments = parser.parse_args()
    for split in arguments.splits:
        outcomes = wikisql_outcomes if split in WIKISQL_SPLITS else spider_outcomes
        found = list(outcomes(arguments.folder, split))
        for label, some in (("all", found), ("one table", [pair for pair in found if pair[0]])):
            counts = Counter(kind for _, kind in some)
            share = 100 * (counts[AGREES] + counts[EMPTY]) / len(some)
            print(
                f"{split}, {label}: {share:.1f}% of {len(some):,}",
                dict(counts.most_common()),
                flush=True,
            )


if __name__ == "__main__":
    main()
