"""Measure speed and scale, and print the rows of docs/performance.md.

python benchmarks/speed/run.py runs/eco-camrest [--parts tries scale] [--device cuda]
"""

import argparse
from importlib import import_module

from kbdialog.cli.output import quiet_libraries

PARTS = ("training", "bart", "tries", "scale", "memory_mask", "language_model", "serving")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", help="ECO's default recipe, trained on camrest")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    quiet_libraries()
    for part in options.parts:
        for figure in import_module(part).measure(
            device=options.device, checkpoint=options.checkpoint
        ):
            print("|", " | ".join(figure), "|", flush=True)
