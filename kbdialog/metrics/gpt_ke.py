"""A script for `evaluate.load`, which copies it elsewhere: hence the absolute imports."""

from collections.abc import Callable, Sequence
from typing import Any

from kbdialog.data.benchmarks.benchmark import DatasetRow
from kbdialog.kb.knowledge_base import KnowledgeBase
from kbdialog.metrics import gpt_ke_camrest, gpt_ke_multiwoz, gpt_ke_smd, protocol

_SCORERS: dict[str, Callable[..., protocol.Scores]] = {
    "camrest": gpt_ke_camrest.score,
    "multiwoz": gpt_ke_multiwoz.score,
    "smd": gpt_ke_smd.score,
}


class GptKe(protocol.ProtocolMetric):
    """GPT-KE's protocol, which ECO follows: BLEU, macro entity F1, Inform, Success, Consistency."""

    def _compute(
        self,
        predictions: Sequence[Sequence[str]],
        references: Sequence[DatasetRow],
        dataset: str = "",
        entities: Any = None,
        kb: KnowledgeBase | None = None,
    ) -> protocol.Scores:
        score = protocol.for_dataset(_SCORERS, dataset, "gpt-ke")
        return score(predictions, references, kb, protocol.require(entities, "entities", "gpt-ke"))
