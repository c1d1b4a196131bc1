"""A conversation and its table as the paper's extended KB: rows of entities (section 3.3.1)."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from math import isnan
from typing import Any, NamedTuple, Self

from ...caching import RecentResults
from ...data.dialogues import Message
from ...data.replies import Fact
from ...data.templates import split_at
from ...errors import InputError
from ...kb.amounts import read_quantity
from ...kb.column import Column
from ...kb.knowledge_base import KnowledgeBase
from ...kb.mentions import Mention, MentionFinder, overlay
from ...kb.table import Row
from ...kb.text import FUNCTION_WORDS, WORD, fold, search_key, value_key
from ...kb.unknown_values import UnknownValues
from ..common.vocabulary import encoder_text

MAX_CELLS = 20_000
# Trained checkpoints count on the least and greatest being marked among cells like "4 Mill Lane".
_NUMBERED = re.compile(r"([1-9]\d*)[ _]?\D{1,12}")
CellKey = tuple[str, str]  # a column, and the search key of a cell in it


class Entity(NamedTuple):
    """A cell, or a token of the history. A value of several words is one entity."""

    key: str
    kinds: tuple[str, ...]  # the tags that may stand for it; none for an ordinary word
    fact: Fact
    words: frozenset[str] = frozenset()  # a cell's words, for matching it in part
    amount: float | None = None


class Utterance(NamedTuple):
    role: str
    tokens: Sequence[Entity]
    implied: Sequence[Entity] = ()  # values that a user meant, but did not spell


class Lexicon(NamedTuple):
    """What it takes to find a value that is not spelt as the table has it."""

    ordinary_words: Collection[str]  # never a misspelt or shortened value
    synonyms: Mapping[str, CellKey]
    unknown_values: UnknownValues

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        unknown_values = UnknownValues(**stored["unknown_values"])
        return cls(frozenset(stored["ordinary_words"]), stored["synonyms"], unknown_values)


class EntityTagger:
    """One table, ready to be read beside conversations."""

    def __init__(
        self,
        kb: KnowledgeBase,
        ignored: Collection[str],
        known: MentionFinder,
        lexicon: Lexicon | None = None,
    ) -> None:
        """`known` finds the values of other tables, which a user may say too."""
        cells = sum(len(table) * len(table.columns) for table in kb.tables.values())
        if cells > MAX_CELLS:
            raise InputError(
                f"The table has {cells:,} cells, and CMET reads every one; its limit is "
                f"{MAX_CELLS:,}. Use ECO, whose cost hardly depends on the table's size."
            )
        self.kb, self._known, self._lexicon = kb, known, lexicon
        rows = (list(_cells(kb, row, ignored)) for row in kb.rows())
        self.rows = [row for row in rows if row]
        self.cells = [cell for row in self.rows for cell in row]
        self.keys = {cell.key for cell in self.cells}
        self.utterance = RecentResults(self._utterance, 256)

    @cached_property
    def search_keys(self) -> dict[str, str]:
        """Each with the key of a cell that has it."""
        return {word_for(key): key for key in sorted(self.keys)}

    @cached_property
    def _finder(self) -> MentionFinder:
        return MentionFinder((c.kinds[0], c.fact.text) for c in self.cells)

    @cached_property
    def _loose_finder(self) -> MentionFinder:
        assert self._lexicon
        values = ((cell.kinds[0], cell.fact.text) for cell in self.cells)
        return MentionFinder(values, self._lexicon.ordinary_words)

    def find(self, text: str, tools: Sequence[Entity] = ()) -> list[Mention]:
        """The longest mentions; of equal ones, a tool's, then this table's."""
        supplied = MentionFinder((tool.kinds[0], tool.fact.text) for tool in tools)
        finders = [supplied] * bool(tools) + [self._finder, self._known]
        found = [mention for finder in finders for mention in finder.find(text)]
        found.sort(key=lambda mention: (mention.start - mention.end, not mention.columns))
        found = overlay([], found)
        if lexicon := self._lexicon:
            return overlay(found, lexicon.unknown_values.find(text, found, lexicon.ordinary_words))
        return found

    def holds_any(self, tokens: Iterable[Entity]) -> bool:
        return any(token.kinds and token.key in self.keys for token in tokens)

    def _utterance(self, message: Message) -> Utterance:
        if message.role == "tool":
            fields = message.tool_fields().items()
            return Utterance(
                "tool", [Entity(value_key(v), (f,), Fact(v, "tool", f)) for f, v in fields]
            )
        source = "user" if message.role == "user" else None
        tokens = []
        for part in split_at(message.content, self.find(message.content)):
            if isinstance(part, str):
                tokens += [
                    Entity(word, (), Fact(word, None)) for word in encoder_text(part).split()
                ]
            else:
                kinds = part.columns or (part.kind,)
                fact = Fact(part.value, source, kinds[0] if part.columns else None)  # type: ignore[arg-type]
                tokens.append(Entity(part.key, kinds, fact, _words(part.value)))
        return Utterance(message.role, tokens, self._implied(message, tokens))

    def _implied(self, message: Message, tokens: Sequence[Entity]) -> list[Entity]:
        """These only guide the choice of a row, so they have no fact to cite."""
        if message.role != "user" or not self._lexicon:
            return []
        loose = (m for m in self._loose_finder.find(message.content) if m.columns)
        meant = [(mention.columns[0], mention.key) for mention in loose]
        if not (meant or self.holds_any(tokens)):
            synonyms = filter(None, (self._lexicon.synonyms.get(token.key) for token in tokens))
            meant += [(kind, self.search_keys.get(key, key)) for kind, key in synonyms]
        spelt = {kind for token in tokens for kind in token.kinds}
        return [Entity(key, (kind,), Fact("", None)) for kind, key in meant if kind not in spelt]


def _cells(kb: KnowledgeBase, row: Row, ignored: Collection[str]) -> Iterator[Entity]:
    table = kb.tables[row.table]
    for column, cell in kb.record(row).items():
        key, words, amount = _parse_cell(cell)
        if key and column not in ignored:
            if amount is not None or column in table.exact:
                amount = _typed_amount(table.column(column), row.position, amount)
            yield Entity(key, (column,), Fact(cell, "table", column, row), words, amount)


def _typed_amount(column: Column, position: int, alone: float | None) -> float | None:
    """Only its column knows that "2 kg" is more than "900 g"."""
    if column.values is None:
        return alone
    return None if isnan(amount := float(column.values[position])) else amount


@lru_cache(maxsize=20_000)
def word_for(key: str) -> str:
    """How the vocabulary spells a value."""
    return search_key(key) or key


@lru_cache(maxsize=20_000)
def _parse_cell(cell: str) -> tuple[str, frozenset[str], float | None]:
    numbered = _NUMBERED.fullmatch(cell.strip())
    quantity = read_quantity(cell) or (numbered and read_quantity(numbered[1]))
    return value_key(cell), _words(cell), quantity.amount if quantity else None


def _words(value: str) -> frozenset[str]:
    words = WORD.findall(fold(value))
    return frozenset(
        stem(w) for w in words if len(w) > 2 and w.isalpha() and w not in FUNCTION_WORDS
    )


def stem(word: str) -> str:
    return word.removesuffix("s")
