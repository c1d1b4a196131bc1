"""The words for each column of a table: its header's own, and those of its kind."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ...kb.schema import TableSchema
from ...kb.table import Table
from ...kb.text import FUNCTION_WORDS, WORD, fold, header_unit, header_words, search_key
from .grammar import read_patterns

_CURRENCY = re.compile(r"[$€£¥]")


@dataclass(frozen=True)
class ColumnWords:
    header: str
    scale: str | None
    is_flag: bool
    names: list[str]  # from the header, and so text; the kind's words are patterns
    unit: str | None
    is_money: bool
    kind: Mapping[str, Any]


def column_kinds() -> dict[str, dict[str, Any]]:
    return {name: kind for name, kind in read_patterns("columns").items() if "headers" in kind}


def describe_columns(table: Table, schema: TableSchema) -> dict[str, ColumnWords]:
    """Every column but the key."""
    words = {header: header_words(header) for header in schema.columns}
    uses = Counter(word for each in words.values() for word in set(each))
    kinds = _assign_kinds(schema, words)
    columns = {}
    for header in schema.columns[1:]:
        kind, unit = kinds.get(header, {}), header_unit(header)
        spoken = words[header]
        if header in schema.flags:
            spoken = [word for word in spoken if word not in FUNCTION_WORDS]
        own = [w for w in spoken if uses[w] == 1 and len(w) > 2 and w not in FUNCTION_WORDS]
        whole = " ".join(spoken) if spoken and uses[spoken[0]] == 1 else ""
        names = [whole or " ".join(WORD.findall(fold(header))) or header] * max(2, len(own)) + own
        has_currency = _CURRENCY.search("".join([header, *table.cells(header)]))
        columns[header] = ColumnWords(
            header,
            None if kind.get("is_code") else schema.scales.get(header),
            header in schema.flags,
            names,
            unit if unit.isalpha() else None,
            bool(kind.get("is_money") or has_currency),
            kind,
        )
    return columns


def absent_kinds(columns: Iterable[ColumnWords], key: str) -> list[Mapping[str, Any]]:
    """Kinds of column that a table lacks, and that share no noun with one it has."""
    taken = set(header_words(key))
    for column in columns:
        taken |= _words([*column.names, *column.kind.get("nouns", ())])
    return [
        kind
        for kind in column_kinds().values()
        if "nouns" in kind and taken.isdisjoint(_words(kind["nouns"]))
    ]


def _words(texts: Iterable[str]) -> set[str]:
    return set(WORD.findall(" ".join(texts))) - FUNCTION_WORDS


def _assign_kinds(schema: TableSchema, words: Mapping[str, list[str]]) -> dict[str, Any]:
    """Each kind goes to one column, the best fit first, so that its questions have one answer."""
    fits = []
    for name, kind in column_kinds().items():
        for place, header in enumerate(schema.columns[1:]):
            scale = schema.scales.get(header, "words")
            for rank, word in enumerate(kind["headers"].split()):
                is_named = word in words[header] or word == search_key(header)
                if is_named and kind.get("scale", scale) == scale:
                    fits.append((rank, len(words[header]), place, header, name))
    assigned: dict[str, str] = {}
    for *_, header, name in sorted(fits):
        if header not in assigned and name not in assigned.values():
            assigned[header] = name
    return {header: column_kinds()[name] for header, name in assigned.items()}
