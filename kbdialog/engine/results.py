"""What a query found, before it is put into words."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .query import Condition, Query, Term


@dataclass(frozen=True, eq=False)
class Record:
    """A row's cells. A group's record has only those that its rows share."""

    table: str
    cells: dict[str, str]


class Value(NamedTuple):
    """A cell with its record, or a total or a period with neither."""

    data: Any
    record: Record | None = None


@dataclass
class Item:
    """One row of a result: a row of the table, a group, or the totals."""

    records: dict[tuple[str, ...], Record] = field(default_factory=dict)  # by their paths
    computed: dict[Term, Value] = field(default_factory=dict)
    verdict: bool | None = None

    def __getitem__(self, term: Term) -> Value:
        if (term := term.term) in self.computed:
            return self.computed[term]
        record = self.records[term.path]
        return Value(record.cells[term.column or ""], record)


@dataclass
class Result:
    """
    Args:
        total: How many items there are on all pages.
        matched: How many rows went into ungrouped totals.
        skipped: For a column, how many rows a total or a ranking left out for lack of a value.
        unread: For a compared column, how many rows have a cell that cannot be read.
        operands: The result of each condition's `than`.
    """

    query: Query
    items: list[Item]
    total: int
    matched: int = 0
    skipped: dict[Term, int] = field(default_factory=dict)
    unread: dict[Term, int] = field(default_factory=dict)
    operands: dict[Condition, "Result"] = field(default_factory=dict)

    @property
    def has_rows(self) -> bool:
        return bool(self.total if self.query.group or self.query.lists_rows else self.matched)
