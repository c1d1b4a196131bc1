"""The slots that a reply may write, and the fact behind each."""

from collections import Counter
from collections.abc import Iterator

from ....data.replies import Fact
from ....kb.table import KnowledgeBase
from ....kb.text import NUMBER_WORDS
from ....trie.row_paths import column_marker
from ...vocabulary import Marker
from .plans import Plan
from .reading import TOOL, Reader, Reading

COUNT, COUNT_IN_WORDS = Marker("<count>"), Marker("<count:words>")
MAX_ECHOES = 2  # of one kind
_WORDS = {1: "one"} | {value: word for word, value in NUMBER_WORDS.items() if value <= 20}
_WORDS[12] = "twelve"


def cell_slot(rank: int, column: str) -> Marker:
    """A cell of the plan's first, second or third row."""
    return Marker(f"<row{rank + 1}:{column}>" if rank else column_marker(column))


def echo_slot(rank: int, kind: str) -> Marker:
    """The newest value of a kind that the user said, or the one before."""
    return Marker(f"<user{rank + 1}:{kind}>")


def tool_slot(name: str) -> Marker:
    return Marker(f"<{TOOL}{name}>")


def phrase_slot(phrase: str) -> Marker:
    return Marker(f"<phrase:{phrase}>")


def facts(plan: Plan, reading: Reading, reader: Reader) -> dict[Marker, Fact]:
    """In the order in which they explain a value of a training reply."""
    phrases = {phrase_slot(phrase): Fact(phrase, None) for phrase in reader.lexicon.set_phrases}
    return dict(_table_facts(plan, reading, reader.kb)) | phrases | dict(_echoes(reading))


def _table_facts(plan: Plan, reading: Reading, kb: KnowledgeBase) -> Iterator[tuple[Marker, Fact]]:
    for rank, row in enumerate(plan.rows):
        for column, cell in kb.record(row).items():
            if cell.strip():
                yield cell_slot(rank, column), Fact(cell, "table", column, row)
    if not plan.rows:  # "there is no [food] place": the query stands in for the row
        for column, option in plan.query.options.items():
            yield (
                cell_slot(0, column),
                Fact(reading.said[option.said].mention.value, "user", column),
            )
    for name, value in reading.tool.items():
        yield tool_slot(name), Fact(value, "tool", name)
    if plan.query.table is not None:
        count = len(plan.result.matches)
        yield COUNT, Fact(str(count), "count")
        yield COUNT_IN_WORDS, Fact(_WORDS.get(count, str(count)), "count")


def _echoes(reading: Reading) -> Iterator[tuple[Marker, Fact]]:
    ranks: Counter[str] = Counter()
    for mention, _ in reading.said:
        if (rank := ranks[mention.kind]) < MAX_ECHOES:
            column = mention.kind if mention.kind in mention.columns else None
            yield echo_slot(rank, mention.kind), Fact(mention.value, "user", column)
        ranks[mention.kind] += 1
