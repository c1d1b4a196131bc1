"""What is asked of the rows before a query is answered: are its values there, and are its names
each one row's?"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .query import (
    MAX_OPTIONS,
    AnyOf,
    Condition,
    Filter,
    Order,
    Query,
    Related,
    Term,
    conditions,
    rewrite,
)
from .results import Result
from .running import Runner
from .schema import Schema
from .view import Session


class Unknown(NamedTuple):
    term: Term  # on its own table
    value: str
    known: Result | None  # the commonest values, where a list of them would help


class Namesakes(NamedTuple):
    name: Condition  # on its own table, with one value
    rows: Result
    choose: Callable[[tuple[Condition, ...] | None], Query]  # from one's identity, or None for all


def find_unknown(session: Session, query: Query, has_rows: bool) -> Unknown | None:
    """A result that has rows proves a lone `is`, so only other values need a look."""
    runner = Runner(session.aside())
    for condition, is_proven in _value_conditions(query, has_rows):
        column = session.schema.column(condition)
        if is_proven or (column.holds != "text" and not column.is_numbered):
            continue
        term = Term(table=condition.table, column=condition.column)
        for value in condition.values:
            if not runner.exists(Query(table=term.table or "", where=(term.where("is", value),))):
                is_listable = column.type in ("category", "tags")
                known = runner.run(_commonest(term), MAX_OPTIONS) if is_listable else None
                return Unknown(term, str(value), known)
    return None


def _value_conditions(query: Query, has_rows: bool) -> Iterator[tuple[Condition, bool]]:
    related = [part for each in query.where if isinstance(each, Related) for part in each.where]
    for condition in conditions((*query.where, *related, *query.check)):
        if condition.than:
            yield from _value_conditions(condition.than, False)
        elif condition.operator in ("is", "is_not"):
            is_lone = condition.operator == "is" and len(condition.values) == 1
            yield condition, has_rows and is_lone and condition in query.where


def _commonest(term: Term) -> Query:
    order = Order(table=term.table, aggregate="count", descending=True)
    return Query(
        table=term.table or "", where=(term.where("filled"),), group=(term,), order=(order,)
    )


def find_namesakes(session: Session, query: Query, is_single: bool = False) -> Namesakes | None:
    """A search or a count may well be about all the rows of one name. A look-up is about one.

    `is_single` says that the query is known to match just one row.
    """
    is_look_up = query.lists_rows and bool(query.select or query.check or query.is_ranked)
    top = [each for each in query.where if isinstance(each, Condition)]
    for condition in top:
        is_about_one = condition.via or (is_look_up and not is_single)
        is_name = is_about_one and _is_name(session.schema, condition)
        if is_name and (found := _namesakes(session, query, condition)):
            return found
    for condition in conditions((*query.where, *query.check, *query.having)):
        if condition.than and (found := find_namesakes(session, condition.than)):
            return found._replace(choose=_inside(query, condition, found.choose))
    return None


def _is_name(schema: Schema, condition: Condition) -> bool:
    is_named = condition.operator == "is" and not (condition.every or condition.than)
    return is_named and condition.column in schema.table(condition).naming


def _namesakes(session: Session, query: Query, name: Condition) -> Namesakes | None:
    def on_its_table(node: Any) -> Any:
        return node.but(via=None) if isinstance(node, Term) else node

    same_rows: list[Filter] = [
        each
        for each in query.where
        if each != name
        and (not name.via or (not isinstance(each, Related) and _all_at(each, name.path)))
    ]
    others = rewrite(tuple(same_rows), on_its_table) if name.via else tuple(same_rows)
    for value in name.values:
        one = name.but(values=(value,), via=None)
        rows = Query(table=name.table or "", where=(*others, one))
        found = Runner(session.aside()).run(rows, MAX_OPTIONS)
        if found.total > 1:
            return Namesakes(one, found, lambda identity: _chosen(query, name, value, identity))  # noqa: B023
    return None


def _all_at(each: Filter, via: tuple[str, ...]) -> bool:
    return all(part.path == via and not part.than for part in conditions((each,)))


def _chosen(query: Query, name: Condition, value: Any, identity: Any) -> Query:
    if identity is None:
        return query.but(where=tuple(f.but(every=True) if f == name else f for f in query.where))
    identity = tuple(condition.but(via=name.via) for condition in identity)
    if len(name.values) == 1:
        return query.narrowed(*identity)
    return query.narrowed(AnyOf(any_of=(identity, (name.where("is_not", value),))))


def _inside(query: Query, condition: Condition, choose: Callable[[Any], Query]) -> Any:
    return lambda identity: rewrite(
        query, lambda node: node.but(than=choose(identity)) if node == condition else node
    )
