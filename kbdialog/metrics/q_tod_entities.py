"""How Q-TOD reads entities out of a reply. Each data set has its own rules."""

import re
import string
from collections.abc import Callable, Iterable

from .entity_lists import EntityFile, typed_values

Extract = Callable[[str], set[str]]

_PUNCTUATION = re.compile(f"([{re.escape(string.punctuation)}])")
_SMD_UNITS = {"distance": " miles", "temperature": "f"}
_SMD_EXTRAS = [
    *("yoga", "tennis", "swimming", "football", "doctor", "optometrist", "dentist", "jill", "jack"),
    *("1st", "2nd", "3rd", *(f"{day}th" for day in range(4, 21))),
    *(" lab ", " hr "),
]
_COUNT_LEADS = [
    f"{lead}{only}"
    for lead in ("there are", "there is", "found", "have", "have about")
    for only in ("", " only")
]


def spaced(text: str) -> str:
    return " ".join(_PUNCTUATION.sub(r" \1 ", text.lower().replace("_", " ")).split())


def _outermost(values: Iterable[str]) -> Extract:
    """Keep each match that lies inside no longer one."""
    longest_first = sorted(dict.fromkeys(values), key=len, reverse=True)

    def extract(text: str) -> set[str]:
        kept: set[str] = set()
        for value in longest_first:
            if value in f" {text} " and not any(value in longer for longer in kept):
                kept.add(value)
        return kept

    return extract


def _camrest(entities: EntityFile) -> Extract:
    return _outermost(spaced(value) for _, value in typed_values(entities))


def _smd(entities: EntityFile) -> Extract:
    values = [value + _SMD_UNITS.get(kind, "") for kind, value in typed_values(entities)]
    extract = _outermost([*(value for value in values if value != "hr"), *_SMD_EXTRAS])

    def extract_normalised(text: str) -> set[str]:
        text = re.sub(r"(\d) ([ap]m)", r"\1\2", text)
        return extract(re.sub(r"(\d)-(\d+f)", r"\1f-\2", text))

    return extract_normalised


def _multiwoz(entities: EntityFile) -> Extract:
    kinds = {value: kind for kind, value in typed_values(entities)}
    # The published scorer leaves equal lengths in hash order, so "free parking" holds "free" on
    # some of its runs only. Here "park" always comes first, and blanks it.
    order = sorted(kinds, key=lambda v: (len(v) + 7 * (kinds[v] == "choice"), v), reverse=True)

    def extract(text: str) -> set[str]:
        text, kept = f" {text} ", set()
        for value in order:
            if value in text and _counts_in_multiwoz(value, kinds[value], text):
                kept.add(value)
                text = text.replace(value, " ")
        return kept

    return extract


def _counts_in_multiwoz(value: str, kind: str, text: str) -> bool:
    def is_before(*words: str) -> bool:
        return any(f"{value} {word}" in text for word in words)

    if value == "centre":
        return value in text.replace("cambridge towninfo centre", " ")
    if value == "free":
        return is_before("parking", "internet", "wifi")
    if kind != "choice":
        return True
    if value == "to":
        return False
    if value == "all":
        return is_before("of the", "expensive", "moderate", "cheap")
    if value == "many":
        return value in re.sub("how many|many (other types|food types|cuisines)", " ", text)
    return any(f"{lead} {value}" in text for lead in _COUNT_LEADS)


EXTRACTORS = {"camrest-condensed": _camrest, "smd": _smd, "multiwoz-condensed": _multiwoz}
