"""Run the behaviour suite on models trained from its three tables alone.

python benchmarks/behaviour/run.py runs/behaviour [--split dev] [--failures]

A table whose model is not in the folder yet is trained first, as `kbdialog train --kb` would.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from checks import is_right
from transformers import pipeline

from kbdialog import KnowledgeBase
from kbdialog.cli.output import quiet_libraries
from kbdialog.training.corpus import Corpus
from kbdialog.training.recipe import SYNTHETIC, load_recipe
from kbdialog.training.run_folder import RunFolder
from kbdialog.training.train import train

SUITE = Path(__file__).parent
TABLES = ("products", "staff", "timetable")


def converse(bot, cases: list[dict]) -> list[list[dict]]:
    """Each case's replies. The model reads its own earlier replies, as in a chat."""
    histories, replies = [[] for _ in cases], [[] for _ in cases]
    for turn in range(max(len(case["messages"]) for case in cases)):
        going = [number for number, case in enumerate(cases) if case["messages"][turn:]]
        for number in going:
            histories[number].append({"role": "user", "content": cases[number]["messages"][turn]})
        for number, reply in zip(going, bot([histories[n] for n in going]), strict=True):
            histories[number].append({"role": "assistant", "content": reply["text"]})
            replies[number].append(reply)
    return replies


def main(runs: Path, split: str, tables: list[str], failures: bool) -> None:
    quiet_libraries()
    verdicts = defaultdict(list)
    for name in tables:
        kb = KnowledgeBase.from_file(SUITE / f"{name}.csv")
        if not RunFolder(runs / name).is_finished:
            recipe = load_recipe("eco", "default", SYNTHETIC)
            train(recipe, Corpus.from_dialogues(kb), runs / name, resume=True)
        lines = (SUITE / f"{name}.{split}.jsonl").read_text(encoding="utf-8").splitlines()
        cases = [json.loads(line) for line in lines]
        bot = pipeline("kb-dialogue", model=str(runs / name))
        for case, replies in zip(cases, converse(bot, cases), strict=True):
            verdict = is_right(case, replies, kb.to_records())
            for group in (case["kind"], f"~{name}", "~~all"):
                verdicts[group].append(verdict)
            if failures and not verdict:
                print(name, case["kind"], case["expect"])
                for message, reply in zip(case["messages"], replies, strict=True):
                    print(f"    you: {message}\n    bot: {reply['text']}")
    for group, each in sorted(verdicts.items()):
        print(
            f"{group.lstrip('~'):<16}{sum(each):>4} of {len(each):<4}{sum(each) / len(each):7.1%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--failures", action="store_true", help="print the failed conversations")
    main(**vars(parser.parse_args()))
