"""`pipeline("kb-dialogue")`: conversations in, replies with their rows and citations out."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from torch.utils.data import Dataset
from transformers import Pipeline

from .data.dialogues import Message
from .data.replies import Reply
from .engine.scope import Scope
from .engine.snapshot import snapshot
from .engine.source import Source, database_url
from .errors import InputError
from .kb.knowledge_base import KnowledgeBase
from .kb.settings import SettingsSource, load_settings
from .models.common.processing import as_batch, as_kb, is_batch, is_table_list

TASK = "kb-dialogue"
_BATCH_SIZE = 32


class KbDialoguePipeline(Pipeline):
    """Takes a string, a list of messages, or a list of conversations. A generator or a
    `KeyDataset` of conversations gives an iterator.

    `kb=` swaps the table for one call; `settings=` says how to read such tables. `scope=` limits
    a call to some rows. Other keywords go to `generate`.
    A reply is a dict of `text`, `rows` and `citations`.
    """

    # The model brings its processor.
    _load_tokenizer = _load_processor = _load_image_processor = _load_feature_extractor = False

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
        return snapshot(self._kb.view()) if isinstance(self._kb, Source) else self._kb

    @kb.setter
    def kb(self, kb: Any) -> None:
        kb = Source(kb, self.settings) if database_url(kb) else kb
        self._kb = kb if kb is None or isinstance(kb, Source) else as_kb(kb, self.settings)

    def _tables(self, kb: Any, scope: Scope) -> Any:
        if kb is not None and not is_table_list(kb):
            kb = as_kb(kb, self.settings)
        if scope is None:
            return self.kb if kb is None else kb
        whole = next(each for each in (kb, self._kb, self.processor.kb) if each is not None)
        if is_table_list(whole):
            raise InputError("A scope limits one table or database, and not a list of them.")
        return snapshot((whole if isinstance(whole, Source) else _source_of(whole)).view(scope))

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


@lru_cache(4)
def _source_of(kb: KnowledgeBase) -> Source:
    return Source(kb)


def _items(source: Any) -> Iterator[Any]:
    if isinstance(source, Iterable):
        return iter(source)
    return (source[index] for index in range(len(source)))
