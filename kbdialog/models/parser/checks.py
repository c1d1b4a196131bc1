"""Signs in a message's wording that its likeliest reading would answer another question."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ...data.frames import Frame
from ...engine.state import State
from ...kb.text import FUNCTION_WORDS
from .edits import are_names
from .linker import Linked
from .linking.links import Kind, overlaps, split_words
from .readings import Reading

_PRONOUN = re.compile(
    r"(?<=\bthan )(?:it|(?:this|that)(?: one)?|her|him|she|he)(?: (?:is|was|has|does|did))?"
    r"(?= *(?:[?.!,]|$))",
    re.IGNORECASE,
)
_THAN = re.compile(r"\bthan\b[^?.!,]{0,40}", re.IGNORECASE)
_LACKING = re.compile(
    r"\b(?:median|percentile|quartile|variance|standard deviation|correlation|difference|ratio"
    r"|(?P<share>percentage|proportion|fraction))s?\b",
    re.IGNORECASE,
)
_ASKS_FOR_A_FACT = re.compile(r"\W*(?:who|whose|when|where|why|how)\b", re.IGNORECASE)
_POINTER = re.compile(  # a capital says that the name is meant
    r"\b[Tt]he (?:first|second|third|last|next|previous|other|same|former|latter|top|best)"
    r"(?: ones?)?\b"
)
_NOT_SPELLING = (Kind.QUANTITY, Kind.IN_RANGE, Kind.IN_UNIT)
_MOST_DOUBT = 0.05


def with_operand_named(message: str, state: State) -> str:
    """The network can only mark a name, so "cheaper than that" gets the row under discussion's."""
    if not state.focus or not state.query or state.query.group:
        return message
    values = [value for each in state.focus for value in each.values]
    if len(values) != len(state.focus) or not all(isinstance(value, str) for value in values):
        return message
    return _PRONOUN.sub(lambda _: " ".join(map(str, values)), message, count=1)


def lacking_operation(linked: Linked) -> str | None:
    """The name of a calculation that no query can do, unless a header or cell may be meant."""
    has_shares = any(entry.unit == "%" for entry in linked.catalog.entries)
    spelt = [each for each in linked.links if each.kind not in _NOT_SPELLING]
    for found in _LACKING.finditer(linked.message):
        is_linked = any(each.start < found.end() and found.start() < each.end for each in spelt)
        if not (is_linked or (found["share"] and has_shares)):
            return found[0]
    return None


def dropped_comparison(frame: Frame) -> str | None:
    """The words from a "than" on, where the frame compares with nothing after it."""
    if frame.rank or {"above", "below"} & set(frame.tests.values()):
        return None
    for found in _THAN.finditer(frame.message):
        is_preference = frame.message[: found.start()].lower().endswith("rather ")
        if not (is_preference or any(each.end > found.start() for each in frame.mentions)):
            return found[0].strip()
    return None


def dropped_request(frame: Frame, linked: Linked) -> str | None:
    """A word that says which fact is wanted of a named row, where the frame picks no column."""
    is_named = are_names(frame.mentions, linked.catalog)
    asks = any(slot.column or way or slot.table != frame.table for slot, way in frame.select)
    picks = asks or frame.tests or frame.sort
    is_own = is_named and {each.slot.table for each in frame.mentions} == {frame.table}
    if not is_own or picks or frame.request != "new":
        return None
    if not (opening := _ASKS_FOR_A_FACT.match(frame.message)):
        return None
    is_by_code = not any(linked.catalog.by_slot[each.slot].is_naming for each in frame.mentions)
    if is_by_code and opening[0].lower().endswith("whose"):  # the row's name is the fact
        return None
    known = (*frame.mentions, *linked.links)
    for word in split_words(frame.message):
        is_plain = word.text in (*FUNCTION_WORDS, "about") or len(word.text) < 3
        if word.start >= opening.end() and not (overlaps(word, known) or is_plain):
            return frame.message[word.start : word.end]
    return None


def dropped_unknown(readings: Sequence[Reading], linked: Linked) -> str | None:
    """Words that the best reading passes over, and that may name a kind that the table lacks.

    A little doubt is enough: without them, "how many vans are red?" counts every red row.
    """
    best, *rivals = readings
    known = (*best.frame.mentions, *linked.links)
    doubts: dict[str, float] = defaultdict(float)
    for rival in (each for each in rivals if each.lacks_value):
        for mention in rival.frame.mentions:
            if not overlaps(mention, known):
                doubts[rival.frame.words(mention)] += rival.probability
    return next((words for words, doubt in doubts.items() if doubt > _MOST_DOUBT), None)


def pointer_taken_for_name(frame: Frame, linked: Linked) -> str | None:
    """After a list, "the next" points into it, even if some row is called Next."""
    entries = ((each, linked.catalog.by_slot.get(each.slot)) for each in frame.mentions)
    names = [each for each, entry in entries if entry and entry.is_naming]
    for found in _POINTER.finditer(frame.message) if linked.state.query else ():
        if any(found.start() <= each.start and each.end <= found.end() for each in names):
            return found[0]
    return None
