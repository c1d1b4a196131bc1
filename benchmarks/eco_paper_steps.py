"""Show that ECO's `paper` recipe trains, and time its steps, without running it in full.

python benchmarks/eco_paper_steps.py [--steps 30] [--pretrained FOLDER]
"""

import argparse
import time
from itertools import islice
from statistics import mean

import torch
from torch.utils.data import DataLoader
from transformers import set_seed

from kbdialog import EcoForConditionalGeneration, EcoProcessor
from kbdialog.training.batching import LengthSampler, TurnDataset
from kbdialog.training.corpus import Corpus
from kbdialog.training.recipe import load_recipe


def main(steps: int, pretrained: str | None) -> None:
    set_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    recipe, corpus = load_recipe("eco", "paper", "camrest"), Corpus.from_benchmark("camrest")
    recipe.model["pretrained"] = pretrained or recipe.model["pretrained"]
    processor = EcoProcessor.fit(recipe.config(), corpus.kb, corpus.train)
    model = EcoForConditionalGeneration.from_processor(processor).to(device).train()
    turns, size = (
        TurnDataset(processor.examples(corpus.train)),
        recipe.training["per_device_train_batch_size"],
    )
    print(f"{processor.count_templates(corpus.train)} templates, {len(turns)} turns an epoch")

    loader = DataLoader(
        turns, size, sampler=LengthSampler(turns, size), collate_fn=processor.collate
    )
    optimizer = torch.optim.AdamW(model.parameters(), recipe.training["learning_rate"], fused=True)
    losses, ends = [], []
    for batch in islice(loader, steps):
        loss = model(**{name: value.to(device) for name, value in batch.items()}).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        ends.append(time.perf_counter())
    seconds = (ends[-1] - ends[0]) / (steps - 1)  # the first step warms up
    hours = seconds * len(loader) * recipe.training["num_train_epochs"] / 3600
    first, last = mean(losses[:5]), mean(losses[-5:])
    print(f"loss {first:.2f} in the first five steps, {last:.2f} in the last five")
    print(f"{seconds:.3f} s a step on {device}; the whole recipe would take {hours:.1f} hours")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--pretrained", help="a BART in place of the recipe's")
    main(**vars(parser.parse_args()))
