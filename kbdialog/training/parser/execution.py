"""Whether a reply's query finds what a question's gold SQL finds."""

import re
from collections.abc import Mapping
from itertools import permutations
from typing import Any

from ...data.questions.agreement import MAX_ROWS, Rows, agrees, selected, ties
from ...engine.engine import Engine
from ...engine.query import Query, Term
from ...engine.running import Runner
from ...engine.schema import Schema
from ...metrics.answers import Verdict

_MOST_PERMUTED = 5  # columns


def judge_execution(
    engine: Engine, reply: Mapping[str, Any], expected: Rows | None, sql: str = ""
) -> Verdict:
    """Columns may come in any order, and rows too unless the SQL sorts them.

    `expected` is None where the gold SQL cannot be run, and then no answer is right.
    """
    if reply["query"] is None:
        return "declined"
    query = Query.from_json(reply["query"])
    if expected is None or query.check:
        return "wrong"
    with engine.source.view().connect() as session:
        query, runner = query.but(select=_asked(query, session.schema)), Runner(session)
        result = runner.run(query, MAX_ROWS)
        runner.quote_extremes(result)
        found = selected(session, result, query.select)
    is_sorted = re.search(r"order\s+by[^)]*(?:\([^)]*\)[^)]*)?$", sql, re.IGNORECASE)
    if is_sorted and not query.order and len(expected) > 1:
        return "wrong"
    runs, width = ties(result) if is_sorted else [len(found)], len(found[0]) if found else 0
    orders = permutations(range(width)) if width <= _MOST_PERMUTED else [range(width)]
    arranged = ([[row[place] for place in order] for row in found] for order in orders)
    return "right" if any(agrees(rows, runs, expected, query) for rows in arranged) else "wrong"


def _asked(query: Query, schema: Schema) -> tuple[Term, ...]:
    """What was asked for, without the names and sort keys that a reply adds."""
    plain = [term for term in query.select if not term.aggregate]
    rows = [term for term in query.group if not term.column and not plain]
    if query.lists_rows and not plain:
        rows = [Term(table=query.table)]
    names = (row.but(column=name) for row in rows for name in schema.table(row).naming)
    keys = (term for term in query.group if term.column)
    return tuple(dict.fromkeys([*names, *keys, *query.select]))
