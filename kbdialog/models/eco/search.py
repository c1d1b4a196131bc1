"""Connect the entity decoder to the search that skips forced tokens."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from transformers import (
    GenerationConfig,
    LogitsProcessorList,
    TemperatureLogitsWarper,
    TopKLogitsWarper,
    TopPLogitsWarper,
)

from ..common.modeling import new_cache


class CachedDecoder:
    """Feeds a decoder all the tokens that it has not seen yet, in one call."""

    def __init__(
        self,
        decoder: Any,
        head: Callable[[Tensor], Tensor],
        encoded: Tensor,
        mask: Tensor,
        start_token_id: int,
    ) -> None:
        self._decoder, self._head = decoder, head
        self._encoded, self._mask = encoded, mask
        self._start = torch.full((len(encoded), 1), start_token_id, device=encoded.device)
        self._cache = new_cache()

    def next_logits(self, prefixes: Tensor) -> Tensor:
        unseen = torch.cat([self._start, prefixes], 1)[:, self._cache.get_seq_length() :]
        states = self._decoder(
            input_ids=unseen,
            encoder_hidden_states=self._encoded,
            encoder_attention_mask=self._mask,
            cache=self._cache,
            use_cache=True,
        ).last_hidden_state
        return self._head(states[:, -1])

    def reorder(self, sources: Tensor) -> None:
        self._cache.reorder_cache(sources)


def sampler(options: GenerationConfig) -> Callable[[Tensor, Tensor], Tensor] | None:
    if not options.do_sample:
        return None
    warpers = LogitsProcessorList([TemperatureLogitsWarper(float(options.temperature or 1))])
    if (top_k := 50 if options.top_k is None else options.top_k) > 0:  # Transformers' default
        warpers.append(TopKLogitsWarper(top_k))
    if options.top_p is not None and options.top_p < 1:
        warpers.append(TopPLogitsWarper(options.top_p))
    return warpers
