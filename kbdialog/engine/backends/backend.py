"""All that the engine asks of a place that holds rows."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from threading import Event, Timer
from typing import Any, Protocol

import numpy as np
from sqlalchemy import Dialect, Select

from ...errors import InputError
from ...kb.column import Column
from ...kb.knowledge_base import KnowledgeBase
from ..schema import Schema

Fetch = Callable[[Select[Any]], Sequence[Sequence[Any]]]


class SourceError(InputError):
    """The database could not be reached, or could not run a query."""


class TimeLimitError(SourceError):
    def __init__(self, seconds: float) -> None:
        super().__init__(
            f"The query was stopped after {seconds:g} seconds. Ask for less, add an index, or "
            "raise `timeout_seconds`."
        )


class Backend(Protocol):
    schema: Schema
    sample: KnowledgeBase  # all rows, or the first of each table. It ignores any scope.
    is_in_memory: bool  # the sample is whole
    dialect: Dialect  # for showing a statement

    def connect(self) -> AbstractContextManager[Fetch]:
        """One turn's connection. It is read-only, and each statement has the time limit."""

    def stamp(self) -> Hashable | None:
        """Changes whenever a row may have. None where the back end cannot tell."""

    def close(self) -> None: ...


@contextmanager
def time_limit(seconds: float, stop: Callable[[], Any]) -> Iterator[None]:
    is_late = Event()

    def expire() -> None:
        is_late.set()
        stop()

    timer = Timer(seconds, expire)
    timer.daemon = True
    timer.start()
    try:
        yield
    except Exception:
        if is_late.is_set():
            raise TimeLimitError(seconds) from None
        raise
    finally:
        timer.cancel()


def is_fine(column: Column) -> bool:
    if column.values is None:
        return False
    small = column.values[np.abs(column.values) < 1]
    return bool(np.any(np.abs(small.round(6) - small) > 1e-4 * np.abs(small)))
