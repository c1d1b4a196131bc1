"""Train the variants of one study in studies.toml, and print their dev scores as table rows.

python benchmarks/ablations/run.py runs/ablations eco-paper [--variants no-trie] [--seeds 0 1 2]
"""

import argparse
import tomllib
from contextlib import redirect_stdout
from pathlib import Path
from sys import stderr

from kbdialog.cli.output import quiet_libraries
from kbdialog.training.corpus import Corpus
from kbdialog.training.recipe import Recipe, load_recipe
from kbdialog.training.run_folder import RunFolder
from kbdialog.training.train import train

STUDIES = tomllib.loads(Path(__file__).with_name("studies.toml").read_text())


def ablated(name: str, variant: str) -> Recipe:
    study = STUDIES[name]
    recipe = load_recipe(*name.split("-"), study["dataset"])
    changes = dict(study["variants"][variant])
    recipe.optimizer.update(study.get("optimizer", {}) | changes.pop("optimizer", {}))
    recipe.training.update(study["training"] | changes.pop("training", {}))
    recipe.training["eval_steps"] = recipe.training["max_steps"]
    recipe.model.update(study.get("model", {}) | changes)
    if "backbone" in study.get("model", {}):
        recipe.model["pretrained"] = None
    return recipe


def main(runs: Path, study: str, variants: list[str] | None, seeds: list[int]) -> None:
    quiet_libraries()
    corpus = Corpus.from_benchmark(STUDIES[study]["dataset"])
    for variant in variants or STUDIES[study]["variants"]:
        for seed in seeds:
            output = runs / study / f"{variant}-{seed}"
            if not RunFolder(output).is_finished:
                with redirect_stdout(stderr):
                    train(ablated(study, variant), corpus, output, seed, resume=True)
            scores = RunFolder(output).read()["result"]["dev"].values()
            print(f"| `{variant}` | {seed} |", *(f"{score:.1f} |" for score in scores), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("--variants", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    main(**vars(parser.parse_args()))
