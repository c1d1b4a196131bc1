"""The paper's scheme: the entity is a whole row, and the reply spells its values out."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain

from ...data.dialogues import ROLES, Dialogue, Message
from ...data.replies import Fact, Reply, compose
from ...data.templates import Template, delex, relex, split_at, table_values
from ...errors import InputError
from ...kb.knowledge_base import KnowledgeBase
from ...kb.mentions import Mention, MentionFinder
from ...kb.schema import TableSchema
from ...kb.table import Row
from ...kb.text import value_key
from ...trie.entity_trie import EntityTrie
from ...trie.row_paths import column_marker, row_paths
from ..common.history import History, join_messages
from ..common.processing import IGNORED, Example, Features, pad
from ..common.vocabulary import Vocabulary
from .configuration import EcoConfig
from .scheme import ReplyStage, Search

NO_ROW = "<none>"


def markers(schemas: Sequence[TableSchema]) -> list[str]:
    columns = [column_marker(column) for schema in schemas for column in schema.columns]
    return [*(f"<{role}>" for role in ROLES), NO_ROW, *columns]


def vocabulary_texts(
    kb: KnowledgeBase, schemas: Sequence[TableSchema], dialogues: Sequence[Dialogue]
) -> Iterator[str]:
    finder = MentionFinder.from_kb(kb, schemas)
    for schema in schemas:
        cells = chain.from_iterable(map(kb.tables[schema.name].cells, schema.columns))
        yield from (f" {cell}" for cell in cells)
    yield from (f" {_respell(m.content, finder)}" for d in dialogues for m in d.messages)


def _respell(text: str, finder: MentionFinder) -> str:
    """Give values the table's spelling, so that a reply can copy them from the row."""
    parts = split_at(text, table_values(text, finder))
    return "".join(part if isinstance(part, str) else part.value for part in parts)


class RowScheme:
    """One knowledge base, ready for the paper's model."""

    def __init__(
        self,
        config: EcoConfig,
        vocabulary: Vocabulary,
        kb: KnowledgeBase,
        schemas: Sequence[TableSchema],
    ) -> None:
        self.config, self.vocabulary, self.kb, self.schemas = config, vocabulary, kb, schemas
        self.finder = MentionFinder.from_kb(kb, schemas)
        self.paths: dict[Row | None, list[int]] = {None: [vocabulary[NO_ROW]]}
        for schema in schemas:
            paths = row_paths(kb.tables[schema.name], schema.columns, vocabulary.tokenizer)
            self.paths |= {Row(schema.name, i): path for i, path in enumerate(paths) if path}
        self.trie = EntityTrie.from_sequences(list(self.paths.values()), vocabulary.eos)
        self._rows = list(self.paths)
        if self.trie.depth > config.max_positions // 2:
            longest = max(self.paths, key=lambda row: len(self.paths[row]))
            assert longest is not None
            raise InputError(
                f"Row {longest.position + 1} of table {longest.table!r} takes {self.trie.depth} "
                f"tokens; the limit is {config.max_positions // 2}. Ignore its longest column."
            )

    def history(self, messages: Sequence[Message]) -> History:
        """[C; U], leaving room for the longest entity."""
        newest = messages[-self.config.max_input_length :]
        encoded = [[self.vocabulary[f"<{m.role}>"], *self._encode(m.content)] for m in newest]
        room = self.trie.depth
        return join_messages(
            encoded, self.config.max_input_length - room, self.config.max_positions - room
        )

    def _encode(self, text: str) -> list[int]:
        return self.vocabulary.encode(f" {_respell(text, self.finder)}")

    def templates(self, dialogues: Sequence[Dialogue]) -> list[Template]:
        """D_tm (equation 1)."""
        templates = (delex(dialogue, self.kb, self.schemas, self.finder) for dialogue in dialogues)
        return [template for template in templates if template]

    def examples(self, dialogues: Sequence[Dialogue]) -> list[Example]:
        """D_fn (equation 3). D_au's rows are drawn when a batch asks for them."""
        examples = []
        if self.config.train_on_originals:
            for dialogue in dialogues:
                for position in dialogue.reply_positions():
                    features = self._features(dialogue, position, entity=[IGNORED])
                    examples.append(Example(_length(features), partial(_same, features), False))
        for template in self.templates(dialogues) if self.config.relex_repeats else ():
            for position in relex(template, random.Random(0))[0].reply_positions():
                draw = partial(self._relex, template, position)
                length = _length(draw(random.Random(0)))
                examples += [
                    Example(length, draw, template.has_placeholder(position))
                ] * self.config.relex_repeats
        return examples

    def _relex(self, template: Template, position: int, rng: random.Random) -> Features:
        dialogue, row = relex(template, rng)
        path = self.paths[row if template.has_placeholder(position) else None]
        return self._features(dialogue, position, entity=[*path, self.vocabulary.eos])

    def _features(self, dialogue: Dialogue, position: int, entity: list[int]) -> Features:
        reply = self._encode(dialogue.messages[position].content)
        return {
            "history": self.history(dialogue.messages[:position]),
            "entity_labels": entity,
            "labels": [*reply[: self.config.max_reply_length - 1], self.vocabulary.eos],
            "trie": self.trie,
        }

    @staticmethod
    def collate(features: Sequence[Features], vocabulary: Vocabulary) -> Features:
        return {"constraint": _batch_trie([feature["trie"] for feature in features])}

    @staticmethod
    def prepare(
        schemes: Sequence["RowScheme"], conversations: Sequence[Sequence[Message]]
    ) -> tuple[list[History], "RowTurns"]:
        histories = [s.history(m) for s, m in zip(schemes, conversations, strict=True)]
        return histories, RowTurns(schemes)

    def reply(self, entity: Sequence[int], written: Sequence[int]) -> Reply:
        """The decoder wrote the values itself: those that the generated row holds are cited."""
        number = int(self.trie.lookup(pad([[*entity, self.vocabulary.eos]], 0)))
        row = self._rows[number] if number >= 0 else None
        text = self.vocabulary.decode(written)
        if row is None:
            return compose([text], self.kb)
        columns = {value_key(cell): column for column, cell in self.kb.record(row).items()}

        def cite(mention: Mention) -> Fact:
            return Fact(text[mention.start : mention.end], "table", columns[mention.key], row)

        mentions = [m for m in self.finder.find(text) if m.columns and m.key in columns]
        parts = (p if isinstance(p, str) else cite(p) for p in split_at(text, mentions))
        return compose(parts, self.kb, [row])


@dataclass(frozen=True)
class RowTurns:
    schemes: Sequence[RowScheme]

    @cached_property
    def constraint(self) -> EntityTrie:
        return _batch_trie([scheme.trie for scheme in self.schemes])

    def choose_entities(self, search: Search) -> ReplyStage:
        paths = search(self.constraint)
        return ReplyStage(
            paths,
            [()] * len(paths),
            [],
            lambda item, ids: self.schemes[item].reply(paths[item], ids),
        )


def _batch_trie(tries: Sequence[EntityTrie]) -> EntityTrie:
    return tries[0] if len(set(tries)) == 1 else EntityTrie.stack(tries)


def _length(features: Features) -> int:
    """Most histories are cut to one length, which leaves the replies to cause the padding."""
    return len(features["history"].tokens) + len(features["labels"])


def _same(features: Features, rng: random.Random) -> Features:
    return features
