"""The negative log-likelihood of a batch's frames."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus

from .bert import NEVER
from .features import IGNORED
from .labels import CHOICES, PICKS

_WORD_WEIGHT = 0.5  # a value has several tokens, and is one decision


def frame_loss(logits: Mapping[str, Tensor], labels: Mapping[str, Tensor]) -> Tensor:
    """The mean over messages of the sum over decisions."""
    choices = labels["labels"]
    losses = [_loss(logits[name], choices[:, place]) for place, name in enumerate(CHOICES)]
    losses += [_loss(logits[name], labels[f"{name}_labels"]) for name in ("table", "direction")]
    losses += [_WORD_WEIGHT * _loss(logits[n], labels[f"{n}_labels"]) for n in ("tag", "operator")]
    for name, picks in PICKS.items():
        marks, scores = labels[f"{name}_labels"].flatten(1), logits[name].flatten(1).float()
        count = (marks == 1).sum(1).clamp(max=picks.most)
        losses.append(_loss(logits[f"{name}_count"], count.masked_fill(marks[:, 0] < 0, IGNORED)))
        # Each right pick competes with the wrong ones, and not with the other right ones.
        rivals = scores.masked_fill(marks != 0, NEVER).logsumexp(1, keepdim=True)
        losses.append((softplus(rivals - scores) * (marks == 1)).sum())
    return torch.stack(losses).sum() / len(choices)


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    return cross_entropy(logits.flatten(0, -2).float(), labels.flatten(), reduction="sum")
