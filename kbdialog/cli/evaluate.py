"""`kbdialog evaluate`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..errors import InputError
from .options import Device, Questions, SettingsFile
from .output import quiet_libraries
from .own_questions import Bounds, check_questions

_QUESTION_SETS = ("wikisql", "spider", "sparc", "cosql", "sgd", "refusals")


def evaluate(
    dataset: Annotated[
        str | None, Option(help=f"A benchmark's name. The parser's: {', '.join(_QUESTION_SETS)}.")
    ] = None,
    kb: Annotated[list[str] | None, Option(help="Your table, for --questions.")] = None,
    questions: Questions = None,
    min_right: Annotated[
        float, Option(min=0, max=100, help="Fail below this percentage of --questions right.")
    ] = 0,
    max_wrong: Annotated[
        float, Option(min=0, max=100, help="Fail above this percentage wrong.")
    ] = 100,
    checkpoint: Annotated[str | None, Option(help="A model to write the replies.")] = None,
    predictions: Annotated[Path | None, Option(help="Replies to score, one line a turn.")] = None,
    split: Annotated[str, Option(help="train, validation (or dev), or test.")] = "test",
    protocol: Annotated[
        str | None, Option(help="By default, that of the data set's paper.")
    ] = None,
    save_predictions: Annotated[Path | None, Option(help="A new file for the replies.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    device: Device = None,
    settings: SettingsFile = None,
) -> None:
    """Score the assistant on your own questions, or a checkpoint on a benchmark."""
    if kb and questions and not (dataset or predictions or save_predictions or protocol):
        bounds = Bounds(min_right, max_wrong)
        return check_questions(questions, checkpoint, kb, settings, device, bounds, as_json)
    if not dataset or kb or questions or settings or min_right or max_wrong < 100:
        raise InputError("Give --kb and --questions, or else --dataset, each with its own options.")
    if dataset in _QUESTION_SETS:
        if predictions or save_predictions or protocol:
            raise InputError(f"{dataset} is scored by running a parser, under one protocol.")
        scores = _score_questions(dataset, split, checkpoint, device)
        return _report({"dataset": dataset, "split": split}, scores, as_json)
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

    setting = {"dataset": dataset, "split": evaluation.split, "protocol": evaluation.protocol}
    return _report(setting, evaluation.score(lines), as_json)


def _score_questions(dataset: str, split: str, checkpoint: str | None, device: str | None) -> Any:
    from ..models.classes import load_model
    from ..models.common.devices import choose_device
    from ..models.parser.modeling import TableParserForDialogue
    from ..models.parser.shipped import SHIPPED
    from ..training.parser.evaluation import score_questions

    quiet_libraries()
    model = load_model(checkpoint or str(SHIPPED)).to(choose_device(device))
    if not isinstance(model, TableParserForDialogue):
        raise InputError(f"{checkpoint} was trained for one table, and {dataset} needs a parser.")
    return score_questions(model, dataset, split)


def _report(setting: dict[str, str], scores: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps({**setting, **scores}))
        return
    print(", ".join(f"{name} {value}" for name, value in setting.items()))
    lines = {
        f"{name} {part} ": value
        for name, score in scores.items()
        for part, value in (score.items() if isinstance(score, dict) else [("", score)])
    }
    width = max(34, *map(len, lines))
    for label, value in lines.items():
        print(f"{label:<{width}}{value:7.2f}")
