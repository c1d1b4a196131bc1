"""Add a message's conditions to those that stand."""

from typing import Any

from .operators import BOUNDS
from .query import Condition, Filter, Query, Related, Term, conditions
from .schema import Schema
from .state import Edit

_LOWER, _UPPER = (">", ">="), ("<", "<=")
_NEGATIVE = ("is_not", "lacks")


def merge(query: Query, edit: Edit, schema: Schema) -> tuple[Filter, ...]:
    return _Merge(query, edit, schema).filters()


class _Merge:
    def __init__(self, query: Query, edit: Edit, schema: Schema) -> None:
        self.query, self.edit, self.schema = query, edit, schema
        self.added = list(conditions(edit.where))
        self.named_tables = {self._table(new) for new in self.added if self._names_a_row(new)}

    def filters(self) -> tuple[Filter, ...]:
        query, edit = self.query, self.edit
        added = tuple(map(self._widened, edit.where)) if edit.widen else edit.where
        # "And B?" is about B, whether or not it meets the conditions that found A.
        is_other_row = query.table in self.named_tables and query.lists_rows
        if is_other_row and edit.refer is None and not query.one:
            return added
        return (*(old for old in query.where if not self._is_replaced(old)), *added)

    def _table(self, term: Term) -> str:
        root = self.query.table
        is_known = root in self.schema.tables
        return term.table or (is_known and self.schema.follow(root, term.path)) or root

    def _is_same(self, old: Term, new: Term) -> bool:
        is_column = (old.column or "").casefold() == (new.column or "").casefold()
        is_path = new.via is None or new.path == old.path
        return is_column and is_path and self._table(old) == self._table(new)

    def _names_a_row(self, new: Condition) -> bool:
        if new.operator != "is" or not (table := self.schema.tables.get(self._table(new))):
            return False
        names = (*table.naming, *(table.identity if len(table.identity) == 1 else ()))
        return (new.column or "").casefold() in map(str.casefold, names)

    def _widened(self, new: Filter) -> Filter:
        if not isinstance(new, Condition) or new.operator != "is":
            return new
        alike = (c for c in conditions(self.query.where) if c.operator == "is")
        earlier = [value for old in alike if self._is_same(old, new) for value in old.values]
        return new.but(values=tuple(dict.fromkeys([*earlier, *new.values])))

    def _is_replaced(self, old: Filter) -> bool:
        if not isinstance(old, Related):
            return any(map(self._gives_way, conditions((old,))))
        related = [each.related for each in self.edit.where if isinstance(each, Related)]
        return old.related in (*related, *(term.table for term in (*self.edit.drop, *self.added)))

    def _gives_way(self, old: Condition) -> bool:
        if old.operator == "is_exactly" and self._table(old) in self.named_tables:
            return True
        is_dropped = any(self._is_same(old, term) for term in self.edit.drop)
        return is_dropped or any(self._is_same(old, c) and _conflict(old, c) for c in self.added)


def _conflict(old: Condition, new: Condition) -> bool:
    """Whether a new condition on the same column takes the old one's place."""
    if new.operator in _NEGATIVE:
        is_positive = old.operator not in (*_NEGATIVE, *BOUNDS)
        return old.operator == "empty" or (is_positive and set(old.values) <= set(new.values))
    lower, upper = (old, new) if old.operator in _LOWER else (new, old)
    if lower.operator not in _LOWER or upper.operator not in _UPPER:
        return True
    ends: Any = (*lower.values, *upper.values)
    are_numbers = all(isinstance(end, int | float) for end in ends)
    are_dates = all(isinstance(end, str) and end[:4].isdecimal() for end in ends)
    return len(ends) == 2 and (are_numbers or are_dates) and ends[0] >= ends[1]
