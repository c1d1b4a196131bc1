"""Adapt the parser to each of the suite's dev sources, with 0 and with 30 of its questions.

python benchmarks/suite/adapt.py [--recipe FILE] [--questions 0 30]

A source's first 30 messages may be taught, and its other conversations are scored. A third of the
other sources' conversations show the cost.
"""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import torch
from run import TODAY, as_source, converse, read_conversations

from kbdialog.cli.output import quiet_libraries
from kbdialog.data.own_questions import STATUSES, Question
from kbdialog.engine.engine import Engine
from kbdialog.metrics.answers import judge, shares
from kbdialog.models.parser.modeling import TableParserForDialogue
from kbdialog.pipeline import KbDialoguePipeline
from kbdialog.training.parser.adapting import Adaptation, adapting_recipe
from kbdialog.training.run_folder import RunFolder
from kbdialog.training.train import training_arguments

DEV, TAUGHT = Path(__file__).with_name("dev"), 30


def as_question(turn):
    """With just what an owner would type."""
    expected, answer = turn["expect"], turn.get("answer")
    by_status = {status: text for text, status in STATUSES.items()} | {"none": "(none)"}
    if expected in ("rows", "values"):
        values = [str(cell) for row in answer for cell in row if cell not in ("", None)]
    else:
        values = [str(answer) if expected == "count" else by_status.get(expected, expected)]
    return Question(0, turn["message"], tuple(values))


def split(conversations):
    taught, rest, room = [], list(conversations), TAUGHT
    while room > 0:
        taught.append(list(map(as_question, rest.pop(0)["turns"][:room])))
        room -= len(taught[-1])
    return taught, rest


def verdicts(model, conversations):
    bot = KbDialoguePipeline(model, clock=lambda: TODAY)
    return [judge(turn, reply) for turn, reply in converse(bot, DEV, conversations)]


def adapted(source, questions, recipe):
    model = TableParserForDialogue.from_pretrained()
    with tempfile.TemporaryDirectory() as scratch:
        engine = Engine(as_source(DEV / source, scratch), clock=lambda: TODAY)
        folder, cpu = RunFolder(Path(scratch)), torch.device("cpu")
        arguments = training_arguments(recipe, None, folder, 0, None, cpu)
        Adaptation(model, engine, questions, seed=0).train(recipe, arguments)
    return model


def compared(pairs):
    changes = Counter((old == "right", new == "right") for old, new in pairs)
    before, after = (shares(side) for side in zip(*pairs, strict=True))
    return f"{before} -> {after}, {changes[False, True]} mended, {changes[True, False]} broken"


def main(recipe, questions):
    quiet_libraries()
    everything, shipped = read_conversations(DEV), TableParserForDialogue.from_pretrained()
    before = {id(each): verdicts(shipped, [each]) for each in everything}
    for count in questions:
        totals = defaultdict(list)
        for place, source in enumerate(dict.fromkeys(each["source"] for each in everything)):
            taught, own = split(each for each in everything if each["source"] == source)
            others = [each for each in everything if each["source"] != source][place % 3 :: 3]
            started = time.monotonic()
            model = adapted(source, taught if count else [], adapting_recipe(recipe))
            print(f"{count} questions, {source}: {time.monotonic() - started:.0f} s")
            for name, some in (("its own", own), ("others", others)):
                old = [verdict for each in some for verdict in before[id(each)]]
                totals[name] += (pairs := list(zip(old, verdicts(model, some), strict=True)))
                print(f"  {name}: {compared(pairs)}", flush=True)
        for name, pairs in totals.items():
            print(f"{count} questions, all sources, {name}: {compared(pairs)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--questions", type=int, nargs="+", choices=(0, 30), default=(30, 0))
    main(**vars(parser.parse_args()))
