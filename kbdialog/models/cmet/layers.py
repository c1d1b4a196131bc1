"""The Transformer's parts (section 2), and the decoder layer with its gate (section 3.4.1)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import EncoderDecoderCache
from transformers.modeling_layers import GradientCheckpointingLayer

from .configuration import CmetConfig


def sinusoids(start: int, length: int, like: Tensor) -> Tensor:
    """The position embedding p_i of section 3.2.1."""
    positions = torch.arange(start, start + length, device=like.device)[:, None]
    steps = torch.arange(0, like.shape[-1], 2, device=like.device) / like.shape[-1]
    angles = positions / 10_000**steps
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1).to(like.dtype)


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    if not (queries.is_cpu and queries.requires_grad and queries.dtype == torch.bfloat16):
        return scaled_dot_product_attention(queries, keys, values, mask)
    # On a CPU, the fused kernel's backward pass in bfloat16 takes a fifth of a training step.
    scores = queries * queries.shape[-1] ** -0.5 @ keys.mT
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(-1) @ values


class Attention(nn.Module):
    """MHA. Masks are boolean, True where attention may go: the additive 0 or minus infinity."""

    def __init__(self, config: CmetConfig) -> None:
        super().__init__()
        self.heads = config.num_attention_heads
        self.query = nn.Linear(config.hidden_size, config.hidden_size)
        self.key_value = nn.Linear(config.hidden_size, 2 * config.hidden_size)
        self.output = nn.Linear(config.hidden_size, config.hidden_size)

    def project(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, length, hidden) -> keys and values, each (batch, heads, length, head)."""
        keys, values = self.key_value(source).chunk(2, -1)
        return self._split(keys), self._split(values)

    def forward(self, states: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        attended = attend(self._split(self.query(states)), keys, values, mask)
        return self.output(attended.transpose(1, 2).flatten(2))

    def _split(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (self.heads, -1)).transpose(1, 2)


class Residual(nn.Module):
    def __init__(self, config: CmetConfig) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.hidden_size)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, states: Tensor, update: Tensor) -> Tensor:
        return self.norm(states + self.dropout(update))


def feed_forward(config: CmetConfig) -> nn.Module:
    return nn.Sequential(
        nn.Linear(config.hidden_size, config.intermediate_size),
        nn.ReLU(inplace=True),  # the widest tensor, so a copy would set the peak memory
        nn.Linear(config.intermediate_size, config.hidden_size),
    )


class EncoderLayer(GradientCheckpointingLayer):
    """tf_layer."""

    def __init__(self, config: CmetConfig) -> None:
        super().__init__()
        self.attention, self.attention_residual = Attention(config), Residual(config)
        self.feed_forward, self.feed_forward_residual = feed_forward(config), Residual(config)

    def forward(self, states: Tensor, mask: Any) -> Tensor:
        states = self.attention_residual(states, self.attend(states, mask))
        return self.feed_forward_residual(states, self.feed_forward(states))

    def attend(self, states: Tensor, mask: Any) -> Tensor:
        return self.attention(states, *self.attention.project(states), mask[:, None, None])


class DecoderLayer(GradientCheckpointingLayer):
    def __init__(self, config: CmetConfig, index: int) -> None:
        super().__init__()
        self.index = index
        self.self_attention, self.self_residual = Attention(config), Residual(config)
        self.history_attention, self.context_residual = Attention(config), Residual(config)
        self.memory_attention = Attention(config) if config.use_gate else None
        self.gate = nn.Linear(config.hidden_size, 1) if config.use_gate else None
        self.feed_forward, self.feed_forward_residual = feed_forward(config), Residual(config)

    def forward(
        self,
        states: Tensor,
        history: Tensor,
        history_mask: Tensor,
        memory: Tensor,
        memory_mask: Tensor,
        cache: EncoderDecoderCache | None = None,
    ) -> Tensor:
        states = self.self_residual(states, self._look_back(states, cache))
        place = 2 * self.index  # each cross-attention has its own in the cache
        context = _read(self.history_attention, states, history, history_mask, cache, place)
        if self.memory_attention is not None and self.gate is not None:
            known = _read(self.memory_attention, states, memory, memory_mask, cache, place + 1)
            gate = self.gate(known).sigmoid()  # the paper leaves the gate's input undefined
            context = gate * context + (1 - gate) * known  # H^agg
        states = self.context_residual(states, context)
        return self.feed_forward_residual(states, self.feed_forward(states))

    def _look_back(self, states: Tensor, cache: EncoderDecoderCache | None) -> Tensor:
        keys, values = self.self_attention.project(states)
        if cache is not None:
            keys, values = cache.self_attention_cache.update(keys, values, self.index)
        new, total = states.shape[1], keys.shape[2]
        mask = torch.ones(new, total, dtype=torch.bool, device=states.device).tril(total - new)
        return self.self_attention(states, keys, values, mask)  # M^dec


def _read(
    attention: Attention,
    states: Tensor,
    source: Tensor,
    mask: Tensor,
    cache: EncoderDecoderCache | None,
    place: int,
) -> Tensor:
    if cache is None:
        keys, values = attention.project(source)
    elif cache.is_updated.get(place):
        stored = cache.cross_attention_cache.layers[place]
        keys, values = stored.keys, stored.values
    else:
        keys, values = cache.cross_attention_cache.update(*attention.project(source), place)
        cache.is_updated[place] = True
    return attention(states, keys, values, mask[:, None, None])
