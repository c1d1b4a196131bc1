"""A CamRest model's turn as its table grows, and the cost of loading such a table."""

import csv
import multiprocessing
import statistics
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tables import restaurants
from timing import Figure, duration, ratio, seconds
from transformers import pipeline

from kbdialog import KnowledgeBase
from kbdialog.cli.output import quiet_libraries

SIZES = (100, 1_000, 10_000, 100_000, 1_000_000)
PLOT = Path(__file__).parents[2] / "docs/turn_time.svg"


def conversations() -> list[list[dict]]:
    """Broad and narrow searches, a name, a typo and a follow-up. Every table has these rows."""
    row = next(restaurants(1))
    search = f"I want a {row['pricerange']} {row['food']} restaurant in the {row['area']}."
    offer = f"{row['name']} serves {row['food']} food in the {row['area']}."
    texts = [
        ["I am looking for an expensive restaurant."],
        [search],
        [f"What is the address of {row['name']}?"],
        [f"What is the phone number of {row['name'][:3]}{row['name'][4:]}?"],
        [search, offer, "What is their phone number?"],
        [search, offer, "Is there anything else?"],
    ]
    roles = ("user", "assistant", "user")
    return [
        [{"role": r, "content": t} for r, t in zip(roles, each, strict=False)] for each in texts
    ]


def load(checkpoint: str, path: Path) -> tuple[float, float]:
    """In a new process: seconds from the file to the first reply, and peak bytes with the model."""
    quiet_libraries()
    bot = pipeline("kb-dialogue", model=checkpoint, device="cpu")
    taken = seconds(lambda: bot(conversations()[0], kb=path))
    status = Path("/proc/self/status").read_text()  # `ru_maxrss` would count the parent's
    return taken, 1024 * int(status.split("VmHWM:")[1].split()[0])


def loading(checkpoint: str, rows: int) -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "restaurant.csv")
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, next(restaurants(1)))
            writer.writeheader()
            writer.writerows(restaurants(rows))
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            taken, peak = pool.submit(load, checkpoint, path).result()
    target = "2 min, 3 GB" if rows == SIZES[-1] else ""
    return Figure(
        f"Loading and indexing {rows:,} rows", "", target, f"{duration(taken)}, {peak / 1e9:.2f} GB"
    )


def plot(times: list[float]) -> None:
    from matplotlib.figure import Figure as Drawing

    drawing = Drawing(figsize=(6, 3), layout="constrained")
    axes = drawing.subplots()
    axes.semilogx(SIZES, [1000 * time for time in times], marker="o")
    axes.set(xlabel="rows in the table", ylabel="ms for one turn", ylim=(0, 1500 * max(times)))
    drawing.savefig(PLOT, metadata={"Date": None})


def measure(device: str, checkpoint: str) -> Iterator[Figure]:
    yield from (loading(checkpoint, rows) for rows in SIZES[-2:])
    # A pipeline each, since one keeps only its last few tables indexed.
    bots = [
        pipeline(
            "kb-dialogue",
            model=checkpoint,
            device=device,
            kb=KnowledgeBase.from_records(restaurants(rows)),
        )
        for rows in SIZES
    ]
    talks = conversations()
    for bot in bots:
        assert bot(talks[4])["rows"][0] == next(restaurants(1))

    def turn(bot) -> float:
        bot.processor._ground(bot.kb).tracker.find.cache_clear()  # or no message would be searched
        return statistics.mean(seconds(partial(bot, talk)) for talk in talks)

    rounds = [[turn(bot) for bot in bots] for _ in range(7)]
    plot([statistics.median(times) for times in zip(*rounds, strict=True)])
    slowdown = ratio([(times[0], times[-1]) for times in rounds])
    yield Figure(
        f"An ECO turn at {SIZES[0]} rows", f"the same at {SIZES[-1]:,}", "at most 1.5×", slowdown
    )
