"""`TableParserProcessor`: the linker as a Transformers processor."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer, BatchFeature, BertConfig, BertModel, ProcessorMixin
from transformers.utils import cached_file

from ...engine.source import Source
from ...engine.state import State
from ...errors import InputError
from ..common.checkpoints import (
    check_fingerprint,
    fingerprint,
    hub_options,
    read_checkpoint_file,
    take_upload_options,
    writing_to,
)
from .bert import SIZES, Bert
from .configuration import TableParserConfig
from .delta import check_base, downloading
from .features import collate
from .linker import Linker
from .linking.catalog import Catalog
from .pieces import Pieces

BASE_NAME = "base_encoder.safetensors"


class TableParserProcessor(Linker, ProcessorMixin):
    def __init__(self, tokenizer: Any, config: TableParserConfig, base: Bert) -> None:
        ProcessorMixin.__init__(self, tokenizer)
        Linker.__init__(self, Pieces(tokenizer.backend_tokenizer.to_str()), config, base)

    @classmethod
    def from_config(cls, config: TableParserConfig) -> Self:
        """Over `config.pretrained`, whose settings it records in `config`."""
        base, tokenizer = _load_base(config.pretrained)
        if base.config.hidden_act != "gelu":
            raise InputError(f"{config.pretrained} uses {base.config.hidden_act}, and not gelu.")
        settings = {name: getattr(base.config, name) for name in SIZES}
        dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
        config.encoder = dropout | config.encoder | settings
        config.vocabulary_fingerprint = fingerprint(tokenizer.get_vocab())
        return cls(tokenizer, config, Bert.holding(config.encoder, base.state_dict()))

    def __call__(self, text: str | Sequence[str], kb: Any, state: Any = None) -> BatchFeature:
        """The inputs of `forward`, for one message or several, each after the same `state`."""
        messages = [text] if isinstance(text, str) else text
        if not all(map(self.fits, messages)):
            raise InputError(f"A message has over {self.config.max_message_length} tokens.")
        catalog = Catalog.of((kb if isinstance(kb, Source) else Source(kb)).view())
        state = State() if state is None else State.from_json(state)
        return BatchFeature(
            collate([self.link(m, catalog, state).encoding.arrays for m in messages])
        )

    def to_dict(self) -> dict[str, Any]:
        return {"processor_class": type(self).__name__}

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> Any:
        folder = Path(save_directory)
        upload = take_upload_options(folder, kwargs)
        with writing_to(folder):
            saved = super().save_pretrained(str(folder), **kwargs)
            self.config.save_pretrained(folder)
            save_file(self.meanings.encoder.state_dict(), folder / BASE_NAME)
        if upload:
            self.push_to_hub(**upload)
        return saved

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, **kwargs: Any) -> Self:
        name, options = str(pretrained_model_name_or_path), hub_options(kwargs)
        config = TableParserConfig.from_dict(read_checkpoint_file(name, "config.json", **options))
        if config.base_fingerprint is None:
            base, tokenizer = _read_base(name, config, options)
        else:
            local = {
                key: options[key] for key in ("cache_dir", "local_files_only") if key in options
            }
            stock, tokenizer = _load_base(config.pretrained, **local)
            base = Bert.holding(config.encoder, stock.state_dict())
        processor = cls(tokenizer, config, base)
        check_base(config, processor.base_weights(), name)
        found = fingerprint(tokenizer.get_vocab())
        check_fingerprint(
            config.vocabulary_fingerprint, found, name, "tokenizer.json and config.json"
        )
        return processor


def _load_base(name: str, **options: Any) -> tuple[Any, Any]:
    with downloading(name):
        tokenizer = AutoTokenizer.from_pretrained(name, split_special_tokens=True, **options)
        return BertModel.from_pretrained(name, use_safetensors=True, **options), tokenizer


def _read_base(name: str, config: TableParserConfig, options: dict[str, Any]) -> tuple[Any, Any]:
    read_checkpoint_file(name, "tokenizer.json", **options)
    try:
        tokenizer = AutoTokenizer.from_pretrained(
            name, config=BertConfig(), split_special_tokens=True, **options
        )
        base = Bert.holding(config.encoder, load_file(cached_file(name, BASE_NAME, **options)))
    except (OSError, KeyError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"{BASE_NAME} or the tokenizer of checkpoint {name} is missing or damaged."
        ) from error
    return base, tokenizer
