"""Ask back. Each option holds the whole query that it stands for."""

from collections.abc import Sequence
from datetime import datetime

from .checks import Namesakes
from .identities import identity
from .query import MAX_OPTIONS, Query
from .refusals import Ambiguous, Declined
from .replies import Reply, compose
from .resolving import resolve
from .running import Runner
from .schema import Schema
from .state import Option, State
from .view import Session
from .wording import questions
from .wording.phrases import Phrases
from .wording.text import Text, listed, plain, say


def ask_which_reading(schema: Schema, state: State, readings: Sequence[Query]) -> Reply:
    labels = questions.reading_labels(schema, readings)
    return _ask(say(schema, "which_reading", options=listed(labels, "or")), state, labels, readings)


def offer_reading(schema: Schema, state: State, query: Query, now: datetime) -> Reply:
    """It counts as a refusal: nothing has been run, and the user need not reply."""
    is_focus = query.where == state.focus and not query.group
    try:
        query = resolve(query, schema, now)
    except (Ambiguous, Declined):
        return compose(say(schema, "not_understood", words="that"), "decline", state)
    text = say(schema, "offer", query=questions.in_words(schema, query, is_focus))
    return compose(text, "decline", state.but(offer=query))


def ask_which_row(session: Session, query: Query) -> Reply | None:
    """For "it", unless the conditions leave just one row."""
    schema, state = session.schema, State(query=query)
    search = Query(table=query.table, where=query.where)
    if query.lists_rows:
        search = search.but(order=query.order, top=query.top, nth=query.nth)
    rows = Runner(session.aside()).run(search, MAX_OPTIONS)
    if rows.total < 2:
        return None
    noun = Phrases(schema, query.table).rows(1)
    if rows.total > MAX_OPTIONS or not (query.where or query.is_ranked):
        return _ask(say(schema, "which_row", row=noun), state)
    labels, one = questions.row_labels(schema, rows), query.but(one=False, top=None, nth=None)
    queries = [one.but(where=identity(schema, search, item)) for item in rows.items]
    return _ask(
        say(schema, "which_of", row=noun, options=listed(labels, "or")), state, labels, queries
    )


def ask_which_namesake(schema: Schema, query: Query, namesakes: Namesakes) -> Reply:
    rows, phrases = namesakes.rows, Phrases(schema, namesakes.rows.query.table)
    labels, queries = [say(schema, "all_of_them")], [namesakes.choose(None)]
    if is_few := rows.total <= MAX_OPTIONS:
        labels[:0] = questions.row_labels(schema, rows)
        queries[:0] = [namesakes.choose(identity(schema, rows.query, item)) for item in rows.items]
    text = say(
        schema,
        "namesakes" if is_few else "many_namesakes",
        count=phrases.count(rows.total),
        rows=phrases.rows(),
        name=phrases.value(rows.items[0], namesakes.name),
        options=listed(labels, "or"),
    )
    return _ask(text, State(query=query), labels, queries)


def _ask(
    text: Text, state: State, labels: Sequence[Text] = (), queries: Sequence[Query] = ()
) -> Reply:
    options = [Option(label=plain(text), query=q) for text, q in zip(labels, queries, strict=True)]
    return compose(text, "clarify", state.but(options=tuple(options)))
