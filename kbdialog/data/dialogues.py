"""Dialogues in the chat convention. Models see them only in this form, without annotations."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..errors import InputError
from ..kb.files.cells import cell_text
from ..kb.files.records import table_from_records
from ..kb.files.text_files import json_lines
from ..kb.knowledge_base import KnowledgeBase
from ..kb.table import Table
from .acts import Act

ROLES = ("user", "assistant", "tool")
_INSTRUCTION_ROLES = ("system", "developer")
MAX_MESSAGE_LENGTH = 20_000
# A reply may quote long cells, and comes back as history. So it is cut here, and never refused.
MAX_REPLY_LENGTH = 200_000


class Message(NamedTuple):
    role: str
    content: str

    def tool_fields(self) -> dict[str, str]:
        """A tool's facts: the members of a JSON object, or else the whole text as `result`."""
        try:
            fields = json.loads(self.content, parse_float=str)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            fields = {"result": self.content}
        return {name: text for name, value in fields.items() if (text := cell_text(value).strip())}


@dataclass(frozen=True)
class Dialogue:
    messages: Sequence[Message]
    kb: KnowledgeBase | None = None  # its own table, if it has one
    acts: Sequence[Act] = ()  # one for each reply, in a synthetic dialogue

    @classmethod
    def from_dict(cls, example: Mapping[str, Any]) -> Self:
        messages = example.get("messages")
        return cls([] if messages == [] else parse_messages(messages), parse_kb(example.get("kb")))

    def reply_positions(self) -> list[int]:
        """The assistant's messages that answer something: the turns to learn or to score."""
        return [i for i, message in enumerate(self.messages) if i and message.role == "assistant"]

    def histories(self) -> Iterator[Sequence[Message]]:
        return (self.messages[:position] for position in self.reply_positions())

    def replies(self) -> list[str]:
        return [self.messages[position].content for position in self.reply_positions()]


def read_dialogues(path: Path) -> list[Dialogue]:
    """Chat JSON Lines: on each line, an object with `messages` and perhaps its own `kb`."""
    dialogues = []
    for number, example in json_lines(path):
        try:
            if not isinstance(example, dict) or "messages" not in example:
                raise InputError("A dialogue is an object with a list of `messages`.")
            dialogues.append(Dialogue.from_dict(example))
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
    if not any(dialogue.replies() for dialogue in dialogues):
        raise InputError(f"{path} holds no reply from the assistant to learn from.")
    return dialogues


def parse_messages(messages: object, keep_system: bool = False) -> list[Message]:
    """Check a conversation. A string is one message from the user.

    An assistant's message that only calls a tool is left out: the tool's result follows it.
    """
    if isinstance(messages, str):
        messages = [Message("user", messages)]
    if not isinstance(messages, Sequence) or not messages:
        raise InputError("A conversation is a string, or a list of one or more messages.")
    parsed = (_parse_message(number, message) for number, message in enumerate(messages, 1))
    return [m for m in parsed if m and (keep_system or m.role not in _INSTRUCTION_ROLES)]


def _parse_message(number: int, message: object) -> Message | None:
    if isinstance(message, Mapping):
        role, content = str(message.get("role")).strip().lower(), message.get("content")
        content = _join_parts(number, content) if isinstance(content, list) else content
        if role == "assistant" and message.get("tool_calls") and not content:
            return None
        message = Message(role, content)  # type: ignore[arg-type]
    if not isinstance(message, Message) or not isinstance(message.content, str):
        raise InputError(f"Message {number} needs a 'role' and a 'content' that is text.")
    if message.role not in (*ROLES, *_INSTRUCTION_ROLES):
        raise InputError(f"Message {number} has role {message.role!r}; use {', '.join(ROLES)}.")
    if message.role != "assistant" and len(message.content) > MAX_MESSAGE_LENGTH:
        raise InputError(
            f"Message {number} has {len(message.content):,} characters; "
            f"the limit is {MAX_MESSAGE_LENGTH:,}."
        )
    # A terminal hands over undecodable bytes as lone surrogates, which tokenizers reject.
    content = message.content[:MAX_REPLY_LENGTH].encode(errors="replace").decode()
    return Message(message.role, content)


def _join_parts(number: int, parts: Sequence[Any]) -> str:
    texts = [part.get("text") if isinstance(part, Mapping) else part for part in parts]
    for part, text in zip(parts, texts, strict=True):
        if not isinstance(text, str):
            kind = part.get("type") if isinstance(part, Mapping) else type(part).__name__
            raise InputError(f"Message {number} has a part of type {kind!r}. Only text is read.")
    return "\n".join(texts)  # type: ignore[arg-type]


def parse_kb(kb: object) -> KnowledgeBase | None:
    """A dialogue's own table: a list of records, or of tables as `datasets` holds them."""
    if kb is None or isinstance(kb, KnowledgeBase):
        return kb
    if not isinstance(kb, list):
        raise InputError("A dialogue's 'kb' is a list of records.")
    if all(isinstance(item, dict) and item.keys() == {"name", "columns", "rows"} for item in kb):
        return KnowledgeBase(Table(**table) for table in kb)
    return KnowledgeBase([table_from_records("table", kb)])
