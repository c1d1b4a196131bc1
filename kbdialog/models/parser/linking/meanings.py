"""How near two phrases are in meaning, by the base encoder as it was before our training."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

_LONGEST = 12  # tokens
_BATCH_SIZE, _MOST_KEPT = 128, 100_000
_LEAST_LIKENESS, _LEAST_LEAD = 0.65, 0.05
MOST_COMPARED_VALUES = 300


class Meanings:
    def __init__(self, encoder: Any, pieces: Any) -> None:
        self.encoder, self.pieces = encoder.eval().requires_grad_(False), pieces
        self._known: dict[str, NDArray[np.float32]] = {}
        self._most_kept = _MOST_KEPT

    def keep(self, phrases: Iterable[str], device: torch.device | str = "cpu") -> None:
        """Embed many at once, which is far quicker than a few at a time, and make room for them."""
        self.encoder.to(device)
        self._known.update(self._embed_all(set(phrases) - self._known.keys()))
        self.encoder.cpu()
        self._most_kept = len(self._known) + _MOST_KEPT

    def __call__(self, phrases: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors, (phrases, width)."""
        if len(self._known) > self._most_kept:
            self._known = {}
        known = self._known  # which another thread may replace meanwhile
        known.update(self._embed_all({phrase for phrase in phrases if phrase not in known}))
        vectors = np.array([known[phrase] for phrase in phrases], dtype=np.float32)
        return vectors.reshape(len(phrases), self.encoder.width)

    def _embed_all(self, phrases: set[str]) -> Iterator[tuple[str, NDArray[np.float32]]]:
        ordered = sorted(phrases, key=lambda phrase: (len(phrase), phrase))
        for start in range(0, len(ordered), _BATCH_SIZE):
            batch = ordered[start : start + _BATCH_SIZE]
            yield from zip(batch, self._embed(batch), strict=True)

    @torch.no_grad()
    def _embed(self, phrases: Sequence[str]) -> NDArray[np.float32]:
        whole = (self.pieces(phrase).ids for phrase in phrases)
        rows = [torch.tensor([*ids[:-1][: 1 + _LONGEST], ids[-1]]) for ids in whole]
        ids = torch.nn.utils.rnn.pad_sequence(rows, True, -1).to(
            next(self.encoder.parameters()).device
        )
        with torch.autocast("cpu", enabled=False):
            states = self.encoder(ids.clamp(min=0), ids >= 0)
        return torch.nn.functional.normalize(states.sum(1), dim=-1).cpu().numpy()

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
