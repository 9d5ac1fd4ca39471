"""The values that a function names, and the plain functions within Numba's."""

import inspect
import types
from collections.abc import Iterator
from typing import Any

from playout.programs.reach.mentions import MISSING, first_value, mentions


def plain(item: Any) -> Any:
    """The function inside a Numba dispatcher or a Playout experiment, or else the item itself."""
    inner = getattr(item, "py_func", None) if callable(item) else None
    return plain(inner) if inspect.isfunction(inner) else item


def references(function: types.FunctionType) -> Iterator[tuple[list[str], Any, int]]:
    """Each outside name that the function reads: its dotted path, its value and the line."""
    for mention in mentions(function.__code__).names:
        path, value = [mention.path[0]], first_value(function, mention)
        if value is MISSING or (mention.is_assigned and len(mention.path) == 1):
            continue
        yield path, value, mention.line
        for name in mention.path[1 : -1 if mention.is_assigned else None]:
            if not inspect.ismodule(value):
                break
            path, value = [*path, name], getattr(value, name, None)
            yield path, value, mention.line


def fixed_signatures(item: Any) -> list[Any]:
    """The signatures that the user gave to `njit`."""
    return [] if getattr(item, "_can_compile", True) else list(item.nopython_signatures)
