"""How near two phrases are in meaning, by the base encoder as it was before our training."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

_LENGTHS, _LONGEST = (2, 5), 12  # tokens
_BATCH_SIZE, _MOST_KEPT = 128, 100_000
_LEAST_LIKENESS, _LEAST_LEAD = 0.65, 0.05
MOST_COMPARED_VALUES = 300


class Meanings:
    def __init__(self, encoder: Any, tokenizer: Any) -> None:
        self.encoder, self.tokenizer = encoder.eval().requires_grad_(False), tokenizer
        self._known: dict[str, NDArray[np.float32]] = {}
        self._most_kept = _MOST_KEPT

    def keep(self, phrases: Iterable[str]) -> None:
        """Embed many at once, which is far quicker than a few at a time, and make room for them."""
        self._known.update(
            self._embed_all(sorted(set(phrases) - self._known.keys(), key=lambda p: (len(p), p)))
        )
        self._most_kept = len(self._known) + _MOST_KEPT

    def __call__(self, phrases: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors, (phrases, width)."""
        if len(self._known) > self._most_kept:
            self._known = {}
        known = self._known  # which another thread may replace meanwhile
        if new := sorted({phrase for phrase in phrases if phrase not in known}):
            known.update(self._embed_all(new))
        vectors = np.array([known[phrase] for phrase in phrases], dtype=np.float32)
        return vectors.reshape(len(phrases), self.encoder.config.hidden_size)

    def _embed_all(self, phrases: list[str]) -> Iterator[tuple[str, NDArray[np.float32]]]:
        """In batches of like length."""
        groups: dict[int, list[tuple[str, list[int]]]] = {}
        pieces = self.tokenizer(phrases, add_special_tokens=False)["input_ids"]
        for phrase, ids in zip(phrases, pieces, strict=True):
            groups.setdefault(bisect_left(_LENGTHS, len(ids)), []).append((phrase, ids))
        for group in groups.values():
            for start in range(0, len(group), _BATCH_SIZE):
                texts, rows = zip(*group[start : start + _BATCH_SIZE], strict=True)
                yield from zip(texts, self._embed(rows), strict=True)

    @torch.no_grad()
    def _embed(self, pieces: Sequence[list[int]]) -> NDArray[np.float32]:
        tokenizer = self.tokenizer
        rows = [[tokenizer.cls_token_id, *ids[:_LONGEST], tokenizer.sep_token_id] for ids in pieces]
        ids = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, -1)
        mask = ids >= 0
        with torch.autocast("cpu", enabled=False):
            states = self.encoder(ids.clamp(min=0), mask).last_hidden_state
        return torch.nn.functional.normalize((states * mask[..., None]).sum(1), dim=-1).numpy()

    def nearest(self, phrase: str, values: Sequence[str]) -> str | None:
        """Tuesday is near Monday, but so is Friday: the phrase must be nearer than any sibling."""
        if not 1 < len(values) <= MOST_COMPARED_VALUES:
            return None
        vectors = self([phrase, *values])
        likeness = vectors[1:] @ vectors[0]
        best = int(likeness.argmax())
        rivals = np.delete(np.maximum(vectors[1:] @ vectors[1 + best], likeness), best)
        is_clear = likeness[best] >= max(_LEAST_LIKENESS, rivals.max() + _LEAST_LEAD)
        return values[best] if is_clear else None
