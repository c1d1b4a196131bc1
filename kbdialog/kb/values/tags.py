"""Cells that hold several values: "bakery, cafe", or a JSON list."""

import json
import re
from collections import Counter
from collections.abc import Sequence

_SEPARATOR = re.compile(r"[;|\n]|(?<!\d),|,(?!\d)")
_MOST_WORDS = 4
_LEAST_REPEATED_SHARE = 0.6
_LEAST_CROSSING_SHARE = 0.3
_LEAST_LISTS_SHARE = 0.05


def split_tags(text: str) -> list[str]:
    """
    >>> split_tags("bakery, cafe"), split_tags('["a, b", 2]'), split_tags("['c']")
    (['bakery', 'cafe'], ['a, b', '2'], ['c'])
    """
    items = _json_list(text)
    if items is None:
        is_bracketed = text[:1] + text[-1:] in ("[]", "{}")  # as Python and PostgreSQL print them
        parts = _SEPARATOR.split(text[1:-1] if is_bracketed else text)
        items = [part.strip(" '\"") if is_bracketed else part for part in parts]
    return list(dict.fromkeys(filter(None, map(str.strip, items))))


def are_tags(cells: Sequence[str]) -> bool:
    """Whether distinct cells are lists of values. The parts of an address or of "Byron, Ada" are
    not: each kind keeps to its own position, and those in front seldom repeat."""
    if all(_json_list(cell) is not None for cell in cells):
        return bool(cells)
    split = [split_tags(cell.casefold()) for cell in cells if not cell.startswith('{"')]
    lists = [tags for tags in split if len(tags) > 1]
    uses = Counter(tag for tags in split for tag in tags)
    short = sum(count for tag, count in uses.items() if len(tag.split()) <= _MOST_WORDS)
    if not lists or len(lists) < _LEAST_LISTS_SHARE * len(cells) or short < 0.9 * uses.total():
        return False
    repeated = sum(count for count in uses.values() if count > 1) / uses.total()
    first, later = {t[0] for t in split if t}, {tag for tags in lists for tag in tags[1:]}
    crossing = first & later
    if sum(not crossing.isdisjoint(tags) for tags in lists) >= _LEAST_CROSSING_SHARE * len(lists):
        return repeated >= _LEAST_REPEATED_SHARE or _are_plain(cells)
    return repeated > 0 and _are_plain(cells)


def _are_plain(cells: Sequence[str]) -> bool:
    """Names and addresses have commas, and capitals or digits."""
    return all("," not in c or (c.islower() and not any(map(str.isdigit, c))) for c in cells)


def _json_list(text: str) -> list[str] | None:
    try:
        items = json.loads(text, parse_int=str, parse_float=str) if text[:1] == "[" else None
    except (ValueError, RecursionError):
        return None
    return items if items is not None and all(isinstance(i, str) for i in items) else None
