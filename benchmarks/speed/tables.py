"""Synthetic restaurants in CamRest's columns, as many as are asked for."""

import random
from collections.abc import Iterator

from kbdialog.data.synthetic.noise import made_up_word

FOODS = "italian chinese indian thai french british spanish korean turkish lebanese".split()
AREAS = "north south east west centre".split()
PRICES = "cheap moderate expensive".split()


def restaurants(count: int) -> Iterator[dict[str, str]]:
    """Names, phones and nearly all addresses are distinct. A longer list starts with a shorter."""
    rng = random.Random(0)
    for number in range(count):
        yield {
            "name": f"{made_up_word(rng)} {made_up_word(rng)}",
            "food": rng.choice(FOODS),
            "area": rng.choice(AREAS),
            "pricerange": rng.choice(PRICES),
            "address": f"{rng.randint(1, 999)} {made_up_word(rng)} road",
            "phone": f"01{number:09}",
            "postcode": f"CB{rng.randint(1, 99)} {rng.randint(1, 9)}{rng.choice('ABDEFGH')}X",
        }
