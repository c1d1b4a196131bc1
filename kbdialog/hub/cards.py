"""Cards for models, filled from the record of their run, and for data sets."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import DatasetCard, DatasetCardData, EvalResult, ModelCard, ModelCardData

from ..data.benchmarks import get_benchmark
from ..data.benchmarks.benchmark import Benchmark

_LABELS = {
    "bleu": "BLEU",
    "entity_f1": "Entity F1",
    "inform": "Inform",
    "success": "Success",
    "inform_unbroken_names": "Inform with unbroken names",
    "success_unbroken_names": "Success with unbroken names",
    "success_on_gpt_ke_subset": "Success on GPT-KE's 79 dialogues",
    "score": "Score",
    "consistency": "Consistency",
}
_PARSER_CREDITS = {
    "written": ("Model-written, model-labelled conversations about synthetic tables", "Apache-2.0"),
    "harder": ("More of those, with wider tables and harder wording", "Apache-2.0"),
    "simulated": ("Our grammar, on the same tables", "Apache-2.0"),
    "wikisql": ("WikiSQL (Zhong, Xiong and Socher)", "BSD-3-Clause"),
    "spider": ("Spider (Yu et al.), with Spider-Syn (Gan et al.)", "CC BY-SA 4.0"),
    "cosql": ("CoSQL (Yu et al.)", "CC BY-SA 4.0"),
    "sgd": ("Schema-Guided Dialogue, with SGD-X (Rastogi et al.; Lee et al.)", "CC BY-SA 4.0"),
    "clinc": ("CLINC150 (Larson et al.)", "CC BY 3.0"),
}


def model_card(record: dict[str, Any], folder: str) -> ModelCard:
    """`record` is a finished run's `run.json`; `folder` is where its checkpoint lies."""
    settings, result = record["settings"], record["result"]
    recipe, data = settings["recipe"], settings["data"]
    benchmark = get_benchmark(data["dataset"]) if "dataset" in data else None
    tests = record.get("test_scores", [])
    name = "-".join([recipe["model_name"], benchmark.name if benchmark else "kbdialog"])
    name += "-paper" * Path(recipe["name"]).name.startswith("paper")
    metadata = ModelCardData(
        library_name="kbdialog",
        tags=["kb-dialogue", recipe["model_name"]],
        model_name=name,
        eval_results=_eval_results(data["dataset"], tests[-1]) if tests else None,
    )
    return ModelCard.from_template(
        metadata,
        template_str=f"{_template('card_opening')}\n{_template('model_card')}",
        model_name=recipe["model_name"],
        recipe_name=_as_text(Path(recipe["name"]).name),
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


def parser_card(record: Mapping[str, Any], base: str, folder: str | None = None) -> ModelCard:
    """Without a folder, it is for the checkpoint that ships with the package."""
    settings = record["settings"]
    words = ["kbdialog", "train", "--model", "parser", "--recipe", settings["recipe"]["name"]]
    words += ["--max-steps", str(settings["max_steps"])] if settings["max_steps"] else []
    words += ["--seed", str(settings["seed"]), "--output", folder or "runs/parser"]
    stages = [record["start"], record] if "start" in record else [record]
    turns = sum((Counter(each["settings"]["recipe"]["turns"]) for each in stages), Counter[str]())
    return ModelCard.from_template(
        _parser_card_data(),
        template_str=_template("parser_card"),
        name=_as_text(Path(folder).name if folder else "kbdialog parser"),
        base=base,
        folder=folder,
        command=shlex.join(words),
        stages=[each["result"] for each in stages],
        turns={part: turns[part] for part in _PARSER_CREDITS},
        credits=_PARSER_CREDITS,
        result=record["result"],
    )


def adapted_card(record: Mapping[str, Any], folder: str) -> ModelCard:
    return ModelCard.from_template(
        _parser_card_data(),
        template_str=_template("adapted_card"),
        name=_as_text(Path(folder).name),
        folder=folder,
        seed=record["settings"]["seed"],
        result=record["result"],
    )


def _parser_card_data() -> ModelCardData:
    return ModelCardData(
        library_name="kbdialog", language="en", license="cc-by-sa-4.0", tags=["kb-dialogue"]
    )


def plain_card(model_name: str, repo_id: str) -> ModelCard:
    """For a checkpoint that comes with no record of its training."""
    return ModelCard.from_template(
        ModelCardData(library_name="kbdialog", tags=["kb-dialogue", model_name]),
        template_str=_template("card_opening"),
        name=_as_text(repo_id),
        model_name=model_name,
        folder=repo_id,
    )


def dataset_card(
    benchmark: Benchmark | None, files: Mapping[str, str], **export: Any
) -> DatasetCard:
    """`files` holds each source file's provenance, and `export` the metadata of Parquet files."""
    return DatasetCard.from_template(
        DatasetCardData(tags=["kb-dialogue"], **export),
        template_str=_template("dataset_card"),
        benchmark=benchmark,
        files=files,
        is_export=bool(export),
        has_kb=len(export.get("configs", ())) > 1,
    )


def _template(name: str) -> str:
    return Path(__file__).with_name(f"{name}.md").read_text(encoding="utf-8")


def _as_text(text: str) -> str:
    """Neither Markdown nor HTML."""
    return re.sub(r"[^\w .,/-]|_", lambda sign: f"&#{ord(sign[0])};", text)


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
