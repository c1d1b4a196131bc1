"""What the scheme learns from training dialogues by counting, and not by gradient."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from ....kb.unknown_values import UnknownValues


@dataclass
class CorpusStatistics:
    ordinary_words: list[str] = field(default_factory=list)  # never a misspelt or unknown value
    unknown_values: UnknownValues = field(default_factory=UnknownValues)
    shown_columns: list[str] = field(default_factory=list)  # so few values that they are words
    set_phrases: list[str] = field(default_factory=list)
    tool_fields: list[str] = field(default_factory=list)
    preferences: dict[str, dict[str, float]] = field(default_factory=dict)  # table, row's name

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        fields = {name: value for name, value in stored.items() if name != "computes"}
        return replace(cls(**fields), unknown_values=UnknownValues(**stored["unknown_values"]))

    @cached_property
    def ordinary(self) -> frozenset[str]:
        return frozenset(self.ordinary_words)
