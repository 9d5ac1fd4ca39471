"""The user's `lru_cache` functions. One that holds random values must not outlast a trial."""

from collections.abc import Iterable
from typing import Any


class Caches:
    """Each counts as pure until a trial that filled it goes otherwise when it is played again."""

    def __init__(self, caches: Iterable[Any]) -> None:
        self.random: list[Any] = []
        self.needs_load = False  # to get back what a random one held at first
        self._misses = {cache: cache.cache_info().misses for cache in caches}
        self._were_filled = {cache for cache in self._misses if cache.cache_info().currsize}

    def __bool__(self) -> bool:
        return bool(self._misses or self.random)

    def newly_filled(self) -> list[Any]:
        """The caches that count as pure, and have grown since the last call."""
        filled = []
        for cache, before in self._misses.items():
            if (misses := cache.cache_info().misses) != before:
                self._misses[cache] = misses
                filled.append(cache)
        return filled

    def distrust(self, caches: list[Any]) -> None:
        self.random += caches
        self.needs_load |= not self._were_filled.isdisjoint(caches)
        self._misses = {cache: n for cache, n in self._misses.items() if cache not in caches}

    def empty(self) -> None:
        for cache in self.random:
            if cache not in self._were_filled:
                cache.cache_clear()
