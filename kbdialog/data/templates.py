"""DELEX and RELEX (ECO, section 3.2), with values found by matching and not from annotations."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..kb.index import RowIndices
from ..kb.knowledge_base import KnowledgeBase
from ..kb.mentions import Mention, MentionFinder
from ..kb.schema import TableSchema
from ..kb.table import Row, Table
from ..kb.text import value_key
from .dialogues import Dialogue, Message


class Placeholder(NamedTuple):
    column: str


@dataclass(frozen=True)
class Template:
    """A dialogue about one row, with that row's values taken out."""

    table: Table
    roles: Sequence[str]
    messages: Sequence[Sequence[str | Placeholder]]
    candidates: RowIndices  # the rows that have a value for every placeholder

    def has_placeholder(self, position: int) -> bool:
        return any(isinstance(part, Placeholder) for part in self.messages[position])


def delex(
    dialogue: Dialogue, kb: KnowledgeBase, schemas: Iterable[TableSchema], finder: MentionFinder
) -> Template | None:
    """Equation 1. A dialogue must name a row, and that row must hold all of its values."""
    mentions = [table_values(message.content, finder) for message in dialogue.messages]
    keys = {mention.key for found in mentions for mention in found}
    for schema in schemas:
        table = kb.tables[schema.name]
        for position in (p for key in sorted(keys) for p in table.index(schema.key).rows_with(key)):
            record = table.record(position)
            columns = {value_key(record[column]): column for column in reversed(schema.columns)}
            if keys <= columns.keys():
                return _template(dialogue, mentions, table, {key: columns[key] for key in keys})
    return None


def relex(template: Template, rng: random.Random) -> tuple[Dialogue, Row]:
    """Equation 2, once: the same dialogue about a row drawn at random."""
    position = int(template.candidates[rng.randrange(len(template.candidates))])
    record = template.table.record(position)
    messages = [
        Message(role, "".join(p if isinstance(p, str) else record[p.column] for p in parts))
        for role, parts in zip(template.roles, template.messages, strict=True)
    ]
    return Dialogue(messages), Row(template.table.name, position)


def table_values(text: str, finder: MentionFinder) -> list[Mention]:
    """The mentions of cells. A bare number may be a cell's only by chance, and does not count."""
    return [m for m in finder.find(text) if m.columns and m.kind != "number"]


def split_at(text: str, mentions: Iterable[Mention]) -> list[str | Mention]:
    parts: list[str | Mention] = []
    position = 0
    for mention in mentions:
        parts += [text[position : mention.start], mention]
        position = mention.end
    return [*parts, text[position:]]


def _template(
    dialogue: Dialogue, mentions: Sequence[Sequence[Mention]], table: Table, columns: dict[str, str]
) -> Template:
    messages = [
        [
            part if isinstance(part, str) else Placeholder(columns[part.key])
            for part in split_at(message.content, found)
        ]
        for message, found in zip(dialogue.messages, mentions, strict=True)
    ]
    is_filled = [table.index(column).is_filled for column in columns.values()]
    candidates = np.flatnonzero(np.all(is_filled, axis=0))
    return Template(table, [message.role for message in dialogue.messages], messages, candidates)
