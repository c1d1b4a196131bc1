"""Read the written files. Run this module on one to check it."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, get_args

from ...errors import InputError
from ...kb.column import Format
from ...kb.settings import VALUE_TYPES, TextType
from ..frames import Frame
from ..notation import read_frame

FILES = Path(__file__).with_name("files")
_COLUMN = re.compile(
    r"  (?P<names>[^:]+): (?P<type>\w+)(?P<star>\*?) (?:= (?P<values>.+)|-> (?P<key>.+))"
)


class WrittenColumn(NamedTuple):
    names: list[str]
    type: Any
    is_naming: bool
    values: list[str]
    references: str | None


class WrittenTable(NamedTuple):
    names: list[str]
    columns: list[WrittenColumn]


@dataclass
class WrittenSource:
    tables: list[WrittenTable] = field(default_factory=list)
    conversations: list[list[Frame]] = field(default_factory=lambda: [[]])

    def add(self, line: str) -> None:
        if line.startswith("table ") and "=>" not in line:
            self.tables.append(WrittenTable(_split(line.removeprefix("table "), "|"), []))
        elif not self.tables:
            raise InputError("A source starts with a table.")
        elif line.startswith("  "):
            self.tables[-1].columns.append(_column(line))
        elif line:
            headers = {t.names[0]: [column.names[0] for column in t.columns] for t in self.tables}
            earlier = self.conversations[-1]
            earlier.append(read_frame(line, headers, earlier[-1].table if earlier else None))
        elif self.conversations[-1]:
            self.conversations.append([])


def read_sources(path: Path) -> Iterator[WrittenSource]:
    """All of a file's faults are reported together."""
    sources, faults = [], []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.startswith("==="):
            sources.append(WrittenSource())
        elif sources:
            try:
                sources[-1].add(line.rstrip())
            except InputError as error:
                faults.append(f"{path.name}, line {number}: {error}")
    if faults:
        raise InputError("\n".join(faults))
    for source in sources:
        yield WrittenSource(source.tables, list(filter(None, source.conversations)))


def _column(line: str) -> WrittenColumn:
    found = _COLUMN.fullmatch(line)
    if not found or found["type"] not in (*get_args(TextType), *VALUE_TYPES):
        raise InputError("A column is `  Name | other: type = value; value`.")
    kind: Any = found["type"]
    values = _split(found["values"] or "", ";")
    if kind in VALUE_TYPES and (unread := [v for v in values if not Format(kind).parse(v)]):
        raise InputError(f"{unread[0]!r} is no {kind}.")
    return WrittenColumn(
        _split(found["names"], "|"), kind, bool(found["star"]), values, found["key"]
    )


def _split(text: str, separator: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split(separator))))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        read = list(read_sources(Path(name)))
        print(
            name,
            len(read),
            "sources,",
            sum(len(c) for s in read for c in s.conversations),
            "messages",
        )
