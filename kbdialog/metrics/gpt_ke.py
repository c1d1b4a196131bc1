"""Loadable with `evaluate.load`, which wants absolute imports, one module to a line."""

from collections.abc import Collection, Sequence

from kbdialog.data.benchmarks.benchmark import Example
from kbdialog.kb.table import KnowledgeBase
from kbdialog.metrics import gpt_ke_camrest, protocol


class GptKe(protocol.ProtocolMetric):
    """GPT-KE's protocol, which ECO follows: BLEU, macro entity F1, Success and Consistency."""

    def _compute(
        self,
        predictions: Sequence[Sequence[str]],
        references: Sequence[Example],
        dataset: str = "",
        kb: KnowledgeBase | None = None,
        entities: Collection[str] = (),
    ) -> protocol.Scores:
        protocol.require(entities, "entities", "gpt-ke")
        protocol.require(kb, "kb", "gpt-ke")
        assert kb is not None
        return gpt_ke_camrest.score(predictions, references, kb, entities)
