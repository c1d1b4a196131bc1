"""What every benchmark supplies, and the schema in which all of them load."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from datasets import Features, List, Value

from ...kb.knowledge_base import KnowledgeBase
from ..replies import Reply

DatasetRow = dict[str, Any]
SPLITS = ("train", "validation", "test")

_TEXT = Value("string")
FEATURES = Features(
    {
        "id": _TEXT,
        "domain": _TEXT,
        "messages": List({"role": _TEXT, "content": _TEXT}),
        # Inferred records would gain a None for every other table's columns.
        "kb": List({"name": _TEXT, "columns": List(_TEXT), "rows": List(List(_TEXT))}),
        # The last two are annotations. Only scorers read them.
        "gold_entities": List(List(_TEXT)),
        "goal": _TEXT,
    }
)


def keep_spelling(value: str, column: str | None) -> str:
    return value


@dataclass(frozen=True)
class Benchmark:
    name: str
    protocols: Sequence[str]  # the first is the one its paper uses
    credit: str
    license: str
    read_split: Callable[[str], Iterable[DatasetRow]]
    read_entities: Callable[[str, str], Any]  # (protocol, split) -> that scorer's entity list
    read_kb: Callable[[], KnowledgeBase] | None = None  # None: each dialogue has its own table
    spell_value: Callable[[str, str | None], str] = keep_spelling
    may_redistribute: bool = False
    caveat: str = ""  # how the data differs from what published systems saw

    def spell(self, reply: Reply) -> str:
        """A reply as one line, with its values spelt as the references spell them."""
        text = reply["text"]
        for citation in reversed(reply["citations"]):
            start, end = citation["start"], citation["end"]
            text = text[:start] + self.spell_value(text[start:end], citation["column"]) + text[end:]
        return " ".join(text.split())
