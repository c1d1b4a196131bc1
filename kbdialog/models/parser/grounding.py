"""From the words that a frame marks to conditions on the table's own values."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from inflection import singularize

from ...data.frames import Slot
from ...engine.operators import ON_SPELLING
from ...engine.query import MAX_ITEMS, MAX_OPTIONS, AnyOf, Condition, Query, Term
from ...engine.refusals import Declined
from ...engine.state import Guess
from ...kb.settings import VALUE_TYPES
from ...kb.text import FUNCTION_WORDS, search_key
from .linking.catalog import Catalog, Entry
from .linking.matching import Match
from .linking.meanings import Meanings
from .linking.moments import from_edge
from .linking.quantities import read_count, read_quantity
from .linking.words import stem, words_of

_RANGE = re.compile(r"(.+?) ?(?:-|–|\bto\b|\band\b) ?(.+)")
_RANGE_ENDS = {"<": 0, ">=": 0, ">": 1, "<=": 1}
_TRAILING_UNIT = re.compile(r"(?<=\d) ?[^\W\d]+$")
_DAY = re.compile(r"(?:the )?[0-3]?\d(?:st|nd|rd|th)?(?= |$)")
_QUOTES = "\"“”‘’'"


class Grounded(NamedTuple):
    """`is_vague` says that the words are part of several rows' names."""

    filter: Condition | AnyOf
    is_vague: bool = False


def term_of(slot: Slot, **more: Any) -> Term:
    return Term(table=slot.table, column=slot.column, **more)


class Grounder:
    """For one frame. It notes the guesses that the reply must own up to, and any unknown value."""

    def __init__(self, catalog: Catalog, meanings: Meanings | None, now: datetime) -> None:
        self.catalog, self.meanings, self.now = catalog, meanings, now
        self.guesses: list[Guess] = []
        self.lacks_value = False

    def ground(self, slot: Slot, operator: Any, phrases: Sequence[str]) -> Iterator[Grounded]:
        """`phrases` are all that the message says with this slot and operator."""
        entry, term = self.catalog.by_slot[slot], term_of(slot)
        phrases = [phrase.strip(_QUOTES) or phrase for phrase in phrases]
        if operator == "between":
            yield Grounded(self._between(entry, phrases))
        elif slot.column is None:
            counts = [self._read(entry, phrase)[0] for phrase in phrases]
            yield Grounded(term.but(aggregate="count").where(operator, *counts))
        elif operator in ON_SPELLING:
            parts = [term.where(operator, _as_spelt(entry, phrase)) for phrase in phrases]
            is_any = len(parts) > 1 and operator != "lacks"
            yield from map(Grounded, [_any_of([(p,) for p in parts])] if is_any else parts)
        elif operator == "same":
            yield from (Grounded(self._against_row(entry, "is", phrase)) for phrase in phrases)
        elif operator not in ("is", "is_not"):
            yield from (Grounded(self._bound(entry, operator, phrase)) for phrase in phrases)
        elif entry.type in VALUE_TYPES:
            yield Grounded(self._quantities(entry, operator, phrases))
        else:
            yield from self._values(entry, operator, phrases)

    def _try_reading(self, entry: Entry, phrase: str) -> tuple[Any, ...]:
        if entry.type == "table":
            return () if (count := read_count(phrase)) is None else (count,)
        return read_quantity(phrase, entry, self.now)

    def _read(self, entry: Entry, phrase: str) -> tuple[Any, ...]:
        if not (values := self._try_reading(entry, phrase)):
            raise Declined("bad_value", term=term_of(entry.slot), value=phrase)
        return values

    def _quantities(self, entry: Entry, operator: Any, phrases: Sequence[str]) -> Condition:
        term, read = term_of(entry.slot), [self._read(entry, phrase) for phrase in phrases]
        if all(len(values) == 1 for values in read):
            return term.where(operator, *(values[0] for values in read))
        if len(read) > 1 or operator != "is":
            raise Declined("cannot_compare", term=term)
        return term.where("between", *read[0])

    def _between(self, entry: Entry, phrases: Sequence[str]) -> Condition:
        term = term_of(entry.slot, aggregate="count" if entry.type == "table" else None)
        if len(phrases) == 1 and (found := _RANGE.fullmatch(phrases[0])):
            phrases = found.groups()
        if len(phrases) != 2:
            raise Declined("needs_value", term=term)
        first, last = from_edge(phrases[0], ">")[0], from_edge(phrases[1], "<")[0]
        is_moment = entry.type in ("date", "datetime")
        if is_moment and _DAY.fullmatch(first) and (day := _DAY.match(last)):  # "10 to 20 May"
            first += last[day.end() :]
        high = self._read(entry, last)[-1]
        # The first end may share the last one's unit or year: "5 to 9k", "May to June 2023".
        shared = re.search(r" \d{4}$", last) if is_moment else _TRAILING_UNIT.search(last)
        is_bare = not re.search(r"\d{4}", first) if is_moment else first[-1].isdecimal()
        lows = self._try_reading(entry, first + shared[0]) if shared and is_bare else ()
        low = lows[0] if lows and lows[0] <= high else self._read(entry, first)[0]
        if is_moment and low > high:  # each end found its own year
            raise Declined("bad_value", term=term, value=first)
        return term.where("between", low, high)

    def _bound(self, entry: Entry, operator: Any, phrase: str) -> Condition:
        said, operator = from_edge(phrase, operator)
        if values := self._try_reading(entry, said):
            return term_of(entry.slot).where(operator, values[-_RANGE_ENDS[operator]])
        return self._against_row(entry, operator, phrase)

    def _against_row(self, entry: Entry, operator: Any, phrase: str) -> Condition:
        table, term = entry.slot.table, term_of(entry.slot)
        names = [e for e in self.catalog.entries if e.identifies_rows]
        names.sort(key=lambda each: (each.slot.table != table, not each.is_naming))
        found = next(filter(None, (self._matched(name, phrase) for name in names)), None)
        if found is None:
            raise Declined("bad_value", term=term, value=phrase)
        where = tuple(term_of(slot).where("is", *values[:MAX_ITEMS]) for slot, values in found)
        than = Query(table=found[0][0].table, select=(term,), where=where)
        return Condition(**dict(term), operator=operator, than=than)

    def _values(self, entry: Entry, operator: Any, phrases: Sequence[str]) -> Iterator[Grounded]:
        term = term_of(entry.slot)
        options: list[tuple[Condition, ...]] = []
        for phrase in phrases:
            found = self._matched(entry, phrase) or self._guessed(entry, phrase)
            is_search = entry.type == "text" and not entry.is_naming
            if is_search or (found and any(len(values) > MAX_ITEMS for _, values in found)):
                options.append((term.where("contains" if operator == "is" else "lacks", phrase),))
            else:  # an unknown value stays as it was typed, and the engine says that it is unknown
                self.lacks_value |= not found
                pairs = found or [(entry.slot, [phrase])]
                options.append(tuple(term_of(s).where(operator, *values) for s, values in pairs))
        is_plain = all(
            len(o) == 1 and o[0].term == term and o[0].operator == operator for o in options
        )
        if is_plain:
            values = list(dict.fromkeys(value for option in options for value in option[0].values))
            is_vague = entry.is_naming and len(phrases) == 1 and 1 < len(values) <= MAX_OPTIONS
            yield Grounded(term.where(operator, *values[:MAX_ITEMS]), is_vague and operator == "is")
        elif operator == "is_not":
            yield from (Grounded(_any_of([(part,) for part in option])) for option in options)
        else:
            yield from map(Grounded, options[0] if len(options) == 1 else [_any_of(options)])

    def _matched(self, entry: Entry, phrase: str) -> list[tuple[Slot, Sequence[str]]] | None:
        """Where two columns name a row, the words may be either one's, or both."""
        naming = self.catalog.schema.tables[entry.slot.table].naming if entry.is_naming else ()
        slots = (Slot(entry.slot.table, name) for name in naming)
        names = [self.catalog.by_slot[slot] for slot in slots if slot in self.catalog.by_slot]
        splits = [[(each, phrase)] for each in (entry, *(n for n in names if n is not entry))]
        for gap in re.finditer(r",? ", phrase) if len(names) == 2 else ():
            parts = phrase[: gap.start()], phrase[gap.end() :]
            splits += [list(zip(order, parts, strict=True)) for order in (names, names[::-1])]
        found = [[(e, words, self._find(e, words)) for e, words in split] for split in splits]
        whole: Any = [split for split in found if all(match for _, _, match in split)]
        if not whole:
            return None
        best = min(whole, key=lambda s: max(("whole", "part", "near").index(m.kind) for *_, m in s))
        for _, words, match in best:
            if match.kind == "near" and all(match.values[0] in each for each in match.values):
                self.guesses.append(Guess(typed=words, value=match.values[0]))
        return [(each.slot, match.values) for each, _, match in best]

    def _find(self, entry: Entry, phrase: str) -> Match | None:
        """Words of the header may stand beside a value, as in "loan 547"."""
        if not (matcher := entry.matcher_for([phrase])):
            return None
        labels = f"{entry.label} {self.catalog.by_slot[Slot(entry.slot.table)].label}"
        known = {stem(word) for word in (*labels.split(), *FUNCTION_WORDS)}
        rest = " ".join(word for word in words_of(phrase) if stem(word) not in known)
        is_trimmed = rest and len(rest.split()) < len(words_of(phrase))
        match = matcher.find(phrase) or (matcher.find(rest) if is_trimmed else None)
        if not match or match.kind == "part" or entry.is_naming or len(match.values) > 1:
            return match
        [value], is_listing = match.values, singularize(entry.label) != entry.label  # "authors"
        holders = [*matcher.with_part(search_key(value)), *(matcher.listing(value) * is_listing)]
        return match._replace(values=list(dict.fromkeys([value, *holders])))

    def _guessed(self, entry: Entry, phrase: str) -> list[tuple[Slot, Sequence[str]]] | None:
        """Never of a row's name, where a near miss is somebody else."""
        if entry.identifies_rows or not entry.matcher or any(map(str.isdecimal, phrase)):
            return None
        value = entry.matcher.qualified(phrase) or entry.matcher.coded(phrase)
        if not value and self.meanings and entry.type in ("category", "tags"):
            value = self.meanings.nearest(phrase.lower(), entry.matcher.values)
        if value is None:
            return None
        self.guesses.append(Guess(typed=phrase, value=value))
        return [(entry.slot, [value])]


def _as_spelt(entry: Entry, phrase: str) -> str:
    """A plural is searched for in the singular, where only that is in the cells."""
    singular = singularize(phrase)
    match = singular != phrase and entry.matcher and entry.matcher.find(phrase)
    cells = " ".join(match.values).lower() if match else ""
    return singular if singular.lower() in cells and phrase.lower() not in cells else phrase


def _any_of(options: Sequence[tuple[Condition, ...]]) -> Condition | AnyOf:
    return options[0][0] if len(options) == len(options[0]) == 1 else AnyOf(any_of=tuple(options))
