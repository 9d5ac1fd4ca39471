"""The user's `lru_cache` functions. One that holds random values must not outlast a trial."""

import gc
import operator
from collections.abc import Callable, Iterable
from typing import Any


def _gauge(cache: Any) -> Callable[[], int]:
    """Give a function whose value moves when a cache is added to. It is called for every trial."""
    if cache.cache_info().maxsize is None:  # then its table's length tells, and is quicker to read
        tables = [each for each in gc.get_referents(cache) if type(each) is dict]
        if len(tables := [each for each in tables if each is not vars(cache)]) == 1:
            return tables[0].__len__
    return lambda: int(cache.cache_info().misses)


class Caches:
    """Each counts as pure until a trial that filled it goes otherwise when it is played again."""

    def __init__(self, caches: Iterable[Any]) -> None:
        self.random: list[Any] = []
        self.needs_load = False  # to get back what a random one held at first
        self._watch(list(caches))
        self._were_filled = {cache for cache in self._pure if cache.cache_info().currsize}

    def _watch(self, pure: list[Any]) -> None:
        self._pure, self._gauges = pure, [*map(_gauge, pure)]
        self._levels = [*map(operator.call, self._gauges)]

    def __bool__(self) -> bool:
        return bool(self._pure or self.random)

    def newly_filled(self) -> list[Any]:
        """The caches that count as pure, and have grown since the last call."""
        before, self._levels = self._levels, [*map(operator.call, self._gauges)]
        if before == self._levels:
            return []
        levels = zip(self._pure, before, self._levels, strict=True)
        return [cache for cache, then, now in levels if then != now]

    def distrust(self, caches: list[Any]) -> None:
        self.random += caches
        self.needs_load |= not self._were_filled.isdisjoint(caches)
        self._watch([cache for cache in self._pure if cache not in caches])

    def empty(self) -> None:
        for cache in self.random:
            if cache not in self._were_filled:
                cache.cache_clear()
