"""CamRest676 with its whole table, in the split that GPT-KE and ECO use."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...kb.knowledge_base import KnowledgeBase
from .benchmark import Benchmark, DatasetRow
from .sources import locate, numbered_lines, parsing

_RESULT_LINE = re.compile(r"\d+ \S+ R_\w+ .*")
_TURN_LINE = re.compile(r"\d+ ([^\t]*)\t([^\t]*)")


def read_kb() -> KnowledgeBase:
    path = locate("camrest/CamRest.json")
    with parsing(path):
        return KnowledgeBase.from_records(_read_commented_json(path), name="restaurant")


def read_entities(protocol: str, split: str) -> list[str]:
    records = read_kb().to_records()
    values = {spell_value(cell, column) for record in records for column, cell in record.items()}
    return sorted(values - {"", "restaurant"})


def spell_value(value: str, column: str | None) -> str:
    if column == "postcode":
        return re.sub(r"[ ,.]", "", value.lower())
    return value.lower().replace(" ", "_")


def read_split(split: str) -> Iterator[DatasetRow]:
    split = "dev" if split == "validation" else split
    ids = json.loads((files(__package__) / "camrest_splits.json").read_text())
    path = locate(f"camrest/camrest676-{split}.txt")
    dialogues = list(_read_dialogues(path))
    if len(dialogues) != len(ids[split]):
        raise InputError(
            f"{path} holds {len(dialogues)} dialogues; {len(ids[split])} are expected."
        )
    originals_path = locate("camrest/CamRest676.json")
    with parsing(originals_path):
        originals = _read_commented_json(originals_path)
        goals = [_goal(originals[i]["goal"], i in ids["success_subset"]) for i in ids[split]]
    for dialogue_id, messages, goal in zip(ids[split], dialogues, goals, strict=True):
        yield {
            "id": str(dialogue_id),
            "domain": "restaurant",
            "messages": messages,
            "kb": [],
            "gold_entities": [],
            "goal": goal,
        }


def _goal(original: dict[str, Any], in_subset: bool) -> str:
    constraints, requests = dict(original["constraints"]), original["request-slots"]
    return json.dumps({"constraints": constraints, "requests": requests, "in_subset": in_subset})


def _read_dialogues(path: Path) -> Iterator[list[dict[str, str]]]:
    """API calls and their results are annotations, and are left out."""
    messages: list[dict[str, str]] = []
    for place, line in numbered_lines(path):
        if turn := _TURN_LINE.fullmatch(line):
            user, reply = turn[1].strip(), turn[2].strip()
            if user != "<SILENCE>":
                messages.append({"role": "user", "content": user})
            if not reply.startswith("api_call"):
                messages.append({"role": "assistant", "content": reply})
        elif not line.strip():
            if messages:
                yield messages
            messages = []
        elif not _RESULT_LINE.fullmatch(line):
            raise InputError(f"{place} is malformed: it is neither a turn nor an API result.")
    if messages:
        yield messages


def _read_commented_json(path: Path) -> Any:
    return json.loads("\n".join("" if s.startswith("#") else s for _, s in numbered_lines(path)))


CAMREST = Benchmark(
    name="camrest",
    protocols=["gpt-ke"],
    credit="CamRest676 (Wen et al., 2017), in the split of Raghu et al. (2019); DDMN's copy.",
    license="CC BY 4.0, according to ConvLab's data card",
    may_redistribute=True,
    read_split=read_split,
    read_entities=read_entities,
    read_kb=read_kb,
    spell_value=spell_value,
)
