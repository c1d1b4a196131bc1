"""What the search and the loss need to know about the legal token sequences."""

from typing import NamedTuple, Protocol, Self

from torch import Tensor


class NextTokens(NamedTuple):
    tokens: Tensor  # (sequences, width); past `counts`, a sequence's last legal token repeats
    counts: Tensor  # (sequences,); 1 means that the token is forced
    settled: Tensor  # (sequences,); True once no choice is left on the path


class Constraint(Protocol):
    """`items` says, for each sequence, which item of the batch it belongs to."""

    @property
    def eos_token_id(self) -> int: ...

    @property
    def depth(self) -> int:
        """The length of the longest path, with its end token."""

    def next_tokens(self, prefixes: Tensor, items: Tensor) -> NextTokens: ...

    def complete(self, prefixes: Tensor, items: Tensor) -> Tensor:
        """The whole paths of settled prefixes, padded to `depth` with the end token."""

    def to(self, device: object) -> Self: ...
