"""Judge a reply by an answer as its owner would type it: a few values, in any order."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from ..data.own_questions import Question
from ..kb.text import NO, YES, value_key
from ..kb.values.dates import read_date
from ..kb.values.numbers import read_number
from ..kb.values.times import read_time
from ..kb.values.units import Value, convert, dimension
from .answers import Reply, Verdict

_FLAGS = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)


def judge_answer(question: Question, reply: Reply) -> Verdict:
    expected, status = question.status, reply["status"]
    if status in ("decline", "clarify", "chat"):
        return "right" if status == expected else "declined"
    is_none = status == "no_match" or (_counts(reply) and reply["result"]["rows"] == [[0]])
    if expected != "answer":
        is_honest = is_none and expected == "decline"  # "there is none" misleads nobody
        return (
            "right" if is_none and expected == "no_match" else "declined" if is_honest else "wrong"
        )
    if is_none:
        return "right" if [value_key(v) for v in question.answer] in (["0"], ["no"]) else "wrong"
    return "right" if _gives(question.answer, reply) else "wrong"


def _counts(reply: Reply) -> bool:
    aggregates = [term.get("aggregate") for term in reply["query"].get("select", ())]
    return aggregates in (["count"], ["distinct_count"])


def _gives(answer: Sequence[str], reply: Reply) -> bool:
    result, query = reply["result"], reply["query"]
    flags = [_FLAGS.get(value_key(value)) for value in answer]
    if "verdicts" in result and None not in flags:
        return set(flags) == set(result["verdicts"])
    is_search = not any(map(query.get, ("select", "check", "top", "nth")))
    if is_search and list(map(value_key, answer)) in (["yes"], [str(result["total"])]):
        return True  # it says that there are some, and how many
    rows = [list(_with_full_names(row)) for row in result["rows"]]
    held = [{v for v in answer if any(is_same(v, cell) for cell in row)} for row in rows]
    return len(rows) == result["total"] and all(held) and set().union(*held) == set(answer)


def _with_full_names(row: Sequence[Any]) -> Iterator[Any]:
    yield from (cell for cell in row if cell not in (None, ""))
    for first, last in pairwise(row[:2]):
        if isinstance(first, str) and isinstance(last, str) and first[:1].isalpha():
            yield f"{first} {last}"


def is_same(typed: str, found: Any) -> bool:
    """
    >>> is_same("$1,250.50", 1250.5), is_same("4.2", 4.2349), is_same("4", 4.2)
    (True, True, False)
    >>> is_same("9am", "09:00"), is_same("3 March 2025", "2025-03-03"), is_same("007", "7")
    (True, True, False)
    """
    key, other = value_key(typed), value_key(str(found))
    if key == other or (key in _FLAGS and _FLAGS[key] == _FLAGS.get(other)):
        return True
    if isinstance(found, int | float):  # a total, which may have been rounded
        return any(abs(n.amount - found) <= _rounding(n.amount) for n in _numbers(typed))
    if _moments(typed) & _moments(found):
        return True
    return any(_is_same_amount(a, b) for a in _numbers(typed) for b in _numbers(found))


def _numbers(text: str) -> list[Value]:
    """With a decimal point if it can be so read, and otherwise a comma."""
    is_code = text[:1] == "0" and text[1:2].isdecimal()
    number = None if is_code else read_number(text, ".") or read_number(text, ",")
    return [number] if number else []


def _rounding(amount: float) -> float:
    return 0.051 if round(amount, 1) == amount != round(amount) else 0.0051


def _is_same_amount(typed: Value, cell: Value) -> bool:
    if typed.unit and cell.unit and typed.unit != cell.unit:
        return bool(dimension(cell.unit)) and convert(typed, cell.unit) == cell.amount
    return typed.amount == cell.amount


def _moments(text: str) -> set[tuple[str, float]]:
    read = [("date", read_date(text)), ("date", read_date(text, "MDY")), ("time", read_time(text))]
    return {(kind, value.amount) for kind, value in read if value}
