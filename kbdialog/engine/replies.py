"""A reply, with the rows that it draws on and the source of each value."""

from collections.abc import Iterable
from typing import Any, Literal, TypedDict

from .results import Record
from .state import State
from .wording.text import Source, Text, flatten

Status = Literal["answer", "no_match", "clarify", "decline", "chat"]


class Citation(TypedDict):
    start: int
    end: int
    source: Source
    table: str | None
    row: int | None  # indexes the reply's rows, where the source is the table
    column: str | None


class Reply(TypedDict):
    text: str
    rows: list[dict[str, str]]
    citations: list[Citation]
    status: Status
    result: dict[str, Any] | None
    query: dict[str, Any] | None
    sql: str | None
    confidence: float
    state: dict[str, Any]


def compose(text: Text, status: Status, state: State, records: Iterable[Record] = ()) -> Reply:
    """`records` come first among the rows, whether or not they are cited."""
    places = {record: place for place, record in enumerate(dict.fromkeys(records))}
    pieces, length, citations = [], 0, []
    for part in flatten(text):
        words = part if isinstance(part, str) else part.text
        if words and not isinstance(part, str):
            row = places.setdefault(part.record, len(places)) if part.record else None
            citations.append(
                Citation(
                    start=length,
                    end=length + len(words),
                    source=part.source,
                    table=part.table,
                    row=row,
                    column=part.column,
                )
            )
        pieces.append(words)
        length += len(words)
    return Reply(
        text="".join(pieces),
        rows=[dict(record.cells) for record in places],
        citations=citations,
        status=status,
        result=None,
        query=None,
        sql=None,
        confidence=1.0,
        state=state.to_json(),
    )
