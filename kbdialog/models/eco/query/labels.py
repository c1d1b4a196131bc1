"""Recover each training turn's plan and sketch from its words alone, by matching values."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ....data.dialogues import Dialogue
from ....data.replies import Fact
from ....data.templates import split_at
from ....kb.mentions import PHRASE, Mention, is_near_word
from ....kb.query import select
from ....kb.table import Row
from ....kb.text import DENIAL, search_key, value_key
from ...common.vocabulary import Marker, Sketch
from . import slots
from .options import MATCHED_OPERATORS, Option
from .plans import MAX_ROWS, NEXT_ROW, NO_ROW, RECENT_ROWS, Plan, Planner, Query, Result
from .tracking import TOOL, LinkedMessage, TrackedDialogue

SENTENCE_BREAK = re.compile(r"(?<=[.?!])(?=\s)")
_FEW_AMOUNTS = 10  # a column with no more distinct amounts is asked for by value


class LabelledTurn(NamedTuple):
    tracked: TrackedDialogue
    plan: Plan
    sketch: Sketch | None  # None where the reply states something that no slot explains


class Labeller:
    def __init__(self, planner: Planner) -> None:
        self.planner, self.tracker, self.kb = planner, planner.tracker, planner.kb

    def label(self, dialogue: Dialogue) -> Iterator[LabelledTurn]:
        readings = list(
            accumulate(dialogue.messages, self.tracker.advance, initial=TrackedDialogue())
        )
        turns = [(readings[i], readings[i + 1].messages[-1]) for i in dialogue.reply_positions()]
        offers = [reply.rows[0] if self._offers_news(reply, r) else None for r, reply in turns]
        for number, (tracked, reply) in enumerate(turns):
            # Before a row is offered, the one to come is the best witness of what was meant.
            witness = next(filter(None, [*offers[number:], *reversed(offers[:number])]), None)
            table = witness.table if witness else self._named_table(readings[-1])
            rows = list(reply.rows[:MAX_ROWS]) if table else []
            turn = self._label_turn(tracked, reply, rows[0].table if rows else table, rows, witness)
            # A denial of matches shows that the reply, or the query recovered for it, is wrong.
            if not (turn.plan.withholds_matches(tracked) and DENIAL.search(reply.text)):
                yield turn

    def _offers_news(self, reply: LinkedMessage, tracked: TrackedDialogue) -> bool:
        """A reply that only repeats a name, as a taxi booking does, has consulted no table."""
        news = [m for m in reply.mentions if m.key not in tracked.user_keys]
        return bool(reply.rows) and any(
            self.tracker.columns_holding(reply.rows[0], m) for m in news
        )

    def _named_table(self, tracked: TrackedDialogue) -> str | None:
        if len(self.kb.tables) == 1:
            return next(iter(self.kb.tables))
        opening = tracked.messages[0]
        parts = split_at(opening.text, filter(self.tracker.is_name, opening.mentions))
        words = search_key(" ".join(part for part in parts if isinstance(part, str)))
        return next((name for name in self.kb.tables if search_key(name) in words), None)

    def _label_turn(
        self,
        tracked: TrackedDialogue,
        reply: LinkedMessage,
        table: str | None,
        rows: list[Row],
        witness: Row | None,
    ) -> LabelledTurn:
        asked = self._query(tracked, table, witness, is_offered=False)
        query = self._query(tracked, table, rows[0], is_offered=True) if rows else asked
        if rows and rows[0] not in tracked.recent and self._is_consolation(asked, query, tracked):
            return LabelledTurn(
                tracked, Plan(asked, self.planner.run(asked, tracked), NO_ROW, ()), None
            )

        result = self.planner.run(query, tracked)
        rows = self._complete_rows(rows, reply, tracked, query, result)
        handle = _handle(rows, tracked, result)
        if self.planner.computes and handle in RECENT_ROWS and not tracked.messages[-1].mentions:
            query = Query(table, {})  # as in a synthetic follow-up
            result = self.planner.run(query, tracked)
        rows = (
            list(dict.fromkeys([*rows, *result.choices[handle]]))[:MAX_ROWS]
            if handle != NO_ROW
            else []
        )
        plan = Plan(query, result, handle, rows)
        sketch = self._sketch(reply, slots.facts(plan, tracked, self.tracker))
        written = {part for part in sketch or () if isinstance(part, Marker)}
        columns = self.planner.schemas[table].columns if table else []
        stated = [column for column in columns if slots.cell_slot(0, column) in written]
        return LabelledTurn(tracked, replace(plan, stated=stated), sketch)

    def _is_consolation(self, asked: Query, query: Query, tracked: TrackedDialogue) -> bool:
        """Whether the row offered breaks what was asked for just now, because nothing meets it."""
        latest = len(tracked.messages) - 1
        return any(
            said.message == latest and said.mention.columns and column not in query.options
            for column, option in asked.options.items()
            for said in option.values(tracked)
        ) and not len(self.planner.run(asked, tracked).matches)

    def _query(
        self, tracked: TrackedDialogue, table: str | None, row: Row | None, is_offered: bool
    ) -> Query:
        """Each column's newest value, unless `row` shows that it was dropped or meant otherwise."""
        if table is None:
            return Query(None, {})
        schema, cells = self.planner.schemas[table], self.kb.tables[table]
        options = {
            column: [
                option for option in candidates if option.condition.operator in MATCHED_OPERATORS
            ]
            for column, candidates in self.planner.options(tracked).items()
            if column in schema.searched and candidates[0].place is not None
        }
        row = row if row and row.table == table else None
        chosen: dict[str, Option] = {}
        bounds: list[Option] = []
        for column, candidates in filter(lambda item: item[1], options.items()):
            met = [o for o in candidates if row and o.condition.holds_at(cells, row.position)]
            if column in schema.scales and len(cells.index(column)) > _FEW_AMOUNTS:
                bounds += [option for option in met if option.condition.operator != "is"]
                continue
            newest = candidates[0].values(tracked)[0].mention
            is_ambiguous = len(set(newest.columns) & {*schema.searched, PHRASE}) > 1
            pool = met if is_offered or (is_ambiguous and not newest.quantity) else candidates
            if pool := [option for option in pool if _is_meant(option, tracked)]:
                chosen[column] = pool[0]
        if row and (bound := self._tightest(bounds, Query(table, chosen), row)):
            chosen[bound.condition.column] = bound
        return Query(table, {column: chosen[column] for column in options if column in chosen})

    def _tightest(self, bounds: Sequence[Option], query: Query, row: Row) -> Option | None:
        """Of the newest amount's readings that rule a row out, the one nearest to `row`."""
        table = self.kb.tables[row.table]
        matches = select(table, query.conditions) if bounds else np.zeros(0, np.intp)

        def looseness(option: Option) -> tuple[int, float]:
            column, _, bound = option.condition
            return option.place or 0, abs(table.index(column).amounts[row.position] - bound)

        telling = [o for o in bounds if not o.condition.holds(table, matches).all()]
        return min(telling, key=looseness, default=None)

    def _complete_rows(
        self,
        rows: list[Row],
        reply: LinkedMessage,
        tracked: TrackedDialogue,
        query: Query,
        result: Result,
    ) -> list[Row]:
        """Add matches for values that single out no row: "there is a thai one and a greek one"."""
        if query.table is None:
            return rows
        table, holding = self.kb.tables[query.table], self.tracker.columns_holding
        values = [m for m in reply.mentions if m.columns and m.kind != "number"]
        values = [m for m in values if PHRASE not in m.columns]
        focus = result.choices.get(RECENT_ROWS[0], [])[:1]
        just_said = {mention.key for mention in tracked.messages[-1].mentions}
        if not rows and values and focus:
            rows = [
                r for r in focus if all(holding(r, m) and m.key not in just_said for m in values)
            ]
        for mention in values:
            if mention.key in tracked.user_keys or any(holding(row, mention) for row in rows):
                continue
            columns = [column for column in mention.columns if column in table.columns]
            holds = [table.index(column).holds(result.matches, mention.key) for column in columns]
            if len(rows) < MAX_ROWS and np.any(holds):
                rows = [*rows, Row(query.table, int(result.matches[np.any(holds, 0).argmax()]))]
        return rows

    def _sketch(self, reply: LinkedMessage, facts: Mapping[Marker, Fact]) -> Sketch | None:
        """A sentence with a count or a category that no slot explains is left out. A stray name
        or code rejects the whole reply, which would otherwise teach the model to withhold it."""
        sentences: list[list[str | None]] = [[" "]]
        row = None
        for part in split_at(reply.text, reply.mentions):
            if isinstance(part, str):
                first, *others = SENTENCE_BREAK.split(part)
                sentences[-1].append(first)
                sentences += [[text] for text in others]
            elif slot := _slot_for(part, reply.text, facts, row):
                row = facts[slot].row or row
                sentences[-1].append(slot)
            elif _is_small_number(part) or not self.tracker.is_specific(part):
                sentences[-1].append(None)
            else:
                return None
        return _joined(part for parts in sentences if None not in parts for part in parts if part)


def _joined(parts: Iterable[str]) -> Sketch | None:
    sketch = [""]
    for part in parts:
        if isinstance(part, Marker):
            sketch[-1:] = [sketch[-1].rstrip(), part, ""]  # a slot brings its own space
        else:
            sketch[-1] += part
    return sketch if "".join(sketch).strip() else None


def _is_small_number(mention: Mention) -> bool:
    return (
        mention.kind == "number" and mention.quantity is not None and mention.quantity.amount < 200
    )


def _is_meant(option: Option, tracked: TrackedDialogue) -> bool:
    """A bare number constrains a column only beside its name: "4 stars", and not "4 people"."""
    mention, message = option.values(tracked)[0]
    if option.condition.operator != "is":
        return False
    text = tracked.messages[message].text
    return mention.kind != "number" or is_near_word(text, mention, option.condition.column)


def _handle(rows: Sequence[Row], tracked: TrackedDialogue, result: Result) -> str:
    if not rows:
        return NO_ROW
    handle = dict(zip(tracked.recent, RECENT_ROWS, strict=False)).get(rows[0], NEXT_ROW)
    return handle if handle in result.choices else NO_ROW


def _slot_for(
    mention: Mention, text: str, facts: Mapping[Marker, Fact], row: Row | None
) -> Marker | None:
    """The slot that explains a value. `row` is the one that the reply spoke of last."""

    def is_same(slot: Marker, fact: Fact) -> bool:
        if fact.source is None and PHRASE not in mention.columns:
            return False  # a header that happens to equal the value
        if fact.source == "count":
            spelt = slots.COUNT if mention.key.isdigit() else slots.COUNT_IN_WORDS
            return slot == spelt and value_key(fact.text) == mention.key
        if mention.quantity and mention.kind == "number" and fact.text.isdecimal():
            return float(fact.text) == mention.quantity.amount
        return value_key(fact.text) == mention.key

    def oddness(slot: Marker) -> tuple[bool, bool]:
        fact = facts[slot]
        is_chance = mention.kind == "number" and fact.source == "table"
        is_chance = is_chance and not is_near_word(text, mention, fact.column or "")
        is_tools = mention.kind.startswith(TOOL) and fact.source != "tool"
        return is_chance or is_tools, row is not None and fact.row != row

    return min((s for s, fact in facts.items() if is_same(s, fact)), key=oddness, default=None)
