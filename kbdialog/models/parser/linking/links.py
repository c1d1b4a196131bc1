"""Which stretches of a message may stand for which column. The network decides among them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, auto
from typing import Any, NamedTuple

from rapidfuzz.distance import OSA

from ....kb.spellings import is_literal
from ....kb.text import FUNCTION_WORDS, WORD, fold, search_key, value_key
from ....kb.values.dates import read_date
from ....kb.values.times import read_time
from ....kb.values.units import dimension, is_money
from .catalog import Catalog, Entry
from .moments import DATE_WORDS
from .quantities import NUMERALS, parse_amount
from .words import is_short_for, other_numbers, stem

_LONGEST_VALUE, _LONGEST_QUANTITY = 12, 3  # words
PREPOSITIONS = ("from", "to", "by")  # all that may tell two headers apart
_YEAR_IN_WORDS = re.compile(r"\b(?:last|this|next) year\b", re.IGNORECASE)
_DAY_OF_MONTH = re.compile(r"[1-3]?\d(?:st|nd|rd|th)")


class Kind(IntEnum):
    VALUE = 0
    LONGEST_VALUE = auto()  # no longer value, of any column, holds it
    PART_OF_VALUE = auto()
    NEAR_VALUE = auto()
    NAME = auto()  # some of a row's name
    QUANTITY = auto()  # it can be read as the column's type
    IN_RANGE = auto()
    IN_UNIT = auto()
    HEADER = auto()
    PART_OF_HEADER = auto()
    NEAR_HEADER = auto()


HEADER_KINDS = (Kind.HEADER, Kind.PART_OF_HEADER, Kind.NEAR_HEADER)


class Link(NamedTuple):
    start: int
    end: int
    entry: int
    kind: Kind


class Word(NamedTuple):
    start: int
    end: int
    text: str


def overlaps(span: Any, others: Iterable[Any]) -> bool:
    """Each is a link, a word or a mention."""
    return any(other.start < span.end and span.start < other.end for other in others)


def split_words(message: str) -> list[Word]:
    return [Word(w.start(), w.end(), text) for w in WORD.finditer(message) if (text := fold(w[0]))]


def link(message: str, catalog: Catalog) -> list[Link]:
    words, entries = split_words(message), catalog.entries
    links = [*_values(message, words, catalog), *_quantities(message, words, entries)]
    for place, entry in enumerate(entries):
        links += (Link(*found[:2], place, found[2]) for found in _words(words, entry))
    links = _without_inner_headers(links, entries)
    links += [*_in_header_units(links, message, entries), *_years_in_words(message, entries)]
    spans = {each[:2] for each in links if each.kind == Kind.VALUE}
    for each in list(links):
        around = (span for span in spans if span[0] <= each.start and each.end <= span[1])
        if each.kind == Kind.VALUE and list(around) == [each[:2]]:
            links.append(each._replace(kind=Kind.LONGEST_VALUE))
        if each.kind <= Kind.NEAR_VALUE and entries[each.entry].is_naming:
            links.append(each._replace(kind=Kind.NAME))
    return links


def _without_inner_headers(links: Sequence[Link], entries: Sequence[Entry]) -> list[Link]:
    """In "sale price" or "price lists", where each is a header, "price" is not one by itself."""
    headers = [each for each in links if each.kind == Kind.HEADER]
    inner = [
        each
        for each in headers
        for outer in headers
        if outer.start <= each.start and each.end <= outer.end and outer[:2] != each[:2]
        if (slot := entries[each.entry].slot).column
        if slot.table == entries[outer.entry].slot.table
    ]
    return [
        each
        for each in links
        if each.kind not in HEADER_KINDS
        or not overlaps(each, (gone for gone in inner if gone.entry == each.entry))
    ]


def _in_header_units(links: Sequence[Link], message: str, entries: Sequence[Entry]) -> list[Link]:
    """A header can be a number's unit, as in "170 bpm". Years are one too."""
    headers = {(each.start, each.entry) for each in links if each.kind == Kind.HEADER}
    return [
        each._replace(kind=Kind.IN_UNIT)
        for each in links
        if each.kind == Kind.QUANTITY and entries[each.entry].type in ("number", "duration")
        if (each.end + 1, each.entry) in headers
        or (entries[each.entry].holds_years and is_year(message[each.start : each.end]))
    ]


def _years_in_words(message: str, entries: Sequence[Entry]) -> Iterator[Link]:
    for found in _YEAR_IN_WORDS.finditer(message):
        for place in (place for place, entry in enumerate(entries) if entry.holds_years):
            kinds = (Kind.QUANTITY, Kind.IN_RANGE, Kind.IN_UNIT)
            yield from (Link(*found.span(), place, kind) for kind in kinds)


def is_year(text: str) -> bool:
    return len(text) == 4 and text[:2] in ("18", "19", "20") and text.isdecimal()


def _values(message: str, words: Sequence[Word], catalog: Catalog) -> Iterator[Link]:
    phrases: dict[tuple[int, int], set[str]] = {}
    for first, word in enumerate(words):
        before = ""
        for last in words[first : first + _LONGEST_VALUE]:
            keys = {before + form for form in (last.text, *other_numbers(last.text))}
            typed, before = message[word.start : last.end], before + last.text
            if not is_literal(before) or typed.isupper():
                phrases[word.start, last.end] = keys
    position = 0
    for token in message.split():  # values of signs alone, such as "$$"
        position = message.index(token, position) + len(token)
        if not search_key(token) and (key := value_key(token.rstrip("?.,"))):
            phrases[position - len(token), position] = {key}
    for place, entry in enumerate(catalog.entries):
        matcher = entry.matcher_for([message[slice(*span)] for span in phrases])
        for span, keys in phrases.items() if matcher else ():
            if matcher and any(
                matcher.has_key(key) or (not entry.is_naming and matcher.with_part(key))
                for key in keys
            ):
                yield Link(*span, place, Kind.VALUE)


def _words(words: Sequence[Word], entry: Entry) -> Iterator[tuple[int, int, Kind]]:
    header, matcher = entry.label.split(), entry.matcher
    stems, joined = list(map(stem, header)), stem("".join(header))
    letters = "".join(part[0] for part in header)  # "mpg"
    for place, word in enumerate(words):
        run = words[place : place + len(header)]
        if [stem(each.text) for each in run] == stems:
            yield word.start, run[-1].end, Kind.HEADER
        elif stem(word.text) == joined or (len(header) > 2 and word.text == letters):
            yield word.start, word.end, Kind.HEADER
        if word.text in PREPOSITIONS and word.text in header:
            yield word.start, word.end, Kind.NEAR_HEADER
        if word.text in FUNCTION_WORDS or word.text == "s":
            continue
        if stem(word.text) in stems:
            yield word.start, word.end, Kind.PART_OF_HEADER
        elif any(_is_near(word.text, part) for part in header):
            yield word.start, word.end, Kind.NEAR_HEADER
        if matcher and matcher.has_stem(word.text):
            yield word.start, word.end, Kind.PART_OF_VALUE
        elif matcher and entry.type != "text" and matcher.is_near(word.text):
            yield word.start, word.end, Kind.NEAR_VALUE


def _is_near(word: str, part: str) -> bool:
    if len(word) > 3 and word in part:  # a header whose words run together
        return True
    if word[0] != part[0]:
        return False
    is_slip = min(len(word), len(part)) > 3 and OSA.distance(word, part, score_cutoff=1) <= 1
    return is_slip or word[:5] == part[:5] or is_short_for(word, part) or is_short_for(part, word)


def _quantities(message: str, words: Sequence[Word], entries: Sequence[Entry]) -> Iterator[Link]:
    for first, word in enumerate(words):
        is_dated = word.text in DATE_WORDS or _DAY_OF_MONTH.fullmatch(word.text)
        marks = [(word.end, ("date", "datetime"))] if is_dated else []
        if word.text not in NUMERALS and not any(map(str.isdecimal, word.text)):
            ends = []
        else:
            ends = [last.end for last in words[first : first + _LONGEST_QUANTITY]]
        start = word.start - bool(word.start and is_money(message[word.start - 1]))
        for end in ends:
            text = message[start:end]
            if is_year(text) or read_date(text) or read_date(text, "MDY"):
                marks.append((end, ("date", "datetime")))
            if read_time(text) or (end == word.end and word.text.endswith(("ing", "noon"))):
                marks.append((end, ("time", "datetime")))
            else:
                yield from _amounts(message, start, end + message.startswith("%", end), entries)
        for end, types in marks:
            places = (place for place, entry in enumerate(entries) if entry.type in types)
            yield from (Link(start, end, place, Kind.QUANTITY) for place in places)


def _amounts(message: str, start: int, end: int, entries: Sequence[Entry]) -> Iterator[Link]:
    text = message[start:end]
    value = parse_amount(text)
    is_measured = value and (value.unit == "%" or is_money(value.unit) or dimension(value.unit))
    is_unit_a_word = value and value.unit and text[-1].isalpha() and " " in text
    if not value or (is_unit_a_word and (not is_measured or text.split()[-1] in FUNCTION_WORDS)):
        return
    for place, entry in enumerate(entries):
        if entry.type in ("number", "duration"):
            yield Link(start, end, place, Kind.QUANTITY)
            if entry.is_near(value.amount):
                yield Link(start, end, place, Kind.IN_RANGE)
            is_alike = dimension(value.unit) and dimension(value.unit) == dimension(entry.unit)
            if value.unit and (is_alike or value.unit == entry.unit):
                yield Link(start, end, place, Kind.IN_UNIT)
