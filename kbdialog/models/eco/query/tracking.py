"""Track a dialogue against a table: the values that the user gave, and the rows discussed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from ....caching import RecentResults
from ....data.dialogues import Message
from ....kb.index import RowIndices
from ....kb.knowledge_base import KnowledgeBase
from ....kb.mentions import PHRASE, Mention, MentionFinder, amount_mentions, overlay
from ....kb.schema import TableSchema
from ....kb.table import Row
from .statistics import CorpusStatistics

MAX_MESSAGES = 100
MAX_USER_VALUES = 10
_MAX_VALUES_OF_A_KIND = 3
_MAX_MENTIONS_AS_EVIDENCE = 24
TOOL = "tool:"  # starts the kind of a value that a tool supplied


class LinkedMessage(NamedTuple):
    role: str
    text: str
    mentions: Sequence[Mention]
    rows: Sequence[Row]  # the rows that the message singles out, in its order


class UserValue(NamedTuple):
    """A value in one of the user's messages."""

    mention: Mention
    message: int


@dataclass(frozen=True)
class TrackedDialogue:
    messages: Sequence[LinkedMessage] = ()
    user_values: Sequence[UserValue] = ()  # distinct, newest first
    recent: Sequence[Row] = ()  # every row discussed, newest first
    offer: int | None = None  # the assistant's last message that singled out a row
    listed: Sequence[Row] = ()  # the rows of the assistant's last list
    tool: Mapping[str, str] = field(default_factory=dict)

    @property
    def user_keys(self) -> set[str]:
        return {said.mention.key for said in self.user_values}


class Tracker:
    def __init__(
        self,
        kb: KnowledgeBase,
        schemas: Sequence[TableSchema],
        statistics: CorpusStatistics,
        computes: bool,
    ) -> None:
        self.kb, self.statistics, self.computes = kb, statistics, computes
        self.schemas = {schema.name: schema for schema in schemas}
        self.finder = MentionFinder.from_kb(
            kb, schemas, statistics.ordinary, statistics.set_phrases
        )
        self.scaled = {column for schema in schemas for column in schema.scales}
        self._keys = {schema.key for schema in schemas}
        self._searched = {column for schema in schemas for column in schema.searched}
        # Each turn rereads the messages before it.
        self.find = RecentResults(self._find_uncached, 1024)

    def read(self, messages: Sequence[Message]) -> TrackedDialogue:
        return reduce(self.advance, messages[-MAX_MESSAGES:], TrackedDialogue())

    def advance(self, tracked: TrackedDialogue, message: Message) -> TrackedDialogue:
        if message.role == "tool":
            linked = LinkedMessage("tool", message.content, (), ())
            tool = {**tracked.tool, **message.tool_fields()}
            return replace(tracked, messages=(*tracked.messages, linked), tool=tool)
        number, is_user = len(tracked.messages), message.role == "user"
        mentions = self.find(message.content, is_user)
        if not is_user:
            mentions = overlay(_repeated_values(message.content, tracked), mentions)
        rows = self._single_out(mentions[:_MAX_MENTIONS_AS_EVIDENCE], tracked, is_user)
        said = [UserValue(m, number) for m in reversed(mentions) if is_user and m.kind != PHRASE]
        return replace(
            tracked,
            messages=(
                *tracked.messages,
                LinkedMessage(message.role, message.content, mentions, rows),
            ),
            user_values=_newest_distinct([*said, *tracked.user_values]),
            recent=tuple(dict.fromkeys([*rows, *tracked.recent])),
            offer=number if rows and not is_user else tracked.offer,
            listed=rows if rows[1:] and not is_user else tracked.listed,
        )

    def columns_holding(self, row: Row, mention: Mention) -> list[str]:
        table = self.kb.tables[row.table]
        columns = (column for column in mention.columns if column in table.columns)
        return [c for c in columns if table.index(c).holds_at(row.position, mention.key)]

    def is_name(self, mention: Mention) -> bool:
        return not self._keys.isdisjoint(mention.columns)

    def _find_uncached(self, text: str, is_user: bool) -> list[Mention]:
        mentions = self.finder.find(text)
        if not is_user:
            return mentions
        if self.computes:
            mentions = self._with_amounts(text, mentions)
        unknown = self.statistics.unknown_values.find(text, mentions, self.statistics.ordinary)
        return overlay(mentions, unknown)

    def _with_amounts(self, text: str, mentions: Sequence[Mention]) -> list[Mention]:
        """An amount reads the same whether or not a cell holds it. A name may hold one."""
        values = [m for m in mentions if m.columns and not self.scaled.issuperset(m.columns)]
        covered = {place for value in values for place in range(value.start, value.end)}
        amounts = (
            a for a in amount_mentions(text) if not covered.issuperset(range(a.start, a.end))
        )
        return overlay(amounts, mentions)

    def _single_out(
        self, mentions: Sequence[Mention], tracked: TrackedDialogue, is_user: bool
    ) -> list[Row]:
        """A name or a phone number points at a row. A reply's other new values may too."""
        values = [m for m in mentions if m.columns and (m.kind != "number" or self.is_name(m))]
        values = [mention for mention in values if PHRASE not in mention.columns]
        anchors = [
            mention
            for mention in values
            if self.is_specific(mention) or not (is_user or mention.key in tracked.user_keys)
        ]
        anchors.sort(key=lambda mention: (not self.is_name(mention), not self.is_specific(mention)))
        found: dict[Row, int] = {}
        for anchor in anchors:
            if any(self.columns_holding(row, anchor) for row in found):
                continue
            if row := self._row_of(anchor, values, tracked):
                found[row] = anchor.start
        return sorted(found, key=found.__getitem__)

    def is_specific(self, mention: Mention) -> bool:
        return self.is_name(mention) or self._searched.isdisjoint(mention.columns)

    def _row_of(
        self, anchor: Mention, values: Sequence[Mention], tracked: TrackedDialogue
    ) -> Row | None:
        def fits(row: Row) -> bool:
            required = [anchor] if self.is_specific(anchor) else values
            return all(self.columns_holding(row, mention) for mention in required)

        if tracked.recent and fits(tracked.recent[0]):
            return tracked.recent[0]
        nearest_first = sorted(values, key=lambda mention: abs(mention.start - anchor.start))
        evidence = [
            *nearest_first,
            *(s.mention for s in tracked.user_values if s.mention.kind != "number"),
        ]
        _, table, rows = max(self._narrow(anchor, evidence), key=lambda found: found[0])
        row = Row(table, int(rows[0]))
        return row if (len(rows) == 1 or self.is_name(anchor)) and fits(row) else None

    def _narrow(
        self, anchor: Mention, evidence: Sequence[Mention]
    ) -> Iterator[tuple[int, str, RowIndices]]:
        """Per table, the rows with `anchor` that agree with as much of the evidence as they can."""
        for table in self.kb.tables.values():
            holding = [
                table.index(c).rows_with(anchor.key) for c in anchor.columns if c in table.columns
            ]
            rows = np.concatenate(holding) if holding else np.zeros(0, np.intp)
            if not len(rows):
                continue
            agreed = 0
            for mention in evidence if len(rows) > 1 or len(self.kb.tables) > 1 else ():
                columns = [column for column in mention.columns if column in table.columns]
                holds = np.any([table.index(c).holds(rows, mention.key) for c in columns], axis=0)
                if holds.any():
                    rows, agreed = rows[holds], agreed + 1
            yield agreed, table.name, rows


def _repeated_values(text: str, tracked: TrackedDialogue) -> list[Mention]:
    """Values from outside the table that a reply repeats: a tool's, or the user's unknown words."""
    outside = [(TOOL + name, value) for name, value in tracked.tool.items()]
    unknown = (said.mention for said in tracked.user_values if not said.mention.columns)
    outside += [(m.kind, m.value) for m in unknown if not m.quantity]
    found = MentionFinder(outside).find(text) if outside else []
    return [m._replace(kind=m.columns[0], columns=()) for m in found if m.columns]


def _newest_distinct(values: Iterable[UserValue]) -> Sequence[UserValue]:
    kept: dict[str, UserValue] = {}
    kinds: Counter[str] = Counter()
    for said in values:
        if said.mention.key not in kept and kinds[said.mention.kind] < _MAX_VALUES_OF_A_KIND:
            kept[said.mention.key] = said
            kinds[said.mention.kind] += 1
    return tuple(kept.values())[:MAX_USER_VALUES]
