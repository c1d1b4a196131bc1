"""A reply in the shapes of OpenAI's chat API."""

import json
import time
from collections.abc import Mapping
from typing import Any
from uuid import uuid4

MODEL_NAME = "kbdialog"
_STARTED = int(time.time())


def model_list() -> dict[str, Any]:
    model = {"id": MODEL_NAME, "object": "model", "created": _STARTED, "owned_by": MODEL_NAME}
    return {"object": "list", "data": [model]}


def completion(reply: Mapping[str, Any]) -> dict[str, Any]:
    choice = _choice("stop", message={"role": "assistant", "content": reply["text"]})
    return _heading("chat.completion") | choice | {"kbdialog": reply}


def completion_events(reply: Mapping[str, Any]) -> str:
    """The reply is whole before any of it is sent, so its text is one chunk."""
    heading = _heading("chat.completion.chunk")
    chunks = [
        heading | _choice(None, delta={"role": "assistant", "content": reply["text"]}),
        heading | _choice("stop", delta={}) | {"kbdialog": reply},
    ]
    return "".join(f"data: {data}\n\n" for data in (*map(json.dumps, chunks), "[DONE]"))


def _heading(kind: str) -> dict[str, Any]:
    name = f"chatcmpl-{uuid4().hex}"
    return {"id": name, "object": kind, "created": int(time.time()), "model": MODEL_NAME}


def _choice(finish_reason: str | None, **content: Any) -> dict[str, Any]:
    return {"choices": [{"index": 0, "finish_reason": finish_reason, **content}]}
