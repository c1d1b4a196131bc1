"""The query scheme's two directions: labelled turns to features, and choices to a reply."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ....data.dialogues import Dialogue, Message
from ....data.replies import Fact, Reply, compose
from ....kb.schema import TableSchema
from ....kb.table import KnowledgeBase
from ....trie.entity_trie import EntityTrie
from ....trie.menu import Menu
from ...guard import FactGuard, ReplyWords
from ...history import History, drop_words, join_messages
from ...processing import IGNORED, Example, Features, pad
from ...vocabulary import Vocabulary
from ..configuration import EcoConfig
from ..scheme import ReplyStage, Search
from . import slots, tokens
from .labels import LabelledTurn, Labeller
from .lexicon import Lexicon
from .plans import Plan, Planner, Query
from .reading import Reader, Reading


class QueryScheme:
    """One knowledge base, ready for queries.

    The entity decoder's path is `table ([column] value)* matches unseen row statement*`. It
    chooses the table, each value, the row, and whether to state each of the row's columns. The
    rest is forced, the two counts by the table.
    """

    def __init__(
        self,
        config: EcoConfig,
        vocabulary: Vocabulary,
        kb: KnowledgeBase,
        schemas: Sequence[TableSchema],
        lexicon: Lexicon,
        words: ReplyWords,
    ) -> None:
        self.config, self.vocabulary, self.kb, self.words = config, vocabulary, kb, words
        self.reader = Reader(kb, schemas, lexicon)
        self.planner = Planner(self.reader)
        # With several tables, a turn may concern none of them.
        self.tables: list[str | None] = [*kb.tables, None] if len(kb.tables) > 1 else [*kb.tables]
        self._markers = set(vocabulary.markers.values())

    @cached_property
    def completions(self) -> dict[str, list[int]]:
        return self.words.completions(self.reader.finder.keys)

    def history(self, reading: Reading) -> History:
        sketches = (tokens.message_sketch(m, reading, self.reader) for m in reading.messages)
        messages = [self.vocabulary.encode_sketch(sketch) for sketch in sketches]
        limit = self.config.max_positions * 3 // 4  # the rest is for the entity
        return join_messages(messages, self.config.max_input_length, limit)

    def entity(self, plan: Plan, reading: Reading) -> list[int]:
        ids = self.vocabulary.encode_sketch(tokens.entity_sketch(plan, reading, self.reader))
        return ids[: self.config.max_positions // 4 - 1]

    def statement_ids(self, plan: Plan) -> list[int]:
        return [self.vocabulary[slots.cell_slot(0, column)] for column in plan.stated]

    def examples(self, dialogues: Sequence[Dialogue]) -> list[Example]:
        labeller = Labeller(self.planner)
        features = [
            self._features(turn) for dialogue in dialogues for turn in labeller.label(dialogue)
        ]
        return [
            Example(len(f["history"].tokens), partial(self._draw, f), bool(f["statement_ids"]))
            for f in features
        ]

    def _features(self, labelled: LabelledTurn) -> Features:
        reading, plan, sketch = labelled
        turn, encode, eos = _Turn(self, reading), self.vocabulary.encode_sketch, self.vocabulary.eos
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
            "history": self.history(reading),
            "menu": menu,
            "entity_labels": [*path, eos],
            "entity_input_ids": [*self.entity(plan, reading), eos],
            "statement_ids": self.statement_ids(plan),
            "labels": labels,
        }

    def _draw(self, features: Features, rng: random.Random) -> Features:
        rate, unknown = self.config.word_dropout, self.vocabulary.unknown
        history = features["history"]
        dropped = drop_words(history.tokens, rate, self._markers, unknown, rng)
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
        turns = [_Turn(s, s.reader.read(m)) for s, m in zip(schemes, conversations, strict=True)]
        return [turn.scheme.history(turn.reading) for turn in turns], QueryTurns(turns)


class _Turn:
    """Translates between one conversation's queries and their tokens."""

    def __init__(self, scheme: QueryScheme, reading: Reading) -> None:
        self.scheme, self.reading, self._ids = scheme, reading, scheme.vocabulary
        self._tables = {self._ids[tokens.table_marker(table)]: table for table in scheme.tables}
        self._options = {
            column: {self._ids[tokens.option_marker(option)]: option for option in (None, *options)}
            for column, options in scheme.planner.options(reading).items()
        }

    def menu(self) -> list[list[int]]:
        menu = [list(self._tables)]
        for column, options in self._options.items():
            menu += [[self._ids[slots.cell_slot(0, column)]], list(options)]
        return menu

    def spell(self, query: Query) -> list[int]:
        markers = [tokens.table_marker(query.table)]
        for column in self._options:
            markers += [slots.cell_slot(0, column), tokens.option_marker(query.options.get(column))]
        return self._ids.encode_sketch(markers)

    def statements(self, plan: Plan) -> dict[str, list[int]]:
        """For each column that has a value to give: the tokens for omitting and for stating it."""
        facts = slots.facts(plan, self.reading, self.scheme.reader)
        columns = self.scheme.planner.schemas[plan.query.table].columns if plan.query.table else []
        return {
            column: [self._ids[tokens.statement_marker(column, choice)] for choice in (False, True)]
            for column in columns
            if slots.cell_slot(0, column) in facts
        }

    def facts(self, plan: Plan) -> dict[int, Fact]:
        """The slots that the reply may write: all that have a fact, less the columns omitted."""
        omitted = {slots.cell_slot(0, c) for c in self.statements(plan) if c not in plan.stated}
        facts = slots.facts(plan, self.reading, self.scheme.reader)
        return {
            self._ids[s]: f for s, f in facts.items() if s in self._ids.markers and s not in omitted
        }

    def plans(self, path: Sequence[int]) -> dict[tuple[int, ...], Plan]:
        """Run the query that `path` spells. Each way to finish the path is a plan."""
        table = self._tables[path[0]]
        searched = self.scheme.planner.schemas[table].searched if table else []
        chosen = {
            c: self._options[c][token] for c, token in zip(self._options, path[2::2], strict=True)
        }
        query = Query(
            table, {c: option for c, option in chosen.items() if option and c in searched}
        )
        result = self.scheme.planner.run(query, self.reading)
        prefix = [*self.spell(query), *self._ids.encode_sketch(tokens.result_markers(result))]
        return {
            (*prefix, self._ids[tokens.handle_marker(handle)]): Plan(query, result, handle, rows)
            for handle, rows in result.choices.items()
        }


@dataclass(frozen=True)
class QueryTurns:
    turns: Sequence[_Turn]

    @cached_property
    def constraint(self) -> Menu:
        return Menu.from_options([turn.menu() for turn in self.turns], self._vocabulary.eos)

    @property
    def _vocabulary(self) -> Vocabulary:
        return self.turns[0].scheme.vocabulary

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
        planned = list(zip(self.turns, self.choose_plans(search), strict=True))
        entities = [turn.scheme.entity(plan, turn.reading) for turn, plan in planned]
        statements = [turn.scheme.statement_ids(plan) for turn, plan in planned]
        facts = [turn.facts(plan) for turn, plan in planned]

        def reply(item: int, ids: Sequence[int]) -> Reply:
            filled = {place: facts[item][i] for place, i in enumerate(ids) if i in facts[item]}
            return compose(self._vocabulary.fill(ids, filled), self.turns[item].scheme.kb)

        completions = [turn.scheme.completions for turn in self.turns]
        guard = FactGuard(self.turns[0].scheme.words, completions, facts, statements)
        return ReplyStage(entities, statements, [guard], reply)
