"""The assistant of a synthetic dialogue. It is told what the user means, and so is never wrong."""

from collections.abc import Sequence

import numpy as np

from ...kb.query import Order, select
from ..acts import MAX_LISTED, Act, Move
from .answers import Answers, ReplyTemplate
from .constraints import UserConstraint

_MOST_IN_OVERVIEW = 8


class Agent:
    """Holds the search and the rows discussed. Each method gives the next reply."""

    def __init__(self, answers: Answers, computes: bool) -> None:
        self.answers, self.table, self.schema = answers, answers.table, answers.schema
        self.computes = computes
        self.constraints: dict[str, UserConstraint] = {}
        self.order: Order | None = None
        self.focus: int | None = None
        self.listed: Sequence[int] = ()
        self.seen: set[int] = set()
        self.asked: Sequence[str] = ()  # the columns of the latest question about a row
        self.has_searched = False
        self.is_answered = False  # whether the latest search found something

    def matches(self) -> list[int]:
        rows = select(
            self.table, [constraint.condition for constraint in self.constraints.values()]
        )
        if self.order:
            rows = rows[np.argsort(self.order.costs(self.table, rows), kind="stable")]
        return rows.tolist()

    def text(self, act: Act) -> str:
        return self.answers.text(act, list(self.constraints.values()), len(self.matches()))

    def offer(self, asked: Sequence[str] = ()) -> Act:
        if not (matches := self.matches()):
            return self._found("none", [], self._sentence("no_match"))
        wording = "uncounted" if not self.computes else "one_of" if matches[1:] else "only"
        if self.order and matches[1:] and self.answers.filled(matches[0], [self.order.column]):
            is_time = self.schema.scales[self.order.column] == "time"
            ends = ("earliest", "latest") if is_time else ("least", "most")
            wording = ends[self.order.is_descending]
        details = self.answers.details(matches[0], [*asked, *self._telling()])
        return self._found("offer", matches[:1], [*self._sentence(wording), *details])

    def another(self) -> Act:
        if not (fresh := [row for row in self.matches() if row not in self.seen]):
            return self._found("none", [], self._sentence("no_other"))
        details = self.answers.details(fresh[0], self._telling())
        return self._found("another", fresh[:1], [*self._sentence("another"), *details])

    def count(self) -> Act:
        self.order = None
        if not (count := len(self.matches())):
            return self.offer()
        return self._found("count", [], self._sentence("count" if count > 1 else "count_one"))

    def list_all(self) -> Act:
        if not (matches := self.matches()):
            return self.offer()
        wording = "list" if matches[1:] else "list_one"
        return self._found("list", matches[:MAX_LISTED], self._sentence(wording))

    def list_rest(self) -> Act:
        if not (fresh := [row for row in self.matches() if row not in self.seen]):
            return self.another()
        return self._found("rest", fresh[:MAX_LISTED], self._sentence("rest"))

    def about(self, row: int, asked: Sequence[str], place: int | None = None) -> Act:
        """With no column asked for, an overview."""
        self.focus, self.asked = row, asked
        self.seen.add(row)
        self.constraints = {
            column: constraint
            for column, constraint in self.constraints.items()
            if constraint.condition.holds_at(self.table, row)
        }
        overview = self.schema.columns[1 : _MOST_IN_OVERVIEW + 1]
        sketch = self.answers.about(row, asked or overview)
        return Act(sketch, "about", self.table.name, rows=[row], place=place)

    def remark(self, wording: str) -> Act:
        return Act(self.answers.sentence(wording))

    def _sentence(self, wording: str) -> ReplyTemplate:
        has_query = self.computes and bool(self.constraints)
        return self.answers.sentence(wording, self.order and self.order.column, has_query)

    def _telling(self) -> list[str]:
        """The columns that show why a row was offered, where the stated query does not."""
        columns = [
            column
            for column, constraint in self.constraints.items()
            if constraint.condition.operator != "is" or not self.computes
        ]
        return [*columns, self.order.column] if self.order else columns

    def _found(self, move: Move, rows: Sequence[int], sketch: ReplyTemplate) -> Act:
        self.has_searched, self.is_answered, self.asked = True, move != "none", ()
        self.listed = rows if move in ("list", "rest") else ()
        self.focus = rows[0] if 0 < len(rows) <= 2 else None
        self.seen.update(rows)
        conditions = [constraint.condition for constraint in self.constraints.values()]
        return Act(sketch, move, self.table.name, conditions, self.order, rows)
