"""What the protocols share: their inputs, and the checks on them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import evaluate
from datasets import Features, List, Value

from ..data.benchmarks.benchmark import FEATURES, DatasetRow
from ..errors import InputError

Scores = dict[str, Any]
T = TypeVar("T")


class Turn(NamedTuple):
    dialogue: DatasetRow
    user: str
    reference: str
    prediction: str
    gold_entities: Sequence[str]


class ProtocolMetric(evaluate.Metric):
    """Args:
    predictions: One list of replies for each dialogue.
    references: The dialogues, as `load_benchmark` gives them, each with its own table if any.
    dataset: The benchmark's name, for the rules that differ between benchmarks.
    entities: The entity list that the protocol prescribes.
    kb: The table, where the dialogues share one.
    """

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation="",
            inputs_description=ProtocolMetric.__doc__,
            features=Features({"predictions": List(Value("string")), "references": dict(FEATURES)}),
        )


def require(value: T | None, name: str, protocol: str) -> T:
    """Without its table or entity list a scorer sees no false positives, and flatters."""
    if not value:
        raise InputError(f"{protocol} cannot score without `{name}`.")
    return value


def for_dataset(rules: Mapping[str, T], dataset: str, protocol: str) -> T:
    if dataset not in rules:
        raise InputError(f"{protocol} needs `dataset`, one of: {', '.join(rules)}.")
    return rules[dataset]


def turns(predictions: Sequence[Sequence[str]], dialogues: Sequence[DatasetRow]) -> Iterator[Turn]:
    for replies, dialogue in zip(predictions, dialogues, strict=True):
        user, exchanges = "", []
        for message in dialogue["messages"]:
            if message["role"] == "user":
                user = message["content"]
            elif message["role"] == "assistant":
                exchanges.append((user, message["content"]))
        if len(replies) != len(exchanges):
            raise InputError(
                f"Dialogue {dialogue['id']} has {len(exchanges)} turns, "
                f"and there are {len(replies)} predictions for it."
            )
        gold = dialogue["gold_entities"] or [[]] * len(replies)
        for (user, reference), reply, entities in zip(exchanges, replies, gold, strict=True):
            yield Turn(dialogue, user, reference, reply, entities)
