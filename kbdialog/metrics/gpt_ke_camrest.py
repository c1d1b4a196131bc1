"""GPT-KE's rules for CamRest."""

import json
import re
from collections.abc import Collection, Sequence

from ..data.benchmarks.benchmark import DatasetRow
from ..data.benchmarks.camrest import spell_value
from ..kb.knowledge_base import KnowledgeBase
from ..kb.table import Record
from .bleu import corpus_bleu
from .consistency import RowCheck
from .entity_f1 import count, macro_f1, mean
from .protocol import Scores, require, turns


def score(
    predictions: Sequence[Sequence[str]],
    dialogues: Sequence[DatasetRow],
    kb: KnowledgeBase | None,
    entities: Collection[str],
) -> Scores:
    kb = require(kb, "kb", "gpt-ke")
    vocabulary, rows, is_one_row = set(entities), kb.to_records(), RowCheck(kb, spell_value)

    def values(text: str) -> list[str]:
        return [token for token in text.split() if token in vocabulary]

    scored = list(turns(predictions, dialogues))
    spaced = [space_punctuation(turn.prediction) for turn in scored]
    counts = [
        count(turn.dialogue["domain"], values(turn.reference.replace(".", "")), values(prediction))
        for turn, prediction in zip(scored, spaced, strict=True)
    ]
    consistent = [is_one_row(values(f"{t.user} {p}")) for t, p in zip(scored, spaced, strict=True)]
    goals = [json.loads(dialogue["goal"]) for dialogue in dialogues]
    successes = [_succeeds(r, goal, rows) for r, goal in zip(predictions, goals, strict=True)]
    scores = {
        "bleu": corpus_bleu(spaced, [turn.reference for turn in scored], lowercase=False),
        "entity_f1": macro_f1(counts),
        "success": 100 * mean(successes),
        "consistency": 100 * mean(consistent),
    }
    if subset := [ok for ok, goal in zip(successes, goals, strict=True) if goal["in_subset"]]:
        scores["success_on_gpt_ke_subset"] = 100 * mean(subset)
    return scores


def space_punctuation(text: str) -> str:
    return re.sub(r"([.,?!'])", r" \1", text)


def _squeeze(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _succeeds(replies: Sequence[str], goal: dict, rows: Sequence[Record]) -> bool:
    said = _squeeze("".join(replies))
    constraints = {c: _squeeze(v) for c, v in goal["constraints"].items() if v != "dontcare"}
    return any(
        all(value in _squeeze(row[column]) for column, value in constraints.items())
        and all(row[column] and _squeeze(row[column]) in said for column in goal["requests"])
        for row in rows
    )
