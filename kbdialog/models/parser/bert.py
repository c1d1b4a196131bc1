"""BERT, with the stock weights' names. It skips padding, and takes a bias for its attention."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu, scaled_dot_product_attention

from .int8 import QuickLinear

NEVER = -1e4  # a logit that half precision can hold
SIZES = (
    "vocab_size hidden_size num_hidden_layers num_attention_heads intermediate_size "
    "max_position_embeddings type_vocab_size layer_norm_eps"
).split()
_TOKEN_MULTIPLE = 32
Settings = Mapping[str, Any]  # as in a `BertConfig`


class Bert(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.width, self.embeddings = settings["hidden_size"], _Embeddings(settings)
        layers = (Layer(settings) for _ in range(settings["num_hidden_layers"]))
        self.encoder: Any = nn.ModuleDict({"layer": nn.ModuleList(layers)})

    @classmethod
    def holding(cls, settings: Settings, weights: Mapping[str, Tensor]) -> "Bert":
        """From a stock model's weights, whose pooler is left out."""
        bert = cls(settings)
        bert.load_state_dict({name: weights[name] for name in bert.state_dict()}, assign=True)
        return bert

    def forward(self, ids: Tensor, is_token: Tensor) -> Tensor:
        """Plain sentences. Their padding comes back as zeros."""
        positions = torch.arange(ids.shape[1], device=ids.device)
        packed = self.embeddings(ids, positions, torch.zeros_like(ids))[is_token]
        bias = NEVER * (~is_token[:, None, None]).to(packed.dtype)
        for layer in self.encoder.layer:
            packed = layer(packed, is_token, bias)
        return unpack(packed, is_token)


class _Embeddings(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width, self.rate = settings["hidden_size"], settings["hidden_dropout_prob"]
        self.word_embeddings, self.position_embeddings, self.token_type_embeddings = (
            nn.Embedding.from_pretrained(torch.empty(settings[size], width), freeze=False)
            for size in ("vocab_size", "max_position_embeddings", "type_vocab_size")
        )
        self.LayerNorm = nn.LayerNorm(width, settings["layer_norm_eps"])

    def forward(self, ids: Tensor, positions: Tensor, types: Tensor, added: Any = 0) -> Tensor:
        states = self.word_embeddings(ids) + added + self.token_type_embeddings(types)
        states = self.LayerNorm(states + self.position_embeddings(positions))
        return dropout(states, self.rate, self.training)


class Layer(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width, inner = settings["hidden_size"], settings["intermediate_size"]
        self.heads = settings["num_attention_heads"]
        self.rate = settings["attention_probs_dropout_prob"]
        readers = nn.ModuleDict({n: QuickLinear(width, width) for n in ("query", "key", "value")})
        self.attention: Any = nn.ModuleDict({"self": readers, "output": _Output(width, settings)})
        self.intermediate: Any = nn.ModuleDict({"dense": QuickLinear(width, inner)})
        self.output = _Output(inner, settings)

    def forward(self, packed: Tensor, is_token: Tensor, bias: Tensor) -> Tensor:
        """`packed` is (real token, width), and `bias` is (batch, head, query, key)."""
        read = (linear(packed).to(bias.dtype) for linear in self.attention["self"].values())
        query, key, value = (
            unpack(states, is_token).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for states in read
        )
        with without_autocast(bias):
            mixed = scaled_dot_product_attention(query, key, value, bias, self.rate * self.training)
        attended = self.attention.output(
            pack(mixed.transpose(1, 2), is_token, len(packed)).flatten(1), packed
        )
        return self.output(gelu(self.intermediate.dense(attended)), attended)


class _Output(nn.Module):
    def __init__(self, inner: int, settings: Settings) -> None:
        super().__init__()
        self.dense = QuickLinear(inner, settings["hidden_size"])
        self.LayerNorm = nn.LayerNorm(settings["hidden_size"], settings["layer_norm_eps"])
        self.rate = settings["hidden_dropout_prob"]

    def forward(self, states: Tensor, residual: Tensor) -> Tensor:
        return self.LayerNorm(dropout(self.dense(states), self.rate, self.training) + residual)


def without_autocast(like: Tensor) -> Any:
    """For products so small and varied in shape that half precision would slow them."""
    return torch.autocast(like.device.type, enabled=False)


def pack(states: Tensor, is_token: Tensor, count: int) -> Tensor:
    """Knowing the count of tokens spares a GPU a wait, where there is no padding to skip."""
    return states.flatten(0, 1) if count == is_token.numel() else states[is_token]


def unpack(packed: Tensor, is_token: Tensor) -> Tensor:
    if len(packed) == is_token.numel():
        return packed.view(*is_token.shape, -1)
    return packed.new_zeros(*is_token.shape, packed.shape[-1]).index_put_((is_token,), packed)


def rounded_up(is_token: Tensor) -> Tensor:
    """With a little padding let in: a CPU compiles a kernel for each new count of tokens.

    A GPU would spend longer on skipping the padding than on reading it.
    """
    if not is_token.is_cpu:
        return torch.ones_like(is_token)
    places = (~is_token).flatten().cumsum(0).view_as(is_token)
    return is_token | (places <= -is_token.sum() % _TOKEN_MULTIPLE)
