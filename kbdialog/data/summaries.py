"""Parts of a reply that are spelt out by rule: a header, the query that was run, a list of rows."""

from collections.abc import Iterable, Sequence

from ..kb.knowledge_base import KnowledgeBase
from ..kb.query import Condition
from ..kb.table import Row
from ..kb.text import NO, YES
from .replies import Fact

_SIGNS = {
    "is": ": ",
    "not": ": not ",
    "between": ": ",
    "under": " < ",
    "upto": " ≤ ",
    "over": " > ",
    "from": " ≥ ",
}


def spell_header(column: str) -> str:
    """
    >>> spell_header("Unit_price"), spell_header("ISBN")
    ('unit price', 'ISBN')
    """
    words = column.replace("_", " ").split()
    return " ".join(word.lower() if word.istitle() and word[1:] else word for word in words)


def spell_query(terms: Iterable[tuple[Condition, Sequence[str]]]) -> list[str | Fact]:
    """Each condition comes with the user's words for its value, or for its two bounds.

    A reply shows its query, so that a request that was misread does not pass unnoticed.
    """
    parts: list[str | Fact] = []
    for (column, operator, value), texts in terms:
        parts += [", " if parts else "(", spell_header(column) + _SIGNS[operator]]
        if value in YES or value in NO:
            parts.append("yes" if value in YES else "no")
            continue
        for place, text in enumerate(texts):
            parts += [" to "] * place + [Fact(text, "user", column)]
    return [*parts, ")"]


def spell_list(
    kb: KnowledgeBase, rows: Sequence[Row], key: str, is_whole: bool
) -> list[str | Fact]:
    parts: list[str | Fact] = []
    for place, row in enumerate(rows, 1):
        name = kb.record(row)[key]
        parts.append("" if place == 1 else " and " if is_whole and place == len(rows) else ", ")
        parts.append(Fact(name, "table", key, row) if name.strip() else "an unnamed one")
    return parts if is_whole else [*parts, " and more"]
