"""A reading that is too unsure to run is put to the user, who may say yes."""

import re
from contextlib import suppress
from dataclasses import replace

from ...engine.editing import apply
from ...engine.refusals import Ambiguous, Declined
from ...engine.replies import Reply
from ...engine.state import State
from .edits import refusal
from .linking.catalog import Catalog
from .readings import REFUSED, Reading

TAKEN = "offer taken"
_LEAST_OFFERED = 0.25  # confidence
_YES = re.compile(
    r"\W*(?:y|yes|yeah|yep|yup|correct|right|exactly|sure)(?:\W+(?:please|thanks|i do))?\W*",
    re.IGNORECASE,
)


def takes_offer(message: str, state: State) -> bool:
    return bool(state.offer and _YES.fullmatch(message))


def without_its_list(reply: Reply) -> Reply:
    """One row may have been picked from a list that is gone. It is not that list's "last one"."""
    state = State.from_json(reply["state"])
    return reply | {"state": (state.but(shown=()) if state.focus else state).to_json()}


def offered(reading: Reading, state: State, catalog: Catalog) -> Reading:
    """A refusal, which holds the reading's query if that is likely enough."""
    edit = refusal(reading.frame, "not_understood", catalog)
    refused = Reading(reading.frame, REFUSED, [edit], confidence=reading.confidence)
    if reading.confidence >= _LEAST_OFFERED and len(reading.edits) == 1 and not reading.lacks_value:
        with suppress(Ambiguous, Declined):
            query = apply(state, reading.edits[0], catalog.schema).query
            is_pointless = query and query.one and not (query.where or query.is_ranked)
            refused.offer = None if is_pointless else query  # "it", with nothing to point at
    return refused


def supposed(state: State) -> State:
    """What a follow-up to an offer goes on from, unless "it" is still an earlier row."""
    return State(query=state.offer) if state.offer and state.is_adrift else state


def on_supposition(reading: Reading, state: State, catalog: Catalog) -> Reading:
    """A follow-up to an offer is no surer than that was, so it is only offered in its turn."""
    frame = reading.frame
    if frame.act != "ask" or (frame.context == "fresh" and frame.refer is None):
        return reading
    refused = offered(reading, state, catalog) if reading.asks else reading
    return refused if refused.offer else replace(refused, declined=Declined("lost"))
