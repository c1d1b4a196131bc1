"""Read a labelled message, such as `any under [$5](Price <)? => list`.

`written/notation.md` explains it. Written and simulated conversations both use it.
"""

import re
from collections.abc import Mapping, Sequence

from ..errors import InputError
from .frames import (
    ACTS,
    AGGREGATES,
    MISSING,
    OPERATORS,
    PERIODS,
    RANKS,
    REFERENCES,
    TESTS,
    TOP,
    Frame,
    Mention,
    Slot,
    Sort,
)

Headers = Mapping[str, Sequence[str]]  # by table
_MARK = re.compile(r"\[([^\[\]]+)\]\(((?:[^()]|\([^()]*\))+)\)")


def read_frame(line: str, headers: Headers, table: str | None = None) -> Frame:
    """`table` is the one under discussion.

    >>> frame = read_frame("any under [$5](Price <)? => count", {"shops": ["Price"]})
    >>> frame.message, frame.words(frame.mentions[0]), frame.mentions[0].operator
    ('any under $5?', '$5', '<')
    """
    marked, arrow, label = line.rpartition("=>")
    clauses = [clause.strip().partition(" ")[::2] for clause in label.split(";")]
    if not arrow or not marked.strip():
        raise InputError("A line is a message, `=>` and its clauses.")
    named = [rest for word, rest in clauses if word == "from"]
    table = named[0] if named else table if len(headers) > 1 else next(iter(headers))
    if table is not None and table not in headers:
        raise InputError(f"There is no table {table!r}.")
    reader = _Reader(headers, Frame("", request="same", table=table))
    for word, rest in clauses:
        reader.clause(word, rest.strip())
    reader.message(marked.strip())
    return reader.finished()


class _Reader:
    def __init__(self, headers: Headers, frame: Frame) -> None:
        self.headers, self.frame = headers, frame

    def _slot(self, name: str) -> Slot:
        own = self.frame.table or ""
        if name in ("", "*", "count") and name not in self.headers.get(own, ()):
            return Slot(own)
        for table, columns in self.headers.items():
            for column in columns:
                if name == f"{table}.{column}" or (name, table) == (column, own):
                    return Slot(table, column)
        if name not in self.headers:
            raise InputError(f"There is no column {name!r}.")
        return Slot(name)

    def _prefixed(self, text: str, words: Sequence[str | None]) -> tuple[Slot, str | None]:
        word, _, rest = text.partition(" ")
        is_header = text in self.headers.get(self.frame.table or "", ())
        return (
            (self._slot(rest), word)
            if word in words and not is_header
            else (self._slot(text), None)
        )

    def clause(self, word: str, rest: str) -> None:
        frame = self.frame
        if word in ACTS[1:]:
            frame.act = word
        elif word in ("keep", "widen"):
            frame.context = word
        elif word in ("it", "them") or re.fullmatch(r"#-?\d+", word):
            frame.refer = int(word[1:]) if word[0] == "#" else word
        elif word in ("list", "check"):
            frame.request = "check" if word == "check" else "new"
        elif word == "show":
            frame.select += [(self._slot(name.strip()), None) for name in rest.split(",")]
        elif word in AGGREGATES:
            frame.select.append((self._slot(rest), word))
        elif word == "by":
            frame.group.update([self._prefixed(rest, PERIODS)])
        elif word in ("asc", "desc"):
            frame.sort = Sort(*self._prefixed(rest, AGGREGATES), word == "desc")
        elif word in ("top", "nth"):
            frame.rank = int(rest) if word == "nth" and rest.isdecimal() else word
        elif word in TESTS:
            frame.tests[self._slot(rest)] = word
        elif word == "or":
            frame.is_either = True
        elif word != "from":
            raise InputError(f"There is no clause {word!r}.")

    def message(self, marked: str) -> None:
        frame, position = self.frame, 0
        for mark in _MARK.finditer(marked):
            frame.message += marked[position : mark.start()]
            name, _, operator = mark[2].rpartition(" ")
            name, operator = (name, operator) if operator in OPERATORS else (mark[2], "is")
            slot = {"top": TOP, "missing": MISSING}.get(name) or self._slot(name)
            start, frame.message = len(frame.message), frame.message + mark[1]
            frame.mentions.append(Mention(start, len(frame.message), slot, operator))
            position = mark.end()
        frame.message += marked[position:]

    def finished(self) -> Frame:
        frame = self.frame
        if frame.context == "fresh" and (frame.refer or "drop" in frame.tests.values()):
            frame.context = "keep"
        if frame.request == "same" and (frame.select or frame.context == "fresh"):
            frame.request = "new"
        if frame.act == "ask" and frame.context == "fresh" and frame.rank and not frame.sort:
            raise InputError("A ranking needs `asc` or `desc`.")
        if any(mention.slot == TOP for mention in frame.mentions):
            frame.rank = "top"
        if frame.rank not in RANKS or frame.refer not in REFERENCES:
            raise InputError("`nth` goes from 2 to 5, and `#` from 1 to 10, or -1.")
        if frame.act == "ask" and frame.table is None:
            raise InputError("With several tables, say `from` which.")
        return frame
