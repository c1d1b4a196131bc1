"""How each entity matches the conversation. No feature names a value, so all carry over to values
that training never saw. They are bits of one integer."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from enum import IntFlag, auto
from functools import lru_cache

from ...kb.text import WORD, fold
from .tagging import Entity, Utterance, stem


class Feature(IntFlag):
    # Where the entity's value, or one of its words, was said.
    IN_QUESTION = auto()
    IN_EARLIER_QUESTION = auto()
    IN_LAST_REPLY = auto()
    IN_EARLIER_REPLY = auto()
    PARTLY_IN_QUESTION = auto()
    PARTLY_IN_EARLIER_QUESTION = auto()
    # Its column: the user has said its name, or last asked for another value of it.
    COLUMN_IN_QUESTION = auto()
    COLUMN_IN_EARLIER_QUESTION = auto()
    CONFLICTS = auto()
    # Its row.
    ROW_CONFLICTS = auto()
    ONE_MATCH = auto()
    TWO_MATCHES = auto()
    THREE_MATCHES = auto()
    ROW_IN_QUESTION = auto()
    ROW_NAMED = auto()
    ROW_NAMED_LAST = auto()
    BEST_FOR_USER = auto()
    ONLY_BEST_FOR_USER = auto()
    BEST_OVERALL = auto()
    ONLY_BEST_OVERALL = auto()
    ROW_HAS_LEAST = auto()
    # Among the best rows, in its column.
    LEAST = auto()
    GREATEST = auto()
    # A token of the history.
    IN_TABLE = auto()
    BY_USER = auto()
    AGE_1 = auto()
    AGE_2 = auto()
    AGE_3 = auto()
    OLDER = auto()


FEATURE_COUNT = len(Feature)
_BITS = {feature.name: feature.value for feature in Feature}  # enum arithmetic is slow
_AGES = [_BITS[name] for name in ("AGE_1", "AGE_2", "AGE_3", "OLDER")]
_MATCHES = [0, *(_BITS[name] for name in ("ONE_MATCH", "TWO_MATCHES", "THREE_MATCHES"))]
_NOW, _EARLIER = _BITS["IN_QUESTION"], _BITS["IN_EARLIER_QUESTION"]
_PARTLY_NOW, _PARTLY_EARLIER = _BITS["PARTLY_IN_QUESTION"], _BITS["PARTLY_IN_EARLIER_QUESTION"]
_COLUMN_BITS = ("COLUMN_IN_QUESTION", "COLUMN_IN_EARLIER_QUESTION")
_REPLIED = _BITS["IN_LAST_REPLY"] | _BITS["IN_EARLIER_REPLY"]


def token_features(utterances: Sequence[Utterance], table_keys: Collection[str]) -> list[list[int]]:
    features = []
    for age, (role, tokens, _) in zip(range(len(utterances) - 1, -1, -1), utterances, strict=True):
        shared = _AGES[min(age, len(_AGES) - 1)] | _BITS["BY_USER"] * (role == "user")
        in_table = (bool(token.kinds) and token.key in table_keys for token in tokens)
        features.append([shared | _BITS["IN_TABLE"] * is_held for is_held in in_table])
    return features


def cell_features(
    utterances: Sequence[Utterance], rows: Sequence[Sequence[Entity]], max_rows: int | None
) -> dict[int, list[int]]:
    """By row number, for the `max_rows` of each table that match best."""
    said = _Said(utterances)
    cells = [[said.where(cell) for cell in row] for row in rows]
    shared = [_row_matches(row) for row in cells]
    recency = [[said.recency.get(cell.key, 0.0) for cell in row] for row in rows]
    fits = [_fit_to_user(row) for row in cells]
    overall_fits = [fit + row[0] + sum(row) for fit, row in zip(fits, recency, strict=True)]
    for best, name in ((_best(fits), "BEST_FOR_USER"), (_best(overall_fits), "BEST_OVERALL")):
        for row in best:
            shared[row] |= _BITS[name] | _BITS[f"ONLY_{name}"] * (len(best) == 1)
    for row in _best([row[0] for row in recency]):
        shared[row] |= _BITS["ROW_NAMED_LAST"]
    for row, place, name in _extremes(rows, _best(fits) or range(len(rows))):
        cells[row][place] |= _BITS[name]
        shared[row] |= _BITS["ROW_HAS_LEAST"] * (name == "LEAST")

    by_table = defaultdict(list)
    for row in sorted(range(len(rows)), key=lambda row: -overall_fits[row]):
        source = rows[row][0].fact.row
        by_table[source and source.table].append(row)
    kept = sorted(row for ranked in by_table.values() for row in ranked[:max_rows])
    return {row: [cell | shared[row] for cell in cells[row]] for row in kept}


class _Said:
    def __init__(self, utterances: Sequence[Utterance]) -> None:
        self._values: dict[str, int] = defaultdict(int)
        self._words: dict[int, set[str]] = {_PARTLY_NOW: set(), _PARTLY_EARLIER: set()}
        self._wishes: dict[str, set[str]] = {}  # by column, from the newest question to give one
        self._columns = lru_cache(None)(self._where_column)
        self.recency: dict[str, float] = {}
        last = {utterance.role: number for number, utterance in enumerate(utterances)}
        for number, (role, spelt, implied) in enumerate(utterances):
            tokens = [*spelt, *implied]
            is_last = number == last[role]
            by_user = _NOW if is_last else _EARLIER
            by_assistant = _BITS["IN_LAST_REPLY" if is_last else "IN_EARLIER_REPLY"]
            for token in tokens:
                if token.kinds:
                    self._values[token.key] |= by_user if role == "user" else by_assistant
                    self.recency[token.key] = 0.9 ** (len(utterances) - number)
                if role == "user":
                    words = token.words if token.kinds else {stem(token.key)}
                    self._words[_PARTLY_NOW if is_last else _PARTLY_EARLIER] |= words
            if role == "user":
                kinds = {kind for token in tokens for kind in token.kinds}
                self._wishes |= {k: {t.key for t in tokens if k in t.kinds} for k in kinds}

    def where(self, cell: Entity) -> int:
        bits = self._values.get(cell.key, 0)
        for partly, words in self._words.items():
            bits |= partly * (not cell.words.isdisjoint(words))
        wanted = self._wishes.get(cell.kinds[0], (cell.key,))
        return bits | self._columns(cell.kinds[0]) | _BITS["CONFLICTS"] * (cell.key not in wanted)

    def _where_column(self, column: str) -> int:
        """A word names a column by starting a word of its header: "price" names `pricerange`."""
        header = WORD.findall(fold(column).replace("_", " "))
        return sum(
            _BITS[name]
            for name, words in zip(_COLUMN_BITS, self._words.values(), strict=True)
            if any(part.startswith(word) for word in words if len(word) > 3 for part in header)
        )


def _row_matches(cells: Sequence[int]) -> int:
    matches = sum(bool(cell & (_NOW | _EARLIER | _REPLIED)) for cell in cells)
    is_asked = any(cell & (_NOW | _PARTLY_NOW) for cell in cells)
    is_named = bool(cells[0] & (_NOW | _EARLIER | _REPLIED))
    return (
        _MATCHES[min(matches, 3)]
        | _BITS["ROW_IN_QUESTION"] * is_asked
        | _BITS["ROW_NAMED"] * is_named
        | _BITS["ROW_CONFLICTS"] * any(cell & _BITS["CONFLICTS"] for cell in cells)
    )


def _fit_to_user(cells: Sequence[int]) -> float:
    """Whole values count one each, and newer ones a little more. Parts only break ties.

    A row's first cell names it, and counts twice.
    """
    whole = sum(1.25 if cell & _NOW else 1 if cell & _EARLIER else 0 for cell in [cells[0], *cells])
    parts = (
        0.5 if cell & _PARTLY_NOW else 0.375 if cell & _PARTLY_EARLIER else 0
        for cell in cells
        if not cell & (_NOW | _EARLIER)
    )
    return whole + max(parts, default=0) / (4 if whole else 1)


def _best(scores: Sequence[float]) -> list[int]:
    top = max(scores, default=0)
    return [row for row, score in enumerate(scores) if top and score == top]


def _extremes(
    rows: Sequence[Sequence[Entity]], among: Collection[int]
) -> Iterator[tuple[int, int, str]]:
    columns = defaultdict(list)
    for row in among:
        for place, cell in enumerate(rows[row]):
            if cell.amount is not None:
                columns[cell.kinds].append((cell.amount, row, place))
    for cells in columns.values():
        for name, extreme in (("LEAST", min(cells)[0]), ("GREATEST", max(cells)[0])):
            yield from ((row, place, name) for amount, row, place in cells if amount == extreme)
