"""The parts of a reply: rows, their cells, and totals."""

from collections.abc import Sequence
from datetime import datetime

from ...kb.text import ORDINALS
from ..query import Query, Term
from ..results import Item
from ..schema import Schema
from . import amounts, names
from .text import Fact, Text, joined


class Phrases:
    """For queries on one table."""

    def __init__(self, schema: Schema, table: str) -> None:
        self.schema, self.table = schema, schema.tables[table]

    def noun(self, term: Term) -> str:
        return names.term_noun(self.schema, self.table.name, term)

    def rows(self, count: int = 2) -> str:
        return names.rows_noun(self.table, count)

    def count(self, number: int, term: Term | None = None) -> Fact:
        """A count of rows cites the column that names them."""
        table = self.schema.table(term) if term else self.table
        column = (term and term.column) or (table.naming or table.identity)[0]
        return Fact(f"{number:,}", "count", table.name, column)

    def value(self, item: Item, term: Term) -> Fact:
        data, record = item[term]
        if record:
            return Fact(data, "table", term.table, term.column, record)
        if term.aggregate in ("count", "distinct_count"):
            return self.count(data, term)
        if data is None:
            text = ""
        elif isinstance(data, datetime):
            text = amounts.moment(data)
        elif term.period:
            text = amounts.period(data)
        else:
            text = amounts.amount(data, self.schema.column(term), term.aggregate == "mean")
        return Fact(text, "computed", term.table, term.column)

    def naming(self, row: Term) -> list[Term]:
        """The columns that stand for a row."""
        table = self.schema.table(row)
        return [row.term.but(column=name) for name in table.naming or table.identity[:1]]

    def name(self, item: Item, term: Term) -> Text:
        """A row by its name, or a group by its value."""
        parts = [term] if term.column else self.naming(term)
        facts = [fact for part in parts if (fact := self.value(item, part)).text.strip()]
        if not facts:
            return (
                f"no {self.noun(term)}" if term.column or term.via else f"an unnamed {self.rows(1)}"
            )
        column = self.schema.column(parts[0])
        if column.type == "boolean":
            return [self.noun(term), " ", *facts]
        if term.column is None and column.holds != "text":
            return [self.noun(term), " ", *facts]  # "invoice 98"
        return joined(facts)

    def detail(self, item: Item, term: Term, article: str = "") -> Text:
        """Such as "price $5" or "3 orders"."""
        if not (term.column or term.aggregate):
            return [article, self.noun(term), " ", self.name(item, term)]
        fact = self.value(item, term)
        if term.aggregate in ("count", "distinct_count"):
            return [
                fact,
                " ",
                names.counted_noun(self.schema, self.table.name, term, item[term].data),
            ]
        if not fact.text.strip():
            return f"no {self.noun(term)}"
        if not term.aggregate and self.schema.column(term).type == "boolean":
            return [fact, " for ", self.noun(term)]
        return [article, self.noun(term), " ", fact]

    def entry(self, item: Item, heads: Sequence[Term], details: Sequence[Term]) -> Text:
        """One member of a list: "Ada's (price $5)"."""
        head = joined((self.name(item, term) for term in heads), ", ")
        rest = joined((self.detail(item, term) for term in details), ", ")
        return [head, " (", rest, ")"] if head and rest else head or rest

    def rank(self, query: Query) -> Text:
        """Such as "second highest price"."""
        order, place = query.order[0], query.nth or 1
        is_count = order.aggregate in ("count", "distinct_count")
        if is_count:
            word = "most" if order.descending else "fewest"
            noun = names.counted_noun(self.schema, self.table.name, order)
        else:
            word, noun = (
                names.extreme(self.schema.column(order), order.descending),
                self.noun(order),
            )
        if place == 1:
            return f"{word} {noun}"
        if place <= 10:
            return f"{ORDINALS[place - 1]} {word} {noun}"
        return ["number ", Fact(str(place), "user"), f" {word} {noun}"]
