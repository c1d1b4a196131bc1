"""Training turns as the examples that the shared trainer batches."""

import random
from collections.abc import Sequence
from functools import partial
from typing import Any

from ...models.common.processing import Example, Features
from ...models.parser.features import collate, phrases_to_embed
from ...models.parser.labels import labels_of
from ...models.parser.processing import TableParserProcessor
from .turns import LabelledTurn
from .varying import Drawn, needed_slots, vary

_HEADER_BUDGET = 56  # tokens. It is under serving's, to save time.
_MOST_CHARACTERS = 220


def examples_of(turns: Sequence[LabelledTurn]) -> list[Example]:
    short = (turn for turn in turns if len(turn.frame.message) <= _MOST_CHARACTERS)
    return [Example(_length(turn), partial(_draw, turn), True) for turn in short]


def embed_ahead(processor: TableParserProcessor, turns: Sequence[LabelledTurn]) -> None:
    said = (phrases_to_embed(turn.frame.message, turn.setting.catalog) for turn in turns)
    processor.meanings.keep(phrase for phrases in said for phrase in phrases)


def _draw(turn: LabelledTurn, rng: random.Random) -> Features:
    return {"drawn": vary(turn, rng)}


def _length(turn: LabelledTurn) -> int:
    headers = sum(
        len(c.names[0]) + 3 for table in turn.setting.source.tables for c in table.columns
    )
    return len(turn.frame.message) // 4 + min(headers // 7, _HEADER_BUDGET)


def encode(processor: TableParserProcessor, batch: Sequence[Features]) -> dict[str, Any]:
    drawn: list[Drawn] = [example["drawn"] for example in batch]
    # One call for the whole batch is much quicker than one for each turn.
    processor.meanings([p for d in drawn for p in phrases_to_embed(d.frame.message, d.catalog)])
    examples = []
    for frame, catalog, state, links in drawn:
        needed = needed_slots(frame)
        encoding = processor.featurise(frame.message, catalog, links, state, _HEADER_BUDGET, needed)
        examples.append(encoding.arrays | labels_of(frame, encoding))
    return collate(examples)
