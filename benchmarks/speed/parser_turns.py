"""The parser's turn: against ECO's, as its table and conversation grow, and from a cold start."""

import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from tables import restaurants
from timing import Figure, compare, ratio, seconds
from transformers import pipeline

from kbdialog import KnowledgeBase
from kbdialog.training.evaluation import Evaluation

DIALOGUES, LOOK_UPS, TURNS = 30, 15, 50
SHOPS = str(Path(__file__).parents[2] / "examples/shops.csv")
TALK = ("any bakery in Old Town?", "what are their phone numbers?", "which opens earliest?")


def say(bot, history: list, message: str) -> None:
    history.append({"role": "user", "content": message})
    reply = bot(history)
    history.append({"role": "assistant", "content": reply["text"], "state": reply["state"]})


def against_eco(device: str, checkpoint: str) -> Iterator[Figure]:
    """No message is seen twice, so each pays for the meanings of its new words."""
    dev, eco = Evaluation("camrest", "dev"), pipeline("kb-dialogue", checkpoint, device=device)
    ours, floats = (pipeline("kb-dialogue", kb=dev.kb, device=device) for _ in range(2))
    floats.model.config.int8 = False
    for bot in (ours, floats, eco):
        bot("any cheap restaurants?")
    times = []
    for dialogue in dev.dialogues[:DIALOGUES]:
        histories, sides = list(dialogue.histories()), []
        for bot in (ours, floats):
            said = partial(say, bot, [])
            sides.append([seconds(partial(said, each[-1].content)) for each in histories])
        sides.append([seconds(partial(eco, each)) for each in histories])
        times.append(list(map(statistics.mean, sides)))
    yield Figure("A turn", "ECO, trained for the table", "4×", ratio([t[::2] for t in times]))
    yield Figure("A turn", "Itself with `int8` off", "", ratio([t[:2] for t in times]))


def as_the_table_grows(device: str) -> Figure:
    tables = (KnowledgeBase.from_records(restaurants(rows)) for rows in (100, 1_000_000))
    bots = [pipeline("kb-dialogue", kb=kb, device=device) for kb in tables]

    def look_up(bot, row):
        assert row["phone"] in bot(f"What is the phone number of {row['name']}?")["text"]

    _, *pairs = (
        tuple(seconds(partial(look_up, bot, row)) for bot in bots)
        for row in restaurants(1 + LOOK_UPS)
    )
    return Figure("A look-up in 100 rows", "The same in a million", "at most 2×", ratio(pairs))


def as_the_conversation_grows(device: str) -> Figure:
    bot, history = pipeline("kb-dialogue", kb=SHOPS, device=device), []
    for message in islice(cycle(TALK), TURNS - 1):
        say(bot, history, message)
    first, last = ([*before, {"role": "user", "content": TALK[0]}] for before in ([], history))
    assert bot(first)["text"] == bot(last)["text"]
    result = compare(partial(bot, first), partial(bot, last), repeats=7, calls=5)
    return Figure("The first turn", "The fiftieth, with its state", "at most 1.2×", result)


def from_a_cold_start(device: str, checkpoint: str) -> Figure:
    def command(*arguments):
        program = [sys.executable, "-m", "kbdialog", *arguments, "--device", device]
        return partial(subprocess.run, program, input=b"hello\n", capture_output=True, check=True)

    result = compare(command("ask", "--kb", SHOPS, TALK[0]), command("chat", checkpoint), repeats=3)
    return Figure("`kbdialog ask`, from start to answer", "`chat` with ECO", "2×", result)


def measure(device: str, checkpoint: str) -> Iterator[Figure]:
    yield from against_eco(device, checkpoint)
    yield as_the_conversation_grows(device)
    yield from_a_cold_start(device, checkpoint)
    yield as_the_table_grows(device)
