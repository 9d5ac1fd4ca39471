"""Sums, extremes and other summaries of arrays, whole or along an axis.

The order in which floats are added decides their last bits. NumPy adds pairwise along the axis
whose items lie closest, and one row after another along any other.
"""

from typing import Any

import numpy as np

from playout.compiler import borrowed
from playout.compiler.kinds import INT, NUMPY_SCALAR
from playout.compiler.library.numpy_primitives import (
    array,
    as_array,
    dimensions,
    dtype_of,
    scalar,
)
from playout.compiler.library.primitives import as_kind, hand_over, has_kind, in_interpreter
from playout.compiler.library.registry import inlined, replaces
from playout.compiler.reasons import ERROR
from playout.compiler.runtime import arrays, ordering, sequences, ufuncs, views
from playout.compiler.runtime.arrays import size_of
from playout.compiler.runtime.dtypes import FLAG, FLOAT64, INT64, is_float_dtype
from playout.compiler.runtime.native import UFUNCS
from playout.compiler.runtime.ufuncs import ADD, MULTIPLY

_MAXIMUM, _MINIMUM = UFUNCS[np.maximum], UFUNCS[np.minimum]
_BUFFERED = 8192  # items that NumPy casts at a time


def flat(given: Any) -> Any:
    """Give the items row by row. It is a view where NumPy's `ravel` gives one."""
    a = as_array(given)
    dense = a if arrays.is_dense(a, False) else arrays.copy_of(a, dtype_of(a), False)
    return a if dense is a and dimensions(a) == 1 else array(views.reshaped(dense, (size_of(a),)))


def has_64_bits(a: Any) -> Any:
    return (dtype_of(a) == INT64) | (dtype_of(a) == FLOAT64)


def _whole(ufunc: int, name: str, a: Any) -> Any:
    if dtype_of(a) == FLAG and ufunc == ADD:
        return scalar(views.count_true(a), INT64)
    if dimensions(a) == 1:
        items = a
    elif arrays.is_dense(a, True):
        items = arrays.flat_vector(a.T)
    elif arrays.is_dense(a, False) or not is_float_dtype(dtype_of(a)):
        items = arrays.flat_vector(a)
    else:
        return as_kind(NUMPY_SCALAR, in_interpreter(borrowed.reduced, name, a, None))
    return as_kind(NUMPY_SCALAR, ufuncs.reduced(ufunc, items))


def _is_plain_axis(a: Any, axis: Any) -> Any:
    return has_kind(axis, INT) and dimensions(a) <= 2 and arrays.has_long_axes(a)


def _along(ufunc: int, name: str, a: Any, axis: Any) -> Any:
    if not _is_plain_axis(a, axis):
        return in_interpreter(borrowed.reduced, name, a, axis)
    rows = views.swapped(a, axis, -1)
    return _whole(ufunc, name, a) if dimensions(a) == 1 else array(ufuncs.reduced_rows(ufunc, rows))


@inlined
def _reduced(ufunc: int, name: str, a: Any, axis: Any) -> Any:
    return (
        _whole(ufunc, name, as_array(a)) if axis is None else _along(ufunc, name, as_array(a), axis)
    )


@inlined
def _accumulated(ufunc: int, name: str, a: Any, axis: Any) -> Any:
    if axis is None:
        return array(ufuncs.accumulated(ufunc, arrays.flat_vector(a), 0))
    if dimensions(a) == 1 or (dimensions(a) == 2 and arrays.is_dense(a, False)):
        return array(ufuncs.accumulated(ufunc, a, views.checked_axis(axis, dimensions(a))))
    return array(in_interpreter(borrowed.reduced, name, a, axis))


def _mean(a: Any, axis: Any) -> Any:
    dtype = dtype_of(a)
    if dtype == FLAG and axis is None:
        return scalar(views.count_true(a), FLOAT64) / size_of(a)
    is_plain = dtype == FLOAT64 or (dtype < INT64 or (dtype == INT64 and size_of(a) <= _BUFFERED))
    if not is_plain or not size_of(a) or not (axis is None or has_kind(axis, INT)):
        return in_interpreter(borrowed.reduced, "mean", a, axis)
    floats = a if dtype == FLOAT64 else array(arrays.copy_of(a, FLOAT64, True))
    if axis is None:
        return scalar(_whole(ADD, "sum", floats), FLOAT64) / size_of(a)
    return _along(ADD, "sum", floats, axis) / a.shape[axis]


@inlined
def _first_extreme(name: str, a: Any, axis: Any) -> Any:
    if axis is None:
        items = arrays.flat_vector(a)
        return scalar(
            ordering.first_extreme(items, sequences.data(items), 0, name == "argmax"), INT64
        )
    if has_kind(axis, INT) and dimensions(a) == 2 and size_of(a):
        return array(ordering.first_extremes(views.swapped(a, axis, -1), name == "argmax"))
    return in_interpreter(borrowed.reduced, name, a, axis)


class Reductions:
    """The methods that reduce an array. They serve as functions too, of lists as well."""

    @replaces(np.sum)
    def sum(self: Any, axis: Any = None) -> Any:
        return _reduced(ADD, "sum", self, axis)

    @replaces(np.prod)
    def prod(self: Any, axis: Any = None) -> Any:
        return _reduced(MULTIPLY, "prod", self, axis)

    @replaces(np.max, np.amax)
    def max(self: Any, axis: Any = None) -> Any:
        return _reduced(_MAXIMUM, "max", self, axis)

    @replaces(np.min, np.amin)
    def min(self: Any, axis: Any = None) -> Any:
        return _reduced(_MINIMUM, "min", self, axis)

    @replaces(np.any)
    @inlined
    def any(self: Any, axis: Any = None) -> Any:
        if axis is None:
            return scalar(views.count_true(as_array(self)) > 0, FLAG)
        return _reduced(_MAXIMUM, "max", arrays.array_of(as_array(self), FLAG), axis)

    @replaces(np.all)
    @inlined
    def all(self: Any, axis: Any = None) -> Any:
        if axis is None:
            return scalar(views.count_true(a := as_array(self)) == size_of(a), FLAG)
        return _reduced(_MINIMUM, "min", arrays.array_of(as_array(self), FLAG), axis)

    @replaces(np.cumsum)
    def cumsum(self: Any, axis: Any = None) -> Any:
        return _accumulated(ADD, "cumsum", as_array(self), axis)

    @replaces(np.cumprod)
    def cumprod(self: Any, axis: Any = None) -> Any:
        return _accumulated(MULTIPLY, "cumprod", as_array(self), axis)

    @replaces(np.mean)
    def mean(self: Any, axis: Any = None) -> Any:
        return _mean(as_array(self), axis)

    @replaces(np.var)
    def var(self: Any, axis: Any = None, *, ddof: Any = 0) -> Any:
        a = as_array(self)
        if axis is not None or not has_64_bits(a) or dimensions(a) > 1:
            return in_interpreter(np.var, a, axis, ddof=ddof)
        deviations = a - a.mean()
        return (
            (deviations * deviations).sum() / (len(a) - ddof) if len(a) > ddof else hand_over(ERROR)
        )

    @replaces(np.std)
    def std(self: Any, axis: Any = None, *, ddof: Any = 0) -> Any:
        return np.sqrt(Reductions.var(self, axis, ddof=ddof))

    @replaces(np.argmax)
    def argmax(self: Any, axis: Any = None) -> Any:
        return _first_extreme("argmax", as_array(self), axis)

    @replaces(np.argmin)
    def argmin(self: Any, axis: Any = None) -> Any:
        return _first_extreme("argmin", as_array(self), axis)


replaces(np.ptp)(lambda a: np.subtract(np.max(a), np.min(a)))
replaces(np.count_nonzero)(
    lambda a, axis=None: (
        _count(views.count_true(as_array(a)))
        if axis is None
        else np.sum(array(arrays.array_of(as_array(a), FLAG)), axis)
    )
)
_COUNTS_AS_SCALAR = isinstance(np.count_nonzero([1]), np.generic)  # from NumPy 2.3


def _count(count: int) -> Any:
    return scalar(count, INT64) if _COUNTS_AS_SCALAR else count
