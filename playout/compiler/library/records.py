"""`functools` and `dataclasses`, as a trial calls them."""

import functools
from typing import Any

from playout.compiler.kinds import BOOL, FLOAT, INT, LIST, NONE, STR
from playout.compiler.library.primitives import hand_over, has_kind, refuse
from playout.compiler.library.registry import helper, inlined, replaces
from playout.compiler.reasons import TYPE

replaces(functools.wraps)(lambda wrapped: lambda wrapper: wrapper)


@replaces(functools.cache)
def cache(function: Any) -> Any:
    known: dict[Any, Any] = {}

    def cached(*arguments: Any) -> Any:
        if arguments not in known:
            known[arguments] = function(*arguments)
        return known[arguments]

    return cached


@replaces(functools.lru_cache)
@inlined
def lru_cache(maxsize: Any = 128) -> Any:
    """One that forgets would call its function again."""
    return cache if maxsize is None else refuse("in a function, lru_cache needs maxsize=None")


@helper
def field_copy(value: Any) -> Any:
    """Copy a field's value as `asdict` does."""
    if has_kind(value, LIST):
        return [field_copy(each) for each in value]
    return value if has_kind(value, INT, FLOAT, BOOL, STR, NONE) else hand_over(TYPE)
