"""Find a column's values by what people type for them. Each index is built when first needed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ....kb.spellings import Variant, choose
from ....kb.text import search_key, value_key
from .words import content_words, initials, other_numbers, stem, words_of

MOST_SPLIT_VALUES = 200_000  # of a larger column, only whole values are found
_SHORTEST_MISTYPED, _SHORTEST_MISTYPED_TWICE, _SHORTEST_CLIPPED = 5, 9, 3
_MOST_SEARCHED = 50  # of the values that hold two words
_ADJECTIVE_ENDS = ("an", "ian", "ese", "ish", "i")
_PLACE_ENDS = ("", "a", "e", "o", "y", "ia", "en", "ey")
_LISTED = re.compile(r",? (?:and|&) | ?[,;/|] ?")
_SAMPLED_VALUES = 200
# The encoder cannot settle these: to it, "female" is nearer to "male" than to "women".
_SEXES = (
    frozenset("f w female females woman women womens lady ladies girl girls".split()),
    frozenset("m male males man men mens gentleman gentlemen guy guys boy boys".split()),
)
Spellings = Mapping[str, Sequence[str]]


class Match(NamedTuple):
    kind: Literal["whole", "part", "near"]
    values: Sequence[str]


class Matcher:
    """
    >>> matcher = Matcher.of(["Dog-Ear Books", "United Kingdom", "bakery"])
    >>> [tuple(matcher.find(words)) for words in ("bakeries", "dog ear", "UK")]
    [('whole', ['bakery']), ('part', ['Dog-Ear Books']), ('near', ['United Kingdom'])]
    """

    def __init__(self, by_search_key: Spellings, aliases: Spellings | None = None) -> None:
        """An alias counts only for values that are there, or it would tell one scope another's."""
        self._by_key = by_search_key
        self._aliases: dict[str, list[str]] = {}
        for alias, meant in (aliases or {}).items():
            if found := [same for value in meant for same in self.spelt_so(value)]:
                self._aliases[search_key(alias) or value_key(alias)] = found

    @classmethod
    def of(cls, values: Iterable[str]) -> "Matcher":
        found: dict[str, list[str]] = {}
        for value in {value_key(value): value for value in values}.values():
            if key := search_key(value) or value_key(value):
                found.setdefault(key, []).append(value)
        return cls(found)

    @cached_property
    def values(self) -> list[str]:
        is_small = len(self._by_key) <= MOST_SPLIT_VALUES
        return [value for values in self._by_key.values() for value in values] if is_small else []

    @cached_property
    def _by_stem(self) -> dict[str, set[int]]:
        found: dict[str, set[int]] = {}
        for place, value in enumerate(self.values):
            for word in words_of(value):
                found.setdefault(stem(word), set()).add(place)
        return found

    @cached_property
    def _by_first_letter(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for word in {word for value in self.values for word in words_of(value) if word.isalpha()}:
            found.setdefault(word[0], []).append(word)
        return found

    @cached_property
    def _by_initials(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for value in self.values:
            found.setdefault(initials(value), []).append(value)
        return found

    @cached_property
    def _by_code(self) -> dict[str, str]:
        """Empty unless the values are initials. A, B, C stand for no words."""
        letters = {value.lower(): value for value in self.values if value.isalpha()}
        is_coded = len(letters) > 1 and all(len(letter) == 1 for letter in letters)
        return letters if is_coded and not {"a", "b"} <= letters.keys() else {}

    @cached_property
    def _by_part(self) -> dict[str, list[str]]:
        """Empty unless most values have parts, as "Paris, France" has."""
        sample, found = self.values[:_SAMPLED_VALUES], dict[str, list[str]]()
        for value in self.values if 2 * sum(", " in each for each in sample) > len(sample) else ():
            for key in filter(None, dict.fromkeys(map(search_key, value.split(", ")))):
                found.setdefault(key, []).append(value)
        return found

    def with_part(self, key: str) -> list[str]:
        return self._by_part.get(key, [])

    @property
    def size(self) -> int:
        return len(self._by_key)

    def has_key(self, key: str) -> bool:
        return key in self._by_key or key in self._aliases

    def spelt_so(self, phrase: str) -> list[str]:
        spellings = self._by_key.get(search_key(phrase) or value_key(phrase), ())
        return [each for each in spellings if value_key(each) == value_key(phrase)]

    def _aliased(self, phrase: str) -> list[str] | None:
        keys = (search_key(phrase), search_key(" ".join(content_words(phrase))))
        forms = (form for key in keys for form in (key, *other_numbers(key)))
        return next(filter(None, map(self._aliases.get, (value_key(phrase), *forms))), None)

    def has_stem(self, word: str) -> bool:
        return stem(word) in self._by_stem

    def has_phrase(self, first: str, second: str) -> bool:
        """Whether one word follows the other in some value, function words aside."""
        pair = (stem(first), stem(second))
        holders = self._by_stem.get(pair[0], set()) & self._by_stem.get(pair[1], set())
        values = (self.values[place] for place in islice(holders, _MOST_SEARCHED))
        return any(pair in pairwise(map(stem, content_words(value))) for value in values)

    def is_near(self, word: str) -> bool:
        is_short = word in self._by_initials
        return bool(self._corrections(word) or is_short or self._places(word) or self._of_sex(word))

    def find(self, phrase: str) -> Match | None:
        key = search_key(phrase)
        if same := self.spelt_so(phrase) or (self._aliases and self._aliased(phrase)):
            return Match("whole", same)
        if spellings := self._by_key.get(key or value_key(phrase)):
            variants = [Variant(spelling, ()) for spelling in spellings]
            chosen = key and choose(phrase, (0, len(phrase)), variants)
            return Match("whole", [chosen[1].spelling]) if chosen else None
        words = content_words(phrase)
        if found := self._holding([[word] for word in words]):
            whole = [value for value in found if len(content_words(value)) == len(words)]
            return Match("whole", whole) if whole else Match("part", found)
        if found := self._of_sex(key):
            return Match("near", found)
        corrected = [[word] if self.has_stem(word) else self._corrections(word) for word in words]
        near = self._holding(corrected) or self._abbreviated(phrase, key, words)
        near = near or self._places(key)
        whole = [value for value in near if len(content_words(value)) == len(words)]
        return Match("near", whole or near) if near else None

    def listing(self, value: str) -> list[str]:
        """The values that list this one among others, as "Ada Stone, Bo Fenn" does.

        Single words make no list: "N/A", "Washington, DC" and "Research and Development" are one.
        """
        holders = self._holding([[word] for word in content_words(value)]) if " " in value else []
        lists = ((each, _LISTED.split(each)) for each in holders if each != value)
        return [each for each, parts in lists if value in parts and all(" " in p for p in parts)]

    def qualified(self, phrase: str) -> str | None:
        """The value to which a comma adds a word or two that are not here: "Portland, OR"."""
        name, _, tail = phrase.partition(",")
        is_tail = 0 < len(words_of(tail)) <= 2 and not any(map(self.has_stem, words_of(tail)))
        return next(iter(self.spelt_so(name)), None) if is_tail else None

    def coded(self, phrase: str) -> str | None:
        """The letter that stands for a word, as F does for "female"."""
        is_word = phrase.isalpha() and len(phrase) >= _SHORTEST_CLIPPED
        return self._by_code.get(phrase[0].lower()) if is_word else None

    def _holding(self, words: Sequence[Sequence[str]]) -> list[str]:
        """The values that have one spelling of every word."""
        holders = [set().union(*(self._by_stem.get(stem(s), ()) for s in each)) for each in words]
        return [self.values[place] for place in sorted(set.intersection(*holders or [set()]))]

    def _corrections(self, word: str) -> list[str]:
        """Digits are never corrected: a neighbouring code is another thing."""
        if not word.isalpha() or len(word) < _SHORTEST_MISTYPED:
            return []
        slips = 1 + (len(word) >= _SHORTEST_MISTYPED_TWICE)
        known = self._by_first_letter.get(word[0], ())
        return [
            found[0]
            for form in {word, word.removesuffix("s")}
            for found in process.extract(form, known, scorer=OSA.distance, score_cutoff=slips)
        ]

    def _of_sex(self, key: str) -> list[str]:
        """Only where the column has both, since M may be a size."""
        if len(key) < 2 or not any(key in words for words in _SEXES):
            return []
        found = {s: [v for word in sorted(s) for v in self._by_key.get(word, ())] for s in _SEXES}
        own = next(values for words, values in found.items() if key in words)
        return own if all(found.values()) and len(own) == 1 else []

    def _places(self, key: str) -> list[str]:
        """The one place that an adjective is made from, as "Canadian" is from Canada."""
        roots = {key.removesuffix(end) for end in _ADJECTIVE_ENDS if key.endswith(end)}
        keys = {root + end for root in roots if len(root) > 3 for end in _PLACE_ENDS}
        found = [value for each in keys for value in self._by_key.get(each, ())]
        return found if len(found) == 1 and found[0][:1].isupper() else []

    def _abbreviated(self, phrase: str, key: str, words: Sequence[str]) -> list[str]:
        short = [v for v in self._by_key.get(initials(phrase), ()) if v.isupper()]
        if found := (len(key) > 1 and self._by_initials.get(key)) or short:
            return found
        if len(words) > 1 or not key.isalpha() or len(key) < _SHORTEST_CLIPPED:
            return []
        # "Thurs" for Thursday, and "Wednesday" for Wed.
        clipped = [w for w in self._by_first_letter.get(key[0], ()) if w.startswith(key)]
        found = [value for word in clipped for value in self._by_key.get(word, ())]
        found += self._by_key.get(key[:_SHORTEST_CLIPPED], ()) if len(key) > 4 else ()
        return found if len(found) == 1 else []
