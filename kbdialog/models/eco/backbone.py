"""The few places where BART and T5 differ."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForSeq2SeqLM, PreTrainedConfig
from transformers.models.bart.modeling_bart import BartDecoder, BartEncoder
from transformers.models.t5.modeling_t5 import T5Stack


def build_stack(backbone: PreTrainedConfig, is_decoder: bool) -> Any:
    if backbone.model_type == "bart":
        return (BartDecoder if is_decoder else BartEncoder)(backbone)
    config = copy.deepcopy(backbone)
    config.is_decoder = config.use_cache = is_decoder
    config.num_layers = config.num_decoder_layers if is_decoder else config.num_layers
    return T5Stack(config)


def embedding_scale(backbone: PreTrainedConfig) -> float:
    return backbone.d_model**0.5 if getattr(backbone, "scale_embedding", False) else 1.0


def embedding_std(backbone: PreTrainedConfig) -> float:
    return backbone.init_std if backbone.model_type == "bart" else backbone.initializer_factor


def output_scale(backbone: PreTrainedConfig) -> float:
    return backbone.d_model**-0.5 if getattr(backbone, "scale_decoder_outputs", False) else 1.0


@torch.no_grad()
def favour_neighbours(model: nn.Module) -> None:
    """T5's position bias starts flat, so a short run reads bags of words. Give it slopes."""
    for name, bias in model.named_parameters():  # (distance buckets, heads)
        if "relative_attention_bias" in name:
            per_direction = len(bias) // 2 if name.startswith("encoder") else len(bias)
            distances = torch.arange(len(bias)) % per_direction
            slopes = 2.0 ** -torch.arange(bias.shape[1])
            bias.copy_(-distances[:, None] * slopes)


@torch.no_grad()
def copy_pretrained(model: nn.Module, source: Any) -> None:
    """Both decoders start as the pretrained one. Loading by name would leave them random."""
    stacks = {
        "encoder": source.get_encoder(),
        "entity_decoder": source.get_decoder(),
        "reply_decoder": source.get_decoder(),
    }
    for name, pretrained in stacks.items():
        stack = model.get_submodule(name)
        own_embedding = {"embed_tokens.weight": stack.get_parameter("embed_tokens.weight")}
        stack.load_state_dict(pretrained.state_dict() | own_embedding)
    _copy_rows(model.get_parameter("shared.weight"), source.get_input_embeddings().weight)
    _copy_rows(model.get_parameter("lm_head.weight"), source.lm_head.weight)
    if hasattr(source, "final_logits_bias"):
        _copy_rows(model.get_parameter("lm_head.bias"), source.final_logits_bias[0])


@torch.no_grad()
def embed_markers(embedding: Tensor, spellings: Mapping[int, Sequence[int]]) -> None:
    """Move each marker half way to its own words. T5's embeddings are so large that fine-tuning
    barely moves them, so markers that start alike stay alike."""
    for marker, tokens in spellings.items():
        embedding[marker] = (embedding.mean(0) + embedding[list(tokens)].mean(0)) / 2


def set_dropout(backbone: PreTrainedConfig, rate: float) -> None:
    for name in ("dropout_rate", "dropout", "attention_dropout", "activation_dropout"):
        if hasattr(backbone, name):
            setattr(backbone, name, float(rate))


def load_pretrained(name: str) -> Any:
    return AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32)


def _copy_rows(target: Tensor, source: Tensor) -> None:
    """Markers are new rows. They start near the mean, as unremarkable tokens."""
    noise = torch.randn_like(target[len(source) :]) * 0.1 * source.std(0)
    target.copy_(torch.cat([source, source.mean(0) + noise]))
