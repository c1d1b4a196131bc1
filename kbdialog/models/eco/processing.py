"""Conversations and tables to ECO's tensors."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import groupby
from typing import Any, Self

from transformers import AutoConfig, AutoTokenizer

from ...data.dialogues import Dialogue, Message
from ...errors import InputError
from ...kb.knowledge_base import KnowledgeBase
from ...kb.schema import TableSchema, conform
from ..common.guard import ReplyWords
from ..common.history import History
from ..common.processing import IGNORED, DialogueProcessor, Example, Features, pad, padding_mask
from ..common.vocabulary import Vocabulary, add_markers, build_tokenizer
from . import rows
from .configuration import EcoConfig
from .query import learning, tokens
from .query.scheme import QueryScheme
from .query.statistics import CorpusStatistics


class EcoProcessor(DialogueProcessor):
    """Spells entities as the paper does (`rows`) or as queries (`query`), as the config says."""

    config_class = EcoConfig
    config: EcoConfig

    def __init__(
        self, tokenizer: Any, config: EcoConfig, kb: KnowledgeBase, learnt: dict[str, Any]
    ) -> None:
        if config.query_first and config.computes is None:  # format 1 stores it in `learnt`
            config.computes = learnt["lexicon"]["computes"]
        super().__init__(tokenizer, config, kb, learnt)

    @classmethod
    def fit(cls, config: EcoConfig, kb: KnowledgeBase, dialogues: Sequence[Dialogue]) -> Self:
        if not len(kb):
            raise InputError("ECO needs one table for all dialogues. For a table each, use CMET.")
        schemas = config.infer_schemas(kb)
        learnt: dict[str, Any] = {"schemas": [asdict(schema) for schema in schemas]}
        if config.query_first:
            config.computes = _computes(config, dialogues)
            statistics, texts, replies = learning.learn(config, kb, schemas, dialogues)
            learnt["lexicon"] = asdict(statistics) | {"computes": config.computes}
        else:
            texts = list(rows.vocabulary_texts(kb, schemas, dialogues))

        if config.pretrained:
            tokenizer = AutoTokenizer.from_pretrained(config.pretrained)
            config.backbone = backbone = AutoConfig.from_pretrained(config.pretrained)
            config.vocab_size = backbone.vocab_size
            config.decoder_start_token_id = backbone.decoder_start_token_id
        else:
            tokenizer = build_tokenizer(texts, config.min_word_count)
            config.decoder_start_token_id = tokenizer.bos_token_id
        processor = cls(tokenizer, config, kb, learnt)
        add_markers(tokenizer, processor._markers())
        processor._set_token_ids()
        if config.query_first:
            encode = processor._vocabulary.encode
            learnt["reply_tokens"] = sorted({token for text in replies for token in encode(text)})
        return processor

    def _markers(self) -> Sequence[str]:
        if self.config.query_first:
            statistics = CorpusStatistics.from_dict(self.learnt["lexicon"])
            return tokens.markers(self.schemas, statistics, bool(self.config.computes))
        return rows.markers(self.schemas)

    def marker_spellings(self) -> dict[int, list[int]]:
        """Each marker's token, and the tokens of its words: `[name]` is spelt "name"."""
        vocabulary = self._vocabulary
        spellings = {vocabulary[m]: vocabulary.encode(f" {m[1:-1]}") for m in self._markers()}
        return {marker: spelling for marker, spelling in spellings.items() if spelling}

    @cached_property
    def schemas(self) -> list[TableSchema]:
        return [TableSchema(**schema) for schema in self.learnt["schemas"]]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        whole_words = self.config.query_first and not self.config.pretrained
        return Vocabulary(self.tokenizer, whole_words)

    @cached_property
    def _query_parts(self) -> tuple[CorpusStatistics, ReplyWords]:
        words = ReplyWords(self._vocabulary, self.learnt["reply_tokens"])
        return CorpusStatistics.from_dict(self.learnt["lexicon"]), words

    @property
    def _scheme_class(self) -> Any:
        return QueryScheme if self.config.query_first else rows.RowScheme

    def _index(self, kb: KnowledgeBase) -> Any:
        is_own = kb is self.kb and all(schema.fits(kb) for schema in self.schemas)
        kb = kb if is_own else conform(kb, self.schemas, self.config.ignored_columns)
        parts = self._query_parts if self.config.query_first else ()
        return self._scheme_class(self.config, self._vocabulary, kb, self.schemas, *parts)

    def count_templates(self, dialogues: Sequence[Dialogue]) -> int:
        """How many of `dialogues` DELEX can turn into templates."""
        scheme = rows.RowScheme(self.config, self._vocabulary, self.kb, self.schemas)
        return len(scheme.templates(dialogues))

    def describe(self) -> list[str]:
        return [schema.describe() for schema in self.schemas]

    def examples(self, dialogues: Sequence[Dialogue]) -> list[Example]:
        groups = groupby(dialogues, lambda dialogue: dialogue.kb or self.kb)
        return [e for kb, group in groups for e in self._ground(kb).examples(list(group))]

    def collate(self, features: Sequence[Features]) -> Features:
        return {
            **self._history_tensors([feature["history"] for feature in features]),
            "labels": pad([feature["labels"] for feature in features], IGNORED),
            "entity_labels": pad([feature["entity_labels"] for feature in features], IGNORED),
            **self._scheme_class.collate(features, self._vocabulary),
        }

    def _encode(self, histories: Sequence[Sequence[Message]], tables: Sequence[Any]) -> Features:
        encoded, turns = self._scheme_class.prepare(tables, histories)
        return {**self._history_tensors(encoded), "turns": turns}

    def _history_tensors(self, histories: Sequence[History]) -> Features:
        tokens = [history.tokens for history in histories]
        return {
            "input_ids": pad(tokens, self._vocabulary.pad),
            "attention_mask": padding_mask(tokens),
            "message_ages": pad([history.ages for history in histories], 0),
        }


def _computes(config: EcoConfig, dialogues: Sequence[Dialogue]) -> bool:
    has_synthetic = any(dialogue.acts for dialogue in dialogues)
    if has_synthetic and config.computes is False:
        raise InputError("ECO cannot learn from synthetic dialogues with `computes = false`.")
    return bool(config.computes) or has_synthetic
