"""Measure speed and scale, and print the rows of docs/performance.md.

python benchmarks/speed/run.py runs/eco-camrest [--parts tries scale] [--device cuda]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

from kbdialog.cli.output import quiet_libraries

PARTS = (
    "parser_turns",
    "prompted_sql",
    "reading",
    "queries",
    "training",
    "bart",
    "tries",
    "scale",
    "memory_mask",
    "language_model",
    "serving",
)


def report(part: str, checkpoint: str, device: str) -> None:
    quiet_libraries()
    for figure in import_module(part).measure(device=device, checkpoint=checkpoint):
        print("|", " | ".join(figure), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", help="ECO's default recipe, trained on camrest")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    # A new process for each part: heap left by one would swell the next's memory, and hide a leak.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for part in options.parts:
            pool.submit(report, part, options.checkpoint, options.device).result()
