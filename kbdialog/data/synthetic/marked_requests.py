"""Conversations about an outlined table, labelled for the parser."""

import random
import re
from collections.abc import Callable, Mapping
from typing import Any

from inflection import pluralize, singularize

from ...errors import InputError
from ...kb.text import header_words
from ..frames import Frame
from ..labelled import LabelledSource, TableOutline
from ..notation import read_frame
from .grammar import Grammar
from .marked_conditions import ConditionWriter, Marked, Subject

Said = tuple[str, str]  # a marked message, and its clauses
_PLACES = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "last": -1, "2nd": 2}
_AMOUNTS = ("number", "duration")


def simulate(
    source: LabelledSource, rng: random.Random, nouns: Mapping[str, list[str]] | None = None
) -> list[Frame]:
    """One conversation. What the table has no column for is left out, so it may be empty.

    `nouns` says what each table's rows are called, where its name does not.
    """
    table = rng.choice(source.tables)
    grammar = Grammar(rng, "requests")
    called = table._replace(names=nouns[table.names[0]]) if nouns else table
    writer = _RequestWriter(ConditionWriter(grammar, called, _subjects(source, table)))
    frames = []
    for step in [writer.opening, *[writer.follow_up] * rng.choice([0, 0, 1, 1, 2]), writer.opening]:
        try:
            text, clauses = step()
            line = f"{_dressed(grammar, text)} => from {table.names[0]}; {clauses}"
            frames.append(read_frame(re.sub(r"(?:; *)+(;|$)", r"\1", line), source.headers))
        except (IndexError, InputError):
            break
    return frames


def _subjects(source: LabelledSource, table: TableOutline) -> list[Subject]:
    """Its own columns, and those of the tables that it points at."""
    parents = {(column.references or "").rpartition(".")[0] for column in table.columns}
    subjects = [Subject(column.names[0], column) for column in table.columns if column.values]
    for other in (each for each in source.tables if each.names[0] in parents and each != table):
        noun = singularize(" ".join(header_words(other.names[0])))
        shown = (c for c in other.columns if c.values and c.type != "identifier")
        subjects += [Subject(f"{other.names[0]}.{c.names[0]}", c, noun) for c in shown]
    return subjects


def _dressed(grammar: Grammar, text: str) -> str:
    text = f"{grammar.say('lead')} {text}" if grammar.chance(0.08) else text
    text = f"{text} {grammar.say('tail')}" if grammar.chance(0.06) else text
    return re.sub(r" (?=[,.']|$)", "", " ".join(text.split())) + grammar.draw(["(?|?|.|||)"])


class _RequestWriter:
    def __init__(self, writer: ConditionWriter) -> None:
        self.writer, self.grammar, self.rng = writer, writer.grammar, writer.rng
        self.say, self.chance, self.noun = self.grammar.say, self.grammar.chance, writer.noun
        self.conditions: list[Marked] = []
        self.follow_ups: list[Callable[[], Said]] = []

    def opening(self) -> Said:
        of_rows = [self.refine, self.refine, self.of_them, self.of_them, self.of_place, self.loosen]
        of_totals, of_one = [self.refine, self.refine, self.regroup], [self.of_it, self.same_for]
        kinds: list[Any] = [
            (7, self.search, of_rows),
            (3, self.count, [self.refine, self.loosen, self.regroup, self.list_them]),
            (4, lambda: self.look_up(self._named()), of_one),
            (2, lambda: self.verify(self._named()), of_one),
            (3, self.total, of_totals),
            (4, self.groups, [self.refine]),
            (4, self.rank, [self.refine, self.of_it]),
            (1, self.aside, [self.aside]),
        ]
        _, write, self.follow_ups = self.rng.choices(kinds, [kind[0] for kind in kinds])[0]
        self.conditions = []
        return write()

    def follow_up(self) -> Said:
        return self.rng.choice(self.follow_ups)()

    def _things(self, counts: list[int], is_plural: bool = True, but: Any = None) -> Said:
        """The rows' noun with some conditions, which are remembered."""
        writer = self.writer
        pool = [s for s in (*writer.others, *writer.naming[: self.chance(0.3)]) if s != but]
        subjects = self.rng.sample(pool, min(self.rng.choice(counts), len(pool)))
        self.conditions = marked = list(map(writer.condition, subjects))
        before, after = ([m.words for m in marked if m.is_adjective == b] for b in (True, False))
        is_either = len(after) == 2 == len(marked) and self.chance(0.25)
        noun = writer.row_noun(is_plural)
        if before and before[-1][0] == "[" and self.chance(0.35):  # the value is the noun
            head = re.sub(r"[^\[\]]+(?=\])", lambda v: pluralize(v[0]), before[-1])
            before[-1], noun = head if is_plural else before[-1], ""
        joint = " or " if is_either else self.rng.choice([" ", " ", " and ", ", "])
        clauses = [each.clause for each in marked] + ["or"] * is_either
        return " ".join([*before, noun, joint.join(after)]), "; ".join(clauses)

    def _scope(self, but: Subject | None = None) -> Said:
        things, clauses = self._things([0, 1, 1, 2], but=but)
        words = self.grammar.draw(["(of|for|across|among) (the |all |){t}"], t=things)
        return words if self.conditions or self.chance(0.3) else "", clauses

    def _named(self) -> str:
        name = self.writer.name()
        return self.grammar.draw(
            ["{n}", "{n}", "the {n}", "{r} {n}"], n=name, r=self.writer.row_noun(False)
        )

    def _columns(self, is_plural: bool = False) -> Said:
        subjects = list({s.label: s for s in (self.writer.pick() for _ in range(3))}.values())
        subjects = subjects[: self.rng.choice([1, 1, 1, 2, 2, 3])]
        *others, last = (self.noun(subject, is_plural) for subject in subjects)
        words = f"{', '.join(others)} and {last}" if others else last
        return words, "; ".join(f"show {subject.label}" for subject in subjects)

    def _total(self, *ways: str) -> tuple[str, Subject, str]:
        way = self.rng.choice(ways or ("sum", "sum", "mean", "mean", "min", "max"))
        subject = self.writer.pick(*_AMOUNTS)
        return self.say(way), subject, f"{way} {subject.label}"

    def _top(self) -> str:
        return f"[{self.grammar.draw(['(2|3|3|4|5|5|10|two|three|five|ten)'])}](top)"

    def _extreme(self) -> Said:
        return self.rng.choice([(self.say("least"), "asc"), (self.say("most"), "desc")])

    def search(self) -> Said:
        things, clauses = self._things([0, 1, 1, 1, 2, 2, 2, 3])
        if self.chance(0.04):
            return self.say("some", top=self._top(), things=things), f"list; {clauses}"
        request = self.say(self.rng.choice(["search", "list"]), things=things, a_thing=things)
        if self.chance(0.2):
            nouns, shown = self._columns(self.chance(0.5))
            return self.say(
                "with_columns", request=request, nouns=nouns, things=things
            ), f"{shown}; {clauses}"
        return request, f"list; {clauses}"

    def count(self) -> Said:
        things, clauses = self._things([0, 1, 1, 1, 2, 2])
        return self.say("count", things=things), f"count; {clauses}"

    def look_up(self, it: str) -> Said:
        subject = self.writer.pick()
        if self.chance(0.12):
            return self.say("overview", it=it), "show *"
        if "asks" in subject.kind and subject.scale == "number":
            return self.grammar.draw(subject.kind["asks"][:2], it=it), f"show {subject.label}"
        nouns, shown = self._columns()
        if "[" in it and self.chance(0.12):
            return f"{nouns} of {it} and {self.writer.name()}", shown
        return self.say("ask_by_name", it=it, nouns=nouns), shown

    def verify(self, it: str) -> Said:
        subject = self.writer.pick("boolean", "category", "tags", "number")
        noun = self.noun(subject)
        if subject.column.type == "boolean":
            flag = re.sub(r"^(?:is|has) ", "", noun)
            return self.say("ask_flag", it=it, flag=flag), f"check; yes {subject.label}"
        if subject.scale == "number":
            bound = self.writer.bound(subject, may_be_sign=False)
            return self.say("verify_by_name", it=it, noun=noun, bound=bound), "check"
        change = self.grammar.draw(["(a |in |||){v}"], v=self.writer.value(subject))
        return self.say("verify", it=it, change=change), "check"

    def total(self) -> Said:
        if self.chance(0.25):
            key, is_count = self.writer.pick("category", "tags"), self.chance(0.5)
            rule, (scope, clauses) = "distinct_count" if is_count else "distinct", self._scope(key)
            text = self.say(rule, nouns=self.noun(key, True), scope=scope)
            clauses = clauses if scope and scope in text else ""
            return text, f"{rule if is_count else 'by'} {key.label}; {clauses}"
        word, subject, total = self._total()
        scope, clauses = self._scope(subject)
        if self.chance(0.08):
            scope, clauses = f"of {self.writer.name()} and {self.writer.name()}", ""
        if self.chance(0.08) and total[:3] in ("min", "max"):
            word, total = "min and max", f"min {subject.label}; max {subject.label}"
        return self.say(
            "total", total=word, noun=self.noun(subject), scope=scope
        ), f"{total}; {clauses}"

    def groups(self) -> Said:
        key = self.writer.pick("category", "category", "date")
        noun, by = self.noun(key), f"by {key.label}"
        per = f"{self.say('per')} {noun}"
        if key.scale == "date":
            dates = sum(subject.scale == "date" for subject in self.writer.subjects)
            period = self.rng.choice(["month", "month", "year", "quarter", "day"])
            of = f" of {noun}" * (dates > 1)
            noun, by = period + of, f"by {period} {key.label}"
            per = self.say("per_period", period=period) + of
        write = self.rng.choice([self._counts_per, self._totals_per])
        text, clauses = write(key, noun, per)
        return text, f"{by}; {clauses}"

    def _counts_per(self, key: Subject, noun: str, per: str) -> Said:
        things, clauses = self._things([0, 0, 1], but=key)
        most, order = self.rng.choice(
            [("most", "desc"), ("most", "desc"), ("(fewest|least)", "asc")]
        )
        if self.chance(0.4):
            return self.say("count_per", things=things, per=per), f"count; {clauses}"
        if self.chance(0.3):
            few = Subject("count", key.column._replace(type="number", values=["2", "5", "10"]))
            bound = f"{self.writer.bound(few, may_be_sign=False)} {things}"
            return self.say("having", keys=pluralize(noun), bound=bound), clauses
        rule = "commonest" if self.chance(0.25) and "fewest" not in most else "most_rows"
        slots = {"key": noun, "things": things, "scope": f"among {things}" * bool(self.conditions)}
        return self.say(
            rule, extreme=self.grammar.draw([most]), **slots
        ), f"{order} count; top; {clauses}"

    def _totals_per(self, key: Subject, noun: str, per: str) -> Said:
        word, subject, total = self._total("sum", "mean", *["max"] * self.chance(0.3))
        (scope, clauses), (extreme, order) = self._scope(key), self._extreme()
        slots = {"total": word, "noun": self.noun(subject), "scope": scope, "keys": pluralize(noun)}
        if self.chance(0.5) or total.startswith("max"):
            return self.say("total", **slots | {"scope": f"{per} {scope}"}), f"{total}; {clauses}"
        if self.chance(0.25):
            bound = f"{word} {slots['noun']} {self.writer.bound(subject)}"
            return self.say("having", bound=bound, **slots), f"per_{total}"
        rule, end = (
            self.rng.choice(["best_group", "top_groups"]),
            "top" if order == "desc" else "bottom",
        )
        text = self.say(rule, key=noun, extreme=extreme, end=end, top=self._top(), **slots)
        return text, f"{order} {total}; top; {clauses}"

    def rank(self) -> Said:
        subject = self.writer.pick(*_AMOUNTS, "date")
        (extreme, order), noun, is_many = self._extreme(), self.noun(subject), self.chance(0.45)
        things, clauses = self._things([0, 0, 1, 1], is_many, but=subject)
        sort, is_down = f"{order} {subject.label}", order == "desc"
        if subject.scale == "date":
            extreme = self.grammar.draw(
                ["(latest|most recent|newest)" if is_down else "(earliest|oldest)"]
            )
        if is_many and self.chance(0.4):
            direction = self.say("downward" if is_down else "upward")
            return self.say(
                "sort", things=things, noun=noun, direction=direction
            ), f"{sort}; {clauses}"
        if is_many and self.chance(0.5):
            end = "top" if is_down else "bottom"
            return self.say(
                "top_by", end=end, top=self._top(), things=things, noun=noun
            ), f"{sort}; {clauses}"
        if self.chance(0.12):
            extreme = self.grammar.draw(
                ["(higher|more|bigger)" if is_down else "(lower|less|smaller)"]
            )
            names = {"name": self.writer.name(), "other": self.writer.name()}
            return self.say("compare", extreme=extreme, noun=noun, **names), f"{sort}; top"
        place = "" if is_many or self.chance(0.75) else self.rng.choice(["second", "third", "2nd"])
        top, rank = self._top() if is_many else "", f"nth {_PLACES[place]}" if place else "top"
        if adjectives := subject.kind.get("most" if is_down else "least"):
            text = self.say(
                "best", plain=f"{top} {place} {self.grammar.draw(adjectives[:2])} {things}"
            )
        else:
            text = self.say(
                "ranked", things=f"{top} {things}", extreme=f"{place} {extreme}", noun=noun
            )
        return text, f"{sort}; {rank}; {clauses}"

    def aside(self) -> Said:
        act = self.rng.choice(["greet", "help", "thank", "all", *["unsupported"] * 4])
        subject, kind = self.writer.pick("number"), self.writer.pick("category")
        slots = {"it": self._named(), "other": self.writer.name(), "things": self.writer.row_noun()}
        return self.say(act, noun=self.noun(subject), change=self.writer.value(kind), **slots), act

    def refine(self) -> Said:
        is_change = self.conditions and self.chance(0.5)
        marked = self.writer.condition(
            self.conditions[0].subject if is_change else self.writer.pick()
        )
        self.conditions.append(marked)
        return self.say("refine", change=marked.words), f"keep; {marked.clause}"

    def loosen(self) -> Said:
        subject = self.rng.choice(self.conditions).subject
        if subject.column.type == "category" and self.chance(0.5):
            return self.say("widen", value=self.writer.value(subject)), "widen"
        return self.say("drop_by_name", noun=self.noun(subject)), f"drop {subject.label}"

    def regroup(self) -> Said:
        key = self.writer.pick("category")
        return self.say("regroup", key=self.noun(key)), f"keep; by {key.label}"

    def list_them(self) -> Said:
        return self.say("list_them"), "them; list"

    def of_them(self) -> Said:
        marked, (nouns, shown) = self.writer.condition(self.writer.pick()), self._columns(True)
        (word, subject, total), (extreme, order) = self._total(), self._extreme()
        rule, clauses = self.rng.choice(
            [
                ("count_them", "them; count"),
                ("count_some_of_them", f"them; count; {marked.clause}"),
                ("refine_them", f"them; {marked.clause}"),
                ("ask_of_them", f"them; {shown}"),
                ("total_of_them", f"them; {total}"),
                ("best_of_them", f"them; {order} {subject.label}; top"),
                ("more", "more"),
            ]
        )
        slots = {"change": marked.words, "nouns": nouns, "total": word, "extreme": extreme}
        return self.say(rule, noun=self.noun(subject), **slots), clauses

    def of_place(self) -> Said:
        place, number = self.rng.choice(list(_PLACES.items()))
        is_numbered = number > 0 and self.chance(0.2)
        it = (
            self.say("numbered", place=str(number))
            if is_numbered
            else self.say("placed", place=place)
        )
        text, clauses = (
            (it, "show *")
            if self.chance(0.15)
            else self.rng.choice([self.look_up, self.verify])(it)
        )
        return text, f"#{number}; {clauses}"

    def of_it(self) -> Said:
        it = self.grammar.draw(["(it|it|it|that one|that|this one|he|she)"])
        text, clauses = (self.look_up if self.chance(0.7) else self.verify)(it)
        return re.sub(r"\b(it|he|she|that)'s", "its", text), f"it; {clauses}"

    def same_for(self) -> Said:
        return self.say("same_for", it=self._named()), "keep"
