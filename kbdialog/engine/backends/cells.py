"""One column in SQL. Each back end has classes for the ways in which it stores cells."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, FromClause, String, case, cast, func, literal, values
from sqlalchemy import column as sql_column

from ...kb.text import value_key
from ..column_values import ColumnValues
from ..refusals import Declined
from ..schema import ColumnSchema

Sql = ColumnElement[Any]
_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]{1,40})?(e[-+][0-9]{1,2})?")
_MOST_MERGED_SPELLINGS, _MOST_TAGS = 500, 5000  # each is a parameter of the statement


class Comparable:
    """An expression that is NULL where there is no value."""

    def __init__(self, value: Sql) -> None:
        self._value = value

    @property
    def value(self) -> Sql:
        return self._value

    def compare(self, test: Callable[[Sql], Sql]) -> Sql:
        return test(self.value)

    def holds(self, wanted: Sequence[Any]) -> Sql:
        return self.compare(lambda value: one_of(value, wanted))


class Cells(Comparable):
    """A column whose stored values are both shown and compared.

    `known` gives the column's distinct cells within the scope, or None if they are too many.
    """

    def __init__(
        self, rows: FromClause, column: ColumnSchema, known: Callable[[], ColumnValues | None]
    ) -> None:
        self.rows, self.column, self.known = rows, column, known
        super().__init__(rows.c[column.stored_as[0]])
        self.stored: Sql = self._value

    @property
    def cell(self) -> Sql:
        """What a reply quotes."""
        return self.stored

    @property
    def text(self) -> Sql:
        return cast(self.cell, String)

    @property
    def is_empty(self) -> Sql:
        return self.value.is_(None)

    def is_spelt(self, cells: Sequence[str]) -> Sql:
        return one_of(self.text, cells)

    def tags(self) -> FromClause:
        """A row for each tag of each distinct cell: `cell`, `key` and `tag`."""
        raise NotImplementedError


class TextCells(Cells):
    """A database's text. Its spellings of one value are listed, so that its indexes serve."""

    @property
    def text(self) -> Sql:
        return self.cell

    @property
    def value(self) -> Sql:
        known = self.known()
        if known is None:
            return func.nullif(func.trim(self.cell), "")
        if len(known.variants) > _MOST_MERGED_SPELLINGS:
            return func.nullif(func.lower(func.trim(self.cell)), "")
        merged = case(known.variants, value=self.cell, else_=self.cell) if known.variants else None
        return func.nullif(self.cell if merged is None else merged, "")

    def holds(self, wanted: Sequence[Any]) -> Sql:
        known = self.known()
        spellings = [known.cells(value_key(v)) if known else usual_cases(v) for v in wanted]
        return one_of(self.cell, [*wanted, *(cell for cells in spellings for cell in cells)])

    def tags(self) -> FromClause:
        known = self.known()
        if known is None or len(known.tags) > _MOST_TAGS:
            raise Declined("too_many_tags")
        columns = (sql_column(name, String) for name in ("cell", "key", "tag"))
        return values(*columns).data(known.tags or [("", "", "")]).cte()


class CastCells(TextCells):
    """Anything else that has a spelling, such as a UUID, an enum or an array."""

    @property
    def cell(self) -> Sql:
        return cast(self.stored, String)


def one_of(expression: Sql, wanted: Sequence[Any]) -> Sql:
    bound = [literal(value) for value in dict.fromkeys(wanted)]
    return expression == bound[0] if len(bound) == 1 else expression.in_(bound)


def numbers_spelt(cells: Sequence[str]) -> list[int | float]:
    """The numbers that Python would print as these cells."""
    numbers = filter(_NUMBER.fullmatch, cells)
    return [int(cell) if cell.lstrip("-").isdecimal() else float(cell) for cell in numbers]


def usual_cases(text: str) -> list[str]:
    return [text, text.lower(), text.upper(), text.title(), text.capitalize()]
