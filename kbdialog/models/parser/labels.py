"""The decisions that make up a frame, and a frame as the labels of those decisions."""

from typing import Any, NamedTuple

import numpy as np

from ...data import frames
from ...data.frames import MISSING, TOP, Frame, Slot
from .features import IGNORED, Array, Encoding


class Picks(NamedTuple):
    """A decision that picks up to `most` slots, each in one of some ways."""

    ways: tuple[Any, ...]
    most: int


# Decisions about the whole message, by the frame's fields.
CHOICES: dict[str, tuple[Any, ...]] = {
    "act": frames.ACTS,
    "context": frames.CONTEXTS,
    "refer": frames.REFERENCES,
    "request": frames.REQUESTS,
    "rank": frames.RANKS,
    "is_either": (False, True),
}
PICKS = {
    "select": Picks(frames.AGGREGATES, 6),
    "group": Picks(frames.PERIODS, 2),
    "tests": Picks(frames.TESTS[1:], 3),
    "sort": Picks(frames.AGGREGATES, 1),
}
TAGS = (None, TOP, MISSING)  # what a word may be besides the value of a slot


def picked(frame: Frame) -> dict[str, list[tuple[Slot, Any]]]:
    return {
        "select": frame.select,
        "group": list(frame.group.items()),
        "tests": list(frame.tests.items()),
        "sort": [frame.sort[:2]] if frame.sort else [],
    }


def labels_of(frame: Frame, encoding: Encoding) -> dict[str, Array]:
    places = {slot: place for place, slot in enumerate(encoding.slots)}
    is_asked = frame.act == "ask"
    is_known = [name not in frame.unknown and (is_asked or name == "act") for name in CHOICES]
    choices = [options.index(getattr(frame, name)) for name, options in CHOICES.items()]
    labels = {
        "labels": np.where(is_known, choices, IGNORED),
        "table_labels": np.array(places[Slot(frame.table or "")] if is_asked else IGNORED),
        "direction_labels": np.full(len(places), IGNORED),
    }
    for name, pairs in picked(frame).items():
        marks = np.full((len(places), len(PICKS[name].ways)), 0 if is_asked else IGNORED)
        for slot, way in pairs if is_asked else ():
            marks[places[slot], PICKS[name].ways.index(way)] = 1
        labels[f"{name}_labels"] = marks
    if frame.sort and is_asked:
        labels["direction_labels"][places[frame.sort.slot]] = frame.sort.is_descending
    return labels | _word_labels(frame, encoding)


def _word_labels(frame: Frame, encoding: Encoding) -> dict[str, Array]:
    starts, ends = np.array(encoding.offsets).T
    has_missing = any(mention.slot == MISSING for mention in frame.mentions)
    tags = np.where((ends > starts) & (frame.act == "ask" or has_missing), 0, IGNORED)
    operators, known = np.full(len(tags), IGNORED), [*TAGS, *encoding.slots]
    for mention in frame.mentions if frame.act == "ask" or has_missing else ():
        inside = (starts < mention.end) & (ends > mention.start)
        tags[inside] = known.index(mention.slot)
        if mention.slot not in TAGS:
            operators[inside] = frames.OPERATORS.index(mention.operator)
    return {"tag_labels": tags, "operator_labels": operators}
