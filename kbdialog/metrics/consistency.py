"""ECO's Consistency (section 4.2): does one row hold every value of a turn?"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from ..kb.knowledge_base import KnowledgeBase


class RowCheck:
    """The paper leaves two cases open. A turn without values passes, as its wording implies.
    A value that no row holds, such as a booking reference, is not a claim about a row."""

    def __init__(self, kb: KnowledgeBase, spell: Callable[[str, str], str]) -> None:
        self._rows_with: dict[str, set[int]] = defaultdict(set)
        for number, record in enumerate(kb.to_records()):
            for column, cell in record.items():
                self._rows_with[spell(cell, column)].add(number)

    @property
    def values(self) -> Iterable[str]:
        return self._rows_with.keys()

    def __call__(self, values: Iterable[str]) -> bool:
        row_sets = [self._rows_with[value] for value in values if value in self._rows_with]
        return not row_sets or bool(set.intersection(*row_sets))
