"""Plot wrong against declined on the suite's dev split, as `min_confidence` moves.

python benchmarks/suite/trade_off.py    # needs matplotlib
"""

from itertools import chain

from matplotlib.figure import Figure
from run import SUITE, TODAY, summary, verdicts_by_conversation
from transformers import pipeline

from kbdialog.cli.output import quiet_libraries
from kbdialog.metrics.answers import shares

SETTINGS = (0.3, 0.5, 0.6, 0.7, 0.8, 0.9)

if __name__ == "__main__":
    quiet_libraries()
    drawing, points = Figure(figsize=(6, 3), layout="constrained"), []
    axes = drawing.subplots()
    for least in SETTINGS:
        bot = pipeline("kb-dialogue", min_confidence=least, clock=lambda: TODAY)
        verdicts = verdicts_by_conversation(bot, SUITE / "dev")
        print(f"| {least} | {summary(verdicts)} |", flush=True)
        found = shares(chain(*verdicts))
        points.append((found["declined"], found["wrong"]))
        axes.annotate(least, points[-1], xytext=(4, 4), textcoords="offset points")
    axes.plot(*zip(*points, strict=True), marker="o")
    axes.margins(0.1)
    axes.set(xlabel="% declined", ylabel="% wrong", xlim=0, ylim=0)
    drawing.savefig(SUITE.parents[1] / "docs/trade_off.svg", metadata={"Date": None})
