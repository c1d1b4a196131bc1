"""Train ECO as `kbdialog train --kb` would, on CamRest's table and its first few dialogues.

python benchmarks/camrest_table_alone.py runs/alone --dialogues 0 20 100 406 [--split test]
"""

import argparse
from pathlib import Path

from kbdialog.cli.output import quiet_libraries
from kbdialog.models.classes import load_model
from kbdialog.training.corpus import Corpus
from kbdialog.training.evaluation import Evaluation
from kbdialog.training.recipe import SYNTHETIC, load_recipe
from kbdialog.training.run_folder import RunFolder
from kbdialog.training.train import train


def main(runs: Path, dialogues: list[int], split: str) -> None:
    quiet_libraries()
    camrest, evaluation = Corpus.from_benchmark("camrest"), Evaluation("camrest", split)
    recipe = load_recipe("eco", "default", SYNTHETIC)
    recipe.model["ignored_columns"] = ["id", "location", "type"]
    for count in dialogues:
        output = runs / str(count)
        if not RunFolder(output).is_finished:
            corpus = Corpus.from_dialogues(camrest.kb, camrest.train[:count])
            train(recipe, corpus, output, resume=True)
        scores = evaluation.score(evaluation.predict(load_model(str(output))))
        print(f"{count} dialogues:", ", ".join(f"{k} {v:.2f}" for k, v in scores.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--dialogues", type=int, nargs="+", default=[0, 20, 100, 406])
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    main(**vars(parser.parse_args()))
