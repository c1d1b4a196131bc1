"""The network's input: `[CLS] message [SEP] headers`, with what linking and the state add."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np
import torch
from numpy.typing import NDArray

from ...data.frames import Slot
from ...engine.query import Related, Term, conditions
from ...engine.state import State
from ...kb.settings import VALUE_TYPES, TextType
from ...kb.text import FUNCTION_WORDS
from ...kb.values.units import is_money
from .linking.catalog import Catalog, Entry
from .linking.links import Kind, Link, split_words
from .linking.meanings import Meanings
from .pieces import Pieces

IGNORED = -100
_TYPES = ("table", *get_args(TextType), *VALUE_TYPES)
LINK_WIDTH = len(Kind) + 4  # then likeness to the header and to the values, and each one's lead
SLOT_WIDTH, TOKEN_WIDTH = len(_TYPES) + 9, 13
# How two tokens stand to each other.
IN_MESSAGE, TO_HEADER, TO_MESSAGE, IN_HEADER, TO_TABLE, IN_TABLE, LINKED, APART = RELATIONS = range(
    8
)
_LONGEST_HEADER, _USUAL_LIKENESS = 8, 0.25
Array = NDArray[Any]


class Encoding(NamedTuple):
    arrays: dict[str, Array]
    slots: list[Slot]  # those that the encoder reads
    words: list[range]  # the tokens of each word or sign of the message
    offsets: list[tuple[int, int]]  # each token's characters


def phrases_to_embed(message: str, catalog: Catalog) -> list[str]:
    entries = catalog.entries
    words = [word.text for word in split_words(message) if _has_meaning(word.text)]
    return [*words, *(entry.label for entry in entries), *(entry.examples for entry in entries)]


def _has_meaning(word: str) -> bool:
    return word.isalpha() and len(word) > 1 and word not in FUNCTION_WORDS


class Featuriser:
    def __init__(self, pieces: Pieces, meanings: Meanings) -> None:
        self.pieces, self.meanings = pieces, meanings

    def __call__(
        self,
        message: str,
        catalog: Catalog,
        links: Sequence[Link],
        state: State,
        budget: int,
        needed: Iterable[Slot] = (),
    ) -> Encoding:
        """`budget` is for the headers' tokens. Training names the slots that are `needed`."""
        encoded = self.pieces(message)
        headers = [self.pieces(entry.label).ids[1:-1] for entry in catalog.entries]
        headers = [ids[:_LONGEST_HEADER] or [self.pieces.unknown_id] for ids in headers]
        linked = self._links(message, encoded.offsets, catalog, links)
        uses = _uses(state)
        chosen = _choose(catalog, linked, [*uses, set(needed)], list(map(len, headers)), budget)
        entries, length = [catalog.entries[place] for place in chosen], len(encoded.ids)
        pieces = [(n, k, i) for n, p in enumerate(chosen, 1) for k, i in enumerate(headers[p])]
        capitals = [message[start:end][:1].isupper() for start, end in encoded.offsets]
        situation, tables = _situation(state), [entry.slot.table for entry in entries]
        arrays = {
            "input_ids": np.array([*encoded.ids, *(token for _, _, token in pieces)]),
            # Every header follows the message directly, so their order means nothing.
            "position_ids": np.array([*range(length), *(length + k for _, k, _ in pieces)]),
            "slot_ids": np.array([0] * length + [number for number, _, _ in pieces]),
            "attention_mask": np.ones(length + len(pieces), bool),
            "token_features": np.array([[c, *situation] for c in capitals], np.float32),
            "links": linked[:, chosen],
            "slot_features": np.array([_traits(e, uses, catalog) for e in entries], np.float32),
            "table_ids": np.array([tables.index(table) for table in tables]),
            "relations": _relations(entries),
        }
        starts = [n for n in range(1, length) if encoded.word_ids[n] != encoded.word_ids[n - 1]]
        words = list(map(range, starts, starts[1:]))
        return Encoding(arrays, [entry.slot for entry in entries], words, encoded.offsets)

    def _links(self, message: str, offsets: Any, catalog: Catalog, links: Sequence[Link]) -> Array:
        """(tokens, entries, LINK_WIDTH)"""
        starts, ends = np.array(offsets).T
        count = len(catalog.entries)
        linked = np.zeros((len(starts), count, LINK_WIDTH), np.float32)
        for each in links:
            linked[(starts < each.end) & (ends > each.start), each.entry, each.kind] = 1
        words = [word for word in split_words(message) if _has_meaning(word.text)]
        vectors = self.meanings(phrases_to_embed(message, catalog))
        likeness = (vectors[: len(words)] @ vectors[len(words) :].T).reshape(len(words), 2, count)
        likeness = 2 * np.maximum(likeness - _USUAL_LIKENESS, 0)
        likeness[:, 1] *= [bool(entry.examples) for entry in catalog.entries]
        leads = likeness * (likeness == likeness.max(-1, keepdims=True))
        for word, row in zip(words, np.concatenate([likeness, leads], 1), strict=True):
            linked[(starts < word.end) & (ends > word.start), :, len(Kind) :] = row.T
        return linked


def _choose(
    catalog: Catalog, linked: Array, uses: Sequence[set[Slot]], lengths: list[int], budget: int
) -> list[int]:
    """The entries that the message is likeliest to need, each with its table's."""
    entries = catalog.entries
    if sum(lengths) <= budget:
        return list(range(len(entries)))
    weights = np.ones(LINK_WIDTH, np.float32)
    weights[[Kind.QUANTITY, Kind.IN_RANGE, Kind.PART_OF_VALUE, Kind.NEAR_VALUE]] = 0.3
    scores = linked.max(0) @ weights
    scores += [sum(e.slot in used for used in uses) + 99 * (e.slot in uses[-1]) for e in entries]
    tables = {e.slot.table: place for place, e in enumerate(entries) if e.slot.column is None}
    scores += [scores[tables[e.slot.table]] % 99 / 3 + e.is_naming / 2 for e in entries]
    chosen: set[int] = set()
    for place in map(int, np.argsort(-scores, kind="stable")):
        new = {place, tables[entries[place].slot.table]} - chosen
        if (
            (cost := sum(lengths[each] for each in new)) <= budget
            or not chosen
            or scores[place] > 98
        ):
            chosen, budget = chosen | new, budget - cost
    return sorted(chosen)


def _uses(state: State) -> list[set[Slot]]:
    """The last query's table, and the slots of its conditions, request, groups and order."""
    if (query := state.query) is None:
        return [set() for _ in range(5)]

    def slots(terms: Iterable[Term]) -> set[Slot]:
        return {Slot(term.table or query.table, term.column) for term in terms}

    inner = [part for each in query.where if isinstance(each, Related) for part in each.where]
    where = (c for c in conditions((*query.where, *inner)) if c.operator != "is_exactly")
    parts = (where, (*query.select, *conditions(query.check)), query.group, query.order)
    return [{Slot(query.table)}, *map(slots, parts)]


def _situation(state: State) -> list[bool]:
    query = state.query
    asked = [False] * 7
    if query:
        is_total = bool(query.totals and not query.group)
        parts = (True, query.select, is_total, query.group, query.check, query.is_ranked, query.one)
        asked = list(map(bool, parts))
    shown = (state.focus, len(state.shown) > 1, state.total > len(state.shown))
    return [*asked, *map(bool, (*shown, state.options, state.is_adrift))]


def _traits(entry: Entry, uses: Sequence[set[Slot]], catalog: Catalog) -> list[bool]:
    return [
        *(entry.type == kind for kind in _TYPES),
        *(entry.slot in used for used in uses),
        *(entry.is_naming, bool(entry.references), is_money(entry.unit)),
        len(catalog.schema.tables) > 1,
    ]


def _relations(entries: Sequence[Entry]) -> Array:
    """(1 + slots, 1 + slots), with the message first."""
    tables = np.array([entry.slot.table for entry in entries])
    is_table = np.array([entry.slot.column is None for entry in entries])
    points = np.array([entry.references or "" for entry in entries])[:, None] == tables
    among = np.where(points | points.T, LINKED, APART)
    among = np.where(tables[:, None] == tables, np.where(is_table, TO_TABLE, IN_TABLE), among)
    np.fill_diagonal(among, IN_HEADER)
    relations = np.pad(among, (1, 0), constant_values=TO_MESSAGE)
    relations[0], relations[0, 0] = TO_HEADER, IN_MESSAGE
    return relations


def collate(examples: Sequence[Mapping[str, Array]]) -> dict[str, torch.Tensor]:
    """Pad every dimension to its longest."""
    batch = {}
    for name, first in examples[0].items():
        shape = [max(sizes) for sizes in zip(*(e[name].shape for e in examples), strict=True)]
        padded = np.full([len(examples), *shape], IGNORED if "labels" in name else 0, first.dtype)
        for row, example in enumerate(examples):
            padded[row, ...][tuple(map(slice, example[name].shape))] = example[name]
        batch[name] = torch.from_numpy(padded)
    return batch
