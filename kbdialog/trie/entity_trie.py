"""The legal token sequences of one or more tables, in flat tensors."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..kb.knowledge_base import KnowledgeBase
from .build import Integers, build_nodes, position_weights, root_hashes
from .constraint import NextTokens
from .row_paths import row_paths

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


@dataclass(frozen=True, eq=False, repr=False)
class EntityTrie:
    """A set of token sequences that answers "what may come next?" for a whole batch at once.

    A node is found by the hash of its prefix, so a step costs the same few tensor operations
    at any depth and needs no state. The prefix is then compared with a stored path token by
    token, so a hash collision cannot let an illegal token through.

    >>> trie = EntityTrie.from_sequences([[5, 6], [5, 7, 8]], eos_token_id=2)
    >>> trie.next_tokens(torch.tensor([[5]])).tokens.tolist(), trie.depth
    ([[6, 7]], 4)
    >>> trie.lookup(torch.tensor([[5, 7, 8, 2], [5, 7, 2, 2]])).tolist()
    [1, -1]
    """

    eos_token_id: int
    depth: int  # the longest path, with its end token: pass it as `max_new_tokens`
    _largest_token: int
    _widths: list[int]
    _tokens: Tensor  # every path, end to end
    _path_starts: Tensor  # (paths + 1,)
    _first_paths: Tensor  # (tables + 1,)
    _position_weights: Tensor
    _root_hashes: Tensor
    _child_tokens: Tensor  # (nodes,), siblings adjacent
    _hashes: Tensor  # (nodes,), sorted; the three below follow its order
    _paths: Tensor
    _first_children: Tensor
    _child_counts: Tensor

    @classmethod
    def from_sequences(cls, sequences: Sequence[Sequence[int]], eos_token_id: int) -> Self:
        """Build from token ids. The end token is appended here."""
        return cls.from_groups([sequences], eos_token_id)

    @classmethod
    def from_kb(cls, kb: KnowledgeBase, tokenizer: "PreTrainedTokenizerBase") -> Self:
        """One path for each row, in the order of `kb.to_records()`: `[column] value ...`."""
        if tokenizer.eos_token_id is None:
            raise InputError("The tokenizer has no end token. Set its `eos_token`.")
        tables = kb.tables.values()
        paths = [path for table in tables for path in row_paths(table, table.columns, tokenizer)]
        return cls.from_sequences(paths, tokenizer.eos_token_id)

    @classmethod
    def from_groups(cls, groups: Sequence[Sequence[Sequence[int]]], eos_token_id: int) -> Self:
        """Build with a separate set of sequences for each item of a batch."""
        if not groups or not all(map(len, groups)):
            raise InputError("A trie needs at least one sequence; the table is empty.")
        sequences = list(chain.from_iterable(groups))
        ends = np.fromiter(map(len, sequences), np.int64).cumsum()
        tokens = np.fromiter(chain.from_iterable(sequences), np.int32, ends[-1])
        illegal = np.flatnonzero((tokens == eos_token_id) | (tokens < 0))
        if len(illegal):
            raise InputError(
                f"Sequence {np.searchsorted(ends, illegal[0], 'right')} holds token "
                f"{tokens[illegal[0]]}. Leave out padding and the end token."
            )
        starts = np.append(0, ends + np.arange(1, len(ends) + 1))
        sizes = np.array([len(group) for group in groups])
        return cls._from_flat(np.insert(tokens, ends, eos_token_id), starts, sizes, eos_token_id)

    @classmethod
    def stack(cls, tries: Sequence["EntityTrie"]) -> Self:
        """Join tries, so that each item of a batch follows its own."""
        if len({trie.eos_token_id for trie in tries}) != 1:
            raise InputError("The tries of one batch must share one end token.")
        tokens = torch.cat([trie._tokens.cpu() for trie in tries]).numpy()
        lengths = torch.cat([trie._path_starts.diff().cpu() for trie in tries]).numpy()
        sizes = torch.cat([trie._first_paths.diff().cpu() for trie in tries]).numpy()
        return cls._from_flat(tokens, np.append(0, lengths.cumsum()), sizes, tries[0].eos_token_id)

    @classmethod
    def _from_flat(cls, tokens: Any, starts: Integers, sizes: Integers, eos_token_id: int) -> Self:
        nodes = build_nodes(tokens, starts, sizes, eos_token_id)
        first_children = len(sizes) + nodes.child_counts.cumsum() - nodes.child_counts
        order = np.argsort(nodes.hashes)
        depth = int(np.diff(starts).max())
        arrays = (
            tokens,
            starts,
            np.append(0, sizes.cumsum()),
            position_weights(depth),
            root_hashes(len(sizes)),
            nodes.tokens.astype(np.int32),
            nodes.hashes[order],
            nodes.paths[order].astype(np.int32),
            first_children[order].astype(np.int32),
            nodes.child_counts[order].astype(np.int32),
        )
        tensors = map(torch.from_numpy, arrays)
        return cls(eos_token_id, depth, int(tokens.max()), nodes.widths, *tensors)

    def __len__(self) -> int:
        return len(self._path_starts) - 1

    def __repr__(self) -> str:
        return f"EntityTrie({len(self)} paths, depth {self.depth}, on {self.device})"

    @property
    def device(self) -> torch.device:
        return self._tokens.device

    @property
    def table_count(self) -> int:
        return self._root_hashes.shape[0]

    def to(self, device: Any, non_blocking: bool = False) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        moved: dict[str, Any] = {
            name: value.to(device, non_blocking=non_blocking)
            for name, value in values.items()
            if isinstance(value, Tensor)
        }
        return self if moved["_tokens"] is self._tokens else replace(self, **moved)

    def check_fits(self, vocab_size: int) -> None:
        if self._largest_token >= vocab_size:
            raise InputError(
                f"The trie holds token {self._largest_token}, but the model has {vocab_size} "
                "tokens. Build the trie with the model's own tokenizer."
            )

    def next_tokens(self, prefixes: Tensor, items: Tensor | None = None) -> NextTokens:
        """The set E of equation 7. A finished or illegal prefix may only take the end token."""
        length = min(prefixes.shape[1], self.depth)
        prefixes = prefixes.narrow(1, 0, length)
        nodes = self._deepest_nodes(prefixes, items)
        path, forced = self._read(self._paths[nodes], length + 1).split([length, 1], 1)
        is_legal = (path == prefixes).all(1, keepdim=True)
        forced = forced.where(is_legal, self.eos_token_id)
        if length >= len(self._widths) - 1:  # past the last branch
            settled = torch.ones_like(is_legal).view(-1)
            return NextTokens(forced.long(), settled.long(), settled)

        counts = self._child_counts[nodes] * is_legal  # 0 in a tail
        siblings = torch.arange(self._widths[length], device=self.device).minimum(counts - 1)
        children = self._child_tokens[self._first_children[nodes] + siblings]
        settled = counts == 0
        tokens = forced.where(settled, children).long()
        return NextTokens(tokens, counts.clamp(1).view(-1), settled.view(-1))

    def complete(self, prefixes: Tensor, items: Tensor | None = None) -> Tensor:
        nodes = self._deepest_nodes(prefixes[:, : self.depth], items)
        return self._read(self._paths[nodes], self.depth).long()

    def lookup(self, sequences: Tensor, items: Tensor | None = None) -> Tensor:
        """Which sequence of its table each generated one is, or -1. Duplicates give the first."""
        sequences = sequences[:, : self.depth]
        has_ended = (sequences == self.eos_token_id).cumsum(1) > 0
        sequences = sequences.masked_fill(has_ended, self.eos_token_id)
        paths = self._paths[self._deepest_nodes(sequences, items)]
        is_whole = (self._read(paths, sequences.shape[1]) == sequences).all(1) & has_ended.any(1)
        numbers = paths - self._first_paths[self._tables(sequences, items)]
        return numbers.view(-1).where(is_whole, -1)

    # Below, each sequence's number stays a column, (sequences, 1): for one sequence, a step's time
    # is the number of tensor calls. `take` would be quicker than `[...]`, but Apple GPUs lack it.

    def _tables(self, sequences: Tensor, items: Tensor | None) -> Tensor:
        if items is None or self.table_count == 1:
            return sequences.new_zeros(sequences.shape[0], 1)
        return items.unsqueeze(1)

    def _deepest_nodes(self, prefixes: Tensor, items: Tensor | None) -> Tensor:
        length = min(prefixes.shape[1], len(self._widths) - 1)  # no node lies deeper
        roots = self._root_hashes[self._tables(prefixes, items)]
        weights = self._position_weights.narrow(0, 0, length)
        steps = torch.addcmul(weights, prefixes.narrow(1, 0, length), weights)
        hashes = torch.cat([roots, steps], 1).cumsum(1)  # wraps around at 2**64
        nodes = torch.searchsorted(self._hashes, hashes).clamp_(max=self._hashes.shape[0] - 1)
        return nodes.gather(1, (self._hashes[nodes] == hashes).sum(1, keepdim=True) - 1)

    def _read(self, paths: Tensor, length: int) -> Tensor:
        """The first `length` tokens of each path; its end token repeats."""
        paths = paths.long()
        positions = self._path_starts[paths] + torch.arange(length, device=self.device)
        return self._tokens[positions.minimum(self._path_starts[paths + 1] - 1)]
