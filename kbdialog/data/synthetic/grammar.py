"""Draw sentences from patterns.

`(a|b|)` is a choice, `<rule>` is one of a rule's patterns, and `{slot}` is given by the caller.
Slots are filled last, so a cell that looks like a pattern stays text.
"""

import random
import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

_INNERMOST_CHOICE = re.compile(r"\(([^()]*)\)")
_RULE = re.compile(r"<(\w+)>")
_SLOT = re.compile(r"\{(\w+)\}")


@cache
def read_patterns(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


class Grammar:
    """
    >>> Grammar(random.Random(0)).draw(["(any|any) {noun}"], noun="(a|b) <is>")
    'any (a|b) <is>'
    """

    def __init__(self, rng: random.Random, *more: str) -> None:
        """`more` are files whose rules add to those of `phrases`, or replace them."""
        self.rng, files = rng, map(read_patterns, ("phrases", *more))
        self._rules = {name: rule for file in files for name, rule in file.items()}

    def say(self, rule: str, **slots: Any) -> str:
        return self.draw(self._rules[rule], **slots)

    def draw(self, patterns: Sequence[str], **slots: Any) -> str:
        """A slot is a text, or a function that is called each time the slot occurs."""

        def fill(slot: re.Match[str]) -> str:
            value = slots[slot[1]]
            return value() if callable(value) else value

        return _SLOT.sub(fill, self._expand(self.rng.choice(patterns))).strip()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def _expand(self, pattern: str) -> str:
        found = 1
        while found:
            pattern, found = _INNERMOST_CHOICE.subn(self._choose, pattern)
        return _RULE.sub(lambda rule: self._expand(self.rng.choice(self._rules[rule[1]])), pattern)

    def _choose(self, choice: re.Match[str]) -> str:
        return self.rng.choice(choice[1].split("|"))
