"""Synthetic dialogues about any table, each reply with the act that it performs."""

import random
import re
from collections.abc import Iterator, Sequence

from ...kb.knowledge_base import KnowledgeBase
from ...kb.mentions import MentionFinder
from ...kb.schema import TableSchema
from ...kb.settings import TableSettings
from ...kb.table import Table
from ..dialogues import Dialogue, Message
from .answers import Answers
from .columns import describe_columns
from .conversation import Scenario, converse
from .grammar import Grammar
from .verbaliser import Verbaliser

_EXCERPTS = 10
_MOST_ROWS = 200
_BLANKED_SHARE = 0.12


def synthesize(
    kb: KnowledgeBase, schemas: Sequence[TableSchema], turns: int, computes: bool, seed: int = 0
) -> list[Dialogue]:
    """About `turns` replies. With `computes` they also count, list, compare and rank.

    Each dialogue is about an excerpt of the tables with some cells blanked. So every column is
    sometimes empty, and the time taken does not grow with the number of rows.
    """
    grammar, dialogues = Grammar(random.Random(seed)), []
    columns = {s.name: describe_columns(kb.tables[s.name], s) for s in schemas}
    for _ in range(_EXCERPTS):
        excerpt = KnowledgeBase(_excerpt(kb.tables[s.name], s, grammar) for s in schemas)
        finder = MentionFinder.from_kb(excerpt, schemas)
        settings = [
            Scenario(
                Verbaliser(grammar, excerpt.tables[s.name], s, columns[s.name], len(schemas) > 1),
                Answers(excerpt, s, finder),
                computes,
            )
            for s in schemas
        ]
        written = 0
        while written < turns / _EXCERPTS:
            questions, replies, acts = zip(*converse(settings, grammar), strict=True)
            dialogues.append(Dialogue(list(_messages(questions, replies)), excerpt, acts))
            written += len(acts)
    return dialogues


def _excerpt(table: Table, schema: TableSchema, grammar: Grammar) -> Table:
    named = table.index(schema.key).is_filled.nonzero()[0]
    chosen = grammar.rng.sample(range(len(named)), min(len(named), _MOST_ROWS))
    share = grammar.rng.uniform(0, 2 * _BLANKED_SHARE)
    rows = [
        ["" if c != schema.key and grammar.chance(share) else record[c] for c in schema.columns]
        for record in map(table.record, named[chosen])
    ]
    # So few rows might not settle how their cells are read.
    settings = TableSettings(columns={c: table.column(c).as_settings() for c in schema.columns})
    return Table(table.name, schema.columns, rows, settings=settings)


def _messages(questions: Sequence[str], replies: Sequence[str]) -> Iterator[Message]:
    for question, reply in zip(questions, replies, strict=True):
        yield Message("user", re.sub(r" +(?=[ ,.?!:]|'(s|d|m|ll|re)\b)", "", question).strip())
        yield Message("assistant", reply)
