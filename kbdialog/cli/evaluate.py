"""`kbdialog evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import InputError
from .options import Device
from .output import quiet_libraries


def evaluate(
    dataset: Annotated[str, Option(help="A benchmark's name.")],
    checkpoint: Annotated[str | None, Option(help="A model to write the replies.")] = None,
    predictions: Annotated[Path | None, Option(help="Replies to score, one line a turn.")] = None,
    split: Annotated[str, Option(help="train, validation (or dev), or test.")] = "test",
    protocol: Annotated[
        str | None, Option(help="By default, that of the data set's paper.")
    ] = None,
    save_predictions: Annotated[Path | None, Option(help="A new file for the replies.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    device: Device = None,
) -> None:
    """Score a checkpoint, or a file of replies, on a benchmark."""
    if (checkpoint is None) == (predictions is None):
        raise InputError("Give either --checkpoint or --predictions.")
    if save_predictions and save_predictions.exists():
        raise InputError(f"{save_predictions} exists already. Choose another file.")
    from ..models.classes import load_model
    from ..models.common.devices import choose_device
    from ..training.evaluation import Evaluation

    quiet_libraries()
    chosen, evaluation = choose_device(device), Evaluation(dataset, split, protocol)
    if predictions:
        lines = evaluation.read_predictions(predictions)
    else:
        lines = evaluation.predict(load_model(str(checkpoint)).to(chosen))
    if save_predictions:
        save_predictions.parent.mkdir(parents=True, exist_ok=True)
        save_predictions.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    scores = evaluation.score(lines)
    setting = {"dataset": dataset, "split": evaluation.split, "protocol": evaluation.protocol}
    if as_json:
        print(json.dumps(setting | scores))
        return
    print(", ".join(f"{name} {value}" for name, value in setting.items()))
    for name, score in scores.items():
        for part, value in score.items() if isinstance(score, dict) else [("", score)]:
            print(f"{f'{name} {part}':<34}{value:7.2f}")
