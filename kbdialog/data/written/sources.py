"""Read the written files."""

import re
from pathlib import Path
from typing import Any, get_args

from ...errors import InputError
from ...kb.column import Format
from ...kb.settings import VALUE_TYPES, TextType
from ..labelled import ColumnOutline, LabelledSource, TableOutline
from ..notation import read_frame

_COLUMN = re.compile(
    r"  (?P<names>[^:]+): (?P<type>\w+)(?P<star>\*?) (?:= (?P<values>.+)|-> (?P<key>.+))"
)


def written_sources(folder: str = "files") -> list[LabelledSource]:
    paths = sorted(Path(__file__).with_name(folder).glob("*.txt"))
    return [source for path in paths for source in read_sources(path)]


def read_sources(path: Path) -> list[LabelledSource]:
    """All of a file's faults are reported together."""
    sources, faults = [], []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.startswith("==="):
            sources.append(LabelledSource(conversations=[[]]))
        elif sources:
            try:
                _add(sources[-1], line.rstrip())
            except InputError as error:
                faults.append(f"{path.name}, line {number}: {error}")
    if faults:
        raise InputError("\n".join(faults))
    return [LabelledSource(s.tables, list(filter(None, s.conversations))) for s in sources]


def _add(source: LabelledSource, line: str) -> None:
    if line.startswith("table ") and "=>" not in line:
        source.tables.append(TableOutline(_split(line.removeprefix("table "), "|"), []))
    elif not source.tables:
        raise InputError("A source starts with a table.")
    elif line.startswith("  "):
        source.tables[-1].columns.append(_column(line))
    elif line:
        earlier = source.conversations[-1]
        earlier.append(read_frame(line, source.headers, earlier[-1].table if earlier else None))
    else:
        source.conversations.append([])


def _column(line: str) -> ColumnOutline:
    found = _COLUMN.fullmatch(line)
    if not found or found["type"] not in (*get_args(TextType), *VALUE_TYPES):
        raise InputError("A column is `  Name | other: type = value; value`.")
    kind: Any = found["type"]
    values = _split(found["values"] or "", ";")
    if kind in VALUE_TYPES and (unread := [v for v in values if not Format(kind).parse(v)]):
        raise InputError(f"{unread[0]!r} is no {kind}.")
    names = _split(found["names"], "|")
    return ColumnOutline(names, kind, bool(found["star"]), values, found["key"])


def _split(text: str, separator: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split(separator))))
