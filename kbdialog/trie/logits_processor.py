"""Equation 7 for the stock `generate` of any model."""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import LogitsProcessor

from ..errors import InputError
from .entity_trie import EntityTrie


class TrieLogitsProcessor(LogitsProcessor):
    """Lets `generate` write one whole sequence of a trie, and nothing else.

    It keeps nothing between steps, so one instance serves any number of calls and threads.
    Pass `max_new_tokens=trie.depth` to `generate`, whose default of 20 would cut entities short.

    Args:
        trie: One trie for the whole batch, or a list with one for each item.
        prompt_length: The leading decoder tokens that are not part of the entity: 1 for the
            start token of an encoder-decoder model, the padded prompt for a decoder-only one.
        inplace: Overwrite the scores, which spares a tensor of the vocabulary's size each step.
            `generate(output_logits=True)` then returns masked logits.
    """

    def __init__(
        self, trie: EntityTrie | Sequence[EntityTrie], prompt_length: int = 1, inplace: bool = False
    ) -> None:
        if prompt_length < 0:
            raise InputError(f"prompt_length must not be negative; got {prompt_length}.")
        self.trie = trie if isinstance(trie, EntityTrie) else EntityTrie.stack(trie)
        self.prompt_length = prompt_length
        self.inplace = inplace

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        if input_ids.shape[1] < self.prompt_length:
            return scores  # a forced BOS that the caller counts as prompt
        trie = self.trie
        if trie.device != scores.device:
            trie = self.trie = trie.to(scores.device)
        trie.check_fits(scores.shape[1])
        legal = trie.next_tokens(input_ids[:, self.prompt_length :], self._items(scores))

        kept = scores.gather(1, legal.tokens)
        # Forced tokens, n-gram bans and minimum lengths run first and can ban every legal
        # token. The trie outranks them; their scores being lost, the tokens become equally likely.
        any_left = (kept > torch.finfo(kept.dtype).min).any(1, keepdim=True)
        kept = kept.where(any_left, -legal.counts.unsqueeze(1).log().to(kept.dtype))
        masked = scores if self.inplace else torch.empty_like(scores)
        return masked.fill_(-torch.inf).scatter_(1, legal.tokens, kept)

    def _items(self, scores: Tensor) -> Tensor | None:
        if self.trie.table_count == 1:
            return None
        beams, remainder = divmod(len(scores), self.trie.table_count)
        if remainder:
            raise InputError(
                f"Got {self.trie.table_count} tries for {len(scores)} sequences. "
                "Pass one trie, or one for each item of the batch."
            )
        return torch.arange(len(scores), device=scores.device) // beams
