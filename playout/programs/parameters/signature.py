"""Read an experiment's parameters from its signature."""

import collections.abc
import contextlib
import enum
import inspect
import re
import sys
import types
import typing
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from playout.contract import parameters
from playout.contract.parameters import Parameter
from playout.programs.parameters import packing
from playout.programs.parameters.readers import ACCEPTS, MAX_LIST, Family, Reader, depth_of
from playout.programs.reach.anatomy import package

_EMPTY = inspect.Parameter.empty
_SCALARS = (bool, int, float)
_LISTS = (list, tuple, collections.abc.Sequence)
_STREAM = re.compile(r"\b(Rng|Generator|RandomState|Random)\b")


def _namespace(function: Any) -> dict[str, Any]:
    function = getattr(function, "func", function)  # inside a functools.partial
    return getattr(inspect.unwrap(function), "__globals__", {})


def hints_of(owner: Any, function: Any) -> dict[str, Any]:
    """The annotations of a function or class. One in a string that fails is left out.

    Strings are read in the scope of `function`, so they may name a class that is local to it.
    """
    scope = vars(sys.modules["playout"]) | _namespace(function)
    with contextlib.suppress(TypeError, ValueError):  # it has no closure, or an unfilled one
        scope |= inspect.getclosurevars(function).nonlocals
    hints = {}
    for name, annotation in getattr(getattr(owner, "func", owner), "__annotations__", {}).items():
        text = getattr(annotation, "__forward_arg__", annotation)
        with contextlib.suppress(Exception):  # Python itself never evaluates these
            hints[name] = eval(text, scope) if isinstance(text, str) else text
    return hints


def takes_stream(function: Any, given: Collection[str]) -> bool:
    """Whether the first argument is the trial's stream. `given` are the names that have values."""
    first = next(iter(inspect.signature(function).parameters.values()), None)
    if first is None or first.kind in (first.VAR_POSITIONAL, first.VAR_KEYWORD):
        return False
    hint = hints_of(function, function).get(first.name, _EMPTY)
    is_container = typing.get_origin(hint) not in (None, typing.Union, types.UnionType)
    if first.name == "rng" or (not is_container and _STREAM.search(f"{first.annotation} {hint}")):
        return True
    return hint in (_EMPTY, Any, object) and first.default is _EMPTY and first.name not in given


def parameters_of(function: Any, given: Collection[str]) -> list[Parameter]:
    """A function's parameters, without the stream, `*args` and `**kwargs`."""
    has_stream, hints = takes_stream(function, given), hints_of(function, function)
    namespace = _namespace(function)
    return [
        _parameter(each.name, each.default, hints.get(each.name, _EMPTY), namespace, has_stream)
        for each in list(inspect.signature(function).parameters.values())[has_stream:]
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def parameter_for(
    name: str, default: Any, annotation: Any, namespace: Mapping[str, Any]
) -> Parameter:
    """One parameter. `inspect.Parameter.empty` stands for no default or no annotation.

    Names of functions and variables that are given for it are looked up in `namespace`.
    """
    return _parameter(name, default, annotation, namespace, as_floats=False)


def _parameter(
    name: str, default: Any, annotation: Any, namespace: Mapping[str, Any], as_floats: bool
) -> Parameter:
    options = _options(annotation)
    kinds = [kind for kind in options if kind is not types.NoneType]
    is_inferred = annotation is _EMPTY and default is not _EMPTY and default is not None
    declared = kinds[0] if len(kinds) == 1 else None
    hint = _type_of(default) if is_inferred else declared
    if hint in (_EMPTY, Any, object):
        hint = None
    kind: Any = typing.get_origin(hint) or hint
    typed = _typed(name, hint, default, is_inferred)
    family = _family(kind, typed, default)
    if set(kinds) == {int, float}:
        family, typed = "scalar", parameters.number(name)
    is_optional = default is None or types.NoneType in options or family == "any"
    depth = max(_annotated_depth(hint), depth_of(default))
    reader = Reader(name, family, kind, typed, depth, is_optional, default, namespace, as_floats)

    if typed is None:
        accepts = ", ".join(kind.__members__) if family == "enum" else ACCEPTS[family]
        typed = Parameter(name, "", None, accepts, str)
    elif family == "array":
        typed = replace(typed, accepts=ACCEPTS[family])
    accepts = typed.accepts + (", or None" if is_optional and family != "any" else "")
    return replace(typed, default=reader.checked_default, accepts=accepts, reader=reader)


def _options(annotation: Any) -> list[Any]:
    """The types of a union, or else the one type."""
    origin, inner = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Annotated, typing.Final):
        return _options(inner[0])
    if origin in (typing.Union, types.UnionType):
        return [option for each in inner for option in _options(each)]
    if type(alias := origin or annotation).__name__ == "TypeAliasType":
        return _options(alias.__value__)
    return [annotation]


def _type_of(default: Any) -> type:
    return type(default.item() if isinstance(default, np.generic) else default)


def _family(kind: Any, typed: Parameter | None, default: Any) -> Family:
    if typed and not typed.is_list:
        return "scalar"
    if isinstance(kind, enum.EnumType):
        return "enum"
    if packing.is_record(kind):
        return "record"
    if kind is np.ndarray:
        return "array"
    if kind in (*_LISTS, set, frozenset):
        return "list"
    if kind is collections.abc.Callable or (callable(default) and default is not _EMPTY):
        return "function"
    if not isinstance(kind, type):
        return "any"
    if package(kind) in ("pandas", "polars") and kind.__name__ in ("DataFrame", "Series"):
        return "frame"
    return "dict" if issubclass(kind, Mapping) else "any"


def _typed(name: str, hint: Any, default: Any, is_inferred: bool) -> Parameter | None:
    """The checks of a scalar, or of a flat list of scalars."""
    kind = typing.get_origin(hint) or hint
    if kind is np.ndarray:
        return parameters.list_of(parameters.real(name, "", None), MAX_LIST)
    if kind not in _LISTS:
        return _scalar(name, hint, is_inferred)
    seen = map(type, default) if isinstance(default, list | tuple) else ()
    items = set(typing.get_args(hint)) - {...} or set(seen)
    items = {float} if items == {int, float} else items
    item = _scalar(name, items.pop(), is_inferred) if len(items) == 1 else None
    return item and parameters.list_of(item, MAX_LIST)


def _scalar(name: str, kind: Any, is_inferred: bool) -> Parameter | None:
    if kind is bool:
        return parameters.boolean(name, "", None)
    if kind is int and is_inferred:
        return parameters.number(name)
    if kind is int:
        return parameters.whole(name, "", None, -(2**63), 2**63 - 1)
    if kind is float:
        return parameters.real(name, "", None)
    if kind is str:
        return Parameter(name, "", None, "text", str)
    choices = typing.get_args(kind)
    if typing.get_origin(kind) is Literal and {type(c) for c in choices} <= {*_SCALARS, str}:
        return replace(parameters.one_of(name, "", choices), default=None)
    return None


def _annotated_depth(hint: Any) -> int:
    if (typing.get_origin(hint) or hint) not in _LISTS:
        return 0
    return 1 + max(map(_annotated_depth, typing.get_args(hint)), default=0)
