"""Reply to a conversation, from its last state or else by replaying it."""

from collections.abc import Mapping
from typing import Any

from ...data.dialogues import parse_messages
from ...engine.replies import Reply
from ...engine.scope import Scope
from ...engine.state import State
from ...errors import InputError
from .assistant import Assistant

MOST_REPLAYED = 50  # of the user's messages


def reply_to(assistant: Assistant, messages: Any, scope: Scope, max_rows: int) -> Reply:
    state, (*earlier, last) = since_last_state(messages)
    for message in earlier:
        state = State.from_json(assistant.reply(message, state, scope, max_rows)["state"])
    return assistant.reply(last, state, scope, max_rows)


def since_last_state(messages: Any) -> tuple[State, list[str]]:
    """That state, and the user's messages after it."""
    parsed = parse_messages(messages)
    if not parsed or parsed[-1].role != "user":
        raise InputError("A conversation must end with a message from the user.")
    state = State()
    for place in reversed(range(0 if isinstance(messages, str) else len(messages) - 1)):
        if isinstance(messages[place], Mapping) and messages[place].get("state") is not None:
            state = State.from_json(messages[place]["state"])
            parsed = parse_messages(messages[place + 1 :])
            break
    said = [each.content for each in parsed if each.role == "user"] or [""]
    return state, said[-MOST_REPLAYED - 1 :]
