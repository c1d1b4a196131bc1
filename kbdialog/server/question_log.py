"""The questions that went unanswered, in the format that `--questions` reads."""

import json
import logging
import os
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from ..engine.scope import Scope, scope_key
from ..engine.state import State
from ..errors import InputError
from ..models.parser.conversation import since_last_state

SURE = 0.8
_MOST_LINES = 10  # of one conversation
logger = logging.getLogger(__name__)


class QuestionLog:
    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != ".jsonl":
            raise InputError(f"The log is JSON Lines, so give {path} the ending .jsonl.")
        self._path = path
        self._append("")

    def record(self, messages: Any, scope: Scope, reply: Mapping[str, Any]) -> None:
        """With what came before it, so that it can be asked again."""
        if reply["status"] in ("answer", "chat") and reply["confidence"] >= SURE:
            return
        state, said = since_last_state(messages)
        if not said[-1].strip():
            return
        shared = {"answer": None, "conversation": uuid4().hex}
        shared |= {"scope": dict(scope_key(scope))} if scope else {}  # type: ignore[dict-item]
        lines: list[dict[str, Any]] = [
            {"question": text, **shared} for text in said if text.strip()
        ]
        lines[0] |= {} if state == State() else {"state": state.to_json()}
        lines[-1] |= {"reply": reply["text"], "status": reply["status"]}
        lines[-1] |= {"confidence": reply["confidence"], "time": f"{datetime.now(UTC):%FT%TZ}"}
        try:
            self._append("".join(f"{json.dumps(line)}\n" for line in lines[-_MOST_LINES:]))
        except OSError as error:  # a full disk is no reason to withhold the reply
            logger.error("Cannot write to %s: %s", self._path, error)

    def _append(self, text: str) -> None:
        """In one write, so that copies can share the file. Only its owner may read it."""
        with open(self._path, "ab", 0, opener=lambda p, flags: os.open(p, flags, 0o600)) as file:
            file.write(text.encode())
