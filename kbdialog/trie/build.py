"""Lay out a trie level by level, with one sort per level and no Python loop over paths."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


class Nodes(NamedTuple):
    """One entry per node, level by level. The roots come first, and siblings are adjacent."""

    hashes: Integers
    paths: Integers  # the first path through the node
    tokens: Integers  # the token that leads to the node
    child_counts: Integers
    widths: list[int]  # per level, the most children that a node has


def hash_weights(count: int, stream: int) -> Integers:
    """Fixed odd 64-bit numbers. A longer list starts with the shorter one."""
    return np.random.PCG64(stream).random_raw(count).view(np.int64) | 1


def position_weights(depth: int) -> Integers:
    return hash_weights(depth, stream=0)


def root_hashes(count: int) -> Integers:
    return hash_weights(count, stream=1)


def build_nodes(
    tokens: NDArray[np.int32], starts: Integers, group_sizes: Integers, eos_token_id: int
) -> Nodes:
    """A path gets nodes only while another path shares its prefix; its tail stays in `tokens`."""
    weights = position_weights(int(np.diff(starts).max()))
    radix = int(tokens.max()) + 1
    hashes = [root_hashes(len(group_sizes))]
    paths = [np.cumsum(group_sizes) - group_sizes]
    node_tokens = [np.full(len(group_sizes), eos_token_id)]
    child_counts = []

    active = np.arange(len(starts) - 1)
    parents = np.repeat(np.arange(len(group_sizes)), group_sizes)
    for position, weight in enumerate(weights):
        if not len(active):
            break
        edges, first, children, sizes = np.unique(
            parents * radix + tokens[starts[active] + position],
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        edge_parents, edge_tokens = np.divmod(edges, radix)
        child_counts.append(np.bincount(edge_parents, minlength=len(hashes[-1])))
        hashes.append(hashes[-1][edge_parents] + weight * (edge_tokens + 1))
        paths.append(active[first])
        node_tokens.append(edge_tokens)
        is_shared = ((sizes > 1) & (edge_tokens != eos_token_id))[children]
        active, parents = active[is_shared], children[is_shared]
    child_counts.append(np.zeros_like(hashes[-1]))

    widths = [max(1, int(counts.max())) for counts in child_counts]
    columns = (hashes, paths, node_tokens, child_counts)
    hashes_, paths_, tokens_, counts_ = (np.concatenate(column) for column in columns)
    return Nodes(hashes_, paths_, tokens_, counts_, widths)
