"""A few questions about a table that are sure to have answers."""

from collections.abc import Iterator
from typing import NamedTuple

from .query import Order, Query, Term
from .running import Runner
from .schema import TableSchema
from .state import Edit
from .view import Session
from .wording import names
from .wording.phrases import Phrases
from .wording.text import Text

_SAMPLE = 20


class ExampleQuestion(NamedTuple):
    text: Text
    edit: Edit


def example_questions(session: Session, table: TableSchema) -> Iterator[ExampleQuestion]:
    """Their values come from the fullest of the first rows."""
    phrases, row = Phrases(session.schema, table.name), Term(table=table.name)
    items = Runner(session.aside()).run(Query(table=table.name), _SAMPLE).items
    if not items:
        return
    item = max(items, key=lambda item: sum(map(bool, item.records[()].cells.values())))
    terms = [row.but(column=n) for n in table.columns if n not in table.naming]
    filled = [term for term in terms if any(map(str.isalnum, item[term].data))]

    def first(*types: str) -> Term | None:
        columns = ((term, table.columns[term.column or ""]) for term in filled)
        return next((t for t, column in columns if column.type in types and not column.doubt), None)

    def ask(text: Text, **edit: object) -> ExampleQuestion:
        return ExampleQuestion(text, Edit(fresh=True, table=table.name, **edit))  # type: ignore[arg-type]

    kind, amount, rows = first("category"), first("number", "duration"), phrases.rows()
    named = [t.where("is", item[t].data) for t in phrases.naming(row) if item[t].data]
    if table.naming and named and (asked := first("identifier", "number", "date", "name")):
        text = [f"What is the {phrases.noun(asked)} of ", phrases.name(item, row), "?"]
        yield ask(text, select=(asked,), where=named)
    if kind:
        text = [f"How many {rows} have the {phrases.noun(kind)} ", phrases.value(item, kind), "?"]
        yield ask(
            text, select=(Term(aggregate="count"),), where=(kind.where("is", item[kind].data),)
        )
    else:
        yield ask(f"How many {rows} are there?", select=(Term(aggregate="count"),))
    if amount:
        order = Order(**dict(amount), descending=True)
        highest = f"{names.extreme(None, True)} {phrases.noun(amount)}"
        yield ask(f"Which {phrases.rows(1)} has the {highest}?", order=(order,), top=1)
    if amount and kind:
        mean = amount.but(aggregate="mean")
        yield ask(
            f"What is the {phrases.noun(mean)} by {phrases.noun(kind)}?",
            select=(mean,),
            group=(kind,),
        )
