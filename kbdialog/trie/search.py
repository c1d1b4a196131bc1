"""Search under a constraint, calling the decoder only where there is a choice.

Under equation 7 a forced token has probability 1. Forced tokens therefore wait, and reach the
decoder in one chunk at the next real choice. Those after the last choice never reach it.
"""

from collections.abc import Callable
from typing import Protocol

import torch
from torch import Tensor

from .constraint import Constraint, NextTokens

Warper = Callable[[Tensor, Tensor], Tensor]


class Decoder(Protocol):
    def next_logits(self, prefixes: Tensor) -> Tensor:
        """(sequences, length) -> (sequences, vocabulary). Each call extends the last one's."""

    def reorder(self, sources: Tensor) -> None:
        """Sequence i now continues what was sequence `sources[i]`, of the same item."""


def search(
    decoder: Decoder,
    constraint: Constraint,
    items: Tensor,
    num_beams: int = 1,
    sampler: Warper | None = None,
) -> Tensor:
    """One path for each of `items`, padded with the end token: (items, depth).

    Greedy search and beams give what stock `generate` gives with `renormalize_logits=True` and
    `length_penalty=0`. With a `sampler` (temperature, top-k, top-p), beams are drawn, not ranked.
    The decoder must hold `num_beams` adjacent sequences for each item.
    """
    batch, device = len(items), items.device
    items = items.repeat_interleave(num_beams)
    first_beams = torch.arange(batch, device=device)[:, None] * num_beams
    prefixes = items.new_zeros(len(items), 0)
    scores = torch.full((batch, num_beams), -torch.inf, device=device)
    scores[:, 0] = 0
    best = _Best(batch, constraint, device)

    while True:
        legal = constraint.next_tokens(prefixes, items)
        # Scores only fall, so a beam behind a finished path is as good as dead.
        is_live = (scores > best.scores[:, None]).flatten()
        if (legal.settled | ~is_live).all():
            best.offer(constraint.complete(prefixes, items), scores)
            return best.paths
        tokens = legal.tokens[:, 0]
        if (is_live & (legal.counts > 1)).any():
            log_probs = _legal_log_probs(decoder.next_logits(prefixes), legal, prefixes, sampler)
            totals = (scores.view(-1, 1) + log_probs).view(batch, -1)
            keys = totals - torch.empty_like(totals).exponential_().log() if sampler else totals
            picks = keys.topk(num_beams).indices  # with Gumbel noise, top-k samples
            scores = totals.gather(1, picks)
            tokens = legal.tokens.reshape(batch, -1).gather(1, picks).flatten()
            if num_beams > 1:
                sources = (first_beams + picks // legal.tokens.shape[1]).flatten()
                prefixes = prefixes[sources]
                decoder.reorder(sources)
        prefixes = torch.cat([prefixes, tokens[:, None]], 1)
        has_ended = (tokens == constraint.eos_token_id).view(batch, -1)
        if has_ended.any():
            best.offer(prefixes, scores.where(has_ended, -torch.inf))


def legal_mask(legal: NextTokens) -> Tensor:
    """False where `legal.tokens` only repeats its last token."""
    return torch.arange(legal.tokens.shape[1], device=legal.tokens.device) < legal.counts[:, None]


def _legal_log_probs(
    logits: Tensor, legal: NextTokens, prefixes: Tensor, sampler: Warper | None
) -> Tensor:
    """Equations 7 and 8: (sequences, width)."""
    logits = logits.gather(1, legal.tokens).float().masked_fill(~legal_mask(legal), -torch.inf)
    return (sampler(prefixes, logits) if sampler else logits).log_softmax(1)


class _Best:
    """Each item's best finished path so far."""

    def __init__(self, batch: int, constraint: Constraint, device: torch.device) -> None:
        self.eos_token_id = constraint.eos_token_id
        self.paths = torch.full((batch, constraint.depth), self.eos_token_id, device=device)
        self.scores = torch.full((batch,), -torch.inf, device=device)

    def offer(self, paths: Tensor, scores: Tensor) -> None:
        top_scores, beams = scores.max(1)
        rows = torch.arange(len(beams), device=beams.device)
        paths = paths.view(*scores.shape, -1)[rows, beams]
        padding = (0, self.paths.shape[1] - paths.shape[1])
        paths = torch.nn.functional.pad(paths, padding, value=self.eos_token_id)
        self.paths = paths.where((top_scores > self.scores)[:, None], self.paths)
        self.scores = self.scores.maximum(top_scores)
