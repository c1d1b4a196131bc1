"""A model card, filled from the record of the run that made the model."""

import shlex
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from ..data.benchmarks import get_benchmark

_TEMPLATE = Path(__file__).with_name("model_card.md")
_LABELS = {
    "bleu": "BLEU",
    "entity_f1": "Entity F1",
    "inform": "Inform",
    "success": "Success",
    "success_on_gpt_ke_subset": "Success on GPT-KE's 79 dialogues",
    "score": "Score",
    "consistency": "Consistency",
}


def model_card(record: dict[str, Any], folder: str) -> ModelCard:
    """`record` is a finished run's `run.json`; `folder` is where its checkpoint lies."""
    settings, result = record["settings"], record["result"]
    recipe, data = settings["recipe"], settings["data"]
    benchmark = get_benchmark(data["dataset"]) if "dataset" in data else None
    tests = record.get("test_scores", [])
    name = "-".join([recipe["model_name"], benchmark.name if benchmark else "kbdialog"])
    metadata = ModelCardData(
        library_name="kbdialog",
        tags=["kb-dialogue", recipe["model_name"]],
        model_name=name,
        eval_results=_eval_results(data["dataset"], tests[-1]) if tests else None,
    )
    return ModelCard.from_template(
        metadata,
        template_path=str(_TEMPLATE),
        name=name,
        folder=folder,
        command=_command(settings, folder) if benchmark else None,
        benchmark=benchmark,
        stand_ins=[file for file, kind in data.get("files", {}).items() if kind == "stand-in"],
        edited=[file for file, kind in data.get("files", {}).items() if kind == "edited"],
        tests=tests,
        labels=_LABELS,
        has_slots=any(map(recipe["model"].get, ("query_first", "values_only_memory"))),
        **settings,
        **result,
    )


def _command(settings: dict[str, Any], folder: str) -> str:
    recipe = settings["recipe"]
    words = ["kbdialog", "train", "--model", recipe["model_name"]]
    words += ["--dataset", settings["data"]["dataset"], "--recipe", recipe["name"]]
    words += ["--max-steps", str(settings["max_steps"])] if settings["max_steps"] else []
    return shlex.join([*words, "--seed", str(settings["seed"]), "--output", folder])


def _eval_results(dataset: str, by_protocol: dict[str, dict[str, Any]]) -> list[EvalResult]:
    return [
        EvalResult(
            task_type="kb-dialogue",
            dataset_type=dataset,
            dataset_name=dataset,
            dataset_split="test",
            metric_type=metric,
            metric_name=f"{label} ({protocol})",
            metric_config=protocol,
            metric_value=round(scores[metric], 2),
        )
        for protocol, scores in by_protocol.items()
        for metric, label in _LABELS.items()
        if metric in scores
    ]
