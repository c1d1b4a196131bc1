"""`TableParserProcessor`: from a message, its source and its state to the network's input."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import AutoTokenizer, BatchFeature, BertModel, ProcessorMixin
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
from .configuration import TableParserConfig
from .delta import load_base, weights_fingerprint
from .features import Encoding, Featuriser, collate
from .linking.catalog import Catalog
from .linking.labels import as_called_in
from .linking.links import Link, link
from .linking.meanings import Meanings

BASE_NAME = "base_encoder.safetensors"
_ENCODER_SETTINGS = (
    "vocab_size hidden_size num_hidden_layers num_attention_heads intermediate_size hidden_act "
    "max_position_embeddings type_vocab_size layer_norm_eps"
).split()


class Linked(NamedTuple):
    message: str
    catalog: Catalog
    state: State
    links: Sequence[Link]
    encoding: Encoding


class TableParserProcessor(ProcessorMixin):
    """It holds the tokenizer, and the untrained base encoder by which linking compares meanings."""

    def __init__(self, tokenizer: Any, config: TableParserConfig, base: Any) -> None:
        super().__init__(tokenizer)
        base.pooler = None
        self.config, self.meanings = config, Meanings(base, tokenizer)
        self.featurise = Featuriser(tokenizer, self.meanings)

    @classmethod
    def from_config(cls, config: TableParserConfig) -> Self:
        """Over `config.pretrained`, whose settings it records in `config`."""
        base, tokenizer = load_base(config.pretrained)
        settings = {name: getattr(base.config, name) for name in _ENCODER_SETTINGS}
        dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
        config.encoder = dropout | config.encoder | settings
        config.vocabulary_fingerprint = fingerprint(tokenizer.get_vocab())
        return cls(tokenizer, config, base)

    def base_weights(self) -> dict[str, Tensor]:
        """By their names in the model."""
        return self.meanings.encoder.state_dict(prefix="encoder.")

    def fits(self, message: str) -> bool:
        return len(self.tokenizer.tokenize(message)) <= self.config.max_message_length

    def link(self, message: str, catalog: Catalog, state: State) -> Linked:
        catalog = as_called_in(message, catalog)
        links = link(message, catalog)
        encoding = self.featurise(message, catalog, links, state, self.config.max_header_length)
        return Linked(message, catalog, state, links, encoding)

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
            base, tokenizer = load_base(config.pretrained, **local)
        processor = cls(tokenizer, config, base)
        if config.base_fingerprint not in (None, weights_fingerprint(processor.base_weights())):
            raise InputError(f"{config.pretrained} has changed since {name} was trained on it.")
        found = fingerprint(tokenizer.get_vocab())
        check_fingerprint(
            config.vocabulary_fingerprint, found, name, "tokenizer.json and config.json"
        )
        return processor


def _read_base(name: str, config: TableParserConfig, options: dict[str, Any]) -> tuple[Any, Any]:
    read_checkpoint_file(name, "tokenizer.json", **options)
    try:
        tokenizer = AutoTokenizer.from_pretrained(
            name, config=config.encoder_config(), split_special_tokens=True, **options
        )
        base = BertModel(config.encoder_config(), add_pooling_layer=False)
        base.load_state_dict(load_file(cached_file(name, BASE_NAME, **options)))
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"{BASE_NAME} or the tokenizer of checkpoint {name} is missing or damaged."
        ) from error
    return base, tokenizer
