"""Python's values as cells."""

import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Number
from typing import Any

import numpy as np

from ..settings import ColumnSettings
from .text_files import JsonNumber

# A program's 1.234 is not a thousand.
MACHINE_WRITTEN = ColumnSettings(decimal=".")


def cell_text(value: Any) -> str:
    """
    >>> cell_text(np.float32(19.99)), cell_text(Decimal("1E+2")), cell_text([JsonNumber("1.50")])
    ('19.99', '100', '[1.50]')
    """
    if isinstance(value, str):
        return str(value) if value.isascii() else value.encode(errors="replace").decode()
    if value is None or (isinstance(value, float | np.floating) and value != value):
        return ""
    if isinstance(value, list | tuple | np.ndarray | Mapping):
        return cell_text(_json_text(value))
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def holds_numbers(values: Iterable[Any]) -> bool:
    kinds = set(map(type, values))
    return any(issubclass(kind, Number | JsonNumber) and kind is not bool for kind in kinds)


def _json_text(value: Any) -> str:
    if isinstance(value, Mapping):
        members = (f"{_json_text(str(name))}: {_json_text(item)}" for name, item in value.items())
        return f"{{{', '.join(members)}}}"
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(_json_text, value))}]"
    if isinstance(value, Number | JsonNumber) and not isinstance(value, bool):
        return cell_text(value) or "null"
    return json.dumps(value, ensure_ascii=False, default=str)
