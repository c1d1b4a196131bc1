"""The conditions that pick out a row or a group again, after the table has changed."""

from .query import Condition, Query, Term
from .results import Item
from .schema import Schema
from .state import Identity


def identity(schema: Schema, query: Query, item: Item) -> Identity:
    terms = query.group or (Term(table=query.table),)
    return tuple(condition for term in terms for condition in _conditions(schema, item, term))


def _conditions(schema: Schema, item: Item, term: Term) -> list[Condition]:
    if term.column is None:
        columns = [term.but(column=name) for name in schema.table(term).identity]
        return [column.where("is_exactly", item[column].data) for column in columns]
    value, column = item[term].data, term.but(period=None)
    if not value:
        return [column.where("empty")]
    is_text = term.period or schema.column(term).holds != "moment"
    return [column.where("is" if is_text else "is_exactly", value)]
