"""The types of a trial's results: as they are declared, and as they widen.

A field's type is bool, int, float or str, a `list` or `dict` of numbers, or NoneType while nothing
but None has been seen. Any field may be None in some trials.
"""

import collections.abc
import dataclasses
import enum
import functools
import types
import typing
from collections.abc import Mapping
from types import NoneType
from typing import Any, TypeAlias

import numpy as np

from playout.errors import PlayoutError

Shape: TypeAlias = dict[str, Any]  # each field's type

MAX_FIELDS = 2_000
UNKNOWN: Shape = {"value": NoneType}  # until a trial returns something
_NUMBERS = (NoneType, bool, int, float)  # each holds those before it
_NUMPY = {np.bool_: bool, np.integer: int, np.floating: float}
_WORDS = {None: "a number", list: "a list", dict: "a dict"}


def compound(container: type | None, item: Any) -> Any:
    """`list[item]`, `dict[str, item]`, or with no container the item itself."""
    if container is None:
        return item
    return types.GenericAlias(container, (str, item) if container is dict else item)


def split(kind: Any) -> tuple[Any, Any]:
    """A type's container, if it has one, and its item."""
    return typing.get_origin(kind), (kind, *typing.get_args(kind))[-1]


def field_type(annotation: Any) -> Any:
    """What an annotation says for sure. NoneType leaves it to the trials."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        origin, arguments = types.UnionType, tuple(map(type, arguments))
    if origin in (typing.Union, types.UnionType):
        options = [field_type(each) for each in arguments]
        return functools.reduce(lambda a, b: _wider(a, b) or NoneType, options)
    if isinstance(origin, type) and arguments and issubclass(origin, collections.abc.Collection):
        is_mapping = issubclass(origin, Mapping)
        item = field_type(arguments[-1] if is_mapping else arguments[0])
        return compound(dict if is_mapping else list, item) if item in _NUMBERS[1:] else NoneType
    if not isinstance(annotation, type):
        return NoneType
    if issubclass(annotation, enum.Enum | str):
        return str
    plain = next((v for k, v in _NUMPY.items() if issubclass(annotation, k)), annotation)
    return plain if plain in _NUMBERS else NoneType


def declared(
    annotation: Any, hints_of: collections.abc.Callable[[Any], Mapping[str, Any]]
) -> Shape:
    """The fields of a return type. It is empty if that does not name them."""
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        options = [each for each in typing.get_args(annotation) if each is not NoneType]
        annotation = options[0] if len(options) == 1 else annotation
    if dataclasses.is_dataclass(annotation):
        names = [field.name for field in dataclasses.fields(annotation)]
    elif typing.is_typeddict(annotation):
        names = list(annotation.__annotations__)
    else:
        names = list(getattr(annotation, "_fields", ()))
    if names:
        hints = hints_of(annotation)
        return {name: field_type(hints.get(name)) for name in names}
    origin, items = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is tuple and ... not in items:
        return {f"value_{number}": field_type(item) for number, item in enumerate(items)}
    kind = NoneType if origin in (dict, tuple) else field_type(annotation)
    return {} if kind is NoneType else {"value": kind}


def _wider(first: Any, second: Any) -> Any:
    """The type that holds both, or None. A label holds a number as its text."""
    if NoneType in (first, second):
        return second if first is NoneType else first
    (container, item), (other_container, other_item) = split(first), split(second)
    if container != other_container:
        return None
    return compound(container, max(item, other_item, key=(*_NUMBERS, str).index))


def joined(first: Shape, second: Shape) -> Shape:
    """The shape that holds the results of both."""
    if first == UNKNOWN:
        return second or first
    shape = first | second
    if len(shape) > MAX_FIELDS:
        raise PlayoutError(
            f"The results have over {MAX_FIELDS:,} fields, which is the limit. Return keys that "
            "come and go in a Counter."
        )
    for name in first.keys() & second.keys():
        shape[name] = _wider(first[name], second[name])
        if shape[name] is None:
            one, other = (_WORDS[split(each[name])[0]] for each in (first, second))
            raise PlayoutError(
                f"{name} is {one} in one trial and {other} in another. Return one kind, or None."
            )
    return shape
