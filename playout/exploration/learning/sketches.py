"""Describe any value as plain data, for the interpreter to tell what a bot is given."""

import enum
import inspect
import json
import random
from collections import deque
from collections.abc import Mapping, Set
from typing import Any, TypeAlias

import numpy as np

from playout.support.ownership import is_users

Sketch: TypeAlias = list[Any]  # one of the forms below, and then what it holds
PLAIN, NUMPY, MEMBER, ARRAY, SEQUENCE, SET, MAPPING, RECORD, HIDDEN, FOREIGN, HUGE = range(11)
MOST_VALUES = 1000  # in one argument


class _TooLarge(Exception):
    pass


def _is_hidden(value: Any) -> bool:
    """A generator or a function tells a bot nothing about the game."""
    generators = random.Random, np.random.Generator, np.random.RandomState
    is_ours = type(value).__module__.startswith("playout.")
    return isinstance(value, generators) or is_ours or callable(value) or inspect.ismodule(value)


def _fields(value: Any) -> dict[str, Any]:
    slots = (name for kind in type(value).__mro__ for name in getattr(kind, "__slots__", ()))
    names = getattr(value, "_fields", None) or [*getattr(value, "__dict__", ()), *slots]
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def _sketch(value: Any, outer: tuple[int, ...], met: list[Any]) -> Sketch:
    met.append(value)
    if len(met) > MOST_VALUES or len(outer) > 50:
        raise _TooLarge

    def inner(item: Any) -> Sketch:
        return _sketch(item, (*outer, id(value)), met)

    if isinstance(value, enum.Enum):
        return [MEMBER, value.name, type(value).__name__]
    if isinstance(value, np.generic) and isinstance(value.item(), int | float | str):
        return [NUMPY, value.item()]
    if value is None or isinstance(value, int | float | str):
        return [PLAIN, value]
    if id(value) in outer or _is_hidden(value):
        return [HIDDEN]
    if isinstance(value, np.ndarray):
        return [ARRAY, inner(value.tolist())]
    if isinstance(value, Mapping):
        return [MAPPING, *sorted(map(inner, value.items()), key=repr)]
    if isinstance(value, Set):
        return [SET, *sorted(map(inner, value), key=repr)]
    if isinstance(value, list | tuple | deque | range | bytes) and not hasattr(value, "_fields"):
        return [SEQUENCE, *map(inner, value)]
    if hasattr(value, "_fields") or is_users(type(value)) or hasattr(value, "__dataclass_fields__"):
        return [RECORD, {name: inner(item) for name, item in _fields(value).items()}]
    return [FOREIGN, type(value).__name__]


def sketch(value: Any) -> str:
    """Give the sketch of a value as JSON."""
    try:
        return json.dumps(_sketch(value, (), []))
    except _TooLarge:
        return json.dumps([HUGE])
