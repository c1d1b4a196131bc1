"""Score the parser on conversations about tables that training never saw.

python benchmarks/suite/run.py [--split dev|test|real|FOLDER] [--renamed] [--checkpoint DIR]
    [--failures]
"""

import argparse
import json
import sqlite3
import tempfile
from contextlib import closing
from datetime import datetime
from itertools import islice
from pathlib import Path

import numpy as np
from real_tables import write_real_tables
from renaming import renamed

from kbdialog.cli.output import quiet_libraries
from kbdialog.metrics.answers import VERDICTS, judge, shares
from kbdialog.models.parser.modeling import TableParserForDialogue
from kbdialog.models.parser.shipped import SHIPPED
from kbdialog.pipeline import KbDialoguePipeline

SUITE, TODAY = Path(__file__).parent, datetime(2025, 6, 18)
BINS, RESAMPLES = 10, 2000


def as_source(path, scratch):
    """A database is kept as the script that makes it."""
    if path.suffix != ".sql":
        return path
    made = Path(scratch, f"{path.stem}.db")
    if not made.exists():
        with closing(sqlite3.connect(made)) as database:
            database.executescript(path.read_text(encoding="utf-8"))
    return made


def read_conversations(folder):
    lines = (folder / "conversations.jsonl").read_text(encoding="utf-8").splitlines()
    return list(map(json.loads, lines))


def converse(bot, folder, conversations, is_renamed=False):
    """Each turn with its reply. The assistant goes on from its own earlier replies."""
    with tempfile.TemporaryDirectory() as scratch:
        if folder == SUITE / "real":
            write_real_tables(folder := Path(scratch))
        for conversation in conversations:
            kb, history = as_source(folder / conversation["source"], scratch), []
            kb = renamed(kb, Path(scratch)) if is_renamed else kb
            for turn in conversation["turns"]:
                history.append({"role": "user", "content": turn["message"]})
                reply = bot(history, kb=kb, max_rows=100)
                history.append({"role": "assistant", "content": "", "state": reply["state"]})
                yield turn, reply


def by_conversation(verdicts, conversations):
    verdicts = iter(verdicts)
    return [list(islice(verdicts, len(each["turns"]))) for each in conversations]


def verdicts_by_conversation(bot, folder):
    conversations = read_conversations(folder)
    verdicts = [judge(*pair) for pair in converse(bot, folder, conversations)]
    return by_conversation(verdicts, conversations)


def summary(conversations):
    """Right, declined and wrong, each with a 95% bootstrap interval over conversations."""
    counts = np.array([[each.count(name) for name in VERDICTS] for each in conversations])
    drawn = np.random.default_rng(0).choice(counts, (RESAMPLES, len(counts))).sum(1)
    low, high = np.percentile(100 * drawn / drawn.sum(1, keepdims=True), (2.5, 97.5), axis=0)
    pairs = zip(100 * counts.sum(0) / counts.sum(), (high - low) / 2, strict=True)
    return " | ".join(f"{share:.1f} ± {spread:.1f}" for share, spread in pairs)


def calibration_error(judged):
    """Over the replies that answer: the mean gap between confidence and share right, by bins."""
    answers = [(r["confidence"], v == "right") for _, r, v in judged if r["query"]]
    gaps = [0.0] * BINS
    for confidence, is_right in answers:
        gaps[min(int(confidence * BINS), BINS - 1)] += confidence - is_right
    return round(100 * sum(map(abs, gaps)) / max(len(answers), 1), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="dev", help="dev, test, real, or a folder like them")
    parser.add_argument("--renamed", action="store_true", help="see renaming.py")
    parser.add_argument("--checkpoint", default=SHIPPED)
    parser.add_argument("--min-confidence", type=float)
    parser.add_argument(
        "--failures", action="store_true", help="print each, except on test and real"
    )
    options = parser.parse_args()
    quiet_libraries()
    model = TableParserForDialogue.from_pretrained(options.checkpoint)
    bot = KbDialoguePipeline(model, min_confidence=options.min_confidence, clock=lambda: TODAY)
    conversations = read_conversations(folder := SUITE / options.split)
    replies = converse(bot, folder, conversations, options.renamed)
    judged = [(turn, reply, judge(turn, reply)) for turn, reply in replies]
    is_shown = options.failures and folder.name not in ("test", "real")
    for turn, reply, verdict in judged if is_shown else ():
        if verdict != "right":
            expected = f"{turn['expect']} {turn.get('answer', '')}"
            print(f"{verdict} {reply['confidence']:.2f} {turn['message']}")
            print(f"    {expected[:100]}\n    {reply['text'][:160]}")
    for kind in sorted({turn["expect"] for turn, _, _ in judged}):
        print(kind, shares(verdict for turn, _, verdict in judged if turn["expect"] == kind))
    print("all", summary(by_conversation((verdict for _, _, verdict in judged), conversations)))
    print("calibration error", calibration_error(judged))


if __name__ == "__main__":
    main()
