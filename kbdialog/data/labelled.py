"""What the parser learns from: an outline of some tables, and labelled conversations about them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from .frames import Frame, Mention, Slot, Sort


class ColumnOutline(NamedTuple):
    names: list[str]  # labels use the first
    type: Any
    is_naming: bool
    values: list[str]
    references: str | None = None  # "table.column"


class TableOutline(NamedTuple):
    names: list[str]
    columns: list[ColumnOutline]


@dataclass
class LabelledSource:
    tables: list[TableOutline] = field(default_factory=list)
    conversations: list[list[Frame]] = field(default_factory=list)

    @property
    def headers(self) -> dict[str, list[str]]:
        return {t.names[0]: [column.names[0] for column in t.columns] for t in self.tables}

    def to_json(self) -> dict[str, Any]:
        turns = [list(map(_frame_to_json, frames)) for frames in self.conversations]
        return {"tables": self.tables, "conversations": turns}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(
            [
                TableOutline(n, [ColumnOutline(*c) for c in columns])
                for n, columns in stored["tables"]
            ],
            [list(map(_frame_from_json, frames)) for frames in stored["conversations"]],
        )


def _frame_to_json(frame: Frame) -> dict[str, Any]:
    return vars(frame) | {name: list(getattr(frame, name).items()) for name in ("tests", "group")}


def _frame_from_json(stored: dict[str, Any]) -> Frame:
    pairs = {
        n: [(Slot(*slot), way) for slot, way in stored[n]] for n in ("select", "tests", "group")
    }
    parts: dict[str, Any] = {
        "select": pairs["select"],
        "tests": dict(pairs["tests"]),
        "group": dict(pairs["group"]),
        "mentions": [Mention(a, b, Slot(*slot), op) for a, b, slot, op in stored["mentions"]],
        "sort": (sort := stored["sort"]) and Sort(Slot(*sort[0]), *sort[1:]),
    }
    return Frame(**stored | parts)
