"""A conversation and its table as the paper's extended KB: rows of entities (section 3.3.1)."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...data.dialogues import Message
from ...data.replies import Fact
from ...data.templates import split_at
from ...errors import InputError
from ...kb.mentions import Mention, MentionFinder, overlay
from ...kb.table import KnowledgeBase, Row
from ...kb.text import FUNCTION_WORDS, WORD, fold, parse_quantity, value_key
from ..vocabulary import heard

MAX_CELLS = 20_000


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


class Reader:
    """One table, ready to be read beside conversations."""

    def __init__(self, kb: KnowledgeBase, ignored: Collection[str], known: MentionFinder) -> None:
        """`known` finds the values of other tables, which a user may say too."""
        cells = sum(len(table) * len(table.columns) for table in kb.tables.values())
        if cells > MAX_CELLS:
            raise InputError(
                f"The table has {cells:,} cells, and CMET reads every one; its limit is "
                f"{MAX_CELLS:,}. Use ECO, whose cost hardly depends on the table's size."
            )
        self.kb, self._known = kb, known
        rows = (list(_cells(kb, row, ignored)) for row in kb.rows())
        self.rows = [row for row in rows if row]
        self.keys = {cell.key for row in self.rows for cell in row}
        self.utterance = lru_cache(maxsize=256)(self._utterance)

    @cached_property
    def _finder(self) -> MentionFinder:
        return MentionFinder((c.kinds[0], c.key, c.fact.text) for row in self.rows for c in row)

    def find(self, text: str, tools: Sequence[Entity] = ()) -> list[Mention]:
        """The longest mentions; of equal ones, a tool's, then this table's."""
        supplied = MentionFinder((tool.kinds[0], tool.key, tool.fact.text) for tool in tools)
        finders = [supplied] * bool(tools) + [self._finder, self._known]
        found = [mention for finder in finders for mention in finder.find(text)]
        found.sort(key=lambda mention: (mention.start - mention.end, not mention.columns))
        return overlay([], found)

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
                tokens += [Entity(word, (), Fact(word, None)) for word in heard(part).split()]
            else:
                kinds = part.columns or (part.kind,)
                fact = Fact(part.value, source, kinds[0] if part.columns else None)  # type: ignore[arg-type]
                tokens.append(Entity(part.key, kinds, fact, _words(part.value)))
        return Utterance(message.role, tokens)


def _cells(kb: KnowledgeBase, row: Row, ignored: Collection[str]) -> Iterator[Entity]:
    for column, cell in kb.record(row).items():
        key, words, amount = _parse_cell(cell)
        if key and column not in ignored:
            yield Entity(key, (column,), Fact(cell, "table", column, row), words, amount)


@lru_cache(maxsize=20_000)
def _parse_cell(cell: str) -> tuple[str, frozenset[str], float | None]:
    quantity = parse_quantity(cell)
    return value_key(cell), _words(cell), quantity.amount if quantity else None


def _words(value: str) -> frozenset[str]:
    words = WORD.findall(fold(value))
    return frozenset(
        stem(w) for w in words if len(w) > 2 and w.isalpha() and w not in FUNCTION_WORDS
    )


def stem(word: str) -> str:
    return word.removesuffix("s")
