"""A conversation as one token sequence."""

import random
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from ...errors import InputError

MAX_AGE = 7  # older messages share this age


class History(NamedTuple):
    tokens: list[Any]
    ages: list[int]  # 1 for the latest message; 0 is left for what is not a message


def join_messages(messages: Sequence[Sequence[Any]], budget: int, limit: int) -> History:
    """Keep the newest `budget` tokens, and all of the latest message unless it exceeds `limit`."""
    if len(messages[-1]) > limit:
        raise InputError(
            f"The message takes {len(messages[-1]):,} tokens, and the model reads {limit:,}. "
            "Shorten it."
        )
    tokens = [token for message in messages for token in message]
    ages = [min(len(messages) - i, MAX_AGE) for i, message in enumerate(messages) for _ in message]
    kept = max(min(budget, limit), len(messages[-1]))
    return History(tokens[-kept:], ages[-kept:])


def drop_words(
    tokens: Sequence[int], rate: float, markers: Collection[int], unknown: int, rng: random.Random
) -> list[int]:
    return [unknown if rng.random() < rate and t not in markers else t for t in tokens]
