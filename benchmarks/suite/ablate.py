"""Switch off one part of the assistant at a time, and score the suite's dev split.

python benchmarks/suite/ablate.py [--checkpoint DIR]

The network is not trained again, so a row for one of its inputs shows how much it leans on it.
"""

import argparse
from contextlib import nullcontext
from operator import itemgetter
from unittest.mock import patch

from run import SUITE, TODAY, summary, verdicts_by_conversation

from kbdialog.cli.output import quiet_libraries
from kbdialog.models.parser import assistant, features, linker
from kbdialog.models.parser.linking.links import Kind, link
from kbdialog.models.parser.modeling import TableParserForDialogue
from kbdialog.models.parser.readings import Interpreter
from kbdialog.models.parser.shipped import SHIPPED
from kbdialog.pipeline import KbDialoguePipeline


def without_links(kinds):
    return patch.object(
        linker, "link", lambda *said: [e for e in link(*said) if e.kind not in kinds]
    )


def variants(config):
    """Each by what it lacks."""
    readings = Interpreter.readings
    return {
        "Nothing": nullcontext(),
        "Links to values": without_links([kind for kind in Kind if kind < Kind.HEADER]),
        "Links to headers": without_links([kind for kind in Kind if kind >= Kind.HEADER]),
        "Likeness in meaning": patch.object(features, "_USUAL_LIKENESS", 1),
        "Every parse but the likeliest": patch.object(
            Interpreter,
            "readings",
            lambda self, frames: readings(self, [max(frames, key=itemgetter(0))]),
        ),
        "Replies that cover a rival": patch.multiple(
            assistant, pooled=lambda _: (), agreeing=lambda *_: ()
        ),
        "The checks on wording": patch.object(assistant, "_ruled_out", lambda *_: None),
        "Calibration": patch.object(config, "calibration", [1, 0, 0, 0]),
    }


def main(checkpoint):
    quiet_libraries()
    model = TableParserForDialogue.from_pretrained(checkpoint)
    for name, change in variants(model.config).items():
        model.processor.meanings._known.clear()
        with change:
            bot = KbDialoguePipeline(model, clock=lambda: TODAY)
            print(
                f"| {name} | {summary(verdicts_by_conversation(bot, SUITE / 'dev'))} |", flush=True
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", default=SHIPPED)
    main(**vars(parser.parse_args()))
