"""The engine's front: a source of rows, and a reply to each edit."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

from ..errors import InputError
from ..kb.settings import SettingsSource
from .clarifying import offer_reading
from .query import Query
from .refusals import Declined
from .replies import Reply, compose
from .scope import Scope
from .source import Source
from .state import Edit, Option, State
from .turn import Turn
from .wording.guidance import refusal

MAX_ROWS = 10


def check_max_rows(max_rows: Any) -> int:
    if isinstance(max_rows, bool) or not isinstance(max_rows, int) or max_rows < 1:
        raise InputError("`max_rows` must be a whole number, of at least 1.")
    return max_rows


class Engine:
    """
    >>> from kbdialog.engine.query import Term
    >>> engine = Engine([{"Shop": "Ada's", "Price": "$4"}, {"Shop": "Brix", "Price": "$1.5k"}])
    >>> engine.respond(Edit(select=[Term(column="Price", aggregate="sum")]))["text"]
    'The total price of the 2 shops is $1,504.'
    """

    def __init__(
        self,
        kb: Any,
        settings: SettingsSource = None,
        clock: Callable[[], datetime] = datetime.now,
    ) -> None:
        self.source = kb if isinstance(kb, Source) else Source(kb, settings)
        self.clock = clock

    def respond(
        self,
        edit: Edit | Sequence[Edit],
        state: State | Mapping[str, Any] | None = None,
        scope: Scope = None,
        max_rows: int = MAX_ROWS,
    ) -> Reply:
        """Several edits are the readings of one message, between which the user must choose."""
        if not isinstance(state, State):
            state = State() if state is None else State.from_json(state)
        limit = min(check_max_rows(max_rows), self.source.settings.row_limit)
        with self.source.view(scope).connect() as session:
            turn = Turn(session, state, self.clock(), limit)
            return turn.respond([edit] if isinstance(edit, Edit) else edit)

    def decline(self, reason: Declined, state: State, scope: Scope = None) -> Reply:
        """For a message that could not be made into an edit."""
        return compose(refusal(self.source.view(scope).schema, reason), "decline", state)

    def offer(self, query: Query, state: State, scope: Scope = None) -> Reply:
        """Decline a message whose reading is too unsure to run, and say what that would ask."""
        return offer_reading(self.source.view(scope).schema, state, query, self.clock())

    def answer(
        self, query: Query | Mapping[str, Any], scope: Scope = None, max_rows: int = MAX_ROWS
    ) -> Reply:
        """Run a query by itself, such as an earlier reply's."""
        query = query if isinstance(query, Query) else Query.from_json(query)
        state = State(options=(Option(label="", query=query),))
        return self.respond(Edit(choose=1), state, scope, max_rows)
