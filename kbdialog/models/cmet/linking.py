"""Entity linking (section 3.4.2): which entity of the memory each sketch tag stands for."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers.utils import ModelOutput

from .configuration import CmetConfig

NO_LINK = -1


@dataclass
class CmetEncoderOutput(ModelOutput):
    """All that the decoder reads. Beam search repeats each field along its first dimension."""

    last_hidden_state: Tensor  # H^enc: (batch, tokens, hidden)
    history_mask: Tensor = None  # type: ignore[assignment]
    memory: Tensor = None  # type: ignore[assignment]  # E_K: the summary, then the entities
    memory_mask: Tensor = None  # type: ignore[assignment]
    rows: Tensor = None  # type: ignore[assignment]  # (batch, entities), as are the next three
    kinds: Tensor = None  # type: ignore[assignment]
    tags: Tensor = None  # type: ignore[assignment]
    values: Tensor = None  # type: ignore[assignment]  # equal where the entities are
    plan: Tensor = None  # type: ignore[assignment]  # with `plan_first`

    @property
    def entities(self) -> Tensor:
        """E_m."""
        return self.memory[:, -self.rows.shape[1] :]


class Linker(nn.Module):
    def __init__(self, config: CmetConfig) -> None:
        super().__init__()
        self.config = config
        if config.feed_links:
            self.feedback = nn.Linear(config.hidden_size, config.hidden_size)
            self.recall = nn.Linear(config.hidden_size, 3)

    def forward(
        self, states: Tensor, tags: Tensor, earlier: Tensor, context: CmetEncoderOutput
    ) -> Tensor:
        """log p^st, from the states that wrote `tags`: (batch, steps, entities).

        `earlier` is (batch, length >= steps): the links of the reply so far, ending with the one
        before the last step.
        """
        # Unscaled, as the paper writes it, the product of two normalised vectors saturates.
        scores = (states @ context.entities.mT).float() * states.shape[-1] ** -0.5
        if self.config.feed_links:
            marks = _marks(earlier, context, states.shape[1])
            scores = scores + (marks * self.recall(states).float()[:, :, None]).sum(-1)
        allowed = context.memory_mask[:, None, -scores.shape[2] :]
        if self.config.values_only_memory:
            allowed = allowed & (context.tags[:, None] == tags[..., None])
        return scores.masked_fill(~allowed, torch.finfo(scores.dtype).min).log_softmax(-1)

    def embed(self, links: Tensor, context: CmetEncoderOutput) -> Tensor:
        """What the decoder is told, beside each tag, of the entity that it stood for."""
        linked = context.entities.take_along_dim(links.clamp(min=0)[..., None], 1)
        return self.feedback(linked) * (links != NO_LINK)[..., None]


def _marks(links: Tensor, context: CmetEncoderOutput, steps: int) -> Tensor:
    """For the last `steps` steps and each entity: has its value been linked, has its row, and is
    its row the one linked last? (batch, steps, entities, 3)"""
    positions = torch.arange(links.shape[1], device=links.device)
    is_link = links != NO_LINK
    has_linked = is_link[:, None] & (
        positions <= positions[-steps:, None]
    )  # (batch, steps, length)
    latest = (positions * is_link).cummax(1).values[:, -steps:, None] == positions

    def mark(ids: Tensor, chosen: Tensor) -> Tensor:
        linked_ids = ids.gather(1, links.clamp(min=0))[:, None].expand_as(chosen)
        counts = ids.new_zeros(*chosen.shape[:2], ids.shape[1]).scatter_add(
            2, linked_ids, chosen.long()
        )
        return counts.gather(2, ids[:, None].expand_as(counts)) > 0

    rows = context.rows.clamp(min=0)
    marks = (
        mark(context.values, has_linked),
        mark(rows, has_linked),
        mark(rows, has_linked & latest),
    )
    return torch.stack(marks, -1)


def linking_loss(log_probs: Tensor, links: Tensor) -> Tensor:
    """L_st, summed."""
    return nn.functional.nll_loss(log_probs.mT, links, ignore_index=NO_LINK, reduction="sum")


def l21_norm(log_probs: Tensor, links: Tensor) -> Tensor:
    """L_r, summed: small where a reply's tags put their mass on few entities."""
    probs = log_probs.exp() * (links != NO_LINK)[..., None]
    return torch.linalg.vector_norm(probs, dim=1).sum()
