"""Find the dtype and the dimensions of what NumPy's functions give, and read items by them.

NumPy itself tells the type of a result, when it is tried on small samples of the arguments' types.
Compiled code checks that it holds, so a type that depends on values can only cost a hand-over.
"""

import contextlib
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from playout.compiler import numpy_kinds
from playout.compiler.frontend.values import Constant, Items, Value
from playout.compiler.frontend.writer import CodeWriter
from playout.compiler.ir.ops import Operand
from playout.compiler.kinds import ANY, ARRAY, FLOAT, INT, LIST, NONE, NUMPY_SCALAR, SLICE
from playout.compiler.numpy_kinds import dtype_of, held_as, is_typed, ndim_of, typed
from playout.compiler.runtime import arrays, views
from playout.compiler.runtime.dtypes import DTYPES, FLAG, FLOAT64

_SAMPLES = {INT: 1, FLOAT: 1.0, NONE: None, SLICE: slice(None)}


class _Sizes(NamedTuple):
    """The sizes of some samples."""

    extent: int  # of each axis of an array
    length: int  # of a list


def _sample_of_kind(out: CodeWriter, kind: int, sizes: _Sizes) -> Any:
    if is_typed(kind):
        dtype, ndim, extent = DTYPES[dtype_of(kind)], ndim_of(kind), sizes.extent
        return np.eye(extent, dtype=dtype) if ndim == 2 else np.ones([extent] * ndim, dtype)[()]
    if kind == LIST and held_as(item := out.facts.item_type(kind)) in (INT, FLOAT):
        return [_sample_of_kind(out, item, sizes)] * sizes.length
    return _SAMPLES[kind]


def _sample(out: CodeWriter, value: Value, sizes: _Sizes) -> Any:
    """Raise `KeyError` if too little is known of the value."""
    match value:
        case Items(parts):
            return tuple(_sample(out, each, sizes) for each in parts)
        case Constant(tuple() as parts):
            return tuple(_sample(out, Constant(each), sizes) for each in parts)
        case Constant(bool() | str() | type() | np.dtype() as constant):
            return constant
        case Constant(int() as number):  # which may be a size or an index
            return max(-1, min(number, 1))
        case Constant(constant):
            return _sample_of_kind(out, out.round.objects.admit(constant), sizes)
    return _sample_of_kind(out, value.kind if isinstance(value, Operand) else ANY, sizes)


def _result_type(
    out: CodeWriter, function: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> int:
    """All samples that work must agree. An extent of 1 fits any new shape, and 2 an index."""
    found = set()
    for sizes in (_Sizes(extent, length) for extent in (1, 2) for length in range(3)):
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
            result = function(
                *(_sample(out, each, sizes) for each in arguments),
                **{name: _sample(out, each, sizes) for name, each in keywords.items()},
            )
            is_numpys = isinstance(result, np.generic) or (
                type(result) is np.ndarray and result.ndim
            )
            found.add(numpy_kinds.type_of(result) if is_numpys else ANY)
    return found.pop() if len(found) == 1 else ANY


def narrowed(
    out: CodeWriter,
    result: Value,
    function: Callable[..., Any],
    arguments: Sequence[Value],
    keywords: Mapping[str, Value],
) -> Value:
    """Give the result of a call the type that NumPy's own function gives for such arguments."""
    if not isinstance(result, Operand) or result.kind not in (ANY, ARRAY, NUMPY_SCALAR):
        return result
    if not is_typed(kind := _result_type(out, function, arguments, keywords)):
        return result
    return out.call(arrays.expect_type, result, dtype_of(kind), ndim_of(kind), kind=kind)


def scalar_at(out: CodeWriter, array: Operand, at: Value) -> Operand:
    """Read the item at a place of an array's buffer."""
    if not is_typed(array.kind):
        return out.call(arrays.scalar_at, array, at)
    dtype = dtype_of(array.kind)
    if dtype in (FLAG, FLOAT64):
        return out.call(
            arrays.flag_at if dtype == FLAG else arrays.float_at, at, kind=typed(dtype, 0)
        )
    return out.call(arrays.int_at, at, dtype, kind=typed(dtype, 0))


def item_of(out: CodeWriter, array: Operand, index: Value | int) -> Operand:
    """Index the first axis."""
    if not is_typed(array.kind):
        return out.call(views.item_of, array, index)
    at, ndim = out.call(views.place_of_item, array, index), ndim_of(array.kind)
    if ndim == 1:
        return scalar_at(out, array, at)
    return out.call(arrays.subarray, array, at, kind=typed(dtype_of(array.kind), ndim - 1))
