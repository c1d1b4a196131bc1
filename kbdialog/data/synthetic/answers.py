"""The assistant's side of a synthetic dialogue: sketches, and their text."""

import re
from collections.abc import Sequence

from ...kb.knowledge_base import KnowledgeBase
from ...kb.mentions import MentionFinder
from ...kb.schema import TableSchema
from ...kb.table import Row
from ..acts import MAX_LISTED, Act, Slot
from ..replies import Fact, compose
from ..summaries import spell_header, spell_list, spell_query
from .constraints import UserConstraint
from .grammar import read_patterns

ReplyTemplate = list[str | Slot]
_SLOT = re.compile(r" ?\{(\w+)\}")


class Answers:
    def __init__(self, kb: KnowledgeBase, schema: TableSchema, finder: MentionFinder) -> None:
        self.kb, self.schema, self.table = kb, schema, kb.tables[schema.name]
        self._wordings = {
            name: min(wordings, key=lambda wording: len(finder.find(_SLOT.sub(" ,", wording))))
            for name, wordings in read_patterns("answers").items()
        }

    def sentence(
        self, name: str, column: str | None = None, has_query: bool = False
    ) -> ReplyTemplate:
        parts = _SLOT.split(f" {self._wordings[name]}")
        for place in range(1, len(parts), 2):
            kind = parts[place]
            slot = Slot("cell", self.schema.key) if kind == "name" else Slot(kind, column)
            parts[place] = "" if kind == "query" and not has_query else slot
        return [part for part in parts if part]

    def about(self, row: int, columns: Sequence[str]) -> ReplyTemplate:
        """As in "For X, the price is 5. Sorry, I have no colour for X"."""
        filled = self.filled(row, columns)
        gaps = [part for c in columns if c not in filled for part in self.sentence("gap", c)]
        if not filled:
            return gaps or self.sentence("bare")
        return [" For", Slot("cell", self.schema.key), ",", *self._clauses(filled, " the"), *gaps]

    def details(self, row: int, columns: Sequence[str]) -> ReplyTemplate:
        """The same, for a row that has just been named."""
        filled = self.filled(row, columns)
        gaps = [part for c in columns if c not in filled for part in self.sentence("gap", c)]
        return [*self._clauses(filled, " The"), *gaps] if filled else gaps

    def filled(self, row: int, columns: Sequence[str]) -> list[str]:
        record = self.table.record(row)
        return [c for c in self.schema.columns if c in columns and record[c].strip()]

    def _clauses(self, columns: Sequence[str], article: str) -> ReplyTemplate:
        sketch: ReplyTemplate = []
        for place, column in enumerate(columns):
            sketch += [] if not place else [" and" if column == columns[-1] else ","]
            sketch += (
                [] if column in self.schema.flags and place else [" the" if place else article]
            )
            sketch += [Slot("header", column)]
            sketch += [" entry"] if column in self.schema.flags and not place else []
            sketch += [" is", Slot("cell", column)]
        return [*sketch, "."]

    def text(self, act: Act, constraints: Sequence[UserConstraint], count: int) -> str:
        parts: list[str | Fact] = []
        for part in act.sketch:
            parts += (
                [part]
                if isinstance(part, str)
                else [" ", *self._fill(part, act, constraints, count)]
            )
        return compose(parts, self.kb)["text"]

    def _fill(
        self, slot: Slot, act: Act, constraints: Sequence[UserConstraint], count: int
    ) -> list[str | Fact]:
        if slot.kind == "query":
            return spell_query(constraints)
        if slot.kind == "list":
            rows = [Row(self.table.name, row) for row in act.rows]
            return spell_list(
                self.kb, rows, self.schema.key, len(rows) < MAX_LISTED or len(rows) == count
            )
        if slot.kind == "cell":
            return [self.table.record(act.rows[0])[str(slot.column)]]
        return [str(count) if slot.kind == "count" else spell_header(str(slot.column))]
