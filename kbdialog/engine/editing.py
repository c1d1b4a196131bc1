"""Apply an edit to a state. Simulation and serving both go through `apply`."""

from typing import Any

from .joining import bridged
from .merging import merge
from .query import MAX_OPTIONS, AnyOf, Filter, Query, Related, Term, rewrite
from .refusals import Ambiguous, Declined
from .schema import Schema
from .state import Edit, State

_UNRANKED = {"order": (), "top": None, "nth": None}
_UNGROUPED = {"group": (), "having": (), **_UNRANKED}


def apply(state: State, edit: Edit, schema: Schema) -> State:
    """The state whose query the message asks for. Running that query then sets what is shown."""
    if edit.act != "ask":
        return state.adrift() if edit.names_other else state
    if edit.choose is not None:
        queries = [_asking(_chosen(state, edit.choose), edit)]
    elif state.is_lost and not edit.fresh and edit.refer != "it":
        raise Declined("lost")
    elif edit.more:
        queries = [_next_page(state)]
    else:
        starts = _referred(state, edit, _start(state, edit, schema))
        queries = [_asking(_narrowed(query, edit, schema), edit) for query in starts]
    if len(queries) > 1:
        raise Ambiguous(queries)
    return state.but(query=queries[0], options=(), is_lost=False)


def _chosen(state: State, number: int) -> Query:
    if not 0 < number <= len(state.options):
        raise Declined("no_such_option")
    return state.options[number - 1].query


def _next_page(state: State) -> Query:
    query = state.query
    if query is None or state.is_adrift or query.offset + state.page_length >= state.total:
        raise Declined("no_more")
    return query.but(offset=query.offset + state.page_length)


def _start(state: State, edit: Edit, schema: Schema) -> Query:
    """What the message keeps of the earlier query."""
    earlier = state.query
    table = edit.table or (earlier.table if earlier else None)
    if table is None:
        if len(schema.tables) > 1:
            raise Declined("which_table")
        table = next(iter(schema.tables))
    if earlier is None or (edit.refer is None and (edit.fresh or table != earlier.table)):
        return Query(table=table)
    if table != earlier.table:
        return Query(table=table, where=earlier.where)
    return earlier.but(offset=0, one=earlier.one and bool(edit.where))  # "which do you mean?"


def _referred(state: State, edit: Edit, query: Query) -> list[Query]:
    """Narrowed to what "it", "them" or "the second one" may mean."""
    earlier = state.query
    if edit.refer is None:
        return [query]
    if earlier is None or state.is_adrift:
        return [Query(table=query.table, one=True)]
    is_moved = query.table != earlier.table
    if (meant := _meant(state, earlier, edit.refer, is_moved)) is None:
        queries = [query.but(one=edit.refer != "them")]
    else:
        # A row stands alone, but a group keeps the conditions that made it.
        kept = earlier.where if earlier.group else ()
        select = tuple(term for term in query.select if term.aggregate or not earlier.group)
        asked = Query(table=query.table, select=select, check=query.check)
        queries = [asked.narrowed(*kept, *rows) for rows in meant]
    return [_without_paths(query) if is_moved else query for query in queries]


def _meant(
    state: State, earlier: Query, refer: str | int, is_moved: bool
) -> list[tuple[Filter, ...]] | None:
    """Each possibility's filters. None where the earlier query's own conditions say it."""
    if isinstance(refer, int):
        if not 0 < abs(refer) <= len(state.shown):
            raise Declined("no_such_place")
        return [state.shown[refer - (refer > 0)]]
    if refer == "it" and state.focus:
        return [state.focus]
    is_related = any(isinstance(each, Related) for each in earlier.where)
    is_lost = is_moved and (earlier.is_ranked or is_related)
    if refer == "it":
        if not (earlier.group or is_lost or (is_moved and state.shown)):
            return None
        if not state.is_all_shown or len(state.shown) > MAX_OPTIONS:
            raise Declined("too_many_meant")
        return list(state.shown)
    is_picked = earlier.group and (earlier.is_ranked or earlier.having)
    if not (is_lost or is_picked or (state.focus and len(state.shown) > 1)):
        return None
    if not state.is_all_shown:
        raise Declined("too_many_meant")
    return [_any_shown(state)]


def _any_shown(state: State) -> tuple[Filter, ...]:
    first = state.shown[0]
    if all(len(rows) == 1 and rows[0].operator == first[0].operator for rows in state.shown):
        return (first[0].but(values=tuple(v for rows in state.shown for v in rows[0].values)),)
    return (AnyOf(any_of=state.shown),)


def _without_paths(query: Query) -> Query:
    """Paths start at the query's table, so another table must find its own."""
    return rewrite(query, lambda node: node.but(via=None) if isinstance(node, Term) else node)


def _narrowed(query: Query, edit: Edit, schema: Schema) -> Query:
    """The rows that a message points back at may be of a table that only a third one links to."""
    where = merge(query, edit, schema)
    return query.but(
        where=tuple(bridged(list(where), query.table, schema)) if edit.refer else where
    )


def _asking(query: Query, edit: Edit) -> Query:
    """A message that asks nothing new asks the same of other rows."""
    if edit.select is not None or edit.check is not None:
        query = _with_request(query, edit)
    if edit.group is not None:
        is_regrouped = query.group and edit.group and all(o.aggregate for o in query.order)
        totals = tuple(term for term in query.select if term.aggregate)
        query = query if is_regrouped else query.but(**_UNGROUPED)
        query = query.but(group=edit.group, select=edit.select or totals, check=())
    if edit.having is not None:
        query = query.but(having=edit.having)
    if edit.order is not None:
        is_ungrouped_total = query.totals and not query.group and edit.select is None
        select = () if is_ungrouped_total else query.select
        query = query.but(order=edit.order, select=select, check=edit.check or ())
    if edit.order is not None or edit.top or edit.nth:
        query = query.but(top=edit.top, nth=edit.nth)
    return query


def _with_request(query: Query, edit: Edit) -> Query:
    """Another total keeps the groups. Anything else is about the rows themselves."""
    is_total = any(term.aggregate for term in edit.select or ())
    changes: dict[str, Any] = {}
    if query.group:
        is_kept = is_total and query.totals and not (edit.refer or query.is_ranked)
        changes = {"order": ()} if is_kept else _UNGROUPED
    elif (edit.where and edit.refer is None) or (is_total and not query.is_ranked):
        changes = _UNRANKED
    return query.but(**changes, select=edit.select or (), check=edit.check or ())
