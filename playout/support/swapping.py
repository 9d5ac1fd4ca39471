"""Put stand-ins in the place of functions, under every name that a module has for them."""

import contextlib
import functools
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

from playout.support.ownership import is_users

Pairs = Iterable[tuple[Any, Any]]  # each original with its stand-in

# Python's import system calls these, and must not notice.
_LEFT_ALONE = frozenset({"posix", "nt", "_io"})


@functools.lru_cache(maxsize=8)
def _free_of(originals: tuple[Any, ...]) -> dict[str, int]:
    """Give the libraries that have no name for these functions, each with how many names it has."""
    return {}


def _swap(pairs: Pairs, free: dict[str, int]) -> None:
    """A library that had none is looked through again only once it has gained a name."""
    stand_ins = {id(original): stand_in for original, stand_in in pairs}
    originals = set(stand_ins)
    for module_name, module in list(sys.modules.items()):
        if module_name in _LEFT_ALONE or not isinstance(module, types.ModuleType):
            continue
        names = object.__getattribute__(module, "__dict__")  # which wakes no lazy module
        if free.get(module_name) == len(names):
            continue
        if not originals.isdisjoint(map(id, list(names.values()))):
            free.pop(module_name, None)
            names.update(
                {n: stand_ins[id(v)] for n, v in list(names.items()) if id(v) in originals}
            )
        elif isinstance(file := names.get("__file__"), str) and not is_users(file):
            free[module_name] = len(names)


@contextlib.contextmanager
def swapped(pairs: Pairs) -> Iterator[None]:
    """Replace the first of each pair by the second, also where `from x import y` has put it."""
    pairs = list(pairs)
    free = _free_of(tuple(original for original, _ in pairs))
    _swap(pairs, free)
    try:
        yield
    finally:
        _swap(((stand_in, original) for original, stand_in in pairs), free)


@contextlib.contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Change one attribute for a while."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
