"""Count the statistics from training dialogues."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ....data.dialogues import Dialogue
from ....data.summaries import spell_header
from ....data.templates import split_at
from ....kb.knowledge_base import KnowledgeBase
from ....kb.mentions import MentionFinder
from ....kb.schema import TableSchema
from ....kb.text import WORD, fold, search_key
from ....kb.unknown_values import Sighting, UnknownValues
from ...common.vocabulary import words_of
from ..configuration import EcoConfig
from . import tokens
from .encoder_input import message_sketch
from .labels import LabelledTurn, Labeller
from .plans import NEXT_ROW, Planner
from .statistics import CorpusStatistics
from .tracking import LinkedMessage, TrackedDialogue, Tracker

_MOST_SHOWN_VALUES = 7
_LEAST_ORDINARY_COUNT = 2
_PREFERENCE_ROUNDS = 20
_MOST_RIVALS = 1000


def learn(
    config: EcoConfig,
    kb: KnowledgeBase,
    schemas: Sequence[TableSchema],
    dialogues: Sequence[Dialogue],
) -> tuple[CorpusStatistics, list[str], list[str]]:
    """The statistics, all the text that the network will read, and the text that it will write."""
    sizes: Counter[str] = Counter()
    for schema in schemas:
        sizes |= Counter({c: len(kb.tables[schema.name].index(c)) for c in schema.searched})
    real = [dialogue for dialogue in dialogues if not dialogue.acts]
    synthetic = [dialogue for dialogue in dialogues if dialogue.acts]
    tools = [m for dialogue in real for m in dialogue.messages if m.role == "tool"]
    finder, plain = MentionFinder.from_kb(kb, schemas), [*real, *map(_without_odd_words, synthetic)]
    statistics = CorpusStatistics(
        ordinary_words=_ordinary_words(finder, plain),
        shown_columns=[c for c, size in sizes.items() if real and size <= _MOST_SHOWN_VALUES],
        set_phrases=[
            *config.set_phrases,
            *(_headers_with_values(finder, schemas) if synthetic else ()),
        ],
        tool_fields=sorted({name for message in tools for name in message.tool_fields()}),
    )
    open_columns = {column for column, size in sizes.items() if size > _MOST_SHOWN_VALUES}
    sightings = list(_sightings(Tracker(kb, schemas, statistics, bool(config.computes)), real))
    statistics = replace(statistics, unknown_values=UnknownValues.learn(sightings, open_columns))

    tracker = Tracker(kb, schemas, statistics, bool(config.computes))
    labeller = Labeller(Planner(tracker))
    turns = [turn for dialogue in real for turn in labeller.label(dialogue)]
    statistics.preferences = {schema.name: _preferences(kb, schema, turns) for schema in schemas}
    replies = [text for turn in turns for text in words_of(turn.sketch or ())]
    sketches = (act.sketch for dialogue in synthetic for act in dialogue.acts)
    replies += [part for sketch in sketches for part in sketch if isinstance(part, str)]
    inputs = [*_texts_read(tracker, turns), *_synthetic_texts_read(tracker, plain[len(real) :])]
    return statistics, [*inputs, *replies], replies


def _without_odd_words(dialogue: Dialogue) -> Dialogue:
    """What the network reads of a synthetic dialogue, less the words that must stay unknown."""
    asked = zip(dialogue.messages[::2], dialogue.acts, strict=True)
    questions = [reply for reply in dialogue.messages[1::2] if reply.content.endswith("?")]
    return Dialogue([*(message for message, act in asked if not act.has_odd_words), *questions])


def _headers_with_values(finder: MentionFinder, schemas: Sequence[TableSchema]) -> Iterator[str]:
    """In "years of service" or "2024 sales", the value or number is part of a column's name."""
    for header in dict.fromkeys(spell_header(c) for schema in schemas for c in schema.columns):
        if finder.find(header) and search_key(header) not in finder.search_keys:
            yield header


def _ordinary_words(finder: MentionFinder, dialogues: Sequence[Dialogue]) -> list[str]:
    counts: Counter[str] = Counter()
    for dialogue in dialogues:
        parts = [p for _, text in dialogue.messages for p in split_at(text, finder.find(text))]
        counts.update(
            {w for part in parts if isinstance(part, str) for w in WORD.findall(fold(part))}
        )
    return sorted(word for word, count in counts.items() if count >= _LEAST_ORDINARY_COUNT)


def _sightings(tracker: Tracker, dialogues: Sequence[Dialogue]) -> Iterator[Sighting]:
    for dialogue in dialogues:
        for message, answer in pairwise(tracker.read(dialogue.messages).messages):
            if message.role == "user":
                yield Sighting(message.text, message.mentions, bool(answer.rows))


def _texts_read(tracker: Tracker, turns: Sequence[LabelledTurn]) -> Iterator[str]:
    for tracked, plan, _ in turns:
        yield from words_of(tokens.entity_sketch(plan, tracked, tracker))
        for message in tracked.messages[-2:]:
            yield from words_of(message_sketch(message, tracked, tracker))


def _synthetic_texts_read(tracker: Tracker, dialogues: Sequence[Dialogue]) -> Iterator[str]:
    for role, text in (message for dialogue in dialogues for message in dialogue.messages):
        message = LinkedMessage(role, text, tracker.find(text, role == "user"), ())
        yield from words_of(message_sketch(message, TrackedDialogue(), tracker))


def _preferences(
    kb: KnowledgeBase, schema: TableSchema, turns: Sequence[LabelledTurn]
) -> dict[str, float]:
    """How readily each row is offered among its rivals: a Luce choice model, shrunk towards 1."""
    table = kb.tables[schema.name]
    contests = [
        (plan.rows[0].position, plan.result.matches)
        for tracked, plan, _ in turns
        if plan.query.table == schema.name
        and plan.handle == NEXT_ROW
        and not tracked.recent
        and 1 < len(plan.result.matches) <= _MOST_RIVALS
        and all(condition.operator == "is" for condition in plan.query.conditions)
    ]
    wins = np.bincount([winner for winner, _ in contests], minlength=len(table))
    weights = np.ones(len(table))
    for _ in range(_PREFERENCE_ROUNDS):
        exposure = np.zeros(len(table))
        for _, rivals in contests:
            exposure[rivals] += 1 / weights[rivals].sum()
        weights = (wins + 0.5) / (exposure + 0.5)
    names = map(search_key, table.cells(schema.key))
    return {n: round(w, 3) for n, w in zip(names, weights.tolist(), strict=True) if w != 1}
