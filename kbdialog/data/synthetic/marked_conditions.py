"""Conditions as users say them, marked in the parser's notation."""

import re
from typing import Any, NamedTuple

from inflection import pluralize, singularize

from ...kb.text import header_words
from ..labelled import ColumnOutline, TableOutline
from .columns import column_kinds
from .grammar import Grammar
from .noise import mistype

_BOUNDS = {"under": "<", "over": ">", "upto": "<=", "from": ">=", "is": "is", "between": "between"}
_SCALES = {
    "number": "number",
    "duration": "number",
    "time": "time",
    "date": "date",
    "datetime": "date",
}
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")


class Subject(NamedTuple):
    """A column that users speak of. `label` is its name in the notation."""

    label: str
    column: ColumnOutline
    owner: str = ""  # the related table's noun

    @property
    def scale(self) -> str:
        return _SCALES.get(self.column.type, "words")

    @property
    def kind(self) -> dict[str, Any]:
        """The words for a common kind of column, where its header is one."""
        header = " ".join(header_words(self.column.names[0]))
        kinds = (k for k in column_kinds().values() if k.get("scale", "words") == self.scale)
        return next((kind for kind in kinds if header in kind["headers"].split()[:4]), {})


class Marked(NamedTuple):
    subject: Subject
    words: str
    clause: str = ""
    is_adjective: bool = False


class ConditionWriter:
    def __init__(self, grammar: Grammar, table: TableOutline, subjects: list[Subject]) -> None:
        self.grammar, self.rng, self.table, self.subjects = grammar, grammar.rng, table, subjects
        self.naming = [s for s in subjects if s.column.is_naming and not s.owner]
        self.others = [subject for subject in subjects if subject not in self.naming]

    def pick(self, *types: str) -> Subject:
        """Raises `IndexError` where the table has none."""
        return self.rng.choice([s for s in self.others if not types or s.column.type in types])

    def noun(self, subject: Subject, is_plural: bool = False) -> str:
        names = subject.column.names
        words = header_words(names[0] if self.grammar.chance(0.6) else self.rng.choice(names))
        noun = " ".join(words) or names[0]
        if subject.owner and subject.owner not in noun:
            noun = subject.owner if subject.column.is_naming else f"{subject.owner} {noun}"
        return pluralize(noun) if is_plural else noun

    def row_noun(self, is_plural: bool = True) -> str:
        names = [*self.table.names, self.grammar.say("thing")]
        words = header_words(self.rng.choice(names) if self.grammar.chance(0.5) else names[0])
        return (pluralize if is_plural else singularize)(" ".join(words[-self.rng.randint(1, 2) :]))

    def name(self, label: str | None = None, operator: str = "is") -> str:
        """A row's, perhaps in part. `label` is the column that it is compared on."""
        parts = [self.rng.choice(subject.column.values) for subject in self.naming]
        return f"[{self._typed(' '.join(parts))}]({label or self.naming[0].label} {operator})"

    def value(self, subject: Subject, operator: str = "is") -> str:
        value = self.rng.choice(subject.column.values)
        value = self.rng.choice(value.split(", ")) if subject.column.type == "tags" else value
        return f"[{self._typed(value)}]({subject.label} {operator})"

    def _typed(self, value: str) -> str:
        if self.grammar.chance(0.15) and (long := [w for w in value.split() if len(w) > 3]):
            value = self.rng.choice(long)
        return mistype(self.rng, value) if self.grammar.chance(0.05) else value

    def amount(self, subject: Subject, operator: str) -> str:
        def redrawn(number: re.Match[str]) -> str:
            amount = float(number[0].replace(",", ""))
            if 1900 < amount < 2100 or self.grammar.chance(0.3):
                return number[0]
            amount = float(f"{amount * self.rng.uniform(0.6, 1.5):.2g}")
            return (
                f"{amount / 1000:g}k"
                if amount > 999 and self.grammar.chance(0.4)
                else f"{amount:.12g}"
            )

        text = self.rng.choice(subject.column.values)
        if subject.scale == "date":
            text = self.grammar.say("period")
        elif subject.scale == "time" and self.grammar.chance(0.6):
            text = self.grammar.draw(["(1|2|4|5|6|7|8|9|10|11)(am|pm| pm|:30|:15pm|)", "noon"])
        elif subject.column.type == "number":
            bare = _NUMBER.search(text)
            text = _NUMBER.sub(redrawn, bare[0] if bare and self.grammar.chance(0.5) else text, 1)
        return f"[{text}]({subject.label} {operator})"

    def bound(self, subject: Subject, may_be_sign: bool = True) -> str:
        name = self.rng.choice([*_BOUNDS, "under", "over", *["is"] * 5 * (subject.scale == "date")])
        style = "sign" if may_be_sign and self.grammar.chance(0.2) else subject.scale
        amount, other = (self.amount(subject, _BOUNDS[name]) for _ in range(2))
        return self.grammar.say(f"{style}_{name}", amount=amount, other=other)

    def condition(self, subject: Subject) -> Marked:
        say, chance, noun = self.grammar.say, self.grammar.chance, self.noun(subject)
        if subject.column.type == "boolean":
            is_yes, is_before = chance(0.6), chance(0.3)
            rule = f"{'' if is_yes else 'un'}flag_{'before' if is_before else 'after'}"
            words = say(rule, flag=re.sub(r"^(?:is|has) ", "", noun))
            return Marked(subject, words, f"{'yes' if is_yes else 'no'} {subject.label}", is_before)
        if chance(0.08):
            test = self.rng.choice(["empty", "empty", "filled"])
            return Marked(subject, say(test, noun=noun), f"{test} {subject.label}")
        if subject.scale != "words":
            return self._bounded(subject, noun)
        is_spelt = subject.column.type == "text" or subject.column.is_naming or chance(0.04)
        if is_spelt and (not subject.owner or chance(0.1)):
            return self._spelt(subject, noun)
        return self._valued(subject, noun)

    def _bounded(self, subject: Subject, noun: str) -> Marked:
        say, chance, kind = self.grammar.say, self.grammar.chance, subject.kind
        if subject.scale == "number" and chance(0.08):
            test = self.rng.choice(["above", "below"])
            return Marked(subject, say(test, noun=noun), f"{test} {subject.label}")
        if subject.scale == "number" and self.naming and not subject.owner and chance(0.1):
            side, rule, sign = self.rng.choice([("more", "higher", ">"), ("less", "lower", "<")])
            name = self.name(subject.label, sign)
            words = side in kind and f"{self.grammar.draw(kind[side])} than {name}"
            return Marked(subject, words or say(f"{rule}_than", noun=noun, value=name))
        if sum(other.scale == subject.scale for other in self.subjects) == 1 and chance(0.6):
            return Marked(subject, self.bound(subject, may_be_sign=False))
        if "verbs" in kind and chance(0.5):
            return Marked(
                subject, f"{self.grammar.draw(kind['verbs'])} {self.bound(subject, False)}"
            )
        if subject.scale == "date":
            return Marked(
                subject, self.grammar.draw(["(with |||){n} {b}"], n=noun, b=self.bound(subject))
            )
        return Marked(subject, say("bounded_by_name", noun=noun, bound=self.bound(subject)))

    def _spelt(self, subject: Subject, noun: str) -> Marked:
        operator = self.rng.choice(
            [*["contains"] * 5, "starts_with", "starts_with", "ends_with", "lacks"]
        )
        words = re.findall(r"\w+", self.rng.choice(subject.column.values))
        ends = {
            "starts_with": words[0][: self.rng.choice([1, 1, 3, 20])],
            "ends_with": words[-1][-4:],
        }
        value = f"[{ends.get(operator) or self.rng.choice(words)}]({subject.label} {operator})"
        value = f'"{value}"' if self.grammar.chance(0.25) else value
        noun = "name" if subject.column.is_naming and self.grammar.chance(0.5) else noun
        return Marked(subject, self.grammar.say(operator, noun=noun, value=value))

    def _valued(self, subject: Subject, noun: str) -> Marked:
        say, chance = self.grammar.say, self.grammar.chance
        if self.naming and not subject.owner and chance(0.03):
            return Marked(subject, say("same", noun=noun, value=self.name(subject.label, "same")))
        operator = "is_not" if chance(0.13) else "is"
        values = [self.value(subject, operator) for _ in range(1 + chance(0.14) + chance(0.02))]
        value = self.rng.choice([" or ", " or ", " and ", "/", ", "]).join(values)
        is_shared = any(
            set(subject.column.values) & set(other.column.values)
            for other in self.subjects
            if other != subject
        )
        if operator == "is_not":
            return Marked(subject, say("excluded", noun=noun, value=value))
        if not is_shared and subject.column.type in ("category", "tags") and chance(0.4):
            return Marked(subject, value, is_adjective=True)
        return Marked(
            subject, say("valued_by_name" if is_shared else "valued", noun=noun, value=value)
        )
