"""A synthetic sample for the demo and the tests: invented restaurants and templated dialogues."""

import random
from collections.abc import Iterator
from pathlib import Path

from ...kb.knowledge_base import KnowledgeBase
from ...kb.table import Record
from ..dialogues import Dialogue, Message

_ABSENT_CUISINES = (
    "peruvian polish ethiopian cuban nordic persian basque welsh swiss danish".split()
)
_OPENINGS = ["I am looking for", "Can you find me", "I would like", "Do you know of", "Any"]
_FAREWELLS = ["Thanks!", "Thank you, goodbye.", "Great, that is all.", "Perfect, thanks a lot."]
_OTHERS = ["Is there another one?", "Anything else?", "What else do you have?"]
_QUESTIONS = ["What is the {}?", "Can I have their {}?", "And the {}, please?", "Tell me its {}."]
_DETAILS = {"phone": "phone number", "address": "address", "price": "price range"}
_OFFER = "{name} serves {cuisine} food in the {district} district."


def sample_kb() -> KnowledgeBase:
    return KnowledgeBase.from_file(Path(__file__).with_name("restaurants.csv"))


def sample_dialogues(count: int, seed: int = 0) -> list[Dialogue]:
    rng, rows = random.Random(seed), sample_kb().to_records()
    return [Dialogue(_messages(_exchanges(rows, rng))) for _ in range(count)]


def _messages(exchanges: Iterator[tuple[str, str]]) -> list[Message]:
    return [
        Message(*said)
        for pair in exchanges
        for said in zip(("user", "assistant"), pair, strict=True)
    ]


def _exchanges(rows: list[Record], rng: random.Random) -> Iterator[tuple[str, str]]:
    columns = rng.sample(["cuisine", "district", "price"], rng.choice([1, 2, 2]))
    wanted = {column: rng.choice(rows)[column] for column in columns}
    if "cuisine" in wanted and rng.random() < 0.2:
        wanted["cuisine"] = rng.choice(_ABSENT_CUISINES)
    message = _request(wanted, rng)
    while not (matches := [row for row in rows if wanted.items() <= row.items()]):
        yield message, f"Sorry, I know of no {_description(wanted)}."
        column = "cuisine" if "cuisine" in wanted else "price"
        wanted[column] = rng.choice(rows)[column]
        message = f"{rng.choice(['How about', 'What about', 'Then try'])} {wanted[column]} food?"

    row = matches[0]
    yield message, _OFFER.format(**row)
    if rng.random() < 0.3:
        row = matches[:2][-1]
        yield (
            rng.choice(_OTHERS),
            _OFFER.format(**row) if matches[1:] else "Sorry, that is the only one.",
        )
    for _ in range(rng.choice([1, 1, 2])):
        asked = rng.sample(list(_DETAILS), rng.choice([1, 1, 2]))
        question = rng.choice(_QUESTIONS).format(" and ".join(_DETAILS[c] for c in asked))
        yield question, " ".join(_detail(row, column) for column in _DETAILS if column in asked)
    yield rng.choice(_FAREWELLS), "You are welcome. Enjoy your meal!"


def _description(wanted: Record) -> str:
    words = [wanted[column] for column in ("price", "cuisine") if column in wanted]
    district = f" in the {wanted['district']} district" if "district" in wanted else ""
    return " ".join([*words, "restaurant"]) + district


def _request(wanted: Record, rng: random.Random) -> str:
    text = _description(wanted).replace("restaurant", rng.choice(["restaurant", "place", "food"]))
    text = text.removesuffix(rng.choice([" district", ""]))
    return f"{rng.choice(_OPENINGS)} {rng.choice(['a ', ''])}{text}{rng.choice('.?')}"


def _detail(row: Record, column: str) -> str:
    name = _DETAILS[column]
    return f"The {name} is {row[column]}." if row[column] else f"I do not have their {name}."
