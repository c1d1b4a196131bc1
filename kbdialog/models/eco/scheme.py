"""What the network needs from a way of spelling entities: whole rows, or queries."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from transformers import LogitsProcessor

from ...data.replies import Reply
from ...trie.constraint import Constraint

Search = Callable[[Constraint], list[list[int]]]


class ReplyStage(NamedTuple):
    entities: Sequence[Sequence[int]]  # per item, the tokens that the reply is written from
    statements: Sequence[Sequence[int]]  # per item, the slots that the reply must write
    guards: Sequence[LogitsProcessor]
    reply: Callable[[int, Sequence[int]], Reply]  # (item, what the decoder wrote)


class Turns(Protocol):
    """A batch of conversations beside their tables. The processor hands it to `generate`."""

    @property
    def constraint(self) -> Constraint:
        """The legal paths at the start of the entity stage."""

    def choose_entities(self, search: Search) -> ReplyStage: ...
