"""Amounts with their units, and the units that convert into one another."""

import re
from typing import NamedTuple


class Value(NamedTuple):
    amount: float
    unit: str = ""  # a currency, "%" or a measure; for a date and time, its UTC offset


class Measure(NamedTuple):
    symbol: str
    dimension: str
    size: float  # in its dimension's base unit


# Each unit's size, then its symbol and other spellings. "Pound" is left out: it is money too.
_UNITS = {
    "mass": {
        1e-3: "mg milligram",
        1: "g gr gram gramme",
        1e3: "kg kilo kilogram kilogramme",
        1e6: "t tonne",
        28.349523125: "oz ounce",
        453.59237: "lb",
    },
    "length": {
        1e-3: "mm millimetre millimeter",
        1e-2: "cm centimetre centimeter",
        1: "m metre meter",
        1e3: "km kilometre kilometer",
        0.0254: 'in inch inches "',
        0.3048: "ft foot feet",
        0.9144: "yd yard",
        1609.344: "mi mile",
    },
    "area": {1: "m2 sqm", 1e4: "ha hectare", 1e6: "km2", 0.09290304: "ft2 sqft", 4046.856: "acre"},
    "volume": {1e-3: "ml millilitre milliliter", 1e-2: "cl", 1: "l ltr litre liter"},
    "data": {
        1: "B byte",
        **{1000**power: f"{prefix}B" for power, prefix in enumerate("kMGT", 1)},
        **{1024**power: f"{prefix}iB" for power, prefix in enumerate("KMGT", 1)},
    },
    "power": {1: "W watt", 1e3: "kW", 1e6: "MW", 1e9: "GW"},
    "energy": {1: "Wh", 1e3: "kWh", 1e6: "MWh", 1e9: "GWh"},
    "time": {
        1e-3: "ms millisecond",
        1: "s sec second",
        60: "min minute",
        3600: "h hr hour",
        86_400: "d day",
        604_800: "wk week",
    },
}
MEASURES = {
    spelling.lower(): Measure(spellings.split()[0], dimension, size)
    for dimension, units in _UNITS.items()
    for size, spellings in units.items()
    for spelling in spellings.split()
}

CURRENCY_SIGN = "[$¢-¥֏؋৳฿៛₠-₿﷼]"
CURRENCY_CODES = frozenset(
    "AED ARS AUD BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR JPY KES KRW MXN "
    "MYR NGN NOK NZD PHP PKR PLN RON RUB SAR SEK SGD THB TRY TWD UAH USD VND ZAR".split()
)
_SIGNS = {
    **dict.fromkeys(("usd", "us$", "dollar"), "$"),
    **dict.fromkeys(("eur", "euro"), "€"),
    **dict.fromkeys(("percent", "pct"), "%"),
    **dict.fromkeys(("inr", "rs", "rupee"), "₹"),
    **dict.fromkeys(("st", "nd", "rd", "th"), ""),
    "gbp": "£",
    "jpy": "¥",
}


def standard_unit(spelling: str) -> str:
    """
    >>> [standard_unit(unit) for unit in ("Kgs.", "USD", "chf", "m²", "stars")]
    ['kg', '$', 'CHF', 'm2', 'star']
    """
    word = spelling.lower().replace("²", "2").replace(" ", "").rstrip(".")
    singular = word.removesuffix("s") if len(word) > 2 and not word.endswith("ss") else word
    for form in (word, singular):
        if form in _SIGNS:
            return _SIGNS[form]
        if form in MEASURES:
            return MEASURES[form].symbol
    return word.upper() if word.upper() in CURRENCY_CODES else singular


def dimension(unit: str) -> str | None:
    measure = MEASURES.get(unit.lower())
    return measure.dimension if measure else None


def is_money(unit: str) -> bool:
    return unit in CURRENCY_CODES or bool(re.search(CURRENCY_SIGN, unit))


def is_known(unit: str) -> bool:
    return unit == "%" or is_money(unit) or bool(dimension(unit))


def convert(value: Value, unit: str) -> float | None:
    """`value` counted in `unit`, or None if it measures something else. A bare amount fits any.

    >>> convert(Value(900, "g"), "kg"), convert(Value(9, "$"), "€")
    (0.9, None)
    """
    if value.unit in (unit, ""):
        return value.amount
    if dimension(unit) is None or dimension(unit) != dimension(value.unit):
        return None
    exact = value.amount * MEASURES[value.unit.lower()].size / MEASURES[unit.lower()].size
    return float(f"{exact:.14g}")  # so that 1.1 kg equals 1100 g
