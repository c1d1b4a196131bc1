"""Choosing which types of entity a reply will state, before any of its words. Ours.

Beam search finds the likeliest wording, which is often a stock sentence that leaves out what was
asked for. Judged on its own, each type is stated where it is likely to be wanted.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from .configuration import CmetConfig
from .linking import NO_LINK, CmetEncoderOutput


class Planner(nn.Module):
    """A plan is (batch, kinds), and True for each type to state. Kind 0 is no entity."""

    def __init__(self, config: CmetConfig) -> None:
        super().__init__()
        self.config = config
        self.by_history = nn.Linear(2 * config.hidden_size, config.num_kinds)
        self.by_entity = nn.Linear(config.hidden_size, 1)
        self.pending = nn.Linear(config.num_kinds, config.hidden_size, bias=False)

    def forward(self, context: CmetEncoderOutput) -> Tensor:
        """Each type's logit: from the conversation, and from its most wanted entity."""
        summaries = torch.cat([context.last_hidden_state[:, 0], context.memory[:, 0]], 1)
        logits = self.by_history(summaries).float()
        wanted = self.by_entity(context.entities)[..., 0].float()
        best = torch.zeros_like(logits).scatter_reduce(
            1, context.kinds, wanted, "amax", include_self=False
        )
        return logits + best

    def choose(self, context: CmetEncoderOutput) -> Tensor:
        return (self(context).sigmoid() > self.config.plan_threshold) & self._held(context)

    def loss(self, context: CmetEncoderOutput) -> Tensor:
        """Summed, against `context.plan`."""
        losses = binary_cross_entropy_with_logits(
            self(context), context.plan.float(), reduction="none"
        )
        return losses[self._held(context)].sum()

    def stated(self, links: Tensor, context: CmetEncoderOutput) -> Tensor:
        """The types linked up to each step: (batch, steps, kinds)."""
        kinds = context.kinds.gather(1, links.clamp(min=0))
        return (one_hot(kinds, self.config.num_kinds) * (links != NO_LINK)[..., None]).cumsum(1) > 0

    def embed(self, links: Tensor, context: CmetEncoderOutput) -> Tensor:
        """What the decoder is told, at each step, of the types that it has yet to state."""
        is_pending = context.plan[:, None] & ~self.stated(links, context)
        return self.pending(is_pending.to(context.memory.dtype)) * self.config.hidden_size**0.5

    def _held(self, context: CmetEncoderOutput) -> Tensor:
        held = context.kinds.new_zeros(len(context.kinds), self.config.num_kinds, dtype=torch.bool)
        return held.scatter(1, context.kinds, context.kinds > 0)


def planned_tags(context: CmetEncoderOutput) -> list[list[int]]:
    is_planned = context.plan.gather(1, context.kinds)
    return [tags[chosen].tolist() for tags, chosen in zip(context.tags, is_planned, strict=True)]
