"""Put stand-ins in the place of functions, under every name that a module has for them."""

import contextlib
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

Pairs = Iterable[tuple[Any, Any]]  # each original with its stand-in

# Python's import system calls these, and must not notice.
_LEFT_ALONE = frozenset({"posix", "nt", "_io"})


def swap(pairs: Pairs) -> None:
    """Replace the first of each pair by the second, also where `from x import y` has put it."""
    stand_ins = {id(original): stand_in for original, stand_in in pairs}
    originals = set(stand_ins)
    for module_name, module in list(sys.modules.items()):
        if module_name in _LEFT_ALONE or not isinstance(module, types.ModuleType):
            continue
        names = object.__getattribute__(module, "__dict__")  # which wakes no lazy module
        if not originals.isdisjoint(map(id, list(names.values()))):
            names.update(
                {n: stand_ins[id(v)] for n, v in list(names.items()) if id(v) in originals}
            )


@contextlib.contextmanager
def swapped(pairs: Pairs) -> Iterator[None]:
    pairs = list(pairs)
    swap(pairs)
    try:
        yield
    finally:
        swap((stand_in, original) for original, stand_in in pairs)


@contextlib.contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Change one attribute for a while."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
