"""Score the committed predictions, with 95% intervals and the replies' sizes, as table rows.

python benchmarks/score_table.py

An interval is 1.96 standard errors, from bootstrap samples of whole dialogues.
"""

import random
import statistics
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from kbdialog.cli.output import quiet_libraries
from kbdialog.data.benchmarks import get_benchmark
from kbdialog.metrics.entity_lists import joined_values
from kbdialog.training.evaluation import METRICS, Evaluation

SAMPLES = 200
HEADLINES = ("bleu", "entity_f1", "inform", "success", "consistency")


def intervals(test: Evaluation, lines: list[str]) -> Iterator[str]:
    remaining, rng = iter(lines), random.Random(0)
    replies = [list(islice(remaining, len(d.reply_positions()))) for d in test.dialogues]
    dialogues = list(zip(replies, test.examples, strict=True))
    metric = METRICS[test.protocol]()
    given = test.benchmark.name, test.benchmark.read_entities(test.protocol, test.split), test.kb
    # `compute` would copy every sample through Arrow.
    samples = [
        metric._compute(*zip(*rng.choices(dialogues, k=len(dialogues)), strict=True), *given)
        for _ in range(SAMPLES)
    ]
    for name, score in test.score(lines).items():
        if name in HEADLINES:
            yield f"{name} {score:.1f} ± {1.96 * statistics.stdev(s[name] for s in samples):.1f}"


def sizes(test: Evaluation, lines: list[str]) -> str:
    """Mean words and mean entities of a reply, by the protocol's entity list."""
    listed = test.benchmark.read_entities(test.protocol, test.split)
    entities = joined_values(listed) if isinstance(listed, dict) else set(listed)
    words = [word for line in lines for word in line.split()]
    return f"{len(words) / len(lines):.1f}, {sum(w in entities for w in words) / len(lines):.2f}"


if __name__ == "__main__":
    quiet_libraries()
    for path in sorted(Path("hub_cards/models").glob("*/predictions.txt")):
        dataset = path.parent.name.split("-", 1)[1]
        tests = [Evaluation(dataset, "test", p) for p in get_benchmark(dataset).protocols]
        lines = tests[0].read_predictions(path)
        for test in tests:
            print(f"| {path.parent.name}", test.protocol, *intervals(test, lines), "", sep=" | ")
        print(f"words, entities: {sizes(tests[0], lines)}; references:", end=" ")
        print(sizes(tests[0], tests[0].references), flush=True)
