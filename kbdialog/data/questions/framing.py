"""A gold query as a frame: each of its values is looked for among the question's words."""

import re
from typing import Any

from ...engine.query import AnyOf, Condition, Filter, Query, Related, Term
from ...engine.schema import Schema
from ...kb.text import NUMBER_WORDS, WORD
from ..frames import AGGREGATES, OPERATORS, TOP, Frame, Mention, Slot, Sort
from .sql_sources import Inexpressible

_SPELT = {str(number): word for word, number in NUMBER_WORDS.items()} | {"1": "one"}


def mark(frame: Frame, value: Any, slot: Slot, operator: str = "is") -> None:
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    loose = r"\W{0,3}".join(map(re.escape, WORD.findall(text)))
    grouped = f"{int(text):,}" if text.isdecimal() else text
    spellings = [re.escape(text), loose, f"{loose}e?s", grouped, _SPELT.get(text)]
    for pattern in filter(None, spellings[:3] + [s and re.escape(s) for s in spellings[3:]]):
        for found in re.finditer(rf"(?<![\w.])(?:{pattern})(?!\w|\.\d)", frame.message, re.I):
            if all(found.end() <= m.start or m.end <= found.start() for m in frame.mentions):
                return frame.mentions.append(Mention(*found.span(), slot, operator))
    raise Inexpressible("a value that the question does not say")


def frame_of(message: str, query: Query, schema: Schema, earlier: Query | None = None) -> Frame:
    """Both queries are resolved. A condition of `earlier` that goes unsaid is taken to be kept."""
    frame = Frame(message, table=query.table, unknown=("refer",) if earlier else ())
    if sum(isinstance(each, Related) for each in query.where) > 1:
        raise Inexpressible("conditions on several related rows")
    kept = [each for each in query.where if earlier and each in earlier.where]
    for each in (*query.where, *query.having):
        try:
            _filter(frame, each, len(query.where))
        except Inexpressible:
            if each not in kept:
                raise
            frame.context = "keep"
    if earlier and frame.context == "fresh":
        frame.unknown = ("refer", "context")
    names = [Term(table=query.table, column=name) for name in schema.tables[query.table].naming]
    is_search = query.lists_rows and set(query.select) == set(names)
    shown = () if is_search else (term for term in query.select if term not in query.group)
    frame.select = [(_slot(term), term.aggregate) for term in shown]
    frame.group = {_slot(term): None for term in query.group}
    if len(query.order) > 1 or len(frame.group) > 2 or len(frame.select) >= len(AGGREGATES):
        raise Inexpressible("too many parts")
    for order in query.order:
        frame.sort = Sort(_slot(order), order.aggregate, order.descending)
    frame.rank = "top" if query.top else None
    if query.top and query.top > 1:
        mark(frame, query.top, TOP)
    return frame


def _slot(term: Term) -> Slot:
    return Slot(term.table or "", term.column)


def _filter(frame: Frame, each: Filter, among: int) -> None:
    if isinstance(each, Related):
        frame.tests[Slot(each.related)] = "filled" if each.exists else "empty"
        if each.where and each.exists:  # a condition on that table says as much
            del frame.tests[Slot(each.related)]
        for part in each.where:
            _filter(frame, part, len(each.where))
    elif isinstance(each, AnyOf):
        if among > 1 or any(len(option) > 1 for option in each.any_of):
            raise Inexpressible("a nested OR")
        frame.is_either = True
        for (part,) in each.any_of:
            _condition(frame, part)
    else:
        _condition(frame, each)


def _condition(frame: Frame, condition: Condition) -> None:
    slot, operator = _slot(condition), condition.operator
    if than := condition.than:
        is_mean = than.select[0].aggregate == "mean" and _slot(than.select[0]) == slot
        if not is_mean or than.where or condition.aggregate:
            raise Inexpressible("a comparison with another query")
        frame.tests[slot] = "above" if operator[0] == ">" else "below"
    elif operator in ("empty", "filled"):
        frame.tests[slot] = operator
    elif operator not in OPERATORS or condition.aggregate in ("min", "max", "distinct_count"):
        raise Inexpressible("a bound on that total")
    if condition.aggregate == "count":
        slot = Slot(frame.table or "")
    elif condition.aggregate:
        frame.tests[slot] = f"per_{condition.aggregate}"
    for value in condition.values:
        mark(frame, value, slot, operator)
