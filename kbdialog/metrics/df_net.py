"""A script for `evaluate.load`, which copies it elsewhere: hence the absolute imports."""

from collections.abc import Sequence

from kbdialog.data.benchmarks.benchmark import DatasetRow
from kbdialog.metrics import protocol
from kbdialog.metrics.bleu import corpus_bleu
from kbdialog.metrics.entity_f1 import by_domain, count, macro_f1, micro_f1
from kbdialog.metrics.entity_lists import EntityFile, joined_values

# DF-Net adds the last word of each table line to the vocabulary. These cells never end a line.
_NEVER_LAST = {("schedule", "event"), ("weather", "location"), ("weather", "date")}


class DfNet(protocol.ProtocolMetric):
    """DF-Net's protocol, which CMET follows: BLEU, and micro entity F1 against gold lists."""

    def _compute(
        self,
        predictions: Sequence[Sequence[str]],
        references: Sequence[DatasetRow],
        dataset: str = "",
        entities: EntityFile | None = None,
        kb: object = None,
    ) -> protocol.Scores:
        listed = joined_values(protocol.require(entities, "entities", "df-net"))
        protocol.require(any(dialogue["kb"] for dialogue in references), "kb", "df-net")
        # Its list is made from the tables already, less the columns that are never spoken.
        is_complete = dataset == "camrest-condensed"
        scored, counts = list(protocol.turns(predictions, references)), []
        for turn in scored:
            gold, words = set(turn.gold_entities), set(turn.prediction.split())
            in_table = set() if is_complete else _table_values(turn.dialogue)
            found = {word for word in words if word in gold or word in listed or word in in_table}
            counts.append(count(turn.dialogue["domain"], gold, found))
        replies, gold_replies = [t.prediction for t in scored], [t.reference for t in scored]
        return {
            "bleu": corpus_bleu(replies, gold_replies, lowercase=True),
            "entity_f1": micro_f1(counts),
            "macro_entity_f1": macro_f1(counts),
            "entity_f1_by_domain": by_domain(counts, micro_f1),
        }


def _table_values(dialogue: DatasetRow) -> set[str]:
    return {
        cell
        for table in dialogue["kb"]
        for row in table["rows"]
        for column, cell in zip(table["columns"], row, strict=True)
        if (table["name"], column) not in _NEVER_LAST
    }
