"""Run a query that lists rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from .backends.native import spell
from .clauses import Clauses, Operands, ordered
from .query import Query, Term, conditions
from .results import Item, Record, Result
from .view import Session


def list_rows(session: Session, query: Query, limit: int, operands: Operands) -> Result:
    clauses = Clauses(session.view, query.table, operands)
    tests = clauses.tests(query)
    terms = (*query.select, *query.order, *conditions((*query.where, *query.check)))
    tables = {via: clauses.rows(via)[0] for via in ((), *(term.path for term in terms))}
    headers = {via: list(session.schema.tables[name].columns) for via, name in tables.items()}
    columns = [clauses.cells(Term(column=n, via=via)).cell for via in tables for n in headers[via]]
    if query.check:
        verdict = clauses.verdict(query.check)
        columns.append(sa.case((verdict, 1), (sa.not_(verdict), 0)))
    order = [ordered(clauses.cells(each).value, each.descending) for each in query.order]
    order += [clauses.rows(())[1].c[name] for name in session.schema.tables[query.table].order]
    page = clauses.select(columns, tests).order_by(*order).offset(query.offset or None)
    rows = session.fetch(page.limit(limit + 1))

    known: dict[Any, Record] = {}
    items = [Item(dict(_records(row, tables, headers, known))) for row in rows[:limit]]
    for item, row in zip(items, rows if query.check else (), strict=False):
        item.verdict = None if row[-1] is None else bool(row[-1])
    is_last_page = len(rows) <= limit and (rows or not query.offset)
    total = query.offset + len(rows) if is_last_page else count_rows(session, query, operands)
    return Result(query, items, total)


def count_rows(session: Session, query: Query, operands: Operands) -> int:
    clauses = Clauses(session.view, query.table, operands)
    return session.fetch(clauses.select([sa.func.count()], clauses.tests(query)))[0][0]


def _records(
    row: Sequence[Any],
    tables: dict[tuple[str, ...], str],
    headers: dict[tuple[str, ...], list[str]],
    known: dict[Any, Record],
) -> Iterator[tuple[tuple[str, ...], Record]]:
    """Rows that point at one related row share its record."""
    cells = map(spell, row)
    for via, table in tables.items():
        record = Record(table, dict(zip(headers[via], cells, strict=False)))
        yield via, known.setdefault((table, *record.cells.values()), record) if via else record
