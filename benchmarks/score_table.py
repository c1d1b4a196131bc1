"""Score test predictions, with 95% intervals and the replies' sizes, as table rows.

python benchmarks/score_table.py                    # the committed predictions
python benchmarks/score_table.py camrest A B C      # the mean of several runs' files

An interval is 1.96 standard errors, from bootstrap samples of whole dialogues. Runs share each
sample, so the interval of their mean covers the choice of dialogues and not that of seeds.
"""

import random
import sys
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from statistics import mean, stdev

from kbdialog.cli.output import quiet_libraries
from kbdialog.data.benchmarks import get_benchmark
from kbdialog.metrics.entity_lists import joined_values
from kbdialog.metrics.protocol import Scores
from kbdialog.training.evaluation import METRICS, Evaluation

SAMPLES = 200
HEADLINES = ("bleu", "entity_f1", "inform", "success", "consistency")
HEADLINES += ("inform_unbroken_names", "success_unbroken_names")


def resampled(test: Evaluation, lines: list[str]) -> list[Scores]:
    remaining, rng = iter(lines), random.Random(0)
    replies = [list(islice(remaining, len(d.reply_positions()))) for d in test.dialogues]
    dialogues = list(zip(replies, test.examples, strict=True))
    metric = METRICS[test.protocol]()
    given = test.benchmark.name, test.entities, test.kb
    # `compute` would copy every sample through Arrow.
    return [
        metric._compute(*zip(*rng.choices(dialogues, k=len(dialogues)), strict=True), *given)
        for _ in range(SAMPLES)
    ]


def intervals(test: Evaluation, runs: list[list[str]]) -> Iterator[str]:
    scores = [test.score(lines) for lines in runs]
    samples = list(zip(*(resampled(test, lines) for lines in runs), strict=True))
    for name in filter(scores[0].__contains__, HEADLINES):
        each = [run[name] for run in scores]
        error = stdev(mean(run[name] for run in sample) for sample in samples)
        listed = f" ({', '.join(f'{score:.1f}' for score in each)})" if len(runs) > 1 else ""
        yield f"{name} {mean(each):.1f} ± {1.96 * error:.1f}{listed}"


def sizes(test: Evaluation, lines: list[str]) -> str:
    """Mean words and mean entities of a reply, by the protocol's entity list."""
    listed = test.entities
    entities = joined_values(listed) if isinstance(listed, dict) else set(listed)
    words = [word for line in lines for word in line.split()]
    return f"{len(words) / len(lines):.1f}, {sum(w in entities for w in words) / len(lines):.2f}"


def report(dataset: str, paths: Sequence[Path]) -> None:
    tests = [Evaluation(dataset, "test", p) for p in get_benchmark(dataset).protocols]
    runs = [tests[0].read_predictions(path) for path in paths]
    for test in tests:
        print(f"| {dataset}", test.protocol, *intervals(test, runs), "", sep=" | ")
    print(f"words, entities: {sizes(tests[0], list(chain(*runs)))}; references:", end=" ")
    print(sizes(tests[0], tests[0].references), flush=True)


if __name__ == "__main__":
    quiet_libraries()
    if sys.argv[2:]:
        report(sys.argv[1], [Path(path) for path in sys.argv[2:]])
    elif sys.argv[1:]:
        sys.exit(__doc__)
    else:
        for path in sorted(Path("hub_cards/models").glob("*/predictions.txt")):
            print(path.parent.name)
            report(path.parent.name.split("-", 1)[1].removesuffix("-paper"), [path])
