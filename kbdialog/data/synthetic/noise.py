"""Words that no table holds, and names as people mistype them."""

import random
import string
from collections.abc import Sequence

_SHORTEST_MISTYPED = 6


def made_up_word(rng: random.Random) -> str:
    syllables = range(rng.randint(3, 4))
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in syllables)


def made_up_name(rng: random.Random, words: Sequence[str]) -> str:
    """New words, mixed with some of `words`: a real name's first word does not make it real."""
    parts = [made_up_word(rng) for _ in range(rng.choice([1, 2, 2, 2, 3]))]
    for place in rng.sample(range(len(parts)), rng.choice([0, 1, 1, 2]) % (len(parts) + 1)):
        parts[place] = rng.choice(words) if len(parts) > 1 else parts[place]
    return " ".join(parts)


def mistype(rng: random.Random, name: str) -> str:
    letters = [place for place in range(1, len(name) - 1) if name[place : place + 2].isalpha()]
    if len(name) < _SHORTEST_MISTYPED or not letters:
        return name
    place, letter = rng.choice(letters), rng.choice(string.ascii_lowercase)
    first, second = name[place], name[place + 1]
    slip = rng.choice([second, second + first, letter + second, first + letter + second])
    return name[:place] + slip + name[place + 2 :]
