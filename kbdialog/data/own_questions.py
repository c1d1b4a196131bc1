"""A user's own questions, each with the answer that they expect."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import dropwhile, groupby
from pathlib import Path
from typing import Any

from ..engine.scope import Scope, scope_key
from ..engine.state import State
from ..errors import InputError
from ..kb.files.cells import cell_text
from ..kb.files.delimited import numbered_rows
from ..kb.files.text_files import json_lines
from .dialogues import parse_messages

STATUSES = {"(none)": "no_match", "(decline)": "decline", "(ask)": "clarify", "(chat)": "chat"}
_KEYS = {
    **dict.fromkeys(("question", "questions", "message"), "question"),
    **dict.fromkeys(("answer", "answers", "expected", "expected answer"), "answer"),
}


@dataclass(frozen=True)
class Question:
    """
    Args:
        answer: The values expected, or one of `STATUSES`. With none, it is asked but not scored.
        state, scope: Those with which a service was asked it.
    """

    line: int
    text: str
    answer: tuple[str, ...] = ()
    state: State | None = None
    scope: Scope = None

    @property
    def status(self) -> str:
        return STATUSES.get(" ".join(self.answer).lower(), "answer")


Conversation = list[Question]


def read_questions(path: Path) -> list[Conversation]:
    """Neighbouring questions with the same `conversation` follow one another."""
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json")
    try:
        records = list(_json_records(path) if is_json else _csv_records(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    runs = groupby(records, lambda each: cell_text(each[1].get("conversation")) or each[0])
    conversations = [[_question(path, *each) for each in run] for _, run in runs]
    if not any(question.answer for each in conversations for question in each):
        raise InputError(f"{path} has no question with an `answer`. Fill some in.")
    return conversations


def _key(header: str) -> str:
    name = header.strip().lower().replace("_", " ")
    return _KEYS.get(name, name)


def _json_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, record in json_lines(path, keeps_spelling=False):
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {line}, must be an object with a `question`.")
        yield line, {_key(name): value for name, value in record.items()}


def _csv_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    filled = (row for row in numbered_rows(path)[0] if any(row[1]))
    rows = list(dropwhile(lambda row: not {"question", "answer"} <= set(map(_key, row[1])), filled))
    if not rows:
        raise InputError(f"{path} needs a header with the columns `question` and `answer`.")
    keys = list(map(_key, rows[0][1]))
    for line, cells in rows[1:]:
        if any(cell for key, cell in zip(keys, cells, strict=False) if not key) or any(
            cells[len(keys) :]
        ):
            raise InputError(f"{path}, line {line}, has too many cells. Quote those with commas.")
        record: dict[str, Any] = dict(zip(keys, cells, strict=False))
        record["answer"] = re.split(r"[|\n]", record.get("answer", ""))
        yield line, {key: record.get(key) for key in ("question", "answer", "conversation")}


def _question(path: Path, line: int, record: Mapping[str, Any]) -> Question:
    text, given, state = (record.get(key) for key in ("question", "answer", "state"))
    values = given if isinstance(given, list) else [given]
    try:
        if not isinstance(text, str) or not text.strip():
            raise InputError("There is no `question`.")
        if any(isinstance(value, list | dict) for value in values):
            raise InputError("An `answer` is one value, or a flat list of them.")
        answer = tuple(filter(None, (cell_text(value).strip() for value in values)))
        if len(answer) == 1 and re.fullmatch(r"\([a-zA-Z ]+\)", answer[0]):
            _check_status(answer[0])
        scope_key(record.get("scope"))
        state = None if state is None else State.from_json(state)
        return Question(line, parse_messages(text)[0].content, answer, state, record.get("scope"))
    except InputError as error:
        raise InputError(f"{path}, line {line}: {error}") from error


def _check_status(answer: str) -> None:
    if answer.lower() not in STATUSES:
        raise InputError(f"An answer in brackets is one of {', '.join(STATUSES)}, not {answer}.")
