"""Write dialogues as a Parquet data set with a card, which plain `load_dataset` reads."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from datasets import Dataset, Features

from ..data.benchmarks import file_provenance, get_benchmark, load_benchmark, load_benchmark_kb
from ..data.benchmarks.benchmark import FEATURES, Benchmark
from ..data.dialogues import parse_messages, read_dialogues
from ..errors import InputError
from ..kb.files.text_files import json_lines
from ..kb.knowledge_base import KnowledgeBase
from .cards import dataset_card

FORMAT_VERSION = 1
_TABLE_FEATURES = Features(FEATURES["kb"].feature)


def export_benchmark(name: str, output: Path) -> None:
    _check_is_new(output)
    splits, kb = load_benchmark(name), load_benchmark_kb(name)
    _export(splits, kb, output, get_benchmark(name), file_provenance(name))


def export_dialogues(path: Path, kb: KnowledgeBase, output: Path) -> None:
    _check_is_new(output)
    examples = [
        {
            **dict.fromkeys(FEATURES),
            "id": str(line.get("id", number)),
            # From the line itself, since a parsed dialogue leaves out its system messages.
            "messages": [m._asdict() for m in parse_messages(line["messages"], keep_system=True)]
            if line["messages"]
            else [],
            "kb": _cells(dialogue.kb) if dialogue.kb else [],
        }
        for dialogue, (number, line) in zip(read_dialogues(path), json_lines(path), strict=True)
    ]
    _export({"train": Dataset.from_list(examples, FEATURES)}, kb, output, None, {})


def _cells(kb: KnowledgeBase) -> list[dict[str, Any]]:
    return [table.to_dict() for table in kb.tables.values()]


def _check_is_new(output: Path) -> None:
    if output.is_file() or any(output.glob("*")):
        raise InputError(f"{output} exists and is not empty. Choose another output folder.")


def _export(
    splits: Mapping[str, Dataset],
    kb: KnowledgeBase,
    output: Path,
    benchmark: Benchmark | None,
    files: Mapping[str, str],
) -> None:
    configs = {"default": splits}
    if len(kb):
        configs["kb"] = {"train": Dataset.from_list(_cells(kb), _TABLE_FEATURES)}
    listed: list[dict[str, Any]] = [
        {
            "config_name": config,
            "data_files": [
                {"split": str(split), "path": _write(rows, output, f"{config}/{split}")}
                for split, rows in each.items()
            ],
        }
        for config, each in configs.items()
    ]
    card = dataset_card(benchmark, files, configs=listed, format_version=FORMAT_VERSION)
    card.save(output / "README.md")


def _write(rows: Dataset, output: Path, stem: str) -> str:
    """The name holds a hash of the content: `datasets` caches a local folder by its file names."""
    path = output / f"{stem}.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        rows.to_parquet(file)
    name = f"{stem}-{hashlib.sha256(path.read_bytes()).hexdigest()[:16]}.parquet"
    path.rename(output / name)
    return name
