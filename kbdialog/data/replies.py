"""A reply, with the rows it draws on and the source of each of its facts."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypedDict

from ..kb.knowledge_base import KnowledgeBase
from ..kb.table import Record, Row

Source = Literal["table", "count", "tool", "user"]


class Citation(TypedDict):
    start: int
    end: int
    source: Source
    row: int | None  # indexes the reply's rows, where the source is the table
    column: str | None


class Reply(TypedDict):
    text: str
    rows: list[Record]
    citations: list[Citation]


class Fact(NamedTuple):
    """What fills a slot."""

    text: str
    source: Source | None  # None for wording that states no fact
    column: str | None = None
    row: Row | None = None


def compose(parts: Iterable[str | Fact], kb: KnowledgeBase, rows: Iterable[Row] = ()) -> Reply:
    """Join words and facts, citing each fact. `rows` are listed even where none is cited."""
    text, places = "", {row: place for place, row in enumerate(rows)}
    citations: list[Citation] = []
    for part in parts:
        if isinstance(part, str) or part.source is None:
            words = part if isinstance(part, str) else part.text
            text += words if text else words.lstrip()
            continue
        place = places.setdefault(part.row, len(places)) if part.row else None
        start, text = len(text), text + part.text
        citations.append(
            Citation(start=start, end=len(text), source=part.source, row=place, column=part.column)
        )
    last_cited = citations[-1]["end"] if citations else 0
    text = text[:last_cited] + text[last_cited:].rstrip()
    return Reply(text=text, rows=[kb.record(row) for row in places], citations=citations)
