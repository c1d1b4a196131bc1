"""Conversations and tables to CMET's tensors, and linked sketches back to replies."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ...data.dialogues import ROLES, Dialogue, Message
from ...data.replies import Reply, compose
from ...data.templates import split_at
from ...errors import InputError
from ...kb.knowledge_base import KnowledgeBase
from ...kb.mentions import NUMBER_KINDS, MentionFinder
from ...kb.schema import match_headers, require_key
from ...kb.text import value_key
from ...trie.row_paths import column_marker
from ..common.guard import FactGuard, ReplyWords
from ..common.processing import IGNORED, DialogueProcessor, Example, Features, pad, padding_mask
from ..common.vocabulary import Vocabulary, add_markers, build_tokenizer
from . import turn as columns
from .configuration import CmetConfig
from .features import FEATURE_COUNT
from .learning import learn_lexicon, plain_words
from .linking import NO_LINK, CmetEncoderOutput
from .memory import PADDING_ROW
from .planning import planned_tags
from .tagging import EntityTagger, Lexicon, word_for
from .turn import NO_TAG, NOTHING, SEPARATOR, SUMMARY, Turn, TurnBuilder, pack

_BLOCK_WIDTH = 32


class CmetProcessor(DialogueProcessor):
    config_class = CmetConfig
    config: CmetConfig

    @classmethod
    def fit(cls, config: CmetConfig, kb: KnowledgeBase, dialogues: Sequence[Dialogue]) -> Self:
        def taggers(
            values: Sequence[Sequence[str]], lexicon: Lexicon | None = None
        ) -> Iterator[tuple[EntityTagger, Dialogue]]:
            known = _finder(values)
            read = lru_cache(1)(lambda kb: EntityTagger(kb, config.ignored_columns, known, lexicon))
            return ((read(dialogue.kb or kb), dialogue) for dialogue in dialogues)

        cells = [cell for tagger in {r: None for r, _ in taggers([])} for cell in tagger.cells]
        values = list({(c.kinds[0], c.key): [c.kinds[0], c.fact.text] for c in cells}.values())
        plain = plain_words(taggers(values))
        values = [value for value in values if value_key(value[1]) not in plain]
        tools = [m for dialogue in dialogues for m in dialogue.messages if m.role == "tool"]
        kinds = [
            *(c.kinds[0] for c in cells),
            *(f for m in tools for f in m.tool_fields()),
            *NUMBER_KINDS,
        ]

        learnt: dict[str, Any] = {"kinds": list(dict.fromkeys(kinds)), "values": values}
        if absent := [column for column in config.open_columns if column not in kinds]:
            raise InputError(f"`open_columns` names {absent[0]!r}, which no table has.")
        if config.imply_values:
            learnt["lexicon"] = learn_lexicon(taggers(values), config.open_columns)

        texts, replies = [f" {word_for(cell.key)}" for cell in cells], []
        for tagger, dialogue in taggers(values, _lexicon(learnt)):
            texts += [
                f" {word_for(t.key)}"
                for message in dialogue.messages
                for t in tagger.utterance(message).tokens
            ]
            for reply in dialogue.replies():
                parts = split_at(f" {reply}", tagger.find(f" {reply}"))
                replies += [part.rstrip() for part in parts if isinstance(part, str)]
        tokenizer = build_tokenizer([*texts, *replies], config.min_word_count)
        roles = [f"<{role}>" for role in ROLES]
        add_markers(tokenizer, [SUMMARY, SEPARATOR, NOTHING, *roles, *map(column_marker, kinds)])

        processor = cls(tokenizer, config, kb, learnt)
        learnt["reply_tokens"] = sorted(
            {t for text in replies for t in processor._vocabulary.encode(text)}
        )
        processor._set_token_ids()
        config.decoder_start_token_id = tokenizer.bos_token_id
        config.num_kinds = len(learnt["kinds"]) + 1
        return processor

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.tokenizer, whole_words=True)

    @cached_property
    def _builder(self) -> TurnBuilder:
        return TurnBuilder(self.config, self._vocabulary, self.learnt["kinds"])

    @cached_property
    def _known_values(self) -> MentionFinder:
        return _finder(self.learnt["values"])

    @cached_property
    def _lexicon(self) -> Lexicon | None:
        return _lexicon(self.learnt)

    @cached_property
    def _words(self) -> ReplyWords:
        return ReplyWords(self._vocabulary, self.learnt["reply_tokens"])

    def _index(self, kb: KnowledgeBase) -> EntityTagger:
        require_key(kb, self.kb, self.config.ignored_columns)
        kb = match_headers(kb, self.learnt["kinds"], self.config.ignored_columns)
        return EntityTagger(kb, self.config.ignored_columns, self._known_values, self._lexicon)

    def describe(self) -> list[str]:
        names = [kind for kind in self.learnt["kinds"] if kind not in NUMBER_KINDS]
        return [f"Each table's first column names its rows. All are searched: {', '.join(names)}."]

    def examples(self, dialogues: Sequence[Dialogue]) -> list[Example]:
        examples = []
        for dialogue in dialogues:
            tagger = self._ground(dialogue.kb or self.kb)
            for history, reply in zip(dialogue.histories(), dialogue.replies(), strict=True):
                turn = self._builder.label(self._builder.build(history, tagger), reply)
                examples.append(
                    Example(
                        len(turn.history) + len(turn.memory),
                        partial(self._draw, turn),
                        any(link != NO_LINK for link in turn.links),
                    )
                )
        return examples

    def _draw(self, turn: Turn, rng: Any) -> Features:
        return {"turn": turn.masked(self.config, self._vocabulary.unknown, rng)}

    def collate(self, features: Sequence[Features]) -> Features:
        turns = [feature["turn"] for feature in features]
        tensors, positions = _tensors(turns, self._vocabulary.pad)
        links = [
            [NO_LINK if link == NO_LINK else places[link] for link in turn.links]
            for turn, places in zip(turns, positions, strict=True)
        ]
        labels = pad([turn.labels for turn in turns], IGNORED)
        return tensors | {"labels": labels, "link_labels": pad(links, NO_LINK)}

    def _encode(self, histories: Sequence[Sequence[Message]], tables: Sequence[Any]) -> Features:
        turns = [
            self._builder.build(h, tagger) for h, tagger in zip(histories, tables, strict=True)
        ]
        tensors, positions = _tensors(turns, self._vocabulary.pad)
        return tensors | {"turns": CmetTurns(turns, positions, self._vocabulary, self._words)}


@dataclass(frozen=True)
class CmetTurns:
    """A batch of conversations beside their tables. The processor hands it to `generate`."""

    turns: Sequence[Turn]
    positions: Sequence[Sequence[int]]  # of each turn's entities, in the packed memory
    vocabulary: Vocabulary
    words: ReplyWords

    def guard(self, context: CmetEncoderOutput) -> Callable[..., Tensor]:
        taggers = {turn.tagger for turn in self.turns}
        completions = {tagger: self.words.completions(tagger.search_keys) for tagger in taggers}
        tags = [set(turn.memory[:, columns.TAG].tolist()) - {NO_TAG} for turn in self.turns]
        required = [] if context.plan is None else planned_tags(context)
        by_turn = [completions[turn.tagger] for turn in self.turns]
        return FactGuard(self.words, by_turn, tags, required)

    def reply(self, item: int, ids: Sequence[int], links: Sequence[int]) -> Reply:
        turn = self.turns[item]
        entities = dict(zip(self.positions[item], turn.entities, strict=True))
        facts = {
            i: entities[link].fact for i, link in enumerate(links[: len(ids)]) if link != NO_LINK
        }
        return compose(self.vocabulary.fill(ids, facts), turn.tagger.kb)


def _lexicon(learnt: Mapping[str, Any]) -> Lexicon | None:
    return Lexicon.from_dict(learnt["lexicon"]) if "lexicon" in learnt else None


def _finder(values: Sequence[Sequence[str]]) -> MentionFinder:
    return MentionFinder((column, value) for column, value in values)


def _tensors(turns: Sequence[Turn], pad_token_id: int) -> tuple[Features, list[list[int]]]:
    rows = [turn.memory[:, columns.ROW] for turn in turns]
    width = max(_BLOCK_WIDTH, *(int(np.bincount(row).max()) for row in rows))
    positions = [pack(row, width) for row in rows]
    blocks = max(places[-1] for places in positions) // width + 1
    memory = np.tile([pad_token_id, 0, 0, 0, NO_TAG, PADDING_ROW], (len(turns), blocks * width, 1))
    history = np.tile([pad_token_id, 0, 0, 0], (len(turns), max(len(t.history) for t in turns), 1))
    for item, (turn, places) in enumerate(zip(turns, positions, strict=True)):
        memory[item, places] = turn.memory
        # Renumbered, so that a value's number can index the memory.
        memory[item, places, columns.VALUE] = np.unique(
            turn.memory[:, columns.VALUE], return_inverse=True
        )[1]
        history[item, : len(turn.history)] = turn.history
    said, known = torch.from_numpy(history), torch.from_numpy(memory).unflatten(1, (-1, width))
    tensors = {
        "input_ids": said[..., columns.WORD],
        "attention_mask": padding_mask([turn.history for turn in turns]),
        "input_kinds": said[..., columns.KIND],
        "input_features": _unpack_bits(said[..., columns.FEATURES]),
        "memory_ids": known[..., columns.WORD],
        "memory_kinds": known[..., columns.KIND],
        "memory_features": _unpack_bits(known[..., columns.FEATURES]),
        "memory_rows": known[..., columns.ROW],
        "memory_tags": known[..., columns.TAG],
        "memory_values": known[..., columns.VALUE],
    }
    return tensors, [places.tolist() for places in positions]


def _unpack_bits(features: Tensor) -> Tensor:
    return (features[..., None] >> torch.arange(FEATURE_COUNT) & 1).bool()
