"""Text and JSON, with errors that name the line."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError

MAX_NESTING = 32


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}, is not UTF-8. Save the file as UTF-8.") from error


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    """Numbers stay text, so that 12.50 keeps its zero."""
    too_deep = InputError(f"{path}, line {first_line}, nests deeper than {MAX_NESTING} levels.")

    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            names = [name for name, _ in pairs]
            repeated = next(name for name in names if names.count(name) > 1)
            raise InputError(f"{path} has an object with two members named {repeated!r}.")
        return found

    try:
        value = json.loads(text, parse_float=str, parse_int=str, object_pairs_hook=members)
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


def json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(io.StringIO(read_text(path)), 1):
        if line.strip():
            yield number, parse_json(line.rstrip(), path, number)
