"""What each visitor has on the page: a table and a chat. They are kept in memory alone."""

import time
from dataclasses import dataclass, field
from typing import Any

from ..engine.source import Source

MOST_VISITS, IDLE_HOURS = 100, 12


@dataclass
class Visit:
    source: Source | None = None  # None for the page's own, which no visitor can change
    is_edited: bool = False
    notes: list[str] = field(default_factory=list)  # about an upload
    exchanges: list[dict[str, Any]] = field(default_factory=list)
    last_change: tuple[str, Any] = ("", None)  # its request's name and reply, in case of a retry
    seen: float = 0.0

    def replace_table(self, source: Source | None, notes: list[str]) -> None:
        self.source, self.notes, self.is_edited, self.exchanges = source, notes, False, []

    def history(self) -> list[dict[str, Any]]:
        return [
            message
            for each in self.exchanges
            for message in (
                {"role": "user", "content": each["message"]},
                {"role": "assistant", "content": each["text"], "state": each.get("state")},
            )
        ]


class Visits:
    """By a secret that the browser makes up."""

    def __init__(self) -> None:
        self._visits: dict[str, Visit] = {}

    def __getitem__(self, secret: str) -> Visit:
        now = time.monotonic()
        recent = {k: v for k, v in self._visits.items() if now - v.seen < IDLE_HOURS * 3600}
        visit = recent.pop(secret, None) or Visit()
        visit.seen = now
        self._visits = dict([*recent.items(), (secret, visit)][-MOST_VISITS:])
        return visit
