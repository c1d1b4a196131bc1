"""What 8-bit arithmetic costs, in held-out written turns whose likeliest reading is right.

python benchmarks/suite/int8.py

It runs on any CPU: one without AVX-512 VNNI works out the integers' exact sums in 64-bit floats.
"""

import torch

from kbdialog.cli.output import quiet_libraries
from kbdialog.models.parser import int8
from kbdialog.models.parser.modeling import TableParserForDialogue
from kbdialog.training.parser.calibration import run_trials, share_right
from kbdialog.training.parser.corpus import ParserCorpus


def exact_product(left, right):
    return (left.double() @ right.double()).int()


def main():
    quiet_libraries()
    if not int8.IS_SUPPORTED:
        int8.IS_SUPPORTED, torch._int_mm = True, exact_product
    turns, trials = ParserCorpus(seed=0).dev(), {}
    for name in ("floats", "integers"):
        model = TableParserForDialogue.from_pretrained()  # afresh, since it keeps embeddings
        with int8.in_int8(name == "integers"):
            trials[name] = run_trials(model, turns)
        print(f"{name}: {share_right(trials[name]):.2f}% of {len(turns)}", flush=True)
    changes = [new.is_right - old.is_right for old, new in zip(*trials.values(), strict=True)]
    print(f"Integers mend {changes.count(1)} and break {changes.count(-1)}.")


if __name__ == "__main__":
    main()
