"""Score the parser on conversations about tables that training never saw.

python benchmarks/suite/run.py [--split dev] [--checkpoint DIR] [--failures]
"""

import argparse
import json
import sqlite3
import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

from kbdialog.cli.output import quiet_libraries
from kbdialog.metrics.answers import judge, shares
from kbdialog.models.parser.modeling import TableParserForDialogue
from kbdialog.models.parser.shipped import SHIPPED
from kbdialog.pipeline import KbDialoguePipeline

TODAY = datetime(2025, 6, 18)
BINS = 10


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


def converse(bot, folder, conversations):
    """Each turn with its reply. The assistant goes on from its own earlier replies."""
    with tempfile.TemporaryDirectory() as scratch:
        for conversation in conversations:
            kb, history = as_source(folder / conversation["source"], scratch), []
            for turn in conversation["turns"]:
                history.append({"role": "user", "content": turn["message"]})
                reply = bot(history, kb=kb, max_rows=100)
                history.append({"role": "assistant", "content": "", "state": reply["state"]})
                yield turn, reply


def calibration_error(judged):
    """Over the replies that answer: the mean gap between confidence and share right, by bins."""
    answers = [(r["confidence"], v == "right") for _, r, v in judged if r["query"]]
    gaps = [0.0] * BINS
    for confidence, is_right in answers:
        gaps[min(int(confidence * BINS), BINS - 1)] += confidence - is_right
    return round(100 * sum(map(abs, gaps)) / max(len(answers), 1), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    parser.add_argument("--checkpoint", default=SHIPPED)
    parser.add_argument("--min-confidence", type=float)
    parser.add_argument("--failures", action="store_true", help="print each one, on dev")
    options = parser.parse_args()
    quiet_libraries()
    model = TableParserForDialogue.from_pretrained(options.checkpoint)
    bot = KbDialoguePipeline(model, min_confidence=options.min_confidence, clock=lambda: TODAY)
    folder = Path(__file__).parent / options.split
    replies = converse(bot, folder, read_conversations(folder))
    judged = [(turn, reply, judge(turn, reply)) for turn, reply in replies]
    for turn, reply, verdict in judged if options.failures and options.split == "dev" else ():
        if verdict != "right":
            expected = f"{turn['expect']} {turn.get('answer', '')}"
            print(f"{verdict} {reply['confidence']:.2f} {turn['message']}")
            print(f"    {expected[:100]}\n    {reply['text'][:160]}")
    for kind in sorted({turn["expect"] for turn, _, _ in judged}):
        print(kind, shares(verdict for turn, _, verdict in judged if turn["expect"] == kind))
    print("all", shares(verdict for _, _, verdict in judged))
    print("calibration error", calibration_error(judged))


if __name__ == "__main__":
    main()
