"""Keeps values and numbers out of a reply's words, so that facts arrive only through slots."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import torch
from torch import Tensor
from transformers import LogitsProcessor

from ...kb.text import DENIAL, NUMBER_WORDS, search_key
from .vocabulary import Vocabulary

# A reply may not spell even this much of a longer value, whose every start would take memory.
_LONGEST_GUARDED = 200


class ReplyWords:
    """The tokens that a reply may be written in: those of the training replies, less numbers."""

    def __init__(self, vocabulary: Vocabulary, tokens: Iterable[int]) -> None:
        texts = {token: vocabulary.decode([token]) for token in tokens}
        self.keys = {
            token: search_key(text)
            for token, text in texts.items()
            if text and not any(map(str.isnumeric, text))
        }
        self.denials = [token for token in self.keys if DENIAL.search(texts[token])]
        self.end = vocabulary.eos
        self.tokens = [*self.keys, self.end]
        self.tokens_by_key: dict[str, list[int]] = defaultdict(list)
        for token, key in self.keys.items():
            self.tokens_by_key[key].append(token)
        self._longest = max(map(len, self.tokens_by_key), default=0)

    def completions(self, search_keys: Iterable[str]) -> dict[str, list[int]]:
        """For every way to begin spelling a value in these tokens, those that would finish it."""
        finishers: dict[str, list[int]] = defaultdict(list)
        for key in (key[:_LONGEST_GUARDED] for key in (*search_keys, *NUMBER_WORDS)):
            starts = [0]
            for start in starts:  # grows: the places in `key` that whole tokens can reach
                for end in range(start + 1, min(len(key), start + self._longest) + 1):
                    if key[start:end] not in self.tokens_by_key:
                        continue
                    if end == len(key):
                        finishers[key[:start]] += self.tokens_by_key[key[start:]]
                    elif end not in starts:
                        starts.append(end)
        return dict(finishers)


class FactGuard(LogitsProcessor):
    """Allows the reply's words, never so that they spell a value, and the slots that can be filled.

    Args:
        completions: For each item of the batch, `ReplyWords.completions` of its table.
        slots: For each item, the slot tokens that have a fact.
        required: For each item, the slot tokens that must be written before the reply ends.
        has_matches: For each item, whether words of denial are banned.
    """

    def __init__(
        self,
        words: ReplyWords,
        completions: Sequence[Mapping[str, list[int]]],
        slots: Sequence[Collection[int]],
        required: Sequence[Collection[int]] = (),
        has_matches: Sequence[bool] = (),
    ) -> None:
        self._words = words
        self._completions = completions
        self._longest = [max(map(len, finishers), default=0) for finishers in completions]
        self._slots = slots
        self._required = [set(tokens) for tokens in required or [()] * len(slots)]
        self._affirming = [item for item, is_so in enumerate(has_matches) if is_so]
        self._allowed: Tensor | None = None

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        beams = len(scores) // len(self._slots)
        if self._allowed is None:
            self._allowed = self._allowed_anywhere(scores.shape[1]).repeat_interleave(beams, 0)
        allowed = self._allowed.clone()
        for sequence, tokens in enumerate(input_ids.tolist()):
            banned = self._finishers(tokens, sequence // beams)
            if not self._required[sequence // beams].issubset(tokens):
                banned.append(self._words.end)
            if banned:
                allowed[sequence, banned] = False
        allowed = allowed.to(scores.device)
        scores = scores.masked_fill(~allowed, -torch.inf)
        # Another processor may have banned all that is left. The guard outranks it.
        return scores.masked_fill(allowed & scores.isinf().all(1, keepdim=True), 0)

    def _allowed_anywhere(self, vocab_size: int) -> Tensor:
        allowed = torch.zeros(len(self._slots), vocab_size, dtype=torch.bool)
        allowed[:, self._words.tokens] = True
        for item, slots in enumerate(self._slots):
            allowed[item, self._completions[item].get("", [])] = False
            allowed[item, list(slots)] = True
        for item in self._affirming:
            allowed[item, self._words.denials] = False
        return allowed

    def _finishers(self, tokens: Sequence[int], item: int) -> list[int]:
        """The tokens that would turn the latest words into a value."""
        banned: list[int] = []
        spelt = ""
        for token in reversed(tokens):
            if token not in self._words.keys or len(spelt) >= self._longest[item]:
                break
            if key := self._words.keys[token]:
                spelt = key + spelt
                banned += self._completions[item].get(spelt, ())
        return banned
