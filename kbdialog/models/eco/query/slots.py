"""The slots that a reply may write, and the fact behind each."""

from collections import Counter
from collections.abc import Iterator

from ....data.replies import Fact
from ....data.summaries import spell_header, spell_list, spell_query
from ....kb.knowledge_base import KnowledgeBase
from ....kb.text import NUMBER_WORDS
from ....trie.row_paths import column_marker
from ...common.vocabulary import Filling, Marker
from .plans import ALL_ROWS, Plan
from .tracking import TOOL, TrackedDialogue, Tracker

COUNT, COUNT_IN_WORDS = Marker("<count>"), Marker("<count:words>")
QUERY, LIST = Marker("<query>"), Marker("<list>")
MAX_ECHOES = 2  # of one kind
_WORDS = {value: word for word, value in NUMBER_WORDS.items() if value <= 20}
_WORDS[12] = "twelve"


def cell_slot(rank: int, column: str) -> Marker:
    """A cell of the plan's first, second or third row."""
    return Marker(f"<row{rank + 1}:{column}>" if rank else column_marker(column))


def header_slot(column: str) -> Marker:
    return Marker(f"<header:{column}>")


def gap_slot(column: str) -> Marker:
    """The header of a cell that is empty, as in "I have no price for it"."""
    return Marker(f"<gap:{column}>")


def stated_slot(column: str, plan: Plan, kb: KnowledgeBase) -> Marker:
    """The slot through which a reply speaks of a column of its first row."""
    is_empty = plan.described and not kb.record(plan.rows[0])[column].strip()
    return gap_slot(column) if is_empty else cell_slot(0, column)


def echo_slot(rank: int, kind: str) -> Marker:
    """The newest value of a kind that the user said, or the one before."""
    return Marker(f"<user{rank + 1}:{kind}>")


def tool_slot(name: str) -> Marker:
    return Marker(f"<{TOOL}{name}>")


def phrase_slot(phrase: str) -> Marker:
    return Marker(f"<phrase:{phrase}>")


def facts(plan: Plan, tracked: TrackedDialogue, tracker: Tracker) -> dict[Marker, Fact]:
    """In the order in which they explain a value of a training reply."""
    phrases = {phrase_slot(phrase): Fact(phrase, None) for phrase in tracker.statistics.set_phrases}
    headers = dict(_headers(plan, tracker)) if tracker.computes else {}
    return (
        dict(_table_facts(plan, tracked, tracker.kb)) | phrases | dict(_echoes(tracked)) | headers
    )


def summaries(plan: Plan, tracked: TrackedDialogue, tracker: Tracker) -> dict[Marker, Filling]:
    """The slots that hold several facts."""
    found: dict[Marker, Filling] = {}
    if plan.query.options:
        found[QUERY] = spell_query(
            (option.condition, [said.mention.value for said in option.values(tracked)])
            for option in plan.query.options.values()
        )
    if plan.is_list:
        total = len(plan.result.matches) if plan.handle == ALL_ROWS else plan.result.unseen
        key = tracker.schemas[plan.rows[0].table].key
        found[LIST] = spell_list(tracker.kb, plan.rows, key, is_whole=len(plan.rows) == total)
    return found


def _headers(plan: Plan, tracker: Tracker) -> Iterator[tuple[Marker, Fact]]:
    record = tracker.kb.record(plan.rows[0]) if plan.described else {}
    for column in tracker.schemas[plan.query.table].columns if plan.query.table else ():
        is_empty = bool(record) and not record[column].strip()
        header = Fact(spell_header(column), None)
        yield header_slot(column), header
        if is_empty:
            yield gap_slot(column), header


def _table_facts(
    plan: Plan, tracked: TrackedDialogue, kb: KnowledgeBase
) -> Iterator[tuple[Marker, Fact]]:
    for rank, row in enumerate(plan.described):
        for column, cell in kb.record(row).items():
            if cell.strip():
                yield cell_slot(rank, column), Fact(cell, "table", column, row)
    if not plan.described:  # "there is no [food] place": the query stands in for the row
        for column, option in plan.query.options.items():
            for said in option.values(tracked)[:1]:
                yield cell_slot(0, column), Fact(said.mention.value, "user", column)
    for name, value in tracked.tool.items():
        yield tool_slot(name), Fact(value, "tool", name)
    if plan.query.table is not None:
        count = len(plan.result.matches)
        yield COUNT, Fact(str(count), "count")
        if count > 1:  # "no" and "one" are ordinary words, which need other grammar around them
            yield COUNT_IN_WORDS, Fact(_WORDS.get(count, str(count)), "count")


def _echoes(tracked: TrackedDialogue) -> Iterator[tuple[Marker, Fact]]:
    ranks: Counter[str] = Counter()
    for mention, _ in tracked.user_values:
        if (rank := ranks[mention.kind]) < MAX_ECHOES:
            column = mention.kind if mention.kind in mention.columns else None
            yield echo_slot(rank, mention.kind), Fact(mention.value, "user", column)
        ranks[mention.kind] += 1
