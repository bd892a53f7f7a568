"""What an engine keeps for all of its callers, within a limit on its size."""

from collections.abc import Callable, Hashable
from threading import Condition
from typing import Any, TypeVar

import pandas as pd
from cachetools import LRUCache, cached

T = TypeVar("T")


class Memory:
    """An LRU cache of `limit` bytes. Whatever their sizes, it has room for `fewest` to `most` values."""

    def __init__(self, limit: int, fewest: int, most: int) -> None:
        def weight(value: Any) -> int:
            return min(max(_size(value), limit // most), limit // fewest)

        self._values: LRUCache[Hashable, Any] = LRUCache(limit, weight)
        self._lock = Condition()
        self._keep = cached(self._values, key=lambda key, _: key, condition=self._lock)(lambda _, make: make())

    def keep(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return the value of this key, which is made if need be. Of those who ask together, one does the work."""
        value: T = self._keep(key, make)
        return value

    def get(self, key: Hashable) -> Any:
        with self._lock:
            return self._values.get(key)

    def put(self, key: Hashable, value: Any) -> None:
        with self._lock:
            self._values[key] = value


def _size(value: Any) -> int:
    if isinstance(value, tuple):
        return sum(map(_size, value))
    return int(value.memory_usage().sum() if isinstance(value, pd.DataFrame) else getattr(value, "nbytes", 0))
