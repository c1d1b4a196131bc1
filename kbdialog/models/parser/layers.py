"""What the parser adds to its encoder: linking on the way in, and decisions on the way out."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, one_hot, pad

from ...data.frames import OPERATORS
from . import features
from .bert import NEVER, without_autocast
from .features import LINK_WIDTH, RELATIONS, SLOT_WIDTH, TOKEN_WIDTH
from .labels import CHOICES, PICKS, TAGS

# Adam moves a weight by about the learning rate each step, and these must go several units.
_GAIN = 8
_POINTER_WIDTH = 128
# At first a header reads itself and the message, much as the encoder was trained to.
_FIRST_BIASES = {features.TO_HEADER: -2.0, features.TO_TABLE: -2.0} | dict.fromkeys(
    (features.IN_TABLE, features.LINKED, features.APART), -4.0
)


class SilentLinear(nn.Linear):
    """It starts at zero, so that the pretrained encoder starts undisturbed."""


class LinkEmbeddings(nn.Module):
    """Tells each word what it may stand for, and each header whether the message touches it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.word = SilentLinear(TOKEN_WIDTH + LINK_WIDTH, width, bias=False)
        self.slot = SilentLinear(SLOT_WIDTH + LINK_WIDTH, width, bias=False)

    def forward(self, tokens: Tensor, slots: Tensor, links: Tensor, members: Tensor) -> Tensor:
        words = self.word(torch.cat([tokens, links.amax(2)], -1))
        headers = members @ self.slot(torch.cat([slots, links.amax(1)], -1))
        return headers + pad(words, (0, 0, 0, members.shape[1] - words.shape[1]))


def token_pairs(relations: Tensor, links: Tensor, slot_ids: Tensor, is_token: Tensor) -> Tensor:
    """What `LinkBias` weighs, as (batch, feature, query, key).

    The features are the relation, the links from query to key, those back, and whether the key is
    padding.
    """
    length, rows = slot_ids.shape[1], torch.arange(len(slot_ids), device=slot_ids.device)
    relations = relations[rows[:, None, None], slot_ids[:, :, None], slot_ids[:, None]]
    by_slot = pad(links, (0, 0, 1, 0, 0, length - links.shape[1]))  # (batch, token, 1 + slot, kind)
    inward = by_slot.transpose(1, 2)[rows[:, None], slot_ids]
    is_padding = ~is_token[:, None, :, None].expand(-1, length, -1, -1)
    parts = (one_hot(relations, len(RELATIONS)), inward.transpose(1, 2), inward, is_padding)
    return torch.cat([part.to(links.dtype) for part in parts], -1).permute(0, 3, 1, 2)


class LinkBias(nn.Module):
    """Added to one layer's attention scores, so that a word and its column can find each other."""

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.relation = SilentLinear(len(RELATIONS), heads, bias=False)
        self.link = SilentLinear(LINK_WIDTH, 2 * heads, bias=False)

    def forward(self, pairs: Tensor) -> Tensor:
        first = pairs.new_tensor([_FIRST_BIASES.get(each, 0.0) for each in RELATIONS])
        parts = [_GAIN * self.relation.weight + first, *(_GAIN * self.link.weight).chunk(2)]
        weights = pad(torch.cat(parts, 1), (0, 1), value=NEVER)  # (head, feature)
        with without_autocast(pairs):
            bias = weights.expand(len(pairs), -1, -1) @ pairs.flatten(2)
        return bias.unflatten(2, pairs.shape[2:])


class Heads(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.message = nn.Linear(2 * width, width)
        self.slot = nn.Linear(4 * width + SLOT_WIDTH + LINK_WIDTH, width)
        self.word = nn.Linear(width, width)
        self.word_keys, self.slot_queries = (nn.Linear(width, 2 * _POINTER_WIDTH) for _ in range(2))
        self.link = SilentLinear(LINK_WIDTH, 2, bias=False)
        sizes = {name: len(options) for name, options in CHOICES.items()}
        sizes |= {f"{name}_count": picks.most + 1 for name, picks in PICKS.items()}
        sizes |= {f"{name}_way": len(picks.ways) for name, picks in PICKS.items()}
        self.of_message = _Outputs(width, sizes | {"downward": 2})
        sizes = {name: 1 + len(picks.ways) for name, picks in PICKS.items()}
        self.of_slot = _Outputs(width, sizes | {"table": 1, "direction": 2})
        self.of_word = _Outputs(width, {"tag": len(TAGS), "operator": len(OPERATORS)})

    def forward(
        self,
        words: Tensor,  # (batch, word, width)
        is_word: Tensor,
        slots: Tensor,  # (batch, slot, width)
        slot_features: Tensor,
        table_ids: Tensor,
        links: Tensor,
    ) -> dict[str, Tensor]:
        mean = (words * is_word[..., None]).sum(1) / is_word.sum(1, keepdim=True)
        message = gelu(self.message(torch.cat([words[:, 0], mean], -1)))
        keys = self.word_keys(words).unflatten(-1, (2, -1))
        queries = self.slot_queries(slots).unflatten(-1, (2, -1))
        pairs = torch.einsum("bwph,bsph->bwsp", keys, queries) / _POINTER_WIDTH**0.5
        holds, speaks_of = (pairs + _GAIN * self.link(links)).unbind(-1)  # (batch, word, slot)
        spoken = speaks_of.masked_fill(~is_word[..., None], NEVER).softmax(1).mT @ words
        tables = slots.gather(1, table_ids[..., None].expand_as(slots))
        parts = [slots, spoken, tables, message[:, None].expand_as(slots)]
        of_slot = self.of_slot(
            gelu(self.slot(torch.cat([*parts, slot_features, links.amax(1)], -1)))
        )
        of_word, logits = self.of_word(gelu(self.word(words))), self.of_message(message)

        is_absent = ~slot_features.any(-1)
        for name in PICKS:  # (batch, slot, way)
            scores = of_slot[name][..., :1] + of_slot[name][..., 1:]
            scores = scores + logits.pop(f"{name}_way")[:, None]
            logits[name] = scores.masked_fill(is_absent[..., None], NEVER)
        logits["table"] = of_slot["table"][..., 0].masked_fill(slot_features[..., 0] == 0, NEVER)
        logits["direction"] = of_slot["direction"] + logits.pop("downward")[:, None]
        logits["tag"] = torch.cat(
            [of_word["tag"], holds.masked_fill(is_absent[:, None], NEVER)], -1
        )
        return logits | {"operator": of_word["operator"]}


class _Outputs(nn.Linear):
    """Several named outputs from one matrix product."""

    def __init__(self, width: int, sizes: dict[str, int]) -> None:
        super().__init__(width, sum(sizes.values()))
        self.sizes = sizes

    def forward(self, states: Tensor) -> dict[str, Tensor]:  # type: ignore[override]
        parts = super().forward(states).split(list(self.sizes.values()), -1)
        return dict(zip(self.sizes, parts, strict=True))
