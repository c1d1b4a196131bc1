"""Among thousands of values, nearly any word is part of one, or near one. Drop such links."""

from collections.abc import Sequence
from itertools import pairwise

from ....kb.text import FUNCTION_WORDS
from .catalog import Entry
from .links import HEADER_KINDS, Kind, Link, Word, is_year, overlaps, split_words

_MANY_VALUES = 100
_WEAK = (Kind.PART_OF_VALUE, Kind.NEAR_VALUE)
_SHORTEST_INITIALS = 3  # in lower case
_PRONOUNS = ("her", "his", "him", "hers", "ones", "whom", "whose")
_BEFORE_AMOUNTS = frozenset(
    "above after before below between least most over since than top under until".split()
)


def without_chance_links(
    links: Sequence[Link], message: str, entries: Sequence[Entry]
) -> list[Link]:
    large = {place for place, entry in enumerate(entries) if _is_large(entry)}
    if not large:
        return list(links)
    words = split_words(message)
    phrases = _phrases(links, words, entries)
    bounds = [
        word
        for before, word in pairwise(words)
        if before.text in _BEFORE_AMOUNTS or (before.text == "in" and is_year(word.text))
    ]
    amounts = [each for each in links if each.kind == Kind.QUANTITY and overlaps(each, bounds)]

    def is_chance(link: Link) -> bool:
        typed, is_code = message[link.start : link.end], entries[link.entry].type == "identifier"
        if is_code and link.kind <= Kind.NAME and typed.isdecimal() and overlaps(link, amounts):
            return True
        if link.kind <= Kind.NAME and typed in _PRONOUNS:
            return True
        if link.kind not in _WEAK:
            return False
        beside = [each for each in (*links, *phrases) if overlaps(each, [link])]
        if any(each.entry == link.entry and _is_sure(each) for each in beside):
            return False
        return _is_plain(typed) or any(_explains(each, link) for each in beside)

    kept = [each for each in links if each.entry not in large or not is_chance(each)]
    named = {each[:3] for each in kept if each.kind <= Kind.NEAR_VALUE}
    return [each for each in kept if each.kind != Kind.NAME or each[:3] in named]


def _is_large(entry: Entry) -> bool:
    return bool(entry.ask or (entry.matcher and entry.matcher.size > _MANY_VALUES))


def _phrases(links: Sequence[Link], words: Sequence[Word], entries: Sequence[Entry]) -> list[Link]:
    """Two words that follow each other in the message and in some value, as links to that value."""
    parts = {each[:3] for each in links if each.kind == Kind.PART_OF_VALUE}
    content = [word for word in words if word.text not in (*FUNCTION_WORDS, "s")]
    return [
        Link(first.start, second.end, place, Kind.VALUE)
        for first, second in pairwise(content)
        for place, entry in enumerate(entries)
        if {(*first[:2], place), (*second[:2], place)} <= parts
        if entry.matcher and entry.matcher.has_phrase(first.text, second.text)
    ]


def _is_sure(link: Link) -> bool:
    return link.kind == Kind.VALUE


def _is_plain(typed: str) -> bool:
    """Such as "whos" or "hi"."""
    word = typed.lower()
    is_short = len(word) < _SHORTEST_INITIALS and typed.islower()
    return is_short or word.removesuffix("s") in FUNCTION_WORDS


def _explains(other: Link, weak: Link) -> bool:
    """A header or a longer value accounts for a word, and anything spelt so for a near miss."""
    if weak.kind == Kind.NEAR_VALUE:
        return other.kind in (*HEADER_KINDS, Kind.VALUE, Kind.PART_OF_VALUE)
    is_longer = _is_sure(other) and other[:2] != weak[:2]
    return is_longer or other.kind in (Kind.HEADER, Kind.PART_OF_HEADER)
