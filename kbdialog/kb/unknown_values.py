"""Recognise a value that the table lacks ("australian food") by the words around it.

The frames in which users put a column's known values are learnt from unannotated dialogues.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from .mentions import Mention
from .text import FUNCTION_WORDS, WORD, fold, value_key

_FEWEST_VALUES_IN_FRAME = 3
_LEAST_PRECISION = 0.2
_LEAST_SHARE_IN_FRAMES = 0.5


class Sighting(NamedTuple):
    """A user's message, and whether the answer to it offered a row."""

    text: str
    mentions: Sequence[Mention]
    found_a_row: bool


class _Token(NamedTuple):
    start: int
    end: int
    word: str
    mention: Mention | None


@dataclass
class UnknownValues:
    frames: dict[str, str] = field(default_factory=dict)  # "serves _ food" -> column
    words: dict[str, str] = field(default_factory=dict)  # unknown values met in training

    @classmethod
    def learn(cls, sightings: Sequence[Sighting], columns: Collection[str]) -> Self:
        """`columns` are those with so many values that a user may well ask for another."""
        learnt = cls(_learn_frames(sightings, columns))
        votes: dict[str, Counter[str | None]] = defaultdict(Counter)
        for sighting in sightings:
            for token, frames in _in_frames(sighting.text, sighting.mentions):
                if _could_be_value(token):
                    votes[token.word][None if sighting.found_a_row else learnt._column(frames)] += 1
        for word, counts in sorted(votes.items()):
            total = counts.total()
            del counts[None]
            if counts.total() > _LEAST_SHARE_IN_FRAMES * total:
                learnt.words[word] = counts.most_common(1)[0][0] or ""
        return learnt

    def find(
        self, text: str, mentions: Sequence[Mention], ordinary_words: Collection[str]
    ) -> list[Mention]:
        """The unknown values among the words that `mentions` leave over."""
        found: list[Mention] = []
        for token, frames in _in_frames(text, mentions):
            if not _could_be_value(token):
                continue
            column = self.words.get(token.word)
            if column is None and token.word not in ordinary_words:
                column = self._column(frames)
            if column is None:
                continue
            start = token.start
            if found and found[-1].kind == column and text[found[-1].end : start].isspace():
                start = found.pop().start
            typed = text[start : token.end]
            found.append(Mention(start, token.end, value_key(typed), typed, (), column))
        return found

    def _column(self, frames: Iterable[str]) -> str | None:
        return next((self.frames[frame] for frame in frames if frame in self.frames), None)


def _learn_frames(sightings: Sequence[Sighting], columns: Collection[str]) -> dict[str, str]:
    fillers: dict[tuple[str, str], list[str]] = defaultdict(list)
    other_words: Counter[str] = Counter()
    for sighting in sightings:
        for token, frames in _in_frames(sighting.text, sighting.mentions):
            if token.mention is None:
                other_words.update(frames)
            elif token.mention.kind in columns:
                for frame in frames:
                    fillers[frame, token.mention.kind].append(token.mention.key)
    return {
        frame: column
        for (frame, column), keys in sorted(fillers.items(), key=lambda item: len(item[1]))
        if len(set(keys)) >= _FEWEST_VALUES_IN_FRAME
        and len(keys) >= _LEAST_PRECISION * (len(keys) + other_words[frame])
    }


def _could_be_value(token: _Token) -> bool:
    return token.mention is None and len(token.word) > 2 and token.word not in FUNCTION_WORDS


def _in_frames(text: str, mentions: Sequence[Mention]) -> Iterator[tuple[_Token, list[str]]]:
    """Each word or mention, with its frames from the most to the least specific."""
    tokens = list(_tokens(text, mentions))
    words = ["^", *(token.word for token in tokens), "$"]
    for before, token, after in zip(words, tokens, words[2:], strict=False):
        yield token, [f"{before} _ {after}", f"_ {after}", f"{before} _"]


def _tokens(text: str, mentions: Sequence[Mention]) -> Iterator[_Token]:
    position = 0
    for mention in [*mentions, None]:
        for word in WORD.finditer(text, position, mention.start if mention else len(text)):
            if word.start() > position or position == 0:  # else it is a value's suffix
                yield _Token(word.start(), word.end(), fold(word[0]), None)
        if mention:
            yield _Token(mention.start, mention.end, f"[{mention.kind}]", mention)
            position = mention.end
