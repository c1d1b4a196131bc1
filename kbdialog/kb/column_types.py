"""Give a column one type, from all its cells."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, repeat

import numpy as np

from .column import Column, Format
from .conventions import Fit, fit_column, sample_format
from .settings import VALUE_TYPES, ColumnSettings, TextType, ValueType
from .text import header_unit, header_words
from .values.dates import DAY
from .values.flags import TICKS, flag_spelling, gaps_among, read_flag
from .values.tags import are_tags
from .values.units import dimension, is_known, standard_unit

_SAMPLE = 200  # cells on which a type must look possible, before all are read as it
_TAG_SAMPLE = 2000
_LEAST_SHARE = 2 / 3  # of filled cells that must fit
_NOTICED_SHARE = 0.4
_LEAST_FLAG_SHARE = 0.85
_MOST_FLAG_SPELLINGS = 30
_LONGEST_NAME = 60
_SHORTEST_LONG_CODE = 9
_CODE_WORDS = frozenset(
    "id ids uid key code zip zipcode postcode postalcode plz pin phone telephone tel mobile fax "
    "isbn issn ean upc gtin barcode sku ssn iban ref reference".split()
)
_NUMBER_WORDS = frozenset(("number", "no", "nr", "num"))  # codes after a noun: "order number"
_DURATION_WORDS = frozenset(("duration", "length", "elapsed", "runtime"))
_DIGITS = re.compile(r"\+?\d[\d ]*(?:\.0)?|\d\.\d+[eE]\+\d\d")
_PLURALS = {
    "boolean": "yes or no",
    "number": "numbers",
    "date": "dates",
    "datetime": "dates",
    "time": "times of day",
    "duration": "durations",
}
_QUESTIONS = {
    "decimal": "which sign in {cell!r} is the decimal mark",
    "date_order": "whether {cell!r} has the day or the month first",
    "clock": "whether {cell!r} counts minutes or hours",
}


def type_column(name: str, cells: Sequence[str], given: ColumnSettings) -> Column:
    counts = Counter(cells)
    counts.pop("", None)
    gaps = gaps_among(counts)
    filled = {text: n for text, n in counts.items() if text not in gaps} if gaps else counts
    total = sum(filled.values())
    sample = _spread(cells if total == len(cells) else [c for c in cells if c in filled], _SAMPLE)

    fit = None
    if given.type in VALUE_TYPES or (given.type is None and filled):
        fit = _flags(filled, given) or _best_fit(name, filled, sample, given)
    if fit and (given.type or _is_enough(fit.misfits, total)):
        return _value_column(name, cells, filled, fit)
    notices = []
    if fit and total - fit.misfits >= max(2, _NOTICED_SHARE * total):
        notices.append(
            f"Column {name!r} is read as text, since only {total - fit.misfits:,} of its {total:,} "
            f"cells are {_PLURALS[fit.format.type]} of one kind. Set its `type` to compare those."
        )
    form = Format(given.type or _text_type(counts))
    return Column(name, form, counts.total(), len(counts), list(islice(counts, 3)), notices=notices)


def _spread(items: Sequence[str], count: int) -> Sequence[str]:
    return items[:: len(items) // count + 1]


def _is_enough(misfits: int, total: int) -> bool:
    return not misfits or total - misfits >= max(2, _LEAST_SHARE * total)


def _flags(counts: Mapping[str, int], given: ColumnSettings) -> Fit | None:
    if given.type not in (None, "boolean") or (
        not given.type and len(counts) > _MOST_FLAG_SPELLINGS
    ):
        return None
    words = set(map(flag_spelling, counts))
    has_yes = any(value and value.amount for value in map(read_flag, words))
    fit = fit_column(Format("boolean", cross="no" if has_yes else "yes"), counts, given)
    has_both = len(set(fit.values.values())) == 2
    if words & {"0", "1"}:
        is_flag = has_both and not fit.misfits
    elif fit.misfits:
        is_flag = has_both and fit.misfits <= (1 - _LEAST_FLAG_SHARE) * sum(counts.values())
    else:  # a lone "F" or "ON" is rather a sex or a province
        is_flag = has_both or words.isdisjoint(("f", "t", "j", "on", "si", "non"))
    return fit if is_flag or given.type else None


def _best_fit(
    name: str, counts: Mapping[str, int], sample: Sequence[str], given: ColumnSettings
) -> Fit | None:
    words = header_words(name)
    types: list[ValueType] = ["date", "time", "number", "duration"]
    if given.type:
        types = [given.type]  # type: ignore[list-item]
    elif _is_code(words, counts):
        return None
    elif not _DURATION_WORDS.isdisjoint(words):
        types.remove("time")
    best = None
    for kind in types:
        form, fitting = sample_format(Format(kind), sample, given)
        if given.type or fitting >= _NOTICED_SHARE * len(sample):
            fit = fit_column(form, counts, given)
            best = fit if best is None or fit.misfits < best.misfits else best
            if not best.misfits:
                break
    return best and best._replace(format=_refine(name, best, given))


def _refine(name: str, fit: Fit, given: ColumnSettings) -> Format:
    form = fit.format
    if form.type == "number" and not form.unit and is_known(standard_unit(header_unit(name))):
        form = replace(form, unit=standard_unit(header_unit(name)))
    if given.type:
        return form
    if form.type == "date" and any(value % DAY for value in fit.values.values()):
        return replace(form, type="datetime")
    return replace(form, type="duration") if dimension(form.unit or "") == "time" else form


def _is_code(words: Sequence[str], counts: Mapping[str, int]) -> bool:
    """Whether digits are phone numbers, postcodes or ids, which nobody adds up."""
    sample = _spread(list(counts), _SAMPLE)
    digits = [text for text in sample if _DIGITS.fullmatch(text)]
    if len(digits) < _NOTICED_SHARE * len(sample):
        return False
    last = words[-1].rstrip("0123456789") if words else ""
    if "of" not in words and (last in _CODE_WORDS or (last in _NUMBER_WORDS and words[:-1])):
        return True
    if len(lengths := set(map(len, digits))) > 1 or "." in digits[0]:
        return False
    is_round = sum(text.endswith("00") for text in digits) > len(digits) / 2
    if min(lengths) >= _SHORTEST_LONG_CODE and len(digits) > 1 and not is_round:
        return True
    return min(lengths) > 2 and any(text[0] == "0" and text.isdecimal() for text in counts)


def _text_type(counts: Mapping[str, int]) -> TextType:
    sample, total = _spread(list(counts), _TAG_SAMPLE), sum(counts.values())
    if not sample:
        return "category"
    if are_tags(sample):
        return "tags"
    if sum(map(len, sample)) > _LONGEST_NAME * len(sample):
        return "text"
    is_coded = 2 * sum(map(_looks_coded, sample)) > len(sample)
    if len(counts) <= total / 4 or (not is_coded and len(counts) <= 0.75 * total):
        return "category"
    return "identifier" if is_coded else "name"


def _looks_coded(text: str) -> bool:
    digits = sum(map(str.isdigit, text))
    return (" " not in text and bool(digits or "@" in text or "://" in text)) or 2 * digits > len(
        text
    )


def _value_column(name: str, cells: Sequence[str], counts: Mapping[str, int], fit: Fit) -> Column:
    known, total, notices = fit.values, sum(counts.values()), []
    if fit.format.type == "boolean" and set(map(flag_spelling, known)) <= {"x", *TICKS}:
        known = known if 0 in known.values() else known | {"": 0.0}  # an unticked box
    values = np.fromiter(map(known.get, cells, repeat(np.nan)), np.float64, len(cells))
    if fit.misfits:
        example = next(text for text in counts if text not in known)[:40]
        notices.append(
            f"Column {name!r} holds {_PLURALS[fit.format.type]}, but {fit.misfits:,} of its "
            f"{total:,} cells cannot be read so, such as {example!r}. They are never compared."
        )
    setting, cell = fit.doubt or (None, "")
    if setting:
        notices.append(
            f"Column {name!r} does not show {_QUESTIONS[setting].format(cell=cell)}. The guess is "
            f'`{setting} = "{getattr(fit.format, setting)}"`; set it to be sure.'
        )
    return Column(
        name,
        fit.format,
        filled=total - fit.misfits,
        distinct=len(set(known.values())),
        examples=list(islice(fit.values, 3)),
        values=values,
        blank_is_no="" in known,
        misfits=fit.misfits,
        proven=fit.proven,
        doubt=setting,
        notices=notices,
    )
