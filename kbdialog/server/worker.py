"""One thread for the model, behind a short queue."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import HTTPException

MAX_WAITING, MAX_WAIT_SECONDS = 64, 30.0
T = TypeVar("T")


class Worker:
    """More threads would only contend for the interpreter. To serve more, run more copies."""

    def __init__(self, max_waiting: int = MAX_WAITING, max_wait: float = MAX_WAIT_SECONDS) -> None:
        self._thread = ThreadPoolExecutor(1, "model")
        self._max_waiting, self._max_wait = max_waiting, max_wait
        self._jobs = 0  # only the event loop counts them

    async def run(self, job: Callable[[], T]) -> T:
        if self._jobs > self._max_waiting:
            raise _overloaded()
        self._jobs += 1
        queued = self._thread.submit(job)
        try:
            done = asyncio.wrap_future(queued)
            await asyncio.wait([done], timeout=self._max_wait)
            if queued.cancel():  # which a job that has started refuses
                raise _overloaded()
            return await done
        finally:
            self._jobs -= 1


def _overloaded() -> HTTPException:
    return HTTPException(503, "Too many requests are waiting. Try again.", {"Retry-After": "1"})
