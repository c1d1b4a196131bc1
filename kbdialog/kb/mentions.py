"""Find a table's values, and numbers, in text.

Templates, labels, features and citations all come from this one finder. It joins a run of words
into a key and walks the sorted keys, so its time does not depend on the number of rows, and it
needs no automaton beside the keys themselves.
"""

import string
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple, Self

from ..caching import RecentResults
from .amounts import Quantity, find_amounts, read_quantity
from .knowledge_base import KnowledgeBase
from .schema import TableSchema
from .spellings import Span, Variant, choose, find_literals, is_literal
from .text import FUNCTION_WORDS, NUMBER_WORDS, WORD, fold, search_key, value_key

NUMBER_KINDS = ("number", "time", "code")
PHRASE = "<phrase>"
_SUFFIXES = ("s", "es", "ly", "ern")  # museums, moderately, northern
_SHORTEST_SPLIT_KEY = 5  # "a sk" is not "ask"
_SHORTEST_TYPO = 5
_LONGEST_TYPO = 40
_LONGEST_NAME = 300  # characters that a shortened value may keep
_LONG_WORD = 8  # a word this long is rarely one edit from a value by chance
_MOST_TYPO_WORDS = 4
_LONGEST_WALK = 24  # words; a longer value is compared whole


class Mention(NamedTuple):
    start: int
    end: int
    key: str  # `value_key`
    value: str  # the table's spelling, or the text's where the table lacks the value
    columns: tuple[str, ...]  # the columns that hold it
    kind: str  # its first column, or "number", "time" or "code"
    quantity: Quantity | None = None


def overlay(first: Iterable[Mention], second: Iterable[Mention]) -> list[Mention]:
    """Left to right, each mention that overlaps none that came before it in the arguments."""
    kept: list[Mention] = []
    taken: set[int] = set()
    for mention in chain(first, second):
        if taken.isdisjoint(span := range(mention.start, mention.end)):
            kept.append(mention)
            taken.update(span)
    return sorted(kept, key=lambda mention: mention.start)


def amount_mentions(text: str) -> Iterator[Mention]:
    for span, quantity in find_amounts(text):
        typed = text[slice(*span)]
        yield Mention(*span, value_key(typed), typed, (), quantity.scale, quantity)


def is_near_word(text: str, mention: Mention, name: str) -> bool:
    """Whether a column's name stands beside a number, as in "4 stars" or "a rating of 4"."""
    before = WORD.findall(fold(text[max(0, mention.start - 40) : mention.start]))[-3:]
    after = WORD.findall(fold(text[mention.end : mention.end + 40]))[:1]
    stems = {word.rstrip("s") for word in WORD.findall(fold(name))}
    return any(word.rstrip("s") in stems for word in before + after)


class _Word(NamedTuple):
    start: int
    end: int
    key: str


class _Match(NamedTuple):
    key: str
    words: int
    suffix_length: int = 0


class MentionFinder:
    """Finds values whatever their case, accents, spacing and punctuation.

    Given `ordinary_words`, it also finds values that are inflected, cut short or misspelt, and
    uses those words to tell such a value from plain language.

    >>> finder = MentionFinder([("name", "Café Rouge")])
    >>> [(m.value, m.kind) for m in finder.find("is CAFE-ROUGE open at 9:30?")]
    [('Café Rouge', 'name'), ('9:30', 'time')]
    """

    def __init__(
        self,
        values: Iterable[tuple[str, str]],
        ordinary_words: Collection[str] | None = None,
    ) -> None:
        """`values` holds (column, spelling)."""
        self._ordinary_words = ordinary_words
        # By search key: its first value, in two dicts to spare memory, and then any others.
        self._spellings: dict[str, str] = {}
        self._columns: dict[str, tuple[str, ...]] = {}
        self._others: dict[str, list[Variant]] = {}
        self._literals: dict[str, Variant] = {}
        self._aliases: dict[str, str] = {}
        alone: dict[str, tuple[str, ...]] = {}
        for column, spelling in values:
            self._add(search_key(spelling), spelling, alone.setdefault(column, (column,)))
            if "&" in spelling and not is_literal(key := search_key(spelling.replace("&", " "))):
                self._add(key, spelling, (column,))
        self._sorted_keys = sorted(self._columns.keys() | self._aliases.keys())
        self._letters_after = RecentResults(self._find_letters_after, 4096)

    def _add(self, key: str, spelling: str, column: tuple[str, ...]) -> None:
        if is_literal(key):
            if identity := value_key(spelling):
                known = self._literals.get(identity, Variant(spelling, ()))
                self._literals[identity] = _in_column(known, column)
        elif key not in self._columns:
            self._spellings[key], self._columns[key] = spelling, column
            if key.startswith("the") and len(key) > 3 and not spelling[3].isalnum():
                self._aliases[key[3:]] = key
        else:
            variants = self._variants(key)
            is_same = [
                v.spelling == spelling or value_key(v.spelling) == value_key(spelling)
                for v in variants
            ]
            variants += [] if any(is_same) else [Variant(spelling, ())]
            place = [*is_same, True].index(True)
            variants[place] = _in_column(variants[place], column)
            self._columns[key] = variants[0].columns
            if variants[1:]:
                self._others[key] = variants[1:]

    def _variants(self, key: str) -> list[Variant]:
        return [Variant(self._spellings[key], self._columns[key]), *self._others.get(key, ())]

    @classmethod
    def from_kb(
        cls,
        kb: KnowledgeBase,
        schemas: Iterable[TableSchema],
        ordinary_words: Collection[str] | None = None,
        phrases: Iterable[str] = (),
    ) -> Self:
        """`phrases` are found as values of the column PHRASE, and so hide shorter values."""
        indexes = ((c, kb.tables[s.name].index(c)) for s in schemas for c in s.columns)
        values = (
            (column, spelling)
            for column, index in indexes
            for _, spelling in index.values()
            if index.column.type != "boolean" or not is_literal(search_key(spelling))
        )
        return cls(chain(values, ((PHRASE, phrase) for phrase in phrases)), ordinary_words)

    @property
    def search_keys(self) -> Collection[str]:
        return self._columns.keys()

    def find(self, text: str) -> list[Mention]:
        """The longest mentions, left to right, without overlaps."""
        # A lone accent folds to nothing.
        words = [_Word(w.start(), w.end(), f) for w in WORD.finditer(text) if (f := fold(w[0]))]
        keys = [word.key for word in words]
        joined, offsets = "".join(keys), [0, *accumulate(map(len, keys))]
        mentions, position = [], 0
        while position < len(words):
            match = self._long_value(joined, offsets, position) or self._match(keys, position)
            if match:
                end = words[position + match.words - 1].end - match.suffix_length
                chosen = choose(text, (words[position].start, end), self._variants(match.key))
                if chosen:
                    mentions.append(_value_mention(text, *chosen))
                    position += match.words
                    continue
            if number := _number_mention(text, words[position]):
                mentions.append(number)
            position += 1
        literals = [_value_mention(text, *found) for found in find_literals(text, self._literals)]
        return overlay(mentions, literals) if literals else mentions

    def _long_value(self, joined: str, offsets: Sequence[int], start: int) -> _Match | None:
        """Walking a long cell word by word would take time in the square of its length."""
        if start + _LONGEST_WALK + 1 >= len(offsets):
            return None
        prefix = joined[offsets[start] : offsets[start + _LONGEST_WALK]]
        first = bisect_left(self._sorted_keys, prefix)
        last = bisect_right(self._sorted_keys, prefix, first, key=lambda key: key[: len(prefix)])
        for key in sorted(self._sorted_keys[first:last], key=len, reverse=True):
            if key in self._columns and joined.startswith(key, offsets[start]):
                end = bisect_left(offsets, offsets[start] + len(key))
                if offsets[end] == offsets[start] + len(key):
                    return _Match(key, end - start)
        return None

    def _match(self, words: Sequence[str], start: int) -> _Match | None:
        whole, partial = self._walk(words, start)
        loose = filter(None, (self._misspelt_value(words, start, whole), partial))
        matches = [whole, *(m for m in loose if not self._cuts_into_value(words, start, m.words))]
        return max(filter(None, matches), key=lambda match: match.words, default=None)

    def _walk(self, words: Sequence[str], start: int) -> tuple[_Match | None, _Match | None]:
        """The longest whole value and the longest abbreviated one that begin at `start`."""
        whole = partial = None
        joined = ""
        for count in range(1, min(len(words) - start, _LONGEST_WALK) + 1):
            joined += words[start + count - 1]
            is_distinct = count == 1 or len(joined) >= _SHORTEST_SPLIT_KEY or not joined.isalpha()
            if is_distinct or self._is_split_so(joined, words[start : start + count]):
                whole = self._whole_value(joined, count, words[start + count - 1]) or whole
            keys = self._completions(joined)
            if not keys:
                break
            if len(keys) == 1 and self._abbreviates(words[start : start + count], keys[0]):
                partial = _Match(self._resolve(keys[0]), count)
        return whole, partial

    def _is_split_so(self, key: str, words: Sequence[str]) -> bool:
        variants = self._variants(key) if key in self._columns else ()
        return any(WORD.findall(fold(variant.spelling)) == words for variant in variants)

    def _cuts_into_value(self, words: Sequence[str], start: int, count: int) -> bool:
        """In "the golden wok", "the golden" is not short for "the golden curry"."""
        inner = ((skip, self._walk(words, start + skip)[0]) for skip in range(1, count))
        return any(whole and skip + whole.words > count for skip, whole in inner)

    def _resolve(self, key: str) -> str:
        return key if key in self._columns else self._aliases[key]

    def _whole_value(self, joined: str, count: int, last_word: str) -> _Match | None:
        if joined in self._columns:
            return _Match(joined, count)
        if self._ordinary_words is None:
            return None
        # "the Nirala" may lose its article, but "the place" may not.
        if joined in self._aliases and (count > 1 or joined not in self._ordinary_words):
            return _Match(self._aliases[joined], count)
        if last_word in _SUFFIXES:
            return None  # the "s" of "Ada's" is a word of its own, and its apostrophe must stay
        for suffix in _SUFFIXES:
            stem = joined.removesuffix(suffix)
            is_inflected = len(stem) > 2 if suffix == "s" else len(stem) > 3
            if is_inflected and stem in self._columns and (count == 1 or suffix.endswith("s")):
                return _Match(stem, count, len(suffix))
        if joined.endswith("ies") and (singular := f"{joined[:-3]}y") in self._columns:
            return _Match(singular, count, 1)
        return None

    def _completions(self, prefix: str) -> list[str]:
        """Up to two keys that start with `prefix`: enough to tell none, one and several."""
        first = bisect_left(self._sorted_keys, prefix)
        return [key for key in self._sorted_keys[first : first + 2] if key.startswith(prefix)]

    def _find_letters_after(self, prefix: str) -> list[str]:
        return [letter for letter in string.ascii_lowercase if self._completions(prefix + letter)]

    def _abbreviates(self, words: Sequence[str], key: str) -> bool:
        """Whether `words` are the first words of a value, and too unusual to be anything else."""
        if self._ordinary_words is None or key == "".join(words):
            return False
        value_words = WORD.findall(fold(self._spellings[self._resolve(key)][:_LONGEST_NAME]))
        if key not in self._columns:
            value_words = value_words[1:]
        if "".join(words) not in accumulate(value_words) or words[-1] in FUNCTION_WORDS:
            return False
        content = [word for word in words if word not in FUNCTION_WORDS]
        is_unusual = any(
            len(w) > 3 and w.isalpha() and w not in self._ordinary_words and w not in self._columns
            for w in words
        )
        is_numbered = len(content) > 1 and words[0][0].isdigit() and words[-1].isalpha()
        return is_unusual or is_numbered or len(content) > 2

    def _misspelt_value(
        self, words: Sequence[str], start: int, exact: _Match | None
    ) -> _Match | None:
        """A value one edit away from more words than the exact match covers."""
        if self._ordinary_words is None:
            return None
        for count in range(
            min(_MOST_TYPO_WORDS, len(words) - start), exact.words if exact else 0, -1
        ):
            span = words[start : start + count]
            joined = "".join(span)
            if not (_SHORTEST_TYPO <= len(joined) <= _LONGEST_TYPO and joined.isalpha()):
                continue
            if count > 1 and (len(span[0]) == 1 or len(span[-1]) == 1):
                continue  # the edit would just delete a neighbouring "a"
            has_odd_word = any(word not in self._ordinary_words for word in span)
            if has_odd_word or (count == 1 and len(joined) >= _LONG_WORD):
                candidates = self._edits(joined)
            elif count == 1 and len(joined) > _SHORTEST_TYPO:
                candidates = _transpositions(joined)  # center, centre
            else:
                continue
            found = {
                self._resolve(c) for c in candidates if c in self._columns or c in self._aliases
            }
            if len(found) == 1:
                return _Match(found.pop(), count)
        return None

    def _edits(self, word: str) -> Iterator[str]:
        yield from _transpositions(word)
        # The first letter stays: "trench" is no misspelling of "french".
        for cut in range(1, len(word) + 1):
            head, tail = word[:cut], word[cut:]
            if not self._completions(head):
                return
            yield head + tail[1:]
            for letter in self._letters_after(head):
                yield head + letter + tail
                yield head + letter + tail[1:]


def _transpositions(word: str) -> Iterator[str]:
    return (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(1, len(word) - 1))


def _in_column(variant: Variant, column: tuple[str, ...]) -> Variant:
    return variant._replace(columns=tuple(dict.fromkeys(variant.columns + column)))


def _value_mention(text: str, span: Span, variant: Variant) -> Mention:
    spelling, columns = variant
    quantity = read_quantity(text[slice(*span)])
    # A bare "4" or "9:30" is a number first, whether or not some cell holds it today.
    is_bare = quantity and quantity.amount < 10_000 and not any(map(str.isalpha, spelling))
    kind = quantity.scale if quantity and is_bare else columns[0]
    return Mention(*span, value_key(spelling), spelling, columns, kind, quantity)


def _number_mention(text: str, word: _Word) -> Mention | None:
    if word.key not in NUMBER_WORDS and not any(map(str.isdigit, word.key)):
        return None
    quantity = read_quantity(word.key)
    kind = quantity.scale if quantity else "code"
    spelling = text[word.start : word.end]
    return Mention(word.start, word.end, value_key(spelling), spelling, (), kind, quantity)
