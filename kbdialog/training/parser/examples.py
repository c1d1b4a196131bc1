"""Training turns as the examples that the shared trainer batches."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch

from ...models.common.processing import Example, Features
from ...models.parser.features import collate, phrases_to_embed
from ...models.parser.labels import labels_of
from ...models.parser.linking.words import label_of
from ...models.parser.processing import TableParserProcessor
from .rewording import SpareLabels, is_noun
from .turns import LabelledTurn, Setting
from .varying import Drawn, needed_slots, vary

_MOST_CHARACTERS = 220
_MOST_HEADER_TOKENS = 128  # only to sort by


def examples_of(turns: Sequence[LabelledTurn]) -> list[Example]:
    short = (turn for turn in turns if len(turn.frame.message) <= _MOST_CHARACTERS)
    headers = {setting: _header_tokens(setting) for setting in {turn.setting for turn in turns}}
    spare = _spare_labels(list(headers))
    return [
        Example(len(t.frame.message) // 4 + headers[t.setting], partial(_draw, t, spare), True)
        for t in short
    ]


def embed_ahead(
    processor: TableParserProcessor, turns: Sequence[LabelledTurn], device: torch.device
) -> None:
    said = {(turn.frame.message, turn.setting) for turn in turns}
    phrases = {p for message, setting in said for p in phrases_to_embed(message, setting.catalog)}
    names = {name for setting in {each for _, each in said} for _, name in _names(setting)}
    processor.meanings.keep(phrases | set(map(label_of, names)), device)


def _draw(turn: LabelledTurn, spare: SpareLabels, rng: random.Random) -> Features:
    return {"drawn": vary(turn, spare, rng)}


def _header_tokens(setting: Setting) -> int:
    letters = sum(len(c.names[0]) + 3 for table in setting.source.tables for c in table.columns)
    return min(letters // 7, _MOST_HEADER_TOKENS)


def _names(setting: Setting) -> Iterator[tuple[str, str]]:
    """Each with its type."""
    for table in setting.source.tables:
        yield from (("table", name) for name in table.names)
        yield from ((column.type, name) for column in table.columns for name in column.names)


def _spare_labels(settings: Sequence[Setting]) -> SpareLabels:
    """Those that could stand in a sentence. A table's must be a plural noun."""
    spare: dict[str, list[str]] = {}
    names = {each for setting in settings for each in _names(setting)}
    for kind, label in sorted({(kind, label_of(name)) for kind, name in names}):
        is_short = label[:1].isalpha() and len(label.split()) <= (2 if kind == "table" else 3)
        if is_short and is_noun(label) and (kind != "table" or label.endswith("s")):
            spare.setdefault(kind, []).append(label)
    return spare


def encode(processor: TableParserProcessor, batch: Sequence[Features]) -> dict[str, Any]:
    drawn: list[Drawn] = [example["drawn"] for example in batch]
    # One call for the whole batch is much quicker than one for each turn.
    processor.meanings([p for d in drawn for p in phrases_to_embed(d.frame.message, d.catalog)])
    examples, budget = [], processor.config.max_header_length
    for frame, catalog, state, links in drawn:
        needed = needed_slots(frame)
        encoding = processor.featurise(frame.message, catalog, links, state, budget, needed)
        examples.append(encoding.arrays | labels_of(frame, encoding))
    return collate(examples)
