"""What a run learns from, and how it is rated on dev."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from ..data.benchmarks import file_provenance, load_benchmark
from ..data.dialogues import Dialogue
from ..data.synthetic import synthesize
from ..kb.knowledge_base import KnowledgeBase
from .evaluation import Evaluation
from .recipe import Recipe

_DEV_SHARE = 10  # one dialogue in so many is held out
_SYNTHETIC_DEV_SHARE = 100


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
    def from_dialogues(cls, kb: KnowledgeBase, dialogues: Sequence[Dialogue] = ()) -> Self:
        train, dev = _split(dialogues, _DEV_SHARE)
        content = json.dumps(
            [kb, [(d.messages, d.kb) for d in dialogues]], default=KnowledgeBase.to_dict
        )
        digest = hashlib.sha256(content.encode()).hexdigest()
        return cls(kb, train, dev, {"rows": len(kb), "dialogues": len(dialogues), "sha256": digest})

    def with_synthetic(self, recipe: Recipe, seed: int) -> Self:
        """Add the synthetic dialogues that the recipe asks for, if any."""
        if not (turns := recipe.simulation.get("turns")) or not len(self.kb):
            return self
        schemas, computes = (
            recipe.config().infer_schemas(self.kb),
            recipe.simulation.get("computes"),
        )
        train, dev = _split(
            synthesize(self.kb, schemas, turns, bool(computes), seed), _SYNTHETIC_DEV_SHARE
        )
        return replace(self, train=[*self.train, *train], dev=[*self.dev, *dev])


def _split(dialogues: Sequence[Dialogue], share: int) -> tuple[list[Dialogue], list[Dialogue]]:
    train = [dialogue for number, dialogue in enumerate(dialogues, 1) if number % share]
    return train, list(dialogues[share - 1 :: share])
