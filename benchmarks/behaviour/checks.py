"""Whether a reply does what a case of the behaviour suite expects.

The table is searched here by a plain scan, so that no fault of the package can hide in its check.
"""

import operator
import re

MOST_LISTED = 10
_OPERATORS = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_DENIAL = re.compile(r"\b(no|not|nothing|none|cannot)\b", re.IGNORECASE)


def is_right(case: dict, replies: list[dict], table: list[dict]) -> bool:
    """`replies` answer the case's messages in turn. The last one is judged."""
    kind, expect, reply = case["kind"], case["expect"], replies[-1]
    earlier = [row for each in replies[:-1] for row in each["rows"]]
    matches = [row for row in table if all(_meets(row, *term) for term in expect.get("where", []))]
    if kind in ("no_match", "unknown_name", "off_topic"):
        return _declines(reply)
    if "where" not in expect and "order" not in expect:
        return _describes(reply, _subject(expect, replies, table), expect.get("columns", []))

    counts = [_cited(reply, c) for c in reply["citations"] if c["source"] == "count"]
    if any(count != str(len(matches)) for count in counts):
        return False
    if kind == "another":
        matches = [row for row in matches if row not in earlier]
    if not matches:
        return _declines(reply)
    if any(row not in matches for row in reply["rows"]):
        return False
    if kind == "count":
        return bool(counts)
    if kind == "list":
        return len(reply["rows"]) == min(len(matches), MOST_LISTED)
    if "order" in expect:
        column, end = expect["order"]
        best = {"min": min, "max": max}[end](_amount(row[column]) for row in matches if row[column])
        return len(reply["rows"]) == 1 and _amount(reply["rows"][0][column] or "nan") == best
    return bool(reply["rows"])


def _subject(expect: dict, replies: list[dict], table: list[dict]) -> dict | None:
    """The row that the user named, pointed at in the last reply, or went on asking about."""
    if "row" in expect:
        return next(row for row in table if next(iter(row.values())) == expect["row"])
    shown, position = replies[-2]["rows"], expect.get("position")
    if position is None:
        return shown[0] if len(shown) == 1 else None
    return shown[position - (position > 0)] if len(shown) >= abs(position) else None


def _describes(reply: dict, row: dict | None, columns: list[str]) -> bool:
    """Each cell asked for, under its own header, and one more at most. A gap is admitted."""
    if reply["rows"] != [row]:
        return False
    key, text = next(iter(reply["rows"][0])), reply["text"]
    cells = {c["column"]: c for c in reply["citations"] if c["source"] == "table"}
    cells.pop(key, None)
    for column, citation in cells.items():
        before = text[: citation["start"]].lower()
        if not re.search(rf"{re.escape(column.lower())}( \w+){{1,2}} $", before):
            return False
    for column in columns:
        is_admitted = f"no {column.lower()}" in text.lower()
        if not (column in cells if reply["rows"][0][column] else is_admitted):
            return False
    return not columns or len(cells.keys() - set(columns)) <= 1


def _declines(reply: dict) -> bool:
    return not reply["rows"] and bool(_DENIAL.search(reply["text"].split("(")[0]))


def _cited(reply: dict, citation: dict) -> str:
    return reply["text"][citation["start"] : citation["end"]]


def _meets(row: dict, column: str, sign: str, value: str) -> bool:
    cell = row[column]
    if not re.fullmatch(r"[$£]?[\d,.:]+", cell):
        return sign == "=" and cell.lower() == value.lower()
    return _OPERATORS[sign](_amount(cell), _amount(value))


def _amount(text: str) -> float:
    hours, _, minutes = re.sub("[$£,]", "", text).partition(":")
    return float(hours) + float(minutes or 0) / 60
