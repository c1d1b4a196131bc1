"""A cache that an object can hold and still be pickled."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class RecentResults(Generic[P, T]):
    """`lru_cache` around a bound method. A copy starts empty."""

    def __init__(self, method: Callable[P, T], size: int) -> None:
        self._method, self._size = method, size
        self._cached: Any = lru_cache(size)(method)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._cached(*args, **kwargs)

    def cache_clear(self) -> None:
        self._cached.cache_clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._method, self._size)
