"""The kinds of a trial's results: as they are declared, and as they widen."""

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

from playout.contract.compounds import LABEL, Counts, Series
from playout.contract.kinds import BOOL, FLOAT, INT, NOTHING, SCALARS, Field, Result
from playout.errors import PlayoutError

Shape: TypeAlias = dict[str, Result]  # each field's kind. Any field may be None in some trials.

MAX_FIELDS = 2_000
UNKNOWN: Shape = {"value": NOTHING}  # until a trial returns something
_OF_NUMPY = {np.bool_: BOOL, np.integer: INT, np.floating: FLOAT}


def shape_of(fields: Mapping[str, Field]) -> Shape:
    return {name: field.kind for name, field in fields.items()}


def _annotated(annotation: Any) -> Result:
    """The kind that an annotation gives for sure. `NOTHING` leaves it to the trials."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        origin, arguments = types.UnionType, tuple(map(type, arguments))
    if origin in (typing.Union, types.UnionType):
        return functools.reduce(lambda a, b: a.wider(b) or NOTHING, map(_annotated, arguments))
    if isinstance(origin, type) and arguments and issubclass(origin, collections.abc.Collection):
        form = Counts if issubclass(origin, Mapping) else Series
        item = _annotated(arguments[-1] if form is Counts else arguments[0])
        return form(item) if item in SCALARS.values() else NOTHING
    if not isinstance(annotation, type):
        return NOTHING
    if issubclass(annotation, enum.Enum | str):
        return LABEL
    of_numpy = (kind for base, kind in _OF_NUMPY.items() if issubclass(annotation, base))
    return next(of_numpy, SCALARS.get(annotation, NOTHING))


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
        return {name: _annotated(hints.get(name)) for name in names}
    origin, items = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is tuple and ... not in items:
        return {f"value_{number}": _annotated(item) for number, item in enumerate(items)}
    kind = NOTHING if origin in (dict, tuple) else _annotated(annotation)
    return {} if kind == NOTHING else {"value": kind}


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
        if (wider := first[name].wider(second[name])) is None:
            raise PlayoutError(
                f"{name} is {first[name].words} in one trial and {second[name].words} in another. "
                "Return one kind, or None."
            )
        shape[name] = wider
    for name in {name.partition(":")[0] for name in shape if ":" in name} & shape.keys():
        if isinstance(shape[name], Counts):
            raise PlayoutError(
                f"{name} holds one kind of value in one trial, and several in another. Return a "
                "dataclass or a NamedTuple for it."
            )
    return shape
