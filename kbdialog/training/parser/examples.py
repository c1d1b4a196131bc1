"""Training turns as the examples that the shared trainer batches."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import torch

from ...models.common.processing import Example, Features
from ...models.parser.features import collate, phrases_to_embed
from ...models.parser.int8 import in_int8
from ...models.parser.labels import labels_of
from ...models.parser.linking.words import label_of
from ...models.parser.processing import TableParserProcessor
from .rewording import SpareLabels, is_noun
from .turns import LabelledTurn, Setting
from .varying import Drawn, needed_slots, varied_catalog, vary

_MOST_CHARACTERS = 220


def examples_of(processor: TableParserProcessor, turns: Sequence[LabelledTurn]) -> list[Example]:
    """A turn's headers are settled by its place, so that its length is known before it is drawn."""
    spare, budget = _spare_labels({t.setting for t in turns}), processor.config.max_header_length
    tokens = cache(lambda text: len(processor.pieces(text)) - 2)
    examples = []
    for place, turn in enumerate(turns):
        if len(turn.frame.message) <= _MOST_CHARACTERS:
            entries = varied_catalog(turn, random.Random(place)).entries
            length = tokens(turn.frame.message) + min(sum(tokens(e.label) for e in entries), budget)
            examples.append(Example(length, partial(_draw, turn, place, spare), True))
    return examples


def embed_ahead(
    processor: TableParserProcessor, turns: Sequence[LabelledTurn], device: torch.device
) -> None:
    said = {(turn.frame.message, turn.setting) for turn in turns}
    phrases = {p for message, setting in said for p in phrases_to_embed(message, setting.catalog)}
    names = {name for setting in {each for _, each in said} for _, name in _names(setting)}
    with in_int8(processor.config.int8):
        processor.meanings.keep(phrases | set(map(label_of, names)), device)


def _draw(turn: LabelledTurn, place: int, spare: SpareLabels, rng: random.Random) -> Features:
    return {"drawn": vary(turn, varied_catalog(turn, random.Random(place)), spare, rng)}


def _names(setting: Setting) -> Iterator[tuple[str, str]]:
    """Each with its type."""
    for table in setting.source.tables:
        yield from (("table", name) for name in table.names)
        yield from ((column.type, name) for column in table.columns for name in column.names)


def _spare_labels(settings: Iterable[Setting]) -> SpareLabels:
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
    with in_int8(processor.config.int8):  # one call is much quicker than one for each turn
        processor.meanings([p for d in drawn for p in phrases_to_embed(d.frame.message, d.catalog)])
    examples, budget = [], processor.config.max_header_length
    for frame, catalog, state, links in drawn:
        needed = needed_slots(frame)
        encoding = processor.featurise(frame.message, catalog, links, state, budget, needed)
        examples.append(encoding.arrays | labels_of(frame, encoding))
    return collate(examples)
