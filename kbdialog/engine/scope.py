"""Limit a call to some rows. A table that cannot be tied to the scope is not seen at all."""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from ..errors import InputError
from ..kb.files.cells import cell_text
from .backends.cells import Sql
from .query import MAX_ITEMS
from .schema import Join, Schema, TableSchema

Scope = Mapping[str, Any] | None
ScopeKey = tuple[tuple[str, tuple[str, ...]], ...]


def scope_key(scope: Scope) -> ScopeKey:
    """Each column's allowed cells. A missing value is refused, never taken for no limit."""
    if scope is None:
        return ()
    if not isinstance(scope, Mapping) or not scope:
        raise InputError('A scope names a column and its value, such as {"Customer": "Acme"}.')
    allowed = {}
    for name, given in scope.items():
        values = given if isinstance(given, list | tuple | set) else [given]
        cells = sorted({cell_text(value) for value in values})
        if not 0 < len(cells) <= MAX_ITEMS or not all(map(str.strip, cells)):
            raise InputError(
                f"The scope must give {name!r} from 1 to {MAX_ITEMS} values, none empty."
            )
        allowed[str(name)] = tuple(cells)
    return tuple(sorted(allowed.items()))


def scoped_rows(schema: Schema, key: ScopeKey) -> dict[str, list[Sql]]:
    """For each table that the scope sees, the tests that its stored rows must pass."""
    limits = [_Limit(schema, name, cells).tests for name, cells in key]
    return {
        name: [tests[name] for tests in limits if name in tests]
        for name, table in schema.tables.items()
        if table.is_shared or all(name in tests for tests in limits)
    }


class _Limit:
    """What one column's values allow: the rows that have them, the rows that belong to those,
    and the rows at which any of these point."""

    def __init__(self, schema: Schema, name: str, cells: Sequence[str]) -> None:
        self.tables = schema.tables
        self.joins = [j for j in schema.joins if j.reference.table != j.reference.target]
        self.tests: dict[str, Sql] = {}
        holders = [(t, c) for t in self.tables.values() if (c := _column_of(t, name))]
        if not holders:
            raise InputError(f"The scope names {name!r}, which is no column.")
        for table, column in holders:
            self._hold(table, column, cells)
        self._descend()
        self._ascend()

    def _hold(self, table: TableSchema, name: str, cells: Sequence[str]) -> None:
        """Where the column is a reference, the table of its keys is limited by them too."""
        column = {**table.columns, **table.hidden}[name]
        self.tests[table.name] = column.storage(table.stored, column, None).is_spelt(cells)
        for join in self._from(table.name):
            target = self.tables[join.reference.target]
            is_open = target.name not in self.tests and not target.is_shared
            if join.reference.columns == (name,) and is_open:
                self._hold(target, join.reference.keys[0], cells)

    def _descend(self) -> None:
        """A row with several owners is seen only if none of them is outside."""
        owned = set(self.tests)
        while (
            new := {j.reference.table for j in self._open() if j.reference.target in owned} - owned
        ):
            owned |= new
        while waiting := [name for name in self.tables if name in owned - self.tests.keys()]:
            owners = {n: [j for j in self._from(n) if j.reference.target in owned] for n in waiting}
            ready = [n for n in waiting if all(j.reference.target in self.tests for j in owners[n])]
            if not ready:
                return  # tables that own one another stay unseen
            for name in ready:
                inside = [self._points_inside(join) for join in owners[name]]
                unset = [self._ours(join)[0].is_(None) for join in owners[name]]
                others = map(sa.or_, unset, inside) if len(inside) > 1 else ()
                self.tests[name] = sa.and_(sa.or_(*inside), *others)

    def _ascend(self) -> None:
        while leading := [
            join
            for join in self.joins
            if join.reference.table in self.tests
            and join.reference.target not in self.tests
            and not self.tables[join.reference.target].is_shared
        ]:
            for name in {join.reference.target for join in leading}:
                joins = [join for join in leading if join.reference.target == name]
                self.tests[name] = sa.or_(*map(self._is_pointed_at, joins))

    def _open(self) -> list[Join]:
        return [join for join in self.joins if not self.tables[join.reference.table].is_shared]

    def _from(self, table: str) -> list[Join]:
        return [join for join in self.joins if join.reference.table == table]

    def _ours(self, join: Join) -> list[Sql]:
        return [self.tables[join.reference.table].stored.c[name] for name in join.ours]

    def _theirs(self, join: Join) -> list[Sql]:
        return [self.tables[join.reference.target].stored.c[name] for name in join.theirs]

    def _points_inside(self, join: Join) -> Sql:
        return _among(self._ours(join), self._theirs(join), self.tests[join.reference.target])

    def _is_pointed_at(self, join: Join) -> Sql:
        return _among(self._theirs(join), self._ours(join), self.tests[join.reference.table])


def _among(columns: Sequence[Sql], others: Sequence[Sql], test: Sql) -> Sql:
    ours = columns[0] if len(columns) == 1 else sa.tuple_(*columns)
    return ours.in_(sa.select(*others).where(test).correlate(None))


def _column_of(table: TableSchema, name: str) -> str | None:
    for column in (*table.columns, *table.hidden):
        if name.casefold() in (column.casefold(), f"{table.name}.{column}".casefold()):
            return column
    return None
