"""The test of what is the user's: all but Python, installed packages and Playout."""

import functools
import inspect
import os
import sys
import types
from pathlib import Path
from typing import Any

_HOMES = Path(os.__file__).parent, Path(__file__).parent.parent
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
_claimed: set[Path] = set()


def claim(package: Path) -> None:
    """Count a package as the user's, wherever it is installed, since they have named it."""
    if package not in _claimed:
        _claimed.add(package)
        _is_users_file.cache_clear()


def is_native(cls: type) -> bool:
    """Whether a class is written in C."""
    if cls.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) != _HEAP_TYPE:
        return True
    return inspect.isbuiltin(vars(cls).get("__new__"))


@functools.lru_cache(maxsize=4096)
def _is_users_file(filename: str) -> bool:
    path = Path(filename)
    if any(map(path.is_relative_to, _claimed)):
        return True
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return not (
        installed or filename.startswith("<frozen") or any(map(path.is_relative_to, _HOMES))
    )


def is_users(item: Any, home: str | None = None) -> bool:
    """Whether a file's name, a module, a function or a class is the user's.

    `home` is the file of the trial's function, which counts wherever it is installed.
    """
    if isinstance(item, str):
        return item == home or _is_users_file(item)
    if isinstance(item, types.ModuleType):
        names = vars(item)
        place = names.get("__file__") or next(iter(names.get("__path__", ())), None)
        return is_users(place, home) if place else names.get("__spec__") is None
    if isinstance(item, types.FunctionType):
        # What `dataclass` and `namedtuple` write differs between versions of Python.
        code, module = item.__code__, str(item.__globals__.get("__name__"))
        is_made = code.co_qualname.startswith("__create_fn__") or module.startswith("namedtuple_")
        return is_users(code.co_filename, home) and not is_made
    if not isinstance(item, type) or is_native(item):
        return False
    owner = sys.modules.get(item.__module__)
    # A class made by `exec` or by a factory claims one of these modules.
    is_made = item.__module__ in ("builtins", "types", "abc") and not hasattr(owner, item.__name__)
    return owner is None or is_users(owner, home) or is_made
