"""A source's tables and the paths between them, whatever back end holds their rows."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from sqlalchemy import TableClause

from ..kb.column import Format
from ..kb.references import Reference
from ..kb.settings import VALUE_TYPES, ColumnSettings, ColumnType, TableSettings
from .query import MAX_STEPS, Term

Holds = Literal["text", "number", "moment"]
_MOST_PATHS = 6


@dataclass(frozen=True, eq=False)
class ColumnSchema:
    """
    Args:
        storage: The back end's class of `Cells`, which writes this column's SQL.
        stored_as: The back end's names for it: the cell's first, then any that it derives.
        is_numbered: An identifier that is stored as a number, and so can be compared.
        doubt: The setting that its cells leave open.
        may_misfit: Whether a filled cell may hold no value of its type.
        is_fine: Whether its numbers have more than six decimals.
        taught: What its owner says of it.
    """

    name: str
    format: Format
    storage: Callable[..., Any]
    stored_as: tuple[str, ...]
    is_numbered: bool = False
    doubt: str | None = None
    may_misfit: bool = False
    is_fine: bool = False
    taught: ColumnSettings = field(default_factory=ColumnSettings)

    @property
    def type(self) -> ColumnType:
        return self.format.type

    @property
    def unit(self) -> str:
        return (self.format.unit or "") if self.type in ("number", "duration") else ""

    @property
    def holds(self) -> Holds:
        if self.type in ("date", "datetime"):
            return "moment"
        return "number" if self.type in VALUE_TYPES or self.is_numbered else "text"


@dataclass(frozen=True, eq=False)
class TableSchema:
    """
    Args:
        hidden: Columns that only a scope or a join may use.
        identity: Shown columns that tell its rows apart, as far as any do.
        order: The stored columns that give the rows their usual order.
        is_shared: Whether every scope sees all of it.
        taught: What its owner says of it.
    """

    name: str
    stored: TableClause
    columns: Mapping[str, ColumnSchema]
    hidden: Mapping[str, ColumnSchema]
    naming: tuple[str, ...]
    identity: tuple[str, ...]
    order: tuple[str, ...]
    is_shared: bool = False
    taught: TableSettings = field(default_factory=TableSettings)


@dataclass(frozen=True, eq=False)
class Join:
    """A reference, with the stored columns that must be equal."""

    reference: Reference
    ours: tuple[str, ...]
    theirs: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Schema:
    tables: Mapping[str, TableSchema]
    joins: Sequence[Join] = ()
    templates: Mapping[str, str] = field(default_factory=dict)  # the owner's, in place of ours

    @cached_property
    def _steps(self) -> dict[str, dict[str, Join]]:
        steps: dict[str, dict[str, Join]] = {name: {} for name in self.tables}
        for join in self.joins:
            ours, name = steps[join.reference.table], join.reference.name
            ours[f"{name} ({join.reference.target})" if name in ours else name] = join
        return steps

    def steps(self, table: str) -> Mapping[str, Join]:
        """The joins that start at a table, by the names that a path gives them."""
        return self._steps[table]

    def follow(self, table: str, via: Sequence[str]) -> str | None:
        for step in via:
            if (join := self._steps[table].get(step)) is None:
                return None
            table = join.reference.target
        return table

    def paths(self, table: str, target: str) -> list[tuple[str, ...]]:
        """Many to one at every step, the shortest first, and through no table twice."""
        return list(islice(self._paths(table, target), _MOST_PATHS)) if table != target else [()]

    def _paths(self, table: str, target: str) -> Iterator[tuple[str, ...]]:
        leading = self._leading_to(target)
        waiting: deque[tuple[tuple[str, ...], tuple[str, ...]]] = deque([((), (table,))])
        while waiting:
            via, seen = waiting.popleft()
            for step, join in self._steps[seen[-1]].items():
                following = join.reference.target
                if following == target:
                    yield (*via, step)
                elif following in leading and following not in seen and len(seen) < MAX_STEPS:
                    waiting.append(((*via, step), (*seen, following)))

    def _leading_to(self, target: str) -> set[str]:
        found, references = {target}, [join.reference for join in self.joins]
        while new := {r.table for r in references if r.target in found} - found:
            found |= new
        return found

    def table(self, term: Term) -> TableSchema:
        """Of a resolved term, like `column`."""
        return self.tables[term.table or ""]

    def column(self, term: Term) -> ColumnSchema:
        return self.table(term).columns[term.column or ""]
