"""Read a whole column as one type, finding its unit, decimal mark and order of day and month."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .column import CONVENTIONS, Format
from .settings import ColumnSettings
from .values.units import is_known, standard_unit

# The cells that another convention could read otherwise.
_SENSITIVE = {
    "decimal": re.compile(r"[.,]").search,
    "date_order": re.compile(r"(?<![\d/.-])\d\d?[-/.] ?\d\d?[-/.]").search,
    "clock": re.compile(r"-?\d+:\d\d").fullmatch,
}
_THOUSANDS = re.compile(r"\d ?(?:k|bn)$", re.IGNORECASE)
_HUNDREDS = re.compile(r"\D*\d{3}\D*")


class Fit(NamedTuple):
    format: Format
    values: dict[str, float]  # of the cells that fit
    misfits: int
    proven: dict[str, str]
    doubt: tuple[str, str] | None  # the open setting, and a cell that it would change


def sample_format(form: Format, sample: Sequence[str], given: ColumnSettings) -> tuple[Format, int]:
    """The conventions and unit under which most of a sample fits, and how many cells do."""
    form = replace(form, **given.model_dump(include=set(_SENSITIVE), exclude_none=True))
    open_settings = [n for n in CONVENTIONS.get(form.type, ()) if getattr(given, n) is None]
    forms = [form, *(_other(form, name) for name in open_settings)]
    counted = [
        (with_unit, sum(with_unit.read(text) is not None for text in sample))
        for each in forms
        for with_unit in (replace(each, unit=unit) for unit in _units(each, sample, given))
    ]
    return max(counted, key=lambda pair: pair[1])


def fit_column(form: Format, counts: Mapping[str, int], given: ColumnSettings) -> Fit:
    """`counts` has each distinct cell. A convention changes if another fits more of them."""
    values = _read_all(form, counts)
    proven, doubt = {}, None
    for name in (n for n in CONVENTIONS.get(form.type, ()) if getattr(given, n) is None):
        other = _other(form, name)
        lead, changed = _compare(other, _SENSITIVE[name], counts, values)
        if lead == 0 and changed:
            guess, is_sure = _guess(name, changed, form, counts)
            doubt = doubt if is_sure else (name, changed)
            lead = int(guess != getattr(form, name))
        elif lead:
            proven[name] = getattr(other if lead > 0 else form, name)
        if lead > 0:
            form, values = other, _read_all(other, counts)
    misfits = sum(counts.values()) - sum(map(counts.__getitem__, values))
    return Fit(form, values, misfits, proven, doubt)


def _read_all(form: Format, counts: Mapping[str, int]) -> dict[str, float]:
    return {text: value for text in counts if (value := form.read(text)) is not None}


def _other(form: Format, name: str) -> Format:
    choices = CONVENTIONS[form.type][name]
    change: dict[str, Any] = {name: choices[getattr(form, name) == choices[0]]}
    return replace(form, **change)


def _compare(
    other: Format, is_sensitive: Any, counts: Mapping[str, int], values: Mapping[str, float]
) -> tuple[int, str | None]:
    """How many more cells `other` fits, and a cell that it reads otherwise."""
    unread = (text for text in counts if text not in values)
    lead = sum(counts[t] for t in unread if is_sensitive(t) and other.read(t) is not None)
    changed = None
    for text in filter(is_sensitive, values):
        if (value := other.read(text)) is None:
            if (lead := lead - counts[text]) < 0:
                break
        elif changed is None and value != values[text]:
            changed = text
    return lead, changed


def _guess(name: str, cell: str, form: Format, counts: Mapping[str, int]) -> tuple[str, bool]:
    """For cells that fit both conventions: the likelier, and whether custom settles it."""
    if name == "date_order":
        return "DMY", "." in cell  # nobody puts the month first between dots
    if name == "clock":
        return "m:ss", False
    if "," in cell:
        return ".", form.unit in ("$", "£")
    # Three decimals on some amounts and none on others is odd: 950 and 1.200 are whole.
    return "," if form.unit == "€" or any(map(_HUNDREDS.fullmatch, counts)) else ".", False


def _units(form: Format, sample: Sequence[str], given: ColumnSettings) -> list[str]:
    """The likeliest first."""
    if given.unit is not None and form.type in ("number", "duration"):
        return [standard_unit(given.unit)]
    found = Counter(value.unit for value in map(form.parse, sample) if value)
    if any(map(_THOUSANDS.search, sample)):
        del found["m"]  # beside thousands, it means millions
    units = [
        unit
        for unit, count in found.most_common(3)
        if unit and (is_known(unit) or count >= found[""] or form.type == "date")
    ]
    return [*units, "min" if form.type == "duration" and given.type else ""]
