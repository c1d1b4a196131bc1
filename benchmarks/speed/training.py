"""Turns a second in the `default` recipes, against the plain form of the same networks.

The plain form takes turns in random order, so that most of a batch is padding. ECO's also reads the
history again for the reply, and takes a softmax over the whole vocabulary at every step of the
entity. CMET's has the dense memory mask.
"""

import random
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice
from unittest.mock import patch

import torch
from memory_mask import dense_attend
from timing import Figure, compare
from transformers import set_seed

from kbdialog.models.classes import model_class
from kbdialog.models.cmet.memory import MemoryLayer
from kbdialog.training.batching import LengthSampler, TurnDataset
from kbdialog.training.corpus import Corpus
from kbdialog.training.recipe import load_recipe

STEPS = 15


def speed_up(name: str, dataset: str, device: str) -> Figure:
    set_seed(0)
    recipe, corpus, cls = (
        load_recipe(name, "default", dataset),
        Corpus.from_benchmark(dataset),
        model_class(name),
    )
    processor = cls.processor_class.fit(recipe.config(), corpus.kb, corpus.train)
    model = cls.from_processor(processor).to(device).train()
    turns, size = (
        TurnDataset(processor.examples(corpus.train)),
        recipe.training["per_device_train_batch_size"],
    )
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    # Both sides train on the same turns.
    order = list(islice(LengthSampler(turns, size), size * STEPS))

    def train(numbers: list[int], plainly) -> None:
        with plainly:
            for start in range(0, len(numbers), size):
                batch = processor.collate([turns[n] for n in numbers[start : start + size]])
                model(**{key: value.to(device) for key, value in batch.items()}).loss.backward()
                optimizer.step()
                optimizer.zero_grad()

    plain = (
        patch.multiple(model.config, reread_history=True, use_trie=False)
        if name == "eco"
        else patch.object(MemoryLayer, "attend", dense_attend)
    )
    shuffled = random.Random(0).sample(order, len(order))
    train(order[:size], nullcontext())
    result = compare(lambda: train(order, nullcontext()), lambda: train(shuffled, plain), 3)
    return Figure(
        f"Training {name.upper()} on {dataset}, {len(order)} turns", "the plain form", "3×", result
    )


def measure(device: str, **_: object) -> Iterator[Figure]:
    yield speed_up("eco", "camrest", device)
    yield speed_up("cmet", "smd", device)
