"""GPT-KE's rules for MultiWOZ. Nearly all of them test for substrings."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from ..data.benchmarks.benchmark import DatasetRow
from ..data.benchmarks.multiwoz_text import as_scored, break_names
from ..kb.knowledge_base import KnowledgeBase
from ..kb.table import Record
from .bleu import corpus_bleu
from .consistency import RowCheck
from .entity_f1 import Counts, by_domain, macro_f1, mean
from .gpt_ke_camrest import space_punctuation
from .protocol import Scores, Turn, require, turns

_NO_CONSTRAINT = ("", "not mentioned", "dontcare", "dont care", "don't care", "do n't care")
_REQUESTABLE = ("phone", "address", "postcode")


def score(
    predictions: Sequence[Sequence[str]],
    dialogues: Sequence[DatasetRow],
    kb: KnowledgeBase | None,
    entities: Collection[str],
) -> Scores:
    kb = require(kb, "kb", "gpt-ke")
    predictions = [[as_scored(reply) for reply in replies] for replies in predictions]
    scored = list(turns(predictions, dialogues))
    counts = [_count(turn, entities) for turn in scored]
    rewritten = [[break_names(reply) for reply in replies] for replies in predictions]
    inform, success = _inform_and_success(rewritten, dialogues, kb)
    unbroken_inform, unbroken_success = _inform_and_success(predictions, dialogues, kb)
    bleu = corpus_bleu(
        [space_punctuation(turn.prediction) for turn in scored],
        [as_scored(turn.reference) for turn in scored],
        lowercase=False,
    )
    return {
        "bleu": bleu,
        "entity_f1": macro_f1(counts),
        "inform": inform,
        "success": success,
        "inform_unbroken_names": unbroken_inform,
        "success_unbroken_names": unbroken_success,
        "score": bleu + (inform + success) / 2,
        "consistency": _consistency(scored, kb),
        "entity_f1_by_domain": by_domain(counts, macro_f1),
    }


def _outermost(values: Collection[str]) -> set[str]:
    return {v for v in values if not any(v != other and v in other for other in values)}


def _count(turn: Turn, ontology: Collection[str]) -> Counts:
    text, gold = space_punctuation(turn.prediction), [value.lower() for value in turn.gold_entities]
    correct = sum(value in text for value in gold)
    surplus = {
        value
        for value in ontology
        if value in text and not any(map(str.isdigit, value)) and not any(value in g for g in gold)
    }
    return Counts(turn.dialogue["domain"], correct, len(_outermost(surplus)), len(gold) - correct)


def _inform_and_success(
    predictions: Sequence[Sequence[str]], dialogues: Sequence[DatasetRow], kb: KnowledgeBase
) -> list[float]:
    records = {name: [t.record(i) for i in range(len(t))] for name, t in kb.tables.items()}
    outcomes = [
        _outcome(replies, d["domain"], json.loads(d["goal"]), records.get(d["domain"], []))
        for replies, d in zip(predictions, dialogues, strict=True)
    ]
    return [100 * mean(column) for column in zip(*outcomes, strict=True)]


def _outcome(
    replies: Sequence[str], domain: str, goal: dict[str, Any], rows: Sequence[Record]
) -> tuple[bool, bool]:
    """Inform and Success."""

    def is_said(value: str) -> bool:
        return any(value.lower() in reply for reply in replies)

    candidates = [row for row in rows if _satisfies(row, goal["constraints"])]
    needs_name = candidates and (domain != "train" or goal["books"])
    name = "trainID" if domain == "train" else "name"
    informs = not needs_name or any(is_said(row[name]) for row in candidates)
    requests = [slot for slot in goal["requests"] if slot in _REQUESTABLE]
    answers = not candidates or any(
        all(is_said(row[slot]) for slot in requests if row[slot] != "-") for row in candidates
    )
    results = [r.split()[0] if len(r.split()) in (2, 3) else r for r in goal["api_results"]]
    return informs, informs and answers and all(map(is_said, results))


def _satisfies(row: Record, constraints: dict[str, str]) -> bool:
    def holds(slot: str, value: str) -> bool:
        if slot == "leaveAt":
            return row[slot] > value
        return row[slot] < value if slot == "arriveBy" else row.get(slot) == value

    return all(holds(s, value) for s, value in constraints.items() if value not in _NO_CONSTRAINT)


def _consistency(scored: Sequence[Turn], kb: KnowledgeBase) -> float:
    """Values are whole words of the dialogue's own table. Taxi has none, so its turns pass."""
    passed = []
    for domain in {turn.dialogue["domain"] for turn in scored}:
        table = KnowledgeBase([kb.tables[domain]] if domain in kb.tables else [])
        is_one_row = RowCheck(table, lambda cell, _: as_scored(cell))
        values = [v for v in is_one_row.values if len(v) > 1 and v not in ("yes", "no", domain)]
        for turn in (turn for turn in scored if turn.dialogue["domain"] == domain):
            text = f" {as_scored(turn.user)} | {turn.prediction} "
            passed.append(is_one_row(_outermost([v for v in values if f" {v} " in text])))
    return 100 * mean(passed)
