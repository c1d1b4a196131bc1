"""`pipeline("kb-dialogue")`: conversations in, replies with their rows and citations out."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from itertools import chain, islice
from numbers import Real
from typing import Any

from torch.utils.data import Dataset
from transformers import Pipeline

from .caching import RecentResults
from .data.dialogues import Message
from .data.replies import Reply
from .engine.engine import MAX_ROWS, Engine, check_max_rows
from .engine.scope import Scope
from .engine.snapshot import snapshot, whole_tables
from .engine.source import Source, database_url
from .errors import InputError
from .kb.knowledge_base import KnowledgeBase
from .kb.settings import SettingsSource, load_settings
from .models.common.processing import as_batch, as_kb, is_batch, is_table_list
from .models.parser.assistant import Assistant
from .models.parser.conversation import reply_to
from .models.parser.modeling import TableParserForDialogue

TASK = "kb-dialogue"
_BATCH_SIZE, _OPEN_SOURCES = 32, 8


class KbDialoguePipeline(Pipeline):
    """Takes a string, a list of messages, or a list of conversations. A generator or a
    `KeyDataset` of conversations gives an iterator.

    `kb=` swaps the table for one call; `settings=` says how to read such tables. `scope=` limits
    a call to some rows. Other keywords go to `generate`.
    A reply is a dict of `text`, `rows` and `citations`.
    """

    # The model brings its processor.
    _load_tokenizer = _load_processor = _load_image_processor = _load_feature_extractor = False

    def __new__(cls, model: Any = None, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(ParserPipeline if isinstance(model, TableParserForDialogue) else cls)

    def __init__(
        self,
        model: Any,
        processor: Any = None,
        kb: Any = None,
        settings: SettingsSource = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(model.eval(), processor=processor or model.processor, **kwargs)
        self.settings = None if settings is None else load_settings(settings)
        self.kb = kb

    @property
    def kb(self) -> KnowledgeBase | None:
        """A database's rows are copied again once they have changed."""
        return whole_tables(self._kb) if isinstance(self._kb, Source) else self._kb

    @kb.setter
    def kb(self, kb: Any) -> None:
        kb = Source(kb, self.settings) if database_url(kb) else kb
        self._kb = kb if kb is None or isinstance(kb, Source) else as_kb(kb, self.settings)

    def _tables(self, kb: Any, scope: Scope) -> Any:
        if kb is not None and not is_table_list(kb):
            kb = as_kb(kb, self.settings)
        if scope is None:
            return self.kb if kb is None else kb
        if is_table_list(kb):
            raise InputError("A scope limits one table or database, and not a list of them.")
        return snapshot((source_of(self) if kb is None else _over(kb)).view(scope))

    def _sanitize_parameters(
        self, generate_kwargs: Mapping[str, Any] | None = None, **kwargs: Any
    ) -> tuple[dict, dict, dict]:
        return {}, {**(generate_kwargs or {}), **kwargs}, {}

    def __call__(
        self,
        inputs: Any,
        kb: Any = None,
        batch_size: int | None = None,
        num_workers: int | None = None,
        scope: Scope = None,
        **kwargs: Any,
    ) -> Any:
        """The base class would pad single results together, and cannot batch their tables.

        `num_workers` changes nothing: a worker would spend longer on copying the table's index
        than it could save on reading messages.
        """
        kb = self._tables(kb, scope)
        size = batch_size or self._batch_size or _BATCH_SIZE
        options = self._forward_params | self._sanitize_parameters(**kwargs)[1]
        if isinstance(inputs, Iterator | Dataset):
            items = _items(inputs)
            first = list(islice(items, 1))
            if not first or not isinstance(first[0], Mapping | Message):
                return self._replies(chain(first, items), kb, size, options)
            inputs = [*first, *items]  # the messages of one conversation
        conversations = as_batch(inputs)
        if is_table_list(kb) and len(kb) != len(conversations):
            raise InputError(f"Got {len(kb)} tables for {len(conversations)} conversations.")
        replies = list(self._replies(iter(conversations), kb, size, options))
        return replies if is_batch(inputs) else replies[0]

    def _replies(
        self, conversations: Iterator[Any], kb: Any, size: int, options: dict[str, Any]
    ) -> Iterator[Any]:
        start = 0
        while batch := list(islice(conversations, size)):
            tables = kb[start : start + len(batch)] if is_table_list(kb) else kb
            found = self.run_single(batch, {"kb": tables}, options, {})
            each, start = len(found) // len(batch), start + len(batch)
            yield from (
                found if each == 1 else (found[i : i + each] for i in range(0, len(found), each))
            )

    def preprocess(self, conversations: Any, kb: Any = None) -> dict[str, Any]:
        return dict(self.processor(conversations, kb=kb))

    def _forward(self, inputs: dict[str, Any], **options: Any) -> list[Reply]:
        return self.model.generate(**inputs, **options | {"return_dict_in_generate": True}).replies

    def postprocess(self, replies: list[Reply]) -> list[Reply]:
        return replies

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """An ordinary checkpoint, with this pipeline's table. The base class would add its code."""
        model = copy.copy(self.model)
        model.processor = self.processor if self.kb is None else self.processor.with_kb(self.kb)
        model.save_pretrained(save_directory, **kwargs)


class ParserPipeline(KbDialoguePipeline):
    """What `KbDialoguePipeline` is for the parser, which has no table of its own.

    A call takes `max_rows` and `min_confidence`. `clock` gives the time from which "last month"
    is counted. A reply also has `status`, `result`, `query`, `sql`, `confidence` and `state`.
    """

    def __init__(self, *args: Any, clock: Callable[[], datetime] = datetime.now, **kwargs: Any):
        self.clock, self._open = clock, RecentResults(self._source, _OPEN_SOURCES)
        super().__init__(*args, **kwargs)

    @property
    def kb(self) -> KnowledgeBase | None:
        return self._kb and whole_tables(self._kb)

    @kb.setter
    def kb(self, kb: Any) -> None:
        self._kb: Any = None if kb is None else self._source(kb)

    def _source(self, kb: Any) -> Source:
        return kb if isinstance(kb, Source) else Source(kb, self.settings)

    def _tables(self, kb: Any, scope: Scope) -> Any:
        return self._kb if kb is None else kb

    def __call__(self, inputs: Any, *args: Any, scope: Scope = None, **kwargs: Any) -> Any:
        return super().__call__(inputs, *args, within=scope, **kwargs)

    def run_single(self, conversations: Any, tables: Any, options: Any, _: Any) -> list[Any]:
        kb, each = tables["kb"], len(conversations)
        sources = list(map(self._open, kb)) if is_table_list(kb) else [self._opened(kb)] * each
        pairs = zip(conversations, sources, strict=True)
        return [self._reply(messages, source, **options) for messages, source in pairs]

    def _opened(self, kb: Any) -> Source:
        if kb is None:
            raise InputError("The parser has no table of its own. Give one with `kb=`, or --kb.")
        is_reusable = isinstance(kb, str | os.PathLike | KnowledgeBase)
        return self._open(kb) if is_reusable else self._source(kb)

    def _reply(
        self,
        messages: Any,
        source: Source,
        within: Scope = None,
        max_rows: int = MAX_ROWS,
        min_confidence: float | None = None,
        **others: Any,
    ) -> Any:
        if others:
            raise InputError(f"The parser writes no text, so it does not take `{min(others)}`.")
        if not (
            min_confidence is None
            or (isinstance(min_confidence, Real) and 0 <= min_confidence <= 1)
        ):
            raise InputError("`min_confidence` must be a number from 0 to 1.")
        assistant = Assistant(self.model, Engine(source, clock=self.clock), min_confidence)
        return reply_to(assistant, messages, within, check_max_rows(max_rows))

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """The model alone. The table stays behind."""
        self.model.save_pretrained(save_directory, **kwargs)


def source_of(bot: KbDialoguePipeline) -> Source:
    """The one that it answers from when a call names no other."""
    kb = getattr(bot.processor, "kb", None) if bot._kb is None else bot._kb
    if not kb:
        raise InputError("This model has no table of its own. Give one with --kb.")
    return kb if isinstance(kb, Source) else _over(kb)


@lru_cache(4)
def _over(kb: KnowledgeBase) -> Source:
    return Source(kb)


def _items(source: Any) -> Iterator[Any]:
    if isinstance(source, Iterable):
        return iter(source)
    return (source[index] for index in range(len(source)))
