"""One turn as arrays: its history, its memory packed into blocks, and its labels."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...data.dialogues import Message
from ...data.replies import Fact
from ...data.templates import split_at
from ...kb.mentions import Mention
from ...trie.row_paths import column_marker
from ..common.history import join_messages
from ..common.vocabulary import Marker, Vocabulary
from .configuration import CmetConfig
from .features import cell_features, token_features
from .linking import NO_LINK
from .tagging import Entity, EntityTagger, Utterance, word_for

SUMMARY, SEPARATOR, NOTHING = "<cls>", "<sep>", "<nothing>"
MAX_MESSAGES = 100
_MAX_MESSAGE_TOKENS = 1024
# The columns of the arrays. VALUE numbers the turn's distinct entities, and is 0 for other words.
WORD, KIND, FEATURES, VALUE, TAG, ROW = range(6)
NO_TAG = -1
_NOT_AN_ENTITY = Entity("", (), Fact("", None))


@dataclass(frozen=True)
class Turn:
    tagger: EntityTagger
    history: NDArray[np.int32]  # (tokens, 4)
    memory: NDArray[np.int32]  # (entities, 6), row by row
    entities: Sequence[Entity]
    labels: Sequence[int] = field(default=())
    links: Sequence[int] = field(default=())

    def masked(self, config: CmetConfig, unknown: int, rng: random.Random) -> Self:
        """Random entity masking (section 4.2), and word dropout."""
        draw = np.random.default_rng(rng.getrandbits(64)).random
        history, memory = self.history.copy(), self.memory.copy()
        if config.mask_everywhere:
            is_hidden = (
                draw(1 + max(history[:, VALUE].max(), memory[:, VALUE].max()))
                < config.entity_mask_prob
            )
            is_hidden[0] = False
            for array in (history, memory):
                array[is_hidden[array[:, VALUE]], WORD] = unknown
        else:
            memory[(draw(len(memory)) < config.entity_mask_prob) & (memory[:, KIND] > 0), WORD] = (
                unknown
            )
        is_word = (history[:, FEATURES] > 0) & (history[:, KIND] == 0)
        history[is_word & (draw(len(history)) < config.word_dropout), WORD] = unknown
        return replace(self, history=history, memory=memory)


class TurnBuilder:
    def __init__(self, config: CmetConfig, vocabulary: Vocabulary, kinds: Sequence[str]) -> None:
        self.config, self.vocabulary = config, vocabulary
        self._kinds = {kind: number for number, kind in enumerate(kinds, 1)}
        self._tags = {kind: vocabulary[column_marker(kind)] for kind in kinds}

    def build(self, messages: Sequence[Message], tagger: EntityTagger) -> Turn:
        utterances = [tagger.utterance(message) for message in messages[-MAX_MESSAGES:]]
        features = token_features(utterances, tagger.keys)
        values: dict[str, int] = {"": 0}

        def describe(entity: Entity, bits: int) -> tuple[int, int, int, int]:
            kind = self._kinds.get(entity.kinds[0], 0) if entity.kinds else 0
            value = values.setdefault(entity.key, len(values)) if entity.kinds else 0
            return self.vocabulary.word(word_for(entity.key)), kind, bits, value

        described = [
            [(self.vocabulary[f"<{role}>"], 0, 0, 0), *map(describe, tokens, bits)]
            for (role, tokens, _), bits in zip(utterances, features, strict=True)
        ]
        kept = join_messages(
            described, self.config.max_input_length - 2, _MAX_MESSAGE_TOKENS
        ).tokens
        history = [
            (self.vocabulary[SUMMARY], 0, 0, 0),
            *kept,
            (self.vocabulary[SEPARATOR], 0, 0, 0),
        ]

        cells = cell_features(utterances, tagger.rows, self.config.max_rows)
        rows = [list(zip(tagger.rows[row], bits, strict=True)) for row, bits in cells.items()]
        rows += self._history_rows(utterances, features, len(kept))
        entities = [entity for row in rows for entity, _ in row] or [_NOT_AN_ENTITY]
        memory = [
            (
                *describe(entity, bits),
                self._tags.get(entity.kinds[0], NO_TAG) if entity.kinds else NO_TAG,
                number,
            )
            for number, row in enumerate(rows)
            for entity, bits in row
        ] or [(self.vocabulary[NOTHING], 0, 0, 0, NO_TAG, 0)]  # attention needs something to see
        return Turn(tagger, np.array(history, np.int32), np.array(memory, np.int32), entities)

    def _history_rows(
        self, utterances: Sequence[Utterance], features: Sequence[Sequence[int]], budget: int
    ) -> Iterator[list[tuple[Entity, int]]]:
        """Each utterance is one more row of the memory, newest first."""
        for (role, tokens, _), bits in zip(utterances[::-1], features[::-1], strict=True):
            row = list(zip(tokens, bits, strict=True))[-_MAX_MESSAGE_TOKENS:]
            if self.config.values_only_memory:
                # What an earlier reply said may have left the table since.
                row = [
                    (e._replace(kinds=(k,)), b)
                    for e, b in row
                    if role != "assistant"
                    for k in e.kinds
                ]
            elif (budget := budget - len(row) - 1) < -len(row):
                return
            if row:
                yield row

    def label(self, turn: Turn, reply: str) -> Turn:
        labels: list[int] = []
        links: list[int] = []
        for part, link in sketch(turn.entities, turn.memory[:, ROW].tolist(), reply, turn.tagger):
            ids = self.vocabulary.encode_sketch([part])
            labels += ids
            links += [link] * len(ids)
        length = self.config.max_reply_length - 1
        return replace(
            turn, labels=[*labels[:length], self.vocabulary.eos], links=[*links[:length], NO_LINK]
        )


def sketch(
    entities: Sequence[Entity], rows: Sequence[int], reply: str, tagger: EntityTagger
) -> Iterator[tuple[str, int]]:
    """A reply's words and tags. By distant supervision, a tag links into the row that overlaps
    most with the reply, and then with the conversation (section 3.4.2)."""
    tools = [entity for entity in entities if entity.fact.source == "tool"]
    text = f" {reply}"
    mentions = tagger.find(text, tools)
    stated = {mention.key for mention in mentions}
    said = {entity.key for entity in entities if entity.kinds and entity.fact.source != "table"}
    overlaps = _overlaps(entities, rows, stated), _overlaps(entities, rows, said, "table")
    parts = split_at(text, mentions)
    for part, following in zip(parts, [*parts[1:], ""], strict=True):
        if isinstance(part, str):
            yield (part.rstrip() if isinstance(following, Mention) else part), NO_LINK
            continue
        equal = [i for i, entity in enumerate(entities) if entity.kinds and entity.key == part.key]
        link = max(equal, key=lambda i: [overlap[rows[i]] for overlap in overlaps], default=NO_LINK)
        kind = (part.columns or [part.kind])[0] if link == NO_LINK else entities[link].kinds[0]
        yield Marker(column_marker(kind)), link


def _overlaps(
    entities: Sequence[Entity],
    rows: Sequence[int],
    keys: Collection[str],
    source: str | None = None,
) -> Mapping[int, int]:
    pairs = zip(rows, entities, strict=True)
    held = {(row, e.key) for row, e in pairs if e.key in keys and source in (None, e.fact.source)}
    return Counter(row for row, _ in held)


def pack(rows: NDArray[np.int32], width: int) -> NDArray[np.intp]:
    """Each entity's position when whole rows are laid into blocks of `width`."""
    sizes = np.bincount(rows).tolist()
    starts, end = [], 0
    for size in sizes:
        starts.append(end if end % width + size <= width else end + -end % width)
        end = starts[-1] + size
    return np.arange(len(rows)) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
