"""MultiWOZ 2.1's single-domain dialogues with their whole tables, as GPT-KE and ECO use them."""

import json
from collections.abc import Collection, Iterator
from typing import Any
from zipfile import ZipFile

from ...kb.knowledge_base import KnowledgeBase
from ...kb.table import Table
from .benchmark import Benchmark, DatasetRow
from .multiwoz_bookings import amount_key, booking_result
from .multiwoz_text import tidy
from .sources import locate, parsing

DOMAINS = ("attraction", "hotel", "restaurant", "taxi", "train")
_GOAL_DOMAINS = (*DOMAINS, "hospital", "police")  # a goal's other keys are not domains
_FILES = {"train": "train", "validation": "val", "test": "test"}
_COLUMNS = {
    "attraction": ("name", "type", "area", "entrance fee", "address", "postcode", "phone"),
    "hotel": (
        *("name", "type", "area", "pricerange", "stars", "parking", "internet"),
        *("address", "postcode", "phone"),
    ),
    "restaurant": ("name", "food", "area", "pricerange", "address", "postcode", "phone"),
    "train": (
        "trainID",
        "departure",
        "destination",
        "day",
        "leaveAt",
        "arriveBy",
        "duration",
        "price",
    ),
}


def read_kb() -> KnowledgeBase:
    tables = []
    for domain, columns in _COLUMNS.items():
        with parsing(path := locate(f"multiwoz/{domain}_db.json")):
            records = json.loads(path.read_bytes())
            cells = [[record.get(column, "?") for column in columns] for record in records]
        tables.append(Table(domain, columns, [["" if c == "?" else c for c in r] for r in cells]))
    return KnowledgeBase(tables)


def read_entities(protocol: str, split: str) -> list[str]:
    """MultiWOZ's ontology file lists the values of state slots. It is rebuilt here from the
    tables' own values for those slots, with the slots' fixed values."""
    slots = {"name", "type", "area", "pricerange", "food", "departure", "destination", "day"}
    slots |= {"parking", "internet"}
    records = read_kb().to_records()
    return sorted({c.lower() for record in records for s, c in record.items() if c and s in slots})


def read_split(split: str) -> Iterator[DatasetRow]:
    cells = {amount_key(cell) for record in read_kb().to_records() for cell in record.values()}
    name = f"{_FILES[split]}.json"
    with parsing(path := locate(f"multiwoz/{name}.zip")), ZipFile(path) as archive:
        dialogues = json.loads(archive.read(name))
    for identifier, dialogue in dialogues.items():
        with parsing(f"{path}, dialogue {identifier},"):
            domains = [domain for domain in _GOAL_DOMAINS if dialogue["goal"].get(domain)]
            if len(domains) == 1 and domains[0] in DOMAINS:
                yield _example(identifier, domains[0], dialogue, cells)


def _example(identifier: str, domain: str, dialogue: Any, cells: Collection[str]) -> DatasetRow:
    messages: list[dict[str, str]] = []
    said: set[str] = set()
    for number, turn in enumerate(dialogue["log"]):
        text, role = tidy(turn["text"]), "assistant" if number % 2 else "user"
        found = booking_result(text, domain, cells) if role == "assistant" else {}
        if result := {field: value for field, value in found.items() if value not in said}:
            messages.append({"role": "tool", "content": json.dumps(result)})
        said |= {*result.values(), *(text.split() if role == "user" else ())}
        messages.append({"role": role, "content": text})
    replies = dialogue["log"][1::2]
    calls = list(_api_results(replies, domain))
    goal = dialogue["goal"][domain]
    return {
        "id": identifier,
        "domain": domain,
        "messages": messages,
        "kb": [],
        "gold_entities": [
            _act_values(reply, domain, call is not None)
            for reply, call in zip(replies, calls, strict=True)
        ],
        "goal": json.dumps(
            {
                "constraints": goal.get("info", {}),
                "requests": list(goal.get("reqt", [])),
                "books": "book" in goal,
                "api_results": [call for call in calls if call],
            }
        ),
    }


def _api_results(replies: list[Any], domain: str) -> Iterator[str | None]:
    """For scoring only: per turn, GPT-KE's gold API result; "" for "none", None for no call."""
    bookings: list[Any] = []
    for reply in replies:
        book = reply.get("metadata", {}).get(domain, {}).get("book", {})
        booked = book.get("booked", [])
        if booked and booked != bookings:
            bookings, last = booked, booked[-1]
            yield f"{last['phone']} {last['type']}" if domain == "taxi" else last["reference"]
        else:
            has_fields = any(value for field, value in book.items() if field != "booked")
            yield "" if has_fields and not booked else None


def _act_values(reply: Any, domain: str, follows_call: bool) -> list[str]:
    owners = (domain, "booking") if follows_call else (domain,)
    values = [
        value
        for act, pairs in reply.get("dialog_act", {}).items()
        if act.split("-")[0].lower() in owners
        for _, value in pairs
        if value not in ("?", "none")
    ]
    return list(dict.fromkeys(values)) if follows_call else values


def spell_value(value: str, column: str | None) -> str:
    """Cells are left as the database has them: Inform and Success look for exactly that."""
    return value.lower()


MULTIWOZ = Benchmark(
    name="multiwoz",
    protocols=["gpt-ke"],
    credit="MultiWOZ 2.1 (Budzianowski et al., 2018; Eric et al., 2020; Zang et al., 2020), "
    "from ConvLab-2 (Zhu et al., 2020).",
    license="MIT (MultiWOZ) and Apache-2.0 (ConvLab-2)",
    may_redistribute=True,
    read_split=read_split,
    read_entities=read_entities,
    read_kb=read_kb,
    spell_value=spell_value,
    caveat="No table holds a booking reference, a taxi's details or a booked train's total fare. "
    "As GPT-KE's API results do, a `tool` message gives them to the model before the reply. They "
    "are taken from that reply by one rule for all splits, so they also reveal that a booking "
    "succeeded. docs/metrics.md says how closely the scorer matches GPT-KE's own.",
)
