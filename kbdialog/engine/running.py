"""Run a resolved query: first the values that it compares with, then itself."""

from collections.abc import Sequence

import sqlalchemy as sa

from .clauses import Clauses
from .listing import count_rows, list_rows
from .operands import measured, spans
from .operators import ON_SPELLING, Span
from .query import AnyOf, Condition, Order, Query
from .refusals import Declined
from .results import Result
from .totalling import plain, total_rows
from .view import Session


class Runner:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._operands: dict[Condition, Result] = {}
        self._spans: dict[Query, Span] = {}

    def run(self, query: Query, limit: int) -> Result:
        runner = list_rows if query.lists_rows else total_rows
        result = runner(self.session, query, limit, self.spans)
        result.operands = self._operands
        return result

    def count(self, query: Query) -> int:
        return count_rows(self.session.aside(), query, self.spans)

    def exists(self, query: Query) -> bool:
        clauses = Clauses(self.session.view, query.table, self.spans)
        any_row = clauses.select([sa.literal(1)], clauses.tests(query)).limit(1)
        return bool(self.session.aside().fetch(any_row))

    def spans(self, condition: Condition) -> Sequence[Span]:
        if condition.than is None:
            return spans(condition, measured(self.session.schema, condition))
        if condition not in self._operands:
            self._operands[condition] = result = self.run(condition.than, 1)
            self._spans[condition.than] = self._span(result)
        return [self._spans[condition.than]]

    def _span(self, result: Result) -> Span:
        query, term = result.query, result.query.select[0]
        if term.aggregate or not result.items:
            values = [item[term].data for item in result.items]
        else:
            clauses = Clauses(self.session.view, query.table, self.spans)
            cells = clauses.cells(term)
            distinct = clauses.select([cells.value], clauses.tests(query)).distinct().limit(2)
            is_moment = cells.column.holds == "moment"
            values = [plain(row[0], is_moment) for row in self.session.aside().fetch(distinct)]
        if len(values) > 1:
            raise Declined("several_values", term=term)
        if not values or values[0] is None:
            raise Declined("no_operand", term=term)
        return Span(values[0], values[0])

    def completed(self, result: Result) -> Result:
        """With all that its wording needs."""
        self._count_unranked(result)
        self._count_unread(result)
        self.quote_extremes(result)
        return result

    def _count_unranked(self, result: Result) -> None:
        query = result.query
        if query.is_ranked and not query.group:
            term = query.order[0].term
            gaps = AnyOf(any_of=((term.where("empty"),), (term.where("unreadable"),)))
            if count := self.count(Query(table=query.table).narrowed(*query.where, gaps)):
                result.skipped[term] = count

    def _count_unread(self, result: Result) -> None:
        query = result.query
        compared = {
            each: each.term
            for each in query.where
            if isinstance(each, Condition) and each.operator not in ON_SPELLING
            if (each.values or each.than) and self.session.schema.column(each).may_misfit
        }
        for term in dict.fromkeys(compared.values()):
            others = [
                f for f in query.where if not isinstance(f, Condition) or compared.get(f) != term
            ]
            if count := self.count(
                Query(table=query.table).narrowed(*others, term.where("unreadable"))
            ):
                result.unread[term] = count

    def quote_extremes(self, result: Result) -> None:
        """The lowest and the highest value come from a cell that holds them."""
        query = result.query
        if query.group or query.is_ranked or not result.items:
            return
        aside, item = self.session.aside(), result.items[0]
        for term in query.totals:
            if term.aggregate in ("min", "max") and item[term].data is not None:
                column = term.but(aggregate=None)
                order = Order(**dict(column), descending=term.aggregate == "max")
                holders = query.but(select=(), order=(order,), top=1)
                item.computed[term] = list_rows(aside, holders, 1, self.spans).items[0][column]
