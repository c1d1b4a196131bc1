"""A message names tables, and not the way between them. Find the way where there is just one."""

from collections.abc import Collection
from typing import Any

from .query import Related, conditions
from .schema import Schema


def root_for(table: str, shown: Collection[str], schema: Schema) -> str:
    """The table itself, unless it cannot reach all that is shown: then the nearest that can."""
    if (needed := {table, *shown}) == {table}:
        return table
    paths = {root: [schema.paths(root, each) for each in needed] for root in schema.tables}
    lengths = {root: sum(len(p[0]) for p in found) for root, found in paths.items() if all(found)}
    nearest = [root for root, length in lengths.items() if length == min(lengths.values())]
    return nearest[0] if table not in lengths and len(nearest) == 1 else table


def bridged(filters: list[Any], root: str, schema: Schema) -> list[Any]:
    """ "Books that Ada borrowed" goes through the loans, which point at both books and members."""
    tables = {c.table or root for c in conditions(tuple(filters))}
    for far in sorted(t for t in tables if not (schema.paths(root, t) or schema.paths(t, root))):
        if (bridge := root_for(root, [far], schema)) != root:
            return related(filters, bridge, True, root, schema)
    return filters


def _is_only_under(each: Any, child: str, root: str, schema: Schema) -> bool:
    tables = (condition.table or root for condition in conditions((each,)))
    return any(schema.paths(child, table) and not schema.paths(root, table) for table in tables)


def related(filters: list[Any], child: str, exists: bool, root: str, schema: Schema) -> list[Any]:
    """With the conditions on that table moved inside: "customers with no orders in May"."""
    inner = [each for each in filters if _is_only_under(each, child, root, schema)]
    outer = (each for each in filters if each not in inner)
    return [*outer, Related(related=child, where=tuple(inner), exists=exists)]
