"""The two ways in which a turn ends early."""

from collections.abc import Sequence
from typing import Any

from .query import Query


class Declined(Exception):
    """`template` words the reason, and `slots` fill it."""

    def __init__(self, template: str, **slots: Any) -> None:
        super().__init__(template, slots)
        self.template, self.slots = template, slots


class Ambiguous(Exception):
    """The message may mean any of these queries."""

    def __init__(self, queries: Sequence[Query]) -> None:
        super().__init__(queries)
        self.queries = queries
