"""What a simulated user may want from a column."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...kb.amounts import on_scale, read_quantity
from ...kb.query import Condition, Operator
from ...kb.schema import TableSchema
from ...kb.table import Table
from ...kb.text import NUMBER_WORDS
from ...kb.values.tags import split_tags
from .columns import ColumnWords

_COMPARISONS: Sequence[Operator] = (
    *("under", "over") * 3,
    *("upto", "from") * 2,
    *("between", "is"),
)
_SPELT = {value: word for word, value in NUMBER_WORDS.items() if word != "dozen"}


class UserConstraint(NamedTuple):
    condition: Condition
    texts: Sequence[str]  # its value, or its two bounds, as the user types them


def draw_constraint(
    rng: random.Random,
    table: Table,
    schema: TableSchema,
    column: ColumnWords,
    row: int,
    compares: bool,
) -> UserConstraint | None:
    """A constraint that `row` is likely to meet. None where its cell is empty."""
    header, cell = column.header, table.record(row)[column.header]
    index = table.index(header)
    if index.column.type == "tags":
        cell = rng.choice(split_tags(cell) or [""])
    if not (key := index.key(cell)):
        return None
    if header not in schema.scales:
        is_excluded = compares and not column.is_flag and rng.random() < 0.03
        return UserConstraint(Condition(header, "not" if is_excluded else "is", key), [cell])
    amount = float(index.amounts[row])
    if np.isnan(amount):
        return None
    operator = rng.choice(_COMPARISONS) if compares and column.scale else "is"
    if operator == "is":
        return UserConstraint(Condition(header, "is", amount), [cell])
    low, high = (_spell(rng, column, _beside(rng, column, amount, side)) for side in (-1, 1))
    texts = {"between": [low, high], "over": [low], "from": [low]}.get(operator, [high])
    # The condition is what the words will be read as: "after 7" may be morning or evening.
    quantities = filter(None, map(read_quantity, texts))
    bounds = [on_scale(q, schema.scales[header], index) or 0.0 for q in quantities]
    if len(bounds) < len(texts):
        return None
    return UserConstraint(
        Condition(header, operator, (bounds[0], bounds[1]) if bounds[1:] else bounds[0]), texts
    )


def _beside(rng: random.Random, column: ColumnWords, amount: float, side: int) -> float:
    if column.scale == "time":
        return min(max(30 * round(amount / 30 + side * rng.randint(1, 6)), 0), 23 * 60)
    return float(f"{amount + side * rng.uniform(0.1, 0.6) * max(abs(amount), 2):.2g}")


def _spell(rng: random.Random, column: ColumnWords, amount: float) -> str:
    if column.scale == "time":
        hour, minute = divmod(int(amount), 60)
        clock = f"{hour % 12 or 12}{f':{minute}' if minute else ''}"
        half = rng.choice(["", " "]) + ("am" if hour < 12 else "pm")
        bare = clock if not minute and rng.random() < 0.6 else clock + half
        return rng.choice([f"{hour}:{minute:02}", f"{hour:02}:{minute:02}", clock + half, bare])
    amount = round(amount) if abs(amount) > 2 and rng.random() < 0.8 else amount
    if amount in _SPELT and rng.random() < 0.15:
        return _SPELT[int(amount)]
    forms = [f"{amount:f}".rstrip("0").rstrip(".")]
    if amount >= 1000:
        forms += [f"{amount:,.0f}", f"{amount / 1000:g}k"]
    has_symbol = column.is_money and amount >= 0 and rng.random() < 0.55
    return rng.choice("$£€") * has_symbol + rng.choice(forms)
