"""What a message asks, tied to its own words. The parser learns and predicts these."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

ACTS = (
    "ask",
    "greet",
    "thank",
    "help",
    "off_topic",
    "unsupported",
    "missing_column",
    "more",
    "all",
)
CONTEXTS = ("fresh", "keep", "widen")
REFERENCES = (None, "it", "them", -1, *range(1, 11))
REQUESTS = ("same", "new", "check")  # "same" asks the last question of other rows
RANKS = (None, "top", 2, 3, 4, 5)
AGGREGATES = (None, "count", "distinct_count", "sum", "mean", "min", "max")
PERIODS = (None, "day", "month", "quarter", "year")
# "same" compares with the row that the words name, as the bounds do where they name one.
OPERATORS = (
    "is", "is_not", "<", "<=", ">", ">=", "between", "contains", "lacks", "starts_with",
    "ends_with", "same",
)  # fmt: skip
# Conditions that need no value. The last two put a column's bound on its groups' totals.
TESTS = (None, "empty", "filled", "yes", "no", "above", "below", "drop", "per_sum", "per_mean")


class Slot(NamedTuple):
    """A column, or without one a table's rows."""

    table: str
    column: str | None = None


# What else words may stand for: the N of "top N", and a column that is not there.
TOP, MISSING = Slot("", "top"), Slot("", "missing")


class Mention(NamedTuple):
    """A bound on a table's rows is one on their number in each group."""

    start: int
    end: int
    slot: Slot
    operator: str = "is"


class Sort(NamedTuple):
    slot: Slot
    aggregate: str | None
    is_descending: bool


@dataclass
class Frame:
    """
    Args:
        table: The one whose rows are listed or totalled.
        is_either: The conditions on different columns are joined by "or".
        unknown: The fields that its label does not settle.
    """

    message: str
    act: str = "ask"
    context: str = "fresh"
    refer: str | int | None = None
    request: str = "new"
    table: str | None = None
    mentions: list[Mention] = field(default_factory=list)
    tests: dict[Slot, str] = field(default_factory=dict)
    is_either: bool = False
    select: list[tuple[Slot, str | None]] = field(default_factory=list)
    group: dict[Slot, str | None] = field(default_factory=dict)
    sort: Sort | None = None
    rank: str | int | None = None
    unknown: Sequence[str] = ()

    def words(self, mention: Mention) -> str:
        return self.message[mention.start : mention.end]

    def slots(self) -> set[Slot]:
        slots = {*self.tests, *self.group, *(slot for slot, _ in self.select)}
        slots |= {mention.slot for mention in self.mentions}
        slots |= {self.sort.slot} if self.sort else set()
        return slots - {TOP, MISSING}
