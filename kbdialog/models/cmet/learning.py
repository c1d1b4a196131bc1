"""What the processor learns about words from the training dialogues."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import pairwise, product
from math import log
from typing import Any

from ...data.dialogues import Dialogue
from ...kb.text import FUNCTION_WORDS
from ...kb.unknown_values import Sighting, UnknownValues
from .linking import NO_LINK
from .tagging import CellKey, Entity, EntityTagger, word_for
from .turn import sketch

_LEAST_PLAIN_USES = 5
_LEAST_ORDINARY_USES = 2
_LEAST_SYNONYM_USES = 4
_LEAST_PRECISION = 0.75
_LEAST_EVIDENCE = 7  # nats: chance would give so many hits about once in a thousand times
_ANY_WORD = ""


def plain_words(taggers: Iterable[tuple[EntityTagger, Dialogue]]) -> set[str]:
    """Values of some table that replies mostly use with no such table at hand, as "several"."""
    balance: Counter[str] = Counter()
    for tagger, dialogue in taggers:
        grounded = set(tagger.keys)
        for role, tokens, _ in map(tagger.utterance, dialogue.messages):
            keys = {token.key for token in tokens if token.kinds}
            if role == "assistant":
                balance.update({key: -1 if key in grounded else 1 for key in keys})
            else:
                grounded |= keys
    return {key for key, uses in balance.items() if uses >= _LEAST_PLAIN_USES}


def learn_lexicon(
    taggers: Iterable[tuple[EntityTagger, Dialogue]], open_columns: Collection[str]
) -> dict[str, Any]:
    """The fields of a `Lexicon`, as JSON."""
    uses: Counter[str] = Counter()
    chances: Counter[tuple[str, CellKey]] = Counter()
    hits: Counter[tuple[str, CellKey]] = Counter()
    sightings: list[Sighting] = []
    for tagger, dialogue in taggers:
        sightings += _sightings(tagger, dialogue) if open_columns else ()
        uses.update(_words(t for m in dialogue.messages for t in tagger.utterance(m).tokens))
        if offer := _unexplained_offer(tagger, dialogue):
            said, row = offer
            words = {_ANY_WORD, *_words(said)} - FUNCTION_WORDS
            for counts, cells in ((chances, tagger.cells), (hits, row)):
                counts.update(
                    product(words, {(cell.kinds[0], word_for(cell.key)) for cell in cells})
                )
    return {
        "ordinary_words": sorted(w for w, count in uses.items() if count >= _LEAST_ORDINARY_USES),
        "synonyms": {word: list(value) for word, value in _synonyms(hits, chances).items()},
        "unknown_values": asdict(UnknownValues.learn(sightings, open_columns)),
    }


def _sightings(tagger: EntityTagger, dialogue: Dialogue) -> Iterator[Sighting]:
    names = {row[0].key for row in tagger.rows}
    for message, answer in pairwise(dialogue.messages):
        if message.role == "user":
            names_a_row = any(token.key in names for token in tagger.utterance(answer).tokens)
            yield Sighting(message.content, tagger.find(message.content), names_a_row)


def _words(tokens: Iterable[Entity]) -> set[str]:
    return {token.key for token in tokens if not token.kinds and token.key.isalpha()}


def _synonyms(
    hits: Counter[tuple[str, CellKey]], chances: Counter[tuple[str, CellKey]]
) -> dict[str, CellKey]:
    """For each word, the value that it foretells best, if any: "mall" and `shopping_center`."""
    found = []
    for (word, value), count in hits.items():
        uses = chances[word, value]
        if word and count >= max(_LEAST_SYNONYM_USES, _LEAST_PRECISION * uses):
            without = (hits[_ANY_WORD, value] - count + 1) / (chances[_ANY_WORD, value] - uses + 2)
            found.append((_evidence(count, uses, without), word, value))
    return {word: value for evidence, word, value in sorted(found) if evidence >= _LEAST_EVIDENCE}


def _unexplained_offer(
    tagger: EntityTagger, dialogue: Dialogue
) -> tuple[list[Entity], Sequence[Entity]] | None:
    """What the user said, and the first row offered, if they had spelt no value of the table."""
    rows = [number for number, row in enumerate(tagger.rows) for _ in row]
    said: list[Entity] = []
    for message in dialogue.messages:
        if message.role == "user":
            said += tagger.utterance(message).tokens
            if tagger.holds_any(said):
                break
        elif message.role == "assistant":
            for _, link in sketch(tagger.cells, rows, message.content, tagger):
                if link != NO_LINK:
                    return said, tagger.rows[rows[link]]
    return None


def _evidence(hits: int, uses: int, chance: float) -> float:
    """The log likelihood ratio of the observed rate against `chance`; 0 where it is no higher."""
    if hits <= chance * uses:
        return 0
    outcomes = (hits, chance), (uses - hits, 1 - chance)
    return sum(count * log(count / uses / rate) for count, rate in outcomes if count)
