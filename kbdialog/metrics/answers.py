"""Judge one reply as right, declined or wrong, by its result and by the cells that it cites."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import isclose
from typing import Any, Literal

from ..kb.text import value_key
from ..kb.values.numbers import read_number

Verdict = Literal["right", "declined", "wrong"]
Reply = Mapping[str, Any]
VERDICTS = ("right", "declined", "wrong")
_MOST_SURPLUS_COLUMNS = 3  # or a whole row would pass for the answer to any look-up
_OVERVIEW = 5  # cells of a row, from which a question is taken to want all of it


def shares(verdicts: Iterable[str]) -> dict[str, float]:
    counts = Counter(verdicts)
    found = {name: round(100 * counts[name] / max(counts.total(), 1), 1) for name in VERDICTS}
    return found | {"messages": counts.total()}


def judge(turn: Mapping[str, Any], reply: Reply) -> Verdict:
    """`turn["expect"]` is a status, "none", or a kind of `turn["answer"]`: "rows", "values",
    "count", "yes" or "no". A question back is declined, unless it is what was expected."""
    expected, status, result = turn["expect"], reply["status"], reply["result"]
    if not _has_true_citations(reply):
        return "wrong"
    if status in ("decline", "clarify", "chat"):
        return "right" if status == expected else "declined"
    if status == "no_match" or (expected != "count" and _is_count(reply, 0)):
        if expected == "none" or (expected == "count" and turn["answer"] == 0):
            return "right"
        return "declined" if expected == "decline" else "wrong"  # an honest "there is none"
    if expected in ("decline", "clarify", "chat", "none"):
        return "wrong"
    if expected == "count":
        is_listed = result["total"] == turn["answer"] and not reply["query"].get("select")
        is_listed = is_listed and _is_cited(turn["answer"], reply)
        return "right" if is_listed or _is_count(reply, turn["answer"]) else "wrong"
    if turn.get("or_count") and _is_count(reply, len(turn["answer"])):
        return "right"
    is_denied = reply["text"].startswith({"yes": "No.", "no": "Yes."}.get(expected, ()))
    return "right" if _has_rows(turn, reply) and not is_denied else "wrong"


def _has_true_citations(reply: Reply) -> bool:
    """A tag is quoted from within its cell, and anything else whole."""
    for citation in (each for each in reply["citations"] if each["source"] == "table"):
        quoted = reply["text"][citation["start"] : citation["end"]]
        cell = reply["rows"][citation["row"]][citation["column"]]
        if quoted != cell and quoted not in (tag.strip(' "[]') for tag in _split(cell)):
            return False
    return True


def _split(cell: str) -> list[str]:
    return cell.replace(";", ",").replace("|", ",").split(",")


def _is_count(reply: Reply, count: int) -> bool:
    totals = [term.get("aggregate") for term in reply["query"].get("select", ())]
    is_counted = totals in (["count"], ["distinct_count"], ["sum"])
    return (
        is_counted
        and reply["result"]["rows"] == [[count]]
        and (not count or _is_cited(count, reply))
    )


def _has_rows(turn: Mapping[str, Any], reply: Reply) -> bool:
    """An expected row starts with what names it. A reply may name that same row otherwise."""
    expected, found = turn["answer"], dict(enumerate(reply["result"]["rows"]))
    if not len(expected) == len(found) == reply["result"]["total"]:
        return False

    def fits(place: int, wanted: Sequence[Any]) -> bool:
        if _holds(found[place], wanted, reply):
            return True
        is_record = turn["expect"] != "values" and not reply["query"].get("group")
        record = reply["rows"][place] if is_record and place < len(reply["rows"]) else {}
        is_shown = any(citation["row"] == place for citation in reply["citations"])
        is_named = is_shown and any(_is_same(wanted[0], cell) for cell in record.values())
        return is_named and _holds(found[place], wanted[1:], reply)

    for wanted in expected:
        places = list(found)[: 1 if turn.get("ordered") else None]
        if (place := next((place for place in places if fits(place, wanted)), None)) is None:
            return False
        del found[place]
    return True


def _holds(row: Sequence[Any], wanted: Sequence[Any], reply: Reply) -> bool:
    is_padded = len(row) > len(wanted) + _MOST_SURPLUS_COLUMNS and len(wanted) < _OVERVIEW
    rest = list(row[: len(wanted)] if is_padded else row)  # then only its names count
    for cell in wanted:
        if (place := next((n for n, own in enumerate(rest) if _is_same(cell, own)), None)) is None:
            return False
        del rest[place]
    return all(_is_cited(cell, reply) for cell in wanted if cell not in ("", None))


def _is_same(wanted: Any, found: Any) -> bool:
    """A number compares by value, to two decimals. Text must be the cell."""
    if isinstance(wanted, int | float):
        number = read_number(found) if isinstance(found, str) else None
        amount = number.amount if number else found
        return isinstance(amount, int | float) and isclose(wanted, amount, abs_tol=0.0051)
    return value_key(str(wanted or "")) == value_key(str("" if found is None else found))


def _is_cited(wanted: Any, reply: Reply) -> bool:
    """The text words a period in its own way, such as "March 2025" for 2025-03."""
    is_period = any(term.get("period") for term in reply["query"].get("group", ()))
    if is_period and isinstance(wanted, str):
        return True
    quoted = (reply["text"][each["start"] : each["end"]] for each in reply["citations"])
    return any(_is_same(wanted, text) for text in quoted)
