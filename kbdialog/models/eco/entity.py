"""The entity's distributions along a known path: its loss (equation 6) and LogitConcat."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ...trie.constraint import Constraint, NextTokens
from ...trie.search import legal_mask


class Choices(NamedTuple):
    """The steps of a batch of paths at which the decoder has a choice. All others are forced."""

    items: Tensor  # (steps,)
    positions: Tensor  # (steps,)
    legal: NextTokens | None  # None without the trie


def find_choices(paths: Tensor, mask: Tensor, constraint: Constraint | None) -> Choices:
    if constraint is None:
        items, positions = mask.nonzero(as_tuple=True)
        return Choices(items, positions, None)
    batch = torch.arange(len(paths), device=paths.device)
    steps = []
    for position in range(paths.shape[1]):
        steps.append(constraint.next_tokens(paths[:, :position], batch))
        if steps[-1].settled.all():
            break
    counts = torch.stack([step.counts for step in steps], 1)
    widest = torch.arange(max(step.tokens.shape[1] for step in steps), device=paths.device)
    tokens = torch.stack([s.tokens[:, widest.clamp(max=s.tokens.shape[1] - 1)] for s in steps], 1)
    is_choice = (counts > 1) & mask[:, : len(steps)]
    items, positions = is_choice.nonzero(as_tuple=True)
    return Choices(items, positions, NextTokens(tokens[is_choice], counts[is_choice], items < 0))


def choice_log_probs(states: Tensor, choices: Choices, head: Callable[[Tensor], Tensor]) -> Tensor:
    """Equations 5, 7 and 8: (steps, width) over the legal tokens, or over all without the trie."""
    logits = head(states[choices.items, choices.positions]).float()
    if choices.legal is not None:
        logits = logits.gather(1, choices.legal.tokens)
        logits = logits.masked_fill(~legal_mask(choices.legal), -torch.inf)
    return logits.log_softmax(1)


def path_losses(log_probs: Tensor, choices: Choices, paths: Tensor) -> Tensor:
    """Equation 6, per step. Its minus sign is a slip: this is an ordinary cross-entropy."""
    targets = paths[choices.items, choices.positions, None]
    if choices.legal is not None:
        targets = (choices.legal.tokens == targets).int().argmax(1, keepdim=True)
    return -log_probs.gather(1, targets)[:, 0]


def logit_concat(
    log_probs: Tensor, choices: Choices, paths: Tensor, embedding: Tensor, stop_gradient: bool
) -> Tensor:
    """Equations 13 to 15: each token's expected embedding, (batch, length, width)."""
    if stop_gradient:
        embedding = embedding.detach()
    probs = log_probs.exp()
    if choices.legal is not None:
        dense = probs.new_zeros(len(probs), len(embedding))
        probs = dense.scatter_add(1, choices.legal.tokens, probs)
    expected = (probs.to(embedding.dtype) @ embedding).to(embedding.dtype)
    # A forced step is one-hot: its expectation is its own embedding.
    return embedding[paths].index_put((choices.items, choices.positions), expected)
