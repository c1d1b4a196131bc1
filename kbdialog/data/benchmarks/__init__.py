"""The benchmarks, as `datasets` builders."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets

from ...errors import InputError
from ...kb.knowledge_base import KnowledgeBase
from . import sources
from .benchmark import FEATURES, SPLITS, Benchmark, DatasetRow
from .camrest import CAMREST
from .condensed import CAMREST_CONDENSED, MULTIWOZ_CONDENSED, SMD
from .multiwoz import MULTIWOZ

BENCHMARKS = {
    benchmark.name: benchmark
    for benchmark in (CAMREST, MULTIWOZ, CAMREST_CONDENSED, SMD, MULTIWOZ_CONDENSED)
}


def get_benchmark(name: str) -> Benchmark:
    if name not in BENCHMARKS:
        raise InputError(f"Unknown data set {name!r}. Choose from: {', '.join(BENCHMARKS)}.")
    return BENCHMARKS[name]


def load_benchmark(name: str) -> datasets.DatasetDict:
    """A benchmark's `train`, `validation` and `test` dialogues."""
    builder = DialogueBuilder(config_name=get_benchmark(name).name, description=_fingerprint(name))
    try:
        builder.download_and_prepare()
    except datasets.exceptions.DatasetGenerationError as error:
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        raise
    return builder.as_dataset()


def load_benchmark_kb(name: str) -> KnowledgeBase:
    """The table that a benchmark's dialogues share. It is empty where each has its own."""
    read_kb = get_benchmark(name).read_kb
    return read_kb() if read_kb else KnowledgeBase()


def file_provenance(name: str) -> dict[str, str]:
    """For each file of a benchmark: `published`, `stand-in` or `edited`."""
    manifest = sources.manifest()
    return {file: sources.provenance(sources.locate(file), manifest[file]) for file in _files(name)}


class DialogueBuilder(datasets.GeneratorBasedBuilder):
    def _info(self) -> datasets.DatasetInfo:
        benchmark = BENCHMARKS[self.config.name]
        return datasets.DatasetInfo(
            description=benchmark.credit, license=benchmark.license, features=FEATURES
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(split, {"split": split}) for split in SPLITS]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, DatasetRow]]:
        yield from enumerate(BENCHMARKS[self.config.name].read_split(split))


def _files(name: str) -> list[str]:
    return [file for file in sources.manifest() if file.startswith(f"{name}/")]


def _fingerprint(name: str) -> str:
    """`datasets` would serve stale rows after a source file, or the code that reads it, changes."""
    package = Path(__file__).parents[2]
    readers = sorted([*package.glob("data/**/*.py"), *package.glob("kb/*.py")])
    digest = hashlib.sha256()
    for path in [*map(sources.locate, _files(name)), *readers]:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
