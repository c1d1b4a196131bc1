"""Text and JSON, with errors that name the line."""

import io
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bs4.dammit import UnicodeDammit

from ...errors import InputError

MAX_NESTING = 32


class JsonNumber(str):
    """A number as the file spells it, so that 12.50 keeps its zero."""


def read_text(path: Path, encoding: str | None = None) -> tuple[str, list[str]]:
    """The text, and a notice if its encoding is a guess.

    By default a byte-order mark decides; without one, UTF-8 is tried and then Windows-1252.
    """
    data = path.read_bytes()
    if encoding or not data:
        try:
            return data.decode(encoding or "utf-8").removeprefix("\ufeff"), []
        except (LookupError, ValueError) as error:
            raise InputError(f"{path} cannot be read with this `encoding`: {error}") from error
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, found = decoded.unicode_markup or "", decoded.original_encoding or ""
    if "\0" in text or not found.startswith(("utf-", "windows-1252")):
        raise InputError(f"{path} is not UTF-8, UTF-16 or Windows-1252 text. Set its `encoding`.")
    guess = "Read as Windows-1252. If letters look wrong, set `encoding`."
    return text, [] if found.startswith("utf-") else [guess]


def lines_of(text: str) -> Iterator[str]:
    """`StringIO` would take four bytes for each character."""
    return io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), encoding="utf-8")


def parse_json(text: str, path: Path, first_line: int = 1, keeps_spelling: bool = True) -> Any:
    too_deep = InputError(f"{path}, line {first_line}, nests deeper than {MAX_NESTING} levels.")

    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            repeated = Counter(name for name, _ in pairs).most_common(1)[0][0]
            raise InputError(f"{path} has an object with two members named {repeated!r}.")
        return found

    try:
        number = JsonNumber if keeps_spelling else None
        value = json.loads(text, parse_float=number, parse_int=number, object_pairs_hook=members)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{path}, line {line}, is not valid JSON: {error.msg}.") from error
    except RecursionError:
        raise too_deep from None
    level = [value]
    for _ in range(MAX_NESTING + 1):
        inner = (
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        )
        if not (level := [item for items in inner for item in items]):
            return value
    raise too_deep


def json_lines(
    path: Path, text: str | None = None, keeps_spelling: bool = True
) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines_of(read_text(path)[0] if text is None else text), 1):
        if line.strip():
            yield number, parse_json(line.rstrip(), path, number, keeps_spelling)
