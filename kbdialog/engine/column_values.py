"""The distinct cells of a column of text, by the values that they spell."""

from collections.abc import Iterable
from functools import cached_property

from ..kb.text import search_key, value_key
from ..kb.values.tags import split_tags


class ColumnValues:
    def __init__(self, cells: Iterable[str], has_tags: bool) -> None:
        self.spellings: dict[str, str] = {}  # each value's, by its key
        self.tags: list[tuple[str, str, str]] = []  # a cell, and one tag's key and spelling
        self.variants: dict[str, str] = {}  # the cells that spell another cell's value, or none
        self._cells: dict[str, list[str]] = {}
        for cell in sorted(cells):
            values = tags_by_key(cell) if has_tags else {value_key(cell): cell}
            if cell and not any(values):
                self.variants[cell] = ""
            for key in filter(None, values):
                self._cells.setdefault(key, []).append(cell)
                first = self.spellings.setdefault(key, values[key])
                if has_tags:
                    self.tags.append((cell, key, values[key]))
                elif first != cell:
                    self.variants[cell] = first

    def cells(self, key: str) -> list[str]:
        return self._cells.get(key, [])

    @cached_property
    def by_search_key(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for spelling in self.spellings.values():
            found.setdefault(search_key(spelling) or value_key(spelling), []).append(spelling)
        return found


def tags_by_key(cell: str) -> dict[str, str]:
    return {key: tag for tag in reversed(split_tags(cell)) if (key := value_key(tag))}
