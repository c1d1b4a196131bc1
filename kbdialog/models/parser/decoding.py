"""From the network's logits to the likeliest few frames."""

import re
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import groupby
from typing import Any

import numpy as np

from ...data.frames import ACTS, MISSING, OPERATORS, Frame, Mention, Sort
from ...engine.operators import ON_SPELLING
from .features import Array, Encoding
from .labels import CHOICES, PICKS, TAGS

# The ways in which one decision may go: each with its probability, a frame's field and its value.
Options = list[tuple[float, str, Any]]
_MOST_FRAMES, _MOST_OPTIONS, _LEAST_SHARE = 12, 3, 0.01
_NUMBER = re.compile(r"\b\d{1,3}(?:,\d{3})+\b(?:\.\d+)?|(?<!\d)\d+(?:(?:\.\d+)+|['’]s\b)")
_POSSESSIVE = re.compile(r"(?<=[^\W\d])['’]s\b|(?<=s)['’](?!\w)", re.IGNORECASE)
_GAP = re.compile(r"(?:['’]s?)?\s*", re.IGNORECASE)  # between two words of one value


def decode(
    message: str, logits: Mapping[str, Array], encoding: Encoding, most: int = _MOST_FRAMES
) -> list[tuple[float, Frame]]:
    """With their probabilities. The likeliest that asks something comes first."""
    spans = list(_spans(message, logits, encoding))
    decisions = [*_choices(logits, encoding), *spans]
    decisions += [_picks(name, logits, encoding) for name in PICKS]
    acts = _softmax(logits["act"])
    beam: list[tuple[float, tuple[tuple[str, Any], ...]]] = [(float(acts[0]), ())]
    for options in decisions:
        grown = ((p * q, (*made, (name, v))) for p, made in beam for q, name, v in options)
        beam = nlargest(most, grown, key=lambda each: each[0])
    frames = [(p, _frame(message, made)) for p, made in beam if p >= _LEAST_SHARE * beam[0][0]]
    best = frames[0][1]
    return frames + [
        (float(p), Frame(message, act, table=best.table, mentions=best.mentions))
        for p, act in zip(acts[1:], ACTS[1:], strict=True)
    ]


def _softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def _likeliest(logits: Array, values: Sequence[Any]) -> list[tuple[float, Any]]:
    shares = _softmax(logits[: len(values)])
    best = np.argsort(-shares)[:_MOST_OPTIONS]
    return [(float(shares[n]), values[n]) for n in best if shares[n] >= _LEAST_SHARE * shares.max()]


def _choices(logits: Mapping[str, Array], encoding: Encoding) -> Iterator[Options]:
    tables = [slot.table for slot in encoding.slots]
    for name, values in (CHOICES | {"table": tables}).items():
        if name != "act":
            yield [(p, name, value) for p, value in _likeliest(logits[name], values)]


def _picks(name: str, logits: Mapping[str, Array], encoding: Encoding) -> Options:
    """For each likely count the best picks, the last of which may be one of its rivals."""
    slots, ways = encoding.slots, PICKS[name].ways
    scores = logits[name][: len(slots)].flatten()
    order = np.argsort(-scores)
    options: Options = []
    for p, count in _likeliest(logits[f"{name}_count"], range(PICKS[name].most + 1)):
        first, rest = list(order[: max(count - 1, 0)]), order[max(count - 1, 0) :]
        lasts = _likeliest(scores[rest], [[n] for n in rest]) if count else [(1.0, [])]
        for q, last in lasts:
            places = [divmod(int(n), len(ways)) for n in sorted([*first, *last])]
            pairs = [(slots[place], ways[way]) for place, way in places]
            if name == "sort" and pairs:
                directions = _likeliest(logits["direction"][places[0][0]], (False, True))
                options += [(p * q * r, name, Sort(*pairs[0], down)) for r, down in directions]
            elif name != "sort":
                options.append((p * q, name, pairs if name == "select" else dict(pairs)))
            else:
                options.append((p, name, None))
    return options


def _words(message: str, encoding: Encoding) -> list[range]:
    """The tokens of what can be marked. "4.5" is one word, and the "'s" of "Ada's" is none."""
    inside = {n for m in _NUMBER.finditer(message) for n in range(m.start() + 1, m.end())}
    skipped = {n for m in _POSSESSIVE.finditer(message) for n in range(*m.span())}
    words: list[range] = []
    for word in encoding.words:
        if (start := encoding.offsets[word.start][0]) in inside and words:
            words[-1] = range(words[-1].start, word.stop)
        elif start not in skipped:
            words.append(word)
    return words


def _spans(message: str, logits: Mapping[str, Array], encoding: Encoding) -> Iterator[Options]:
    """Neighbouring words with one tag are decided together, and any other word by itself."""
    tags = [*TAGS, *encoding.slots]
    scores = np.log(_softmax(logits["tag"][:, : len(tags)]) + 1e-12)

    def best(word: range) -> int:
        return int(scores[word].mean(0).argmax()) or -word.start

    for _, run in groupby(_words(message, encoding), best):
        tokens = [token for word in run for token in word]
        start, end = encoding.offsets[tokens[0]][0], encoding.offsets[tokens[-1]][1]
        operators = _likeliest(logits["operator"][tokens].mean(0), OPERATORS)
        yield [
            (p * q, "mention", tag and Mention(start, end, tag, operator))
            for p, tag in _likeliest(scores[tokens].mean(0), tags)
            for q, operator in ([(1.0, "is")] if tag in TAGS else operators)
        ]


def _frame(message: str, made: Sequence[tuple[str, Any]]) -> Frame:
    frame = Frame(message, **{name: value for name, value in made if name != "mention"})
    for mention in (value for name, value in made if name == "mention" and value):
        last = frame.mentions[-1] if frame.mentions else None
        if last and last.slot == mention.slot and _GAP.fullmatch(message, last.end, mention.start):
            mention = frame.mentions.pop()._replace(end=mention.end)
        frame.mentions.append(mention)
    frame.mentions = list(filter(None, (_trimmed(each, message) for each in frame.mentions)))
    if any(mention.slot == MISSING for mention in frame.mentions):
        frame.act = "missing_column"
    return frame


def _trimmed(mention: Mention, message: str) -> Mention | None:
    """Without the commas that part it from its neighbours. A lone quote or "the" is no value,
    though it may be part of one."""
    words = message[mention.start : mention.end]
    start, kept = mention.end - len(words.lstrip(", ")), words.strip(", ")
    is_value = mention.slot != MISSING and mention.operator not in ON_SPELLING
    is_empty = not kept or (is_value and kept.strip("'’\"_") in ("", "the"))
    return None if is_empty else mention._replace(start=start, end=start + len(kept))
