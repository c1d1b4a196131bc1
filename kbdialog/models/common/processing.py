"""What both models' processors do alike: take conversations, and travel with their table."""

import json
import os
import random
from collections.abc import Callable, Mapping, Sequence, Sized
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import torch
from torch import Tensor
from transformers import AutoTokenizer, BatchFeature, PreTrainedTokenizerBase, ProcessorMixin

from ...caching import RecentResults
from ...data.dialogues import Dialogue, Message, parse_kb, parse_messages
from ...engine.snapshot import read_whole
from ...errors import InputError
from ...kb.knowledge_base import KnowledgeBase
from ...kb.settings import SettingsSource
from .checkpoints import (
    check_fingerprint,
    fingerprint,
    hub_options,
    read_checkpoint_file,
    take_upload_options,
    writing_to,
)
from .configuration import DialogueConfig

IGNORED = -100  # a label that no loss counts
KB_NAME = "kb.json"
STATE_NAME = "processor_config.json"
# What a tokenizer's callers ask for, and this processor always does.
_ALWAYS_DONE = {"padding": (True, "longest"), "truncation": (True,)}

Features = dict[str, Any]


class Example(NamedTuple):
    """One training turn. `draw` makes it afresh for each batch, with its own random numbers."""

    length: int
    draw: Callable[[random.Random], Features]
    is_matched: bool  # whether matching found a value in its reply to learn from


class DialogueProcessor(ProcessorMixin):
    """Turns conversations into a model's inputs. It holds the tokenizer and the table."""

    config_class: ClassVar[type[DialogueConfig]]
    model_input_names = ["input_ids", "attention_mask"]

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        config: DialogueConfig,
        kb: KnowledgeBase,
        learnt: dict[str, Any],
    ) -> None:
        """`learnt` is what `fit` took from the training data, as JSON."""
        super().__init__(tokenizer)
        self.config = config
        self.kb = kb
        self.learnt = learnt
        # Indexing a table is the slow part of a turn, so the last few are kept.
        self._ground = RecentResults(self._index, 4)

    @classmethod
    def fit(cls, config: Any, kb: KnowledgeBase, dialogues: Sequence[Dialogue]) -> Self:
        """Learn the vocabulary from training dialogues, and record its size in `config`."""
        raise NotImplementedError

    def describe(self) -> list[str]:
        """What the columns are taken to be for."""
        raise NotImplementedError

    def examples(self, dialogues: Sequence[Dialogue]) -> list[Example]:
        raise NotImplementedError

    def collate(self, features: Sequence[Features]) -> Features:
        """Drawn examples as one batch for `forward`."""
        raise NotImplementedError

    def _index(self, kb: KnowledgeBase) -> Any:
        raise NotImplementedError

    def _encode(self, histories: Sequence[Sequence[Message]], tables: Sequence[Any]) -> Features:
        raise NotImplementedError

    def __call__(
        self,
        messages: Any = None,
        kb: Any = None,
        return_tensors: str = "pt",
        *,
        text: Any = None,
        **options: Any,
    ) -> BatchFeature:
        """The inputs of `generate`, for one conversation or a list of them.

        A conversation is a string or a list of messages. `kb` replaces the table for this call:
        one table for all conversations, or a list with a `KnowledgeBase` for each.
        `text` is Transformers' name for `messages`.
        """
        if (messages is None) == (text is None):
            raise InputError("Give the conversations once, as `messages` or as `text`.")
        messages = text if messages is None else messages
        for name, value in options.items():
            if value is not None and value not in _ALWAYS_DONE.get(name, ()):
                raise InputError(
                    f"The processor does not take `{name}={value!r}`. It pads to the longest "
                    "conversation, and drops old messages to fit `config.max_input_length`."
                )
        if return_tensors != "pt":
            raise InputError('The models run on PyTorch; pass return_tensors="pt".')
        histories = [_history(conversation) for conversation in as_batch(messages)]
        kbs = kb if is_table_list(kb) else [self.kb if kb is None else as_kb(kb)] * len(histories)
        if len(kbs) != len(histories):
            raise InputError(f"Got {len(kbs)} tables for {len(histories)} conversations.")
        tables = {id(kb): self._ground(kb) for kb in {id(kb): kb for kb in kbs}.values()}
        return BatchFeature(self._encode(histories, [tables[id(kb)] for kb in kbs]))

    def _set_token_ids(self) -> None:
        self.config.vocab_size = max(self.config.vocab_size, len(self.tokenizer))
        self.config.pad_token_id = self.tokenizer.pad_token_id
        self.config.eos_token_id = self.tokenizer.eos_token_id

    def to_dict(self) -> dict[str, Any]:
        return {
            "processor_class": type(self).__name__,
            "config": self.config.to_dict(),
            "learnt": self.learnt,
            "vocabulary_fingerprint": fingerprint(self.tokenizer.get_vocab()),
        }

    def fingerprint(self) -> str:
        """Of all that gives the network's inputs and outputs their meaning."""
        return fingerprint([self.tokenizer.get_vocab(), self.learnt])

    def with_kb(self, kb: KnowledgeBase) -> Self:
        """The same processor, with another table as its own."""
        return type(self)(self.tokenizer, self.config, self._ground(kb).kb, self.learnt)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> Any:
        folder = Path(save_directory)
        upload = take_upload_options(folder, kwargs)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / KB_NAME).write_text(json.dumps(self.kb.to_dict()), encoding="utf-8")
        with writing_to(folder):
            saved = super().save_pretrained(str(folder), **kwargs)
        if upload:
            self.push_to_hub(**upload)
        return saved

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, **kwargs: Any) -> Self:
        name = str(pretrained_model_name_or_path)
        options = hub_options(kwargs)
        read = partial(read_checkpoint_file, name, **options)
        filename = STATE_NAME
        try:
            state = read(filename)
            config, learnt = cls.config_class.from_dict(state["config"]), state["learnt"]
            kb = KnowledgeBase.from_dict(read(filename := KB_NAME))
            read("tokenizer_config.json")
            read(filename := "tokenizer.json")
            tokenizer = AutoTokenizer.from_pretrained(name, config=config, **options)
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{filename} of checkpoint {name} is missing or damaged.") from error
        stored, found = state.get("vocabulary_fingerprint"), fingerprint(tokenizer.get_vocab())
        check_fingerprint(stored, found, name, f"tokenizer.json and {STATE_NAME}")
        return cls(tokenizer, config, kb, learnt)


def is_batch(messages: Any) -> bool:
    is_sequence = isinstance(messages, Sequence) and not isinstance(messages, str)
    return is_sequence and bool(messages) and not isinstance(messages[0], Mapping | Message)


def as_batch(messages: Any) -> Sequence[Any]:
    return messages if is_batch(messages) else [messages]


def is_table_list(kb: Any) -> bool:
    return isinstance(kb, list) and bool(kb) and isinstance(kb[0], KnowledgeBase)


def as_kb(kb: Any, settings: SettingsSource = None) -> KnowledgeBase:
    """A table as the `kb` argument takes it: a file, a database, records or a `KnowledgeBase`."""
    if isinstance(kb, str | os.PathLike):
        return read_whole([kb], settings)
    if isinstance(kb, KnowledgeBase):
        return kb
    if settings is not None or not isinstance(kb, list):
        return KnowledgeBase.from_records(kb, settings=settings)
    return parse_kb(kb) or KnowledgeBase()


def pad(sequences: Sequence[Sequence[int]], value: int) -> Tensor:
    width = max(map(len, sequences))
    rows = [[*sequence, *[value] * (width - len(sequence))] for sequence in sequences]
    return torch.tensor(rows, dtype=torch.long)


def padding_mask(sequences: Sequence[Sized]) -> Tensor:
    lengths = torch.tensor([len(sequence) for sequence in sequences])
    return (torch.arange(int(lengths.max())) < lengths[:, None]).long()


def _history(conversation: Any) -> list[Message]:
    messages = parse_messages(conversation)
    if not messages or messages[-1].role == "assistant":
        raise InputError("The last message must be the user's, or a tool's.")
    return messages
