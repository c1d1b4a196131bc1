"""A CamRest model in service, on dev turns: latency, throughput and memory."""

import gc
import statistics
from collections.abc import Iterator
from functools import partial

import psutil
from timing import Figure, duration, seconds
from transformers import pipeline

from kbdialog.training.evaluation import Evaluation

TURNS, SWAPS = 10_000, 100


def resident() -> float:
    gc.collect()
    return psutil.Process().memory_info().rss / 1e6


def measure(device: str, checkpoint: str) -> Iterator[Figure]:
    dev, bot = (
        Evaluation("camrest", "dev"),
        pipeline("kb-dialogue", model=checkpoint, device=device),
    )
    histories = [history for dialogue in dev.dialogues for history in dialogue.histories()]
    bot(histories[-1])
    cuts = statistics.quantiles([seconds(partial(bot, h)) for h in histories[:200]], n=20)
    yield Figure(
        "One turn: median, 95th percentile", "", "", f"{duration(cuts[9])}, {duration(cuts[18])}"
    )
    rate = len(histories) / seconds(lambda: bot(sorted(histories, key=len), batch_size=64))
    yield Figure("Throughput in batches of 64", "", "", f"{rate:.0f} turns a second")

    rows, sizes = dev.kb.to_records(), []
    for swap in range(SWAPS):
        rows[0] = rows[0] | {"phone": f"555 {swap:04}"}
        # No message repeats, so every cache fills.
        bot(
            [
                f"the phone number of {rows[turn]['name']}, {swap} please"
                for turn in range(TURNS // SWAPS)
            ],
            kb=rows,
            num_beams=1,
            batch_size=100,
        )
        sizes += [resident()] if swap in (9, SWAPS - 1) else []
    work = f"Resident memory after a tenth, and all, of {TURNS:,} turns with {SWAPS} table swaps"
    yield Figure(work, "", "flat", f"{sizes[0]:.0f} MB, {sizes[1]:.0f} MB")
