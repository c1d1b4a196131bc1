"""The query scheme's two directions: labelled turns to features, and choices to a reply."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ....data.dialogues import Dialogue, Message
from ....data.replies import Reply, compose
from ....kb.knowledge_base import KnowledgeBase
from ....kb.schema import TableSchema
from ....trie.entity_trie import EntityTrie
from ....trie.menu import Menu
from ...common.guard import FactGuard, ReplyWords
from ...common.history import History, drop_words, join_messages
from ...common.processing import IGNORED, Example, Features, pad
from ...common.vocabulary import Vocabulary
from ..configuration import EcoConfig
from ..scheme import ReplyStage, Search
from . import tokens
from .act_labels import label_acts
from .encoder_input import message_sketch
from .labels import LabelledTurn, Labeller
from .paths import TurnPaths
from .plans import Plan, Planner
from .statistics import CorpusStatistics
from .tracking import TrackedDialogue, Tracker


class QueryScheme:
    """One knowledge base, ready for queries."""

    def __init__(
        self,
        config: EcoConfig,
        vocabulary: Vocabulary,
        kb: KnowledgeBase,
        schemas: Sequence[TableSchema],
        statistics: CorpusStatistics,
        words: ReplyWords,
    ) -> None:
        self.config, self.vocabulary, self.kb, self.words = config, vocabulary, kb, words
        self.tracker = Tracker(kb, schemas, statistics, bool(config.computes))
        self.planner = Planner(self.tracker)
        self._markers = set(vocabulary.markers.values())

    @cached_property
    def completions(self) -> dict[str, list[int]]:
        return self.words.completions(self.tracker.finder.search_keys)

    def history(self, tracked: TrackedDialogue) -> History:
        sketches = (message_sketch(m, tracked, self.tracker) for m in tracked.messages)
        messages = [self.vocabulary.encode_sketch(sketch) for sketch in sketches]
        limit = self.config.max_positions * 3 // 4  # the rest is for the entity
        return join_messages(messages, self.config.max_input_length, limit)

    def entity(self, plan: Plan, tracked: TrackedDialogue) -> list[int]:
        ids = self.vocabulary.encode_sketch(tokens.entity_sketch(plan, tracked, self.tracker))
        return ids[: self.config.max_positions // 4 - 1]

    def paths(self, tracked: TrackedDialogue) -> TurnPaths:
        return TurnPaths(self.planner, self.vocabulary, tracked)

    def examples(self, dialogues: Sequence[Dialogue]) -> list[Example]:
        labeller, examples = Labeller(self.planner), []
        for dialogue in dialogues:
            turns = (
                label_acts(self.planner, dialogue) if dialogue.acts else labeller.label(dialogue)
            )
            share = self.config.synthetic_reply_share if dialogue.acts else 1
            examples += [
                Example(
                    len(f["history"].tokens),
                    partial(self._draw, f, share),
                    bool(f["statement_ids"]),
                )
                for f in map(self._features, turns)
            ]
        return examples

    def _features(self, labelled: LabelledTurn) -> Features:
        tracked, plan, sketch = labelled
        turn, encode, eos = self.paths(tracked), self.vocabulary.encode_sketch, self.vocabulary.eos
        counts = encode(tokens.result_markers(plan.result))
        handles = encode([tokens.handle_marker(handle) for handle in plan.result.choices])
        handle = self.vocabulary[tokens.handle_marker(plan.handle)]
        menu = [*turn.menu(), *([count] for count in counts), handles]
        path, labels = [*turn.spell(plan.query), *counts, handle], [IGNORED]
        if sketch:
            statements = turn.statements(plan)
            menu += statements.values()
            path += [options[column in plan.stated] for column, options in statements.items()]
            labels = [*encode(sketch)[: self.config.max_reply_length - 1], eos]
        return {
            "history": self.history(tracked),
            "menu": menu,
            "entity_labels": [*path, eos],
            "entity_input_ids": [*self.entity(plan, tracked), eos],
            "statement_ids": turn.required_slots(plan),
            "labels": labels,
        }

    def _draw(self, features: Features, reply_share: float, rng: random.Random) -> Features:
        rate, unknown = self.config.word_dropout, self.vocabulary.unknown
        history = features["history"]
        dropped = drop_words(history.tokens, rate, self._markers, unknown, rng)
        if reply_share < 1 and rng.random() >= reply_share:
            features = features | {"labels": [IGNORED], "entity_input_ids": [self.vocabulary.eos]}
        return features | {"history": history._replace(tokens=dropped)}

    @staticmethod
    def collate(features: Sequence[Features], vocabulary: Vocabulary) -> Features:
        return {
            "constraint": Menu.from_options([f["menu"] for f in features], vocabulary.eos),
            "entity_input_ids": pad([f["entity_input_ids"] for f in features], vocabulary.pad),
            "statement_ids": pad([f["statement_ids"] for f in features], vocabulary.pad),
        }

    @staticmethod
    def prepare(
        schemes: Sequence["QueryScheme"], conversations: Sequence[Sequence[Message]]
    ) -> tuple[list[History], "QueryTurns"]:
        turns = [s.paths(s.tracker.read(m)) for s, m in zip(schemes, conversations, strict=True)]
        histories = [s.history(turn.tracked) for s, turn in zip(schemes, turns, strict=True)]
        return histories, QueryTurns(schemes, turns)


@dataclass(frozen=True)
class QueryTurns:
    schemes: Sequence[QueryScheme]
    turns: Sequence[TurnPaths]

    @cached_property
    def constraint(self) -> Menu:
        return Menu.from_options([turn.menu() for turn in self.turns], self._vocabulary.eos)

    @property
    def _vocabulary(self) -> Vocabulary:
        return self.schemes[0].vocabulary

    def choose_plans(self, search: Search) -> list[Plan]:
        queries = search(self.constraint)
        legal = [turn.plans(query) for turn, query in zip(self.turns, queries, strict=True)]
        paths = search(
            EntityTrie.from_groups([list(plans) for plans in legal], self._vocabulary.eos)
        )
        plans = [plans[tuple(path)] for plans, path in zip(legal, paths, strict=True)]
        return self._choose_statements(search, plans, paths)

    def _choose_statements(
        self, search: Search, plans: Sequence[Plan], paths: Sequence[Sequence[int]]
    ) -> list[Plan]:
        statements = [turn.statements(plan) for turn, plan in zip(self.turns, plans, strict=True)]
        menus = [
            [*([t] for t in path), *s.values()] for path, s in zip(paths, statements, strict=True)
        ]
        chosen = search(Menu.from_options(menus, self._vocabulary.eos))
        return [
            replace(
                plan, stated=[c for c, (_, state) in options.items() if state in whole[len(path) :]]
            )
            for plan, options, path, whole in zip(plans, statements, paths, chosen, strict=True)
        ]

    def choose_entities(self, search: Search) -> ReplyStage:
        planned = list(zip(self.schemes, self.turns, self.choose_plans(search), strict=True))
        entities = [scheme.entity(plan, turn.tracked) for scheme, turn, plan in planned]
        required = [turn.required_slots(plan) for _, turn, plan in planned]
        fillings = [turn.fillings(plan) for _, turn, plan in planned]

        def reply(item: int, ids: Sequence[int]) -> Reply:
            filled = {at: fillings[item][i] for at, i in enumerate(ids) if i in fillings[item]}
            return compose(self._vocabulary.fill(ids, filled), self.schemes[item].kb)

        completions = [scheme.completions for scheme in self.schemes]
        has_matches = [plan.withholds_matches(turn.tracked) for _, turn, plan in planned]
        guard = FactGuard(self.schemes[0].words, completions, fillings, required, has_matches)
        return ReplyStage(entities, required, [guard], reply)
