"""Frames that lead to one query are one reading of the message. How sure is each?"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from math import exp, log
from typing import Any

from pydantic import ValidationError

from ...data.frames import Frame, Slot
from ...engine.editing import apply
from ...engine.query import Condition, Filter, Query, Term
from ...engine.refusals import Ambiguous, Declined
from ...engine.resolving import resolve
from ...engine.state import Edit, State
from .edits import edits_of, page_length, refusal
from .grounding import Grounder
from .linking.catalog import Catalog
from .linking.links import Kind, Link, overlaps
from .linking.meanings import Meanings

REFUSED = "refused"
_CHAT = ("greet", "thank", "help")
_MALFORMED = (
    *("unrelated", "needs_column", "needs_value", "needs_order", "needs_groups", "not_grouped"),
)
_KEPT_OF_MALFORMED = 0.2
_VALUES = (Kind.LONGEST_VALUE, Kind.QUANTITY)


@dataclass
class Reading:
    """`outcome` is the same for all its frames: its queries, a kind of small talk, or REFUSED."""

    frame: Frame
    outcome: Hashable
    edits: Sequence[Edit] = ()
    declined: Declined | None = None
    page_length: int | None = None
    queries: Sequence[Query] = ()
    lacks_value: bool = False
    offer: Query | None = None  # what a refusal would have asked, had it been surer
    probability: float = 0.0
    confidence: float = 1.0

    @property
    def asks(self) -> bool:
        return not isinstance(self.outcome, str)

    def evidence(self, links: Sequence[Link]) -> list[float]:
        """What `config.calibration` weighs: the odds, a value left unused, a guess, and 1."""
        p = min(max(self.probability, 1e-4), 1 - 1e-4)
        is_guessed = any(edit.guesses for edit in self.edits)
        return [log(p / (1 - p)), self.drops_a_value(links), is_guessed, 1]

    def drops_a_value(self, links: Sequence[Link]) -> bool:
        used: list[Any] = [
            *self.frame.mentions,
            *(each for each in links if each.kind == Kind.HEADER),
        ]
        return any(not overlaps(each, used) for each in links if each.kind in _VALUES and self.asks)

    def calibrated(self, links: Sequence[Link], calibration: Sequence[float]) -> "Reading":
        return replace(self, confidence=confidence_from(self.evidence(links), calibration))


def confidence_from(evidence: Sequence[float], calibration: Sequence[float]) -> float:
    return 1 / (1 + exp(-sum(w * x for w, x in zip(calibration, evidence, strict=True))))


class Interpreter:
    def __init__(
        self, catalog: Catalog, state: State, meanings: Meanings | None, now: datetime
    ) -> None:
        self.catalog, self.state, self.meanings, self.now = catalog, state, meanings, now

    def readings(self, frames: Sequence[tuple[float, Frame]]) -> list[Reading]:
        """The likeliest first. Each keeps its likeliest frame.

        No message means a malformed frame, so most of its probability goes to the others.
        """
        found: dict[Hashable, Reading] = {}
        total = 1.0
        for probability, frame in sorted(frames, key=lambda each: -each[0]):
            reading = self.read(frame)
            if reading.declined and reading.declined.template in _MALFORMED:
                total -= probability * (1 - _KEPT_OF_MALFORMED)
                probability *= _KEPT_OF_MALFORMED
            found.setdefault(reading.outcome, reading).probability += probability
        for reading in found.values():
            reading.probability /= total
        return sorted(found.values(), key=lambda reading: -reading.probability)

    def read(self, frame: Frame) -> Reading:
        grounder = Grounder(self.catalog, self.meanings, self.now)
        try:
            edits = edits_of(frame, grounder, self.state)
            if edits[0].act != "ask":
                return Reading(frame, frame.act if frame.act in _CHAT else REFUSED, edits)
            queries = tuple(query for edit in edits for query in self._queries(edit))
            length = page_length(frame)
            return Reading(
                frame,
                (queries, length),
                edits,
                page_length=length,
                queries=queries,
                lacks_value=grounder.lacks_value,
            )
        except (Declined, ValidationError) as error:  # the latter is past one of a query's limits
            edit = refusal(frame, "not_understood", self.catalog)
            return Reading(frame, REFUSED, [edit], error if isinstance(error, Declined) else None)

    def _queries(self, edit: Edit) -> list[Query]:
        schema = self.catalog.schema
        try:
            query = apply(self.state, edit, schema).query
            return [_essence(resolve(query, schema, self.now), self.catalog)] if query else []
        except Ambiguous as fork:
            return list(fork.queries)


def _essence(query: Query, catalog: Catalog) -> Query:
    """Without what changes no answer: the order of its parts, asking for what is shown anyway,
    a condition that every row meets, one group, and the order of one total."""
    if query.totals and not (query.is_ranked or query.having):
        group = tuple(term for term in query.group if not _is_fixed(term, query, catalog))
        query = query.but(group=group, order=query.order if group else ())
    naming = catalog.schema.tables[query.table].naming
    names = [Term(table=query.table, column=name) for name in naming]
    sorted_by = [order.term for order in query.order]
    shown = (*query.group, *([*names, *sorted_by] if query.lists_rows else ()))
    terms = (_as_row_count(term, catalog) for term in query.select if term not in shown)
    select = sorted(terms, key=repr)
    where = sorted((each for each in query.where if not _is_always_met(each, catalog)), key=repr)
    return query.but(select=tuple(select), where=tuple(where), one=query.one and not where)


def _is_fixed(term: Term, query: Query, catalog: Catalog) -> bool:
    entry = catalog.by_slot.get(Slot(term.table or "", term.column))
    fixed = (c for c in query.where if isinstance(c, Condition) and c.operator == "is")
    is_plain = entry is not None and entry.type in ("name", "category")
    return is_plain and any(each.term == term and len(each.values) == 1 for each in fixed)


def _as_row_count(term: Term, catalog: Catalog) -> Term:
    """To count a table's keys is to count its rows."""
    is_key = catalog.schema.tables[term.table or ""].identity == (term.column,)
    return term.but(column=None) if is_key and term.aggregate == "count" and not term.via else term


def _is_always_met(each: Filter, catalog: Catalog) -> bool:
    if not isinstance(each, Condition) or each.operator != "is" or each.via:
        return False
    entry = catalog.by_slot.get(Slot(each.table or "", each.column))
    return bool(entry and entry.only_value and entry.only_value in each.values)
