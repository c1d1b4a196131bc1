"""Training turns as a data set, and the order in which they are served."""

import random
from collections.abc import Iterator, Sequence

from torch.utils.data import Dataset, Sampler

from ..models.common.processing import Example, Features

_BATCHES_PER_POOL = 16
_MOST_REPEATS = 10  # beyond this, a few real turns are only memorised


def mix(real: Sequence[Example], synthetic: Sequence[Example]) -> list[Example]:
    """Real turns are repeated, to make up as much as a third of an epoch."""
    repeats = min(max(len(synthetic) // 2 // max(len(real), 1), 1), _MOST_REPEATS)
    return [*real] * repeats + [*synthetic]


class TurnDataset(Dataset[Features]):
    """Each turn is drawn afresh (RELEX, masking) from the seed, the epoch and its index alone.

    So every rank draws other rows, and a resumed run draws what an unbroken one would.
    """

    def __init__(self, examples: Sequence[Example], seed: int = 0) -> None:
        self.examples, self.seed, self.epoch = examples, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> Features:
        return self.examples[index].draw(random.Random(f"{self.seed} {self.epoch} {index}"))


class LengthSampler(Sampler[int]):
    """Shuffles, with turns of like length side by side so that little of a batch is padding."""

    def __init__(self, dataset: TurnDataset, batch_size: int) -> None:
        self.dataset, self.batch_size = dataset, batch_size

    def set_epoch(self, epoch: int) -> None:
        self.dataset.set_epoch(epoch)

    def __len__(self) -> int:
        return len(self.dataset)

    def __iter__(self) -> Iterator[int]:
        rng = random.Random(f"{self.dataset.seed} {self.dataset.epoch}")
        order = rng.sample(range(len(self)), len(self))
        whole = len(order) - len(order) % self.batch_size  # a short batch must come last
        batches = []
        for pool in _chunks(order[:whole], self.batch_size * _BATCHES_PER_POOL):
            pool.sort(key=lambda index: self.dataset.examples[index].length)
            batches += _chunks(pool, self.batch_size)
        rng.shuffle(batches)
        return iter([index for batch in batches for index in batch] + order[whole:])


def _chunks(items: list[int], size: int) -> list[list[int]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
