"""What a run learns from, and how it is rated on dev."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from ..data.benchmarks import file_provenance, load_benchmark
from ..data.dialogues import Dialogue
from ..kb.table import KnowledgeBase
from .evaluation import Evaluation

_DEV_SHARE = 10  # one dialogue in so many is held out


@dataclass(frozen=True)
class Corpus:
    kb: KnowledgeBase
    train: Sequence[Dialogue]
    dev: Sequence[Dialogue]
    description: dict[str, Any]
    evaluation: Evaluation | None = None  # a benchmark's scorer, on its dev split

    @classmethod
    def from_benchmark(cls, name: str) -> Self:
        dev = Evaluation(name, "validation")
        train = [Dialogue.from_dict(example) for example in load_benchmark(name)["train"]]
        description = {"dataset": name, "files": file_provenance(name)}
        return cls(dev.kb, train, dev.dialogues, description, dev)

    @classmethod
    def from_dialogues(cls, kb: KnowledgeBase, dialogues: Sequence[Dialogue]) -> Self:
        dev = dialogues[_DEV_SHARE - 1 :: _DEV_SHARE]
        train = [d for number, d in enumerate(dialogues, 1) if number % _DEV_SHARE]
        content = json.dumps(
            [kb.to_dict(), [(d.messages, d.kb and d.kb.to_dict()) for d in dialogues]]
        )
        digest = hashlib.sha256(content.encode()).hexdigest()
        return cls(kb, train, dev, {"rows": len(kb), "dialogues": len(dialogues), "sha256": digest})
