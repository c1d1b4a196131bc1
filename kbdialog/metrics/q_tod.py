"""A script for `evaluate.load`, which copies it elsewhere: hence the absolute imports."""

from collections.abc import Sequence

from kbdialog.data.benchmarks.benchmark import DatasetRow
from kbdialog.metrics import protocol
from kbdialog.metrics.bleu import corpus_bleu
from kbdialog.metrics.entity_f1 import by_domain, count, micro_f1
from kbdialog.metrics.entity_lists import EntityFile
from kbdialog.metrics.q_tod_entities import EXTRACTORS, spaced


class QTod(protocol.ProtocolMetric):
    """Q-TOD's protocol, which MAKER follows: spaced text, with entities read from both sides."""

    def _compute(
        self,
        predictions: Sequence[Sequence[str]],
        references: Sequence[DatasetRow],
        dataset: str = "",
        entities: EntityFile | None = None,
        kb: object = None,
    ) -> protocol.Scores:
        extractor = protocol.for_dataset(EXTRACTORS, dataset, "q-tod")
        extract = extractor(protocol.require(entities, "entities", "q-tod"))
        scored = list(protocol.turns(predictions, references))
        replies = [spaced(turn.prediction) for turn in scored]
        gold_replies = [spaced(turn.reference) for turn in scored]
        counts = [
            count(turn.dialogue["domain"], extract(gold), extract(reply))
            for turn, gold, reply in zip(scored, gold_replies, replies, strict=True)
        ]
        return {
            "bleu": corpus_bleu(replies, gold_replies, lowercase=True),
            "entity_f1": micro_f1(counts),
            "entity_f1_by_domain": by_domain(counts, micro_f1),
        }
