"""Whether a query finds what SQLite finds for the SQL that it came from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

from ...engine.query import Query, Term
from ...engine.refusals import Ambiguous, Declined
from ...engine.resolving import resolve
from ...engine.results import Result
from ...engine.running import Runner
from ...engine.view import Session
from .sql_sources import Inexpressible

MAX_ROWS = 50_000
Rows = Sequence[Sequence[Any]]


def agreeing(session: Session, queries: Iterable[Query], expected: Rows) -> Query:
    """The first that agrees, resolved."""
    reason = "another result"
    for query in queries:
        try:
            resolved = resolve(query, session.schema, datetime.now())
            runner = Runner(session.aside())
            result = runner.run(resolved, MAX_ROWS)
            runner.quote_extremes(result)
        except (Declined, Ambiguous) as refusal:
            reason = f"declined ({getattr(refusal, 'template', 'ambiguous')})"
            continue
        if agrees(selected(session, result, query.select), ties(result), expected, resolved):
            return resolved
    raise Inexpressible(reason)


def agrees(found: Rows, runs: Sequence[int], expected: Rows, query: Query) -> bool:
    """`runs` has the length of each run of rows that the order cannot tell apart.

    SQL may give such rows in any order, and its LIMIT cuts through a tie, which we keep whole.
    """
    ours, theirs = ([tuple(map(comparable, row)) for row in rows] for rows in (found, expected))
    if len(theirs) != min(len(ours), query.top or len(ours)):
        return False
    start = 0
    for length in runs:
        if not Counter(theirs[start : start + length]) <= Counter(ours[start : start + length]):
            return False
        start += length
    return True


def comparable(value: Any) -> str:
    """Numbers to nine digits, whether a cell spells them or not."""
    try:
        return f"{float(str(value).replace(',', '')):.9g}"
    except ValueError:
        return "" if value is None or isinstance(value, bytes) else str(value)


def selected(session: Session, result: Result, select: Sequence[Term]) -> Rows:
    """SQL may select one column twice, and a resolved query has it once."""
    resolved = dict(zip(dict.fromkeys(select), result.query.select, strict=False))
    terms: list[Term] = []
    for term in map(resolved.__getitem__, select):
        is_row = not (term.column or term.aggregate)
        terms += (
            [term.but(column=n) for n in session.schema.table(term).columns] if is_row else [term]
        )
    return [[item[term].data for term in terms] for item in result.items]


def ties(result: Result) -> list[int]:
    query = result.query
    order = query.order if query.group or query.lists_rows else ()
    keys = ([comparable(item[term].data) for term in order] for item in result.items)
    return [len(list(run)) for _, run in groupby(keys)]
