"""Tell files from databases, without importing a back end."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError

_SQLITE_SUFFIXES = (".db", ".db3", ".sqlite", ".sqlite3")
_URL = re.compile(r"[\w+]{2,}:/")  # `Path` turns two slashes into one


def places(kb: Any) -> Sequence[str]:
    """Its paths or URLs. Records and a `KnowledgeBase` have none."""
    items = kb if isinstance(kb, list | tuple) else [kb]
    are_places = all(isinstance(item, str | os.PathLike) for item in items)
    return list(map(os.fspath, items)) if are_places else []


def is_url(place: str) -> bool:
    return bool(_URL.match(place))


def database_place(kb: Any) -> str | None:
    given = places(kb)
    found = [p for p in given if is_url(p) or Path(p).suffix.lower() in _SQLITE_SUFFIXES]
    if found and len(given) > 1:
        raise InputError("A database cannot be combined with other tables. Give it alone.")
    return found[0] if found else None
