"""GPT-KE's rules for SMD."""

from collections.abc import Sequence

from ..data.benchmarks.benchmark import DatasetRow
from .bleu import corpus_bleu
from .entity_f1 import by_domain, count, macro_f1
from .entity_lists import EntityFile, joined_values
from .gpt_ke_camrest import space_punctuation
from .protocol import Scores, turns


def score(
    predictions: Sequence[Sequence[str]],
    dialogues: Sequence[DatasetRow],
    kb: object,
    entities: EntityFile,
) -> Scores:
    vocabulary, scored, counts = joined_values(entities), list(turns(predictions, dialogues)), []
    for turn in scored:
        gold, words = set(turn.gold_entities), space_punctuation(turn.prediction).split()
        found = {word for word in words if word in gold or word in vocabulary}
        counts.append(count(turn.dialogue["domain"], gold, found))
    without_commas = [turn.prediction.replace(",", "") for turn in scored]
    return {
        "bleu": corpus_bleu(without_commas, [turn.reference for turn in scored], lowercase=False),
        "entity_f1": macro_f1(counts),
        "entity_f1_by_domain": by_domain(counts, macro_f1),
    }
