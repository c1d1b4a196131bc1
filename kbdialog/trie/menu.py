"""A trie whose branches rejoin after every choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor

from .constraint import NextTokens


@dataclass(frozen=True, eq=False)
class Menu:
    """For each item of a batch and each position, the tokens to choose from.

    A query makes one independent choice per column. As a tree it would need a path for every
    combination; as a menu it needs one line per column.
    """

    eos_token_id: int
    tokens: Tensor  # (items, depth, width)
    counts: Tensor  # (items, depth)

    @classmethod
    def from_options(cls, menus: Sequence[Sequence[Sequence[int]]], eos_token_id: int) -> Self:
        """`menus[item][position]` lists the legal tokens. The end token is appended here."""
        depth = max(map(len, menus)) + 1
        padded = [[*menu, *[[eos_token_id]] * (depth - len(menu))] for menu in menus]
        counts = torch.tensor([[len(options) for options in menu] for menu in padded])
        width = int(counts.max())
        tokens = [
            [[*options, *[options[-1]] * (width - len(options))] for options in menu]
            for menu in padded
        ]
        return cls(eos_token_id, torch.tensor(tokens), counts)

    @property
    def depth(self) -> int:
        return self.tokens.shape[1]

    def to(self, device: Any, non_blocking: bool = False) -> Self:
        tokens, counts = (
            t.to(device, non_blocking=non_blocking) for t in (self.tokens, self.counts)
        )
        return replace(self, tokens=tokens, counts=counts)

    def next_tokens(self, prefixes: Tensor, items: Tensor) -> NextTokens:
        position = min(prefixes.shape[1], self.depth - 1)
        counts = self.counts[items, position:]
        return NextTokens(self.tokens[items, position], counts[:, 0], (counts == 1).all(1))

    def complete(self, prefixes: Tensor, items: Tensor) -> Tensor:
        return torch.cat([prefixes, self.tokens[items, prefixes.shape[1] :, 0]], 1)
