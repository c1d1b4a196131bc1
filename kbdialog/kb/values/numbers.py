"""Numbers with their signs, separators, multipliers, currencies and units."""

import re
from functools import lru_cache
from math import isfinite, log10

from .units import CURRENCY_CODES, CURRENCY_SIGN, Value, dimension, standard_unit

_POWERS = {
    **dict.fromkeys(("k", "thousand", "grand"), 3),
    **dict.fromkeys(("lakh", "lakhs"), 5),
    **dict.fromkeys(("m", "mn", "mil", "mio", "million", "millions"), 6),
    **dict.fromkeys(("crore", "crores"), 7),
    **dict.fromkeys(("b", "bn", "billion", "billions"), 9),
    **dict.fromkeys(("t", "tn", "trillion", "trillions"), 12),
}
_PLAIN_SIGNS = str.maketrans("−–‒\xa0\u202f\u2009’_０１２３４５６７８９", "---   ' 0123456789")
_CURRENCY = rf"[A-Z]{{0,2}}{CURRENCY_SIGN}|{'|'.join(sorted(CURRENCY_CODES))}|Rs\.?|kr\.?"
_UNIT = r"(?:[^\W\d_]|[°%‰\"/]){1,12}(?:[23²³]|\.)?"


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    return re.compile(
        rf"""(?P<open>\()? (?P<sign>[-+])?\ ? (?P<before>{_CURRENCY})?\ ? (?P<inner>[-+(])?
        (?P<whole>
            [1-9]\d{{0,2}} (?P<mark>[{group}\ ']) \d{{3}} (?:(?P=mark)\d{{3}}){{0,6}}
          | [1-9]\d? (?:,\d\d){{1,6}} ,\d{{3}}  # lakhs and crores
          | 0 | [1-9]\d{{0,20}} | (?=[{decimal}]\d) )
        (?:[{decimal}] (?P<fraction>\d{{1,30}}) | [{decimal}]-)?
        (?:[eE] (?P<exponent>[-+]\d{{1,3}}|\d))?
        (?:\ ? (?P<multiplier>(?i:{"|".join(_POWERS)})) (?![^\W_]|[²³]|/[sh]\b))?
        (?:\ ? (?P<after>{_CURRENCY}|(?:sq\.?\ )?{_UNIT}))?
        (?:\ (?P<per>(?:per|an?|/)\ [a-z]{{1,12}}))?
        (?P<close>[-)])?""",
        re.VERBOSE,
    )


_NUMBERS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
# Most cells are plain digits between signs that their neighbours have too.
_AROUND_DIGITS = {
    decimal: re.compile(
        rf"([^\d.,+]{{0,5}})((?:0|[1-9]\d{{0,2}}(?:[{group}]\d{{3}}){{1,6}}|[1-9]\d{{0,20}})"
        rf"(?:[{decimal}]\d{{1,30}})?)((?![.,s])\D{{1,20}}|)"
    )
    for decimal, group in (".,", ",.")
}
_FRACTION = re.compile(r"(-)?(\d{1,9}) (\d{1,3})/([1-9]\d{0,2})")
_DECADE = re.compile(r"(?:1[5-9]|20)\d0s")
_LONGEST = 80
_LONGEST_SIGNED_CODE = 8  # with a plus and more digits, it is a phone number


def read_number(text: str, decimal: str = ".", unit: str | None = None) -> Value | None:
    """`unit` is the column's, if known. It tells whether the "M" of "5M" is metres or millions.

    >>> [read_number(text) for text in ("($1.2M)", "1 200 g", "02134")]
    [Value(amount=-1200000.0, unit='$'), Value(amount=1200.0, unit='g'), None]
    >>> read_number("1.049,00", decimal=",").amount
    1049.0
    """
    if not (found := _AROUND_DIGITS[decimal].fullmatch(text)):
        return parse_number(text, decimal, unit)
    before, digits, after = found.groups()
    if not (meaning := _meaning_of_signs(before, after, unit)):
        return None
    digits = (
        digits.replace(",", "") if decimal == "." else digits.replace(".", "").replace(",", ".")
    )
    return Value(float(meaning[0] + digits + meaning[1]), meaning[2])


@lru_cache(maxsize=1024)
def _meaning_of_signs(before: str, after: str, unit: str | None) -> tuple[str, str, str] | None:
    """The sign, exponent and unit that they give to any digits."""
    one = parse_number(f"{before}1{after}", ".", unit)
    return one and ("-" * (one.amount < 0), f"e{round(log10(abs(one.amount)))}", one.unit)


def parse_number(text: str, decimal: str, unit: str | None) -> Value | None:
    """The whole grammar, of which `read_number` skips most for the usual cell."""
    if len(text) > _LONGEST:
        return None
    text = text.translate(_PLAIN_SIGNS).strip()
    if not (found := _NUMBERS[decimal].fullmatch(text)):
        return _mixed_fraction(text)
    if not _is_well_formed(found):
        return None
    power, spelt = _power_and_unit(found, unit)
    digits = "".join(filter(str.isdecimal, found["whole"]))
    amount = float(f"{digits or 0}.{found['fraction'] or 0}e{int(found['exponent'] or 0) + power}")
    is_negative = bool(found["close"]) or "-" in (found["sign"], found["inner"])
    return Value(-amount if is_negative else amount, spelt) if isfinite(amount) else None


def _is_well_formed(found: re.Match[str]) -> bool:
    is_opened = bool(found["open"]) or found["inner"] == "("
    signs = [found["open"], found["sign"], found["inner"], found["close"] == "-"]
    is_phone = found["sign"] == "+" and found[0][1:].replace(" ", "").isdecimal()
    after = found["after"] or ""
    is_a_name = len(after) > 3 and after.istitle() and not dimension(standard_unit(after))
    return (
        is_opened == (found["close"] == ")")
        and sum(map(bool, signs)) <= 1
        and not (is_phone and len(found["whole"]) > _LONGEST_SIGNED_CODE)
        and not _DECADE.fullmatch(found[0])
        and not is_a_name  # "12 Broadway"
    )


def _power_and_unit(found: re.Match[str], column_unit: str | None) -> tuple[int, str]:
    letter, after = found["multiplier"] or "", found["after"] or ""
    unit = standard_unit(found["before"] or after)
    if found["before"] and after and standard_unit(after) != unit:
        unit += standard_unit(after)  # "$5/kg"
    if found["per"]:
        unit += f"/{found['per'].split()[-1]}"
    if letter.lower() in ("m", "b", "t") and not unit:
        measure, measured = standard_unit(letter), dimension(column_unit or "")
        if letter == "m" and measured == "time":
            return 0, "min"
        is_counted = letter.isupper() or (column_unit is not None and not measured)
        if measured == dimension(measure) or not is_counted:
            return 0, measure
    return _POWERS.get(letter.lower(), 0), unit


def _mixed_fraction(text: str) -> Value | None:
    if not (found := _FRACTION.fullmatch(text)) or int(found[3]) >= int(found[4]):
        return None
    amount = int(found[2]) + int(found[3]) / int(found[4])
    return Value(-amount if found[1] else amount)
