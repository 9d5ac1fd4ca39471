"""NumPy's functions that make and rearrange arrays, and that are no method of one."""

import math
from typing import Any

import numpy as np

from playout.compiler.kinds import ARRAY, FLOAT, INT, LIST, RANGE, TUPLE
from playout.compiler.library.maths import real, whole
from playout.compiler.library.ndarray import copy, sorted_items, vector
from playout.compiler.library.numpy_primitives import (
    array,
    as_array,
    dimensions,
    dtype_code,
    dtype_of,
    scalar,
)
from playout.compiler.library.primitives import hand_over, has_kind, in_interpreter, plain
from playout.compiler.library.reductions import flat, has_64_bits
from playout.compiler.library.registry import inlined, replaces
from playout.compiler.reasons import ERROR, INEXACT, TYPE
from playout.compiler.runtime import arrays, scalars, sequences, ufuncs, views
from playout.compiler.runtime.arrays import OWN_DTYPE
from playout.compiler.runtime.dtypes import FLAG, FLOAT64, INT64, is_integer_dtype
from playout.compiler.runtime.numbers import finite

replaces(np.zeros)(
    lambda shape, dtype=None: _filled(arrays.new_array(shape, dtype_code(dtype, FLOAT64)), 0)
)
replaces(np.ones)(
    lambda shape, dtype=None: _filled(arrays.new_array(shape, dtype_code(dtype, FLOAT64)), 1)
)
replaces(np.empty)(np.zeros)  # any items will do
replaces(np.zeros_like, np.empty_like)(lambda a, dtype=None: np.full_like(a, 0, dtype))
replaces(np.ones_like)(lambda a, dtype=None: np.full_like(a, 1, dtype))
replaces(np.identity)(lambda n, dtype=None: np.eye(n, dtype=dtype))
replaces(np.flatnonzero)(lambda a: array(views.nonzero(as_array(a))))
replaces(np.fliplr)(lambda m: np.flip(m, 1))
replaces(np.flipud)(lambda m: np.flip(m, 0))
replaces(np.tile)(lambda a, reps: array(in_interpreter(np.tile, a, reps)))
replaces(np.repeat)(
    lambda a, repeats, axis=None: array(in_interpreter(np.repeat, a, repeats, axis))
)
replaces(np.percentile)(
    lambda a, q, axis=None: (
        _quantile(as_array(a), q / 100)
        if axis is None and has_kind(q, INT, FLOAT)
        else in_interpreter(np.percentile, a, q, axis)
    )
)
replaces(np.quantile)(
    lambda a, q, axis=None: (
        _quantile(as_array(a), q)
        if axis is None and has_kind(q, FLOAT)
        else in_interpreter(np.quantile, a, q, axis)
    )
)


def _filled(a: Any, value: Any) -> Any:
    arrays.overwrite(a, value)
    return array(a)


@replaces(np.array)
@inlined
def array_(given: Any, dtype: Any = None) -> Any:
    if not (has_kind(given, ARRAY) or arrays.is_nested(given)):
        hand_over(TYPE)
    return array(arrays.array_of(given, dtype_code(dtype, OWN_DTYPE)))


@replaces(np.asarray)
@inlined
def asarray(a: Any, dtype: Any = None) -> Any:
    if has_kind(a, ARRAY) and dtype_code(dtype, dtype_of(a)) == dtype_of(a):
        return array(a)
    return np.array(a, dtype)


@replaces(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return _filled(
        arrays.new_array(shape, dtype_code(dtype, arrays.widest_dtype(fill_value, 0))), fill_value
    )


@replaces(np.full_like)
@inlined
def full_like(a: Any, fill_value: Any, dtype: Any = None) -> Any:
    model = as_array(a)
    return _filled(arrays.new_like(model, dtype_code(dtype, dtype_of(model)), True), fill_value)


@replaces(np.eye)
@inlined
def eye(n: Any, *, dtype: Any = None) -> Any:
    return np.diag(np.ones(whole(n), dtype))


@replaces(np.arange)
@inlined
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    first, end = (0, start) if stop is None else (start, stop)
    return _steps(_wide(first), _wide(end), _wide(step), dtype_code(dtype, OWN_DTYPE))


def _wide(number: Any) -> Any:
    is_wide = scalars.strong(scalars.weak_dtype(number)) in (INT64, FLOAT64)
    return plain(number) if is_wide else hand_over(TYPE)


def _steps(start: Any, stop: Any, step: Any, dtype: int) -> Any:
    if has_kind(start, INT) and has_kind(stop, INT) and has_kind(step, INT):
        if dtype not in (OWN_DTYPE, INT64):
            return copy(range(start, stop, step), dtype)
        return array(
            arrays.new_range_vector(start, step, sequences.range_length(start, stop, step))
        )
    first = real(start) if dtype in (OWN_DTYPE, FLOAT64) else hand_over(TYPE)
    stride, count = (first + real(step)) - first, math.ceil((real(stop) - first) / real(step))
    return copy([first + index * stride for index in range(count)], FLOAT64)


@replaces(np.linspace)
def linspace(start: Any, stop: Any, num: Any = 50, endpoint: Any = True) -> Any:
    if not (has_kind(start, INT, FLOAT) and has_kind(stop, INT, FLOAT) and endpoint and num > 1):
        return array(in_interpreter(np.linspace, start, stop, num, endpoint))
    step = (real(stop) - real(start)) / (whole(num) - 1)
    return copy([*(index * step + real(start) for index in range(num - 1)), stop], FLOAT64)


@replaces(np.where)
@inlined
def where(condition: Any, *choices: Any) -> Any:
    if len(choices) != 2:
        return np.nonzero(condition) if len(choices) == 0 else hand_over(ERROR)
    return array(ufuncs.chosen(condition, choices[0], choices[1]))


@replaces(np.concatenate)
def concatenate(given: Any, axis: Any = 0) -> Any:
    parts = [as_array(part) for part in given]
    first = array(parts[0])
    own, shape, dtype = (
        views.checked_axis(axis, dimensions(first)),
        list(first.shape),
        dtype_of(first),
    )
    shape[own] = 0
    for part in parts:
        if dimensions(part) != len(shape) or arrays.leaning(part) < 0:
            hand_over(TYPE)
        for other in range(len(shape)):
            if other != own and arrays.extent(part, other) != shape[other]:
                hand_over(ERROR)
        shape[own] += arrays.extent(part, own)
        dtype = scalars.promoted(dtype, dtype_of(part))
    result, start = array(arrays.new_array(shape, dtype)), 0
    for part in parts:
        end = start + arrays.extent(part, own)
        arrays.overwrite(
            array(views.swapped(result, own, 0))[start:end], views.swapped(part, own, 0)
        )
        start = end
    return result


def _at_least_vector(value: Any) -> Any:
    return as_array(value if has_kind(value, ARRAY, LIST, TUPLE, RANGE) else [value])


def _with_axis(a: Any, axis: int) -> Any:
    shape = list(a.shape)
    shape.insert(views.checked_axis(axis, len(shape) + 1), 1)
    return a.reshape(shape)


@replaces(np.stack)
def stack(parts: Any, axis: Any = 0) -> Any:
    return np.concatenate([_with_axis(as_array(part), axis) for part in parts], axis)


@replaces(np.vstack)
def vstack(given: Any) -> Any:
    parts = [_at_least_vector(part) for part in given]
    return np.concatenate([array(p)[None] if dimensions(p) == 1 else p for p in parts])


@replaces(np.hstack)
def hstack(given: Any) -> Any:
    parts = [_at_least_vector(part) for part in given]
    return np.concatenate(parts, int(dimensions(parts[0]) > 1))


@replaces(np.column_stack)
def column_stack(given: Any) -> Any:
    parts = [_at_least_vector(part) for part in given]
    return np.concatenate([array(p)[:, None] if dimensions(p) == 1 else p for p in parts], 1)


@replaces(np.append)
@inlined
def append(arr: Any, values: Any, axis: Any = None) -> Any:
    if axis is None:
        return np.concatenate([flat(_at_least_vector(arr)), flat(_at_least_vector(values))])
    return np.concatenate([arr, values], axis)


@replaces(np.flip)
def flip(m: Any, axis: Any = None) -> Any:
    view = as_array(m)
    for each in range(dimensions(view)) if axis is None else range(whole(axis), whole(axis) + 1):
        view = array(views.swapped(array(views.swapped(view, each, 0))[::-1], each, 0))
    return view


@replaces(np.roll)
def roll(given: Any, shift: Any, axis: Any = None) -> Any:
    a = as_array(given)
    if axis is None:
        return np.roll(flat(a), shift, 0).reshape(a.shape)
    if has_kind(axis, TUPLE):
        for steps, each in zip(shift, axis, strict=True):
            a = np.roll(a, whole(steps), whole(each))
        return a.copy() if not axis else a
    result = array(arrays.new_like(a, dtype_of(a), True))
    source, target = array(views.swapped(a, axis, 0)), array(views.swapped(result, axis, 0))
    count = whole(shift) % max(len(source), 1)
    arrays.overwrite(target[count:], source[: len(source) - count])
    arrays.overwrite(target[:count], source[len(source) - count :])
    return result


@replaces(np.diag)
def diag(given: Any, k: Any = 0) -> Any:
    v = as_array(given)
    if dimensions(v) > 1:
        return v.diagonal(k)
    result = _filled(arrays.new_array((len(v) + abs(k), len(v) + abs(k)), dtype_of(v)), 0)
    arrays.overwrite(views.diagonal(result, k), v)
    return result


@replaces(np.fill_diagonal)
def fill_diagonal(a: Any, val: Any) -> None:
    arrays.before_change(array(a if has_kind(a, ARRAY) else hand_over(TYPE)))
    arrays.overwrite(views.diagonal(a, 0), val)


@replaces(np.diff)
def diff(given: Any, n: Any = 1, axis: Any = -1) -> Any:
    a = as_array(given)
    if dimensions(a) == 1 and n == 1 and axis == -1 and dtype_of(a) != FLAG:
        return a[1:] - a[:-1]
    return array(in_interpreter(np.diff, a, n, axis))


@replaces(np.sort)
@inlined
def sort(a: Any, axis: Any = -1) -> Any:
    if axis != -1:
        return array(in_interpreter(np.sort, a, axis))
    if dimensions(items := as_array(a)) == 1:
        return sorted_items(items)
    result = copy(items)
    result.sort()
    return result


def _in_order(a: Any) -> Any:
    """Sort all items. NumPy has rules of its own for a nan, which comes last."""
    items = np.sort(flat(a))
    return hand_over(INEXACT) if len(items) and items[-1] != items[-1] else items


@replaces(np.searchsorted)
def searchsorted(a: Any, v: Any, side: Any = "left") -> Any:
    items = vector(a)
    if arrays.is_nested(v) or has_kind(v, ARRAY) or side not in ("left", "right"):
        return in_interpreter(np.searchsorted, a, v, side)
    low, high, wanted = 0, len(items), _wide(v)
    while low < high:
        middle = (low + high) // 2
        item = _wide(items[middle])
        if finite(item) < finite(wanted) or (side == "right" and item == wanted):
            low = middle + 1
        else:
            high = middle
    return scalar(low, INT64)


@replaces(np.unique)
@inlined
def unique(a: Any, *, return_counts: Any = False) -> Any:
    items = _in_order(a)
    starts = np.flatnonzero(np.append([True][: len(items)], items[1:] != items[:-1]))
    if return_counts:
        return items[starts], np.diff(np.append(starts, len(items)))
    return items[starts]


@replaces(np.bincount)
def bincount(x: Any, *, minlength: Any = 0) -> Any:
    items = vector(x)
    if not is_integer_dtype(dtype_of(items)) or whole(items.min()) < 0 or minlength < 0:
        hand_over(ERROR)
    counts = np.zeros(max(whole(items.max()) + 1, whole(minlength)), int)
    for item in items:
        counts[item] += 1
    return counts


@replaces(np.median)
@inlined
def median(a: Any, axis: Any = None) -> Any:
    if axis is not None:
        return in_interpreter(np.median, a, axis)
    items = _in_order(a)
    return items[(len(items) - 1) // 2 : len(items) // 2 + 1].mean()


def _quantile(a: Any, q: Any) -> Any:
    """Interpolate from the nearer of its two neighbours."""
    if not has_64_bits(a):
        return in_interpreter(np.quantile, a, q)
    items = _in_order(a)
    at = (len(items) - 1) * real(q) if 0 <= real(q) <= 1 else hand_over(ERROR)
    below, above = plain(items[int(at)]), plain(items[min(int(at) + 1, len(items) - 1)])
    gap, share = finite(above - below), at - int(at)
    return scalar(
        real(below) + gap * share if share < 0.5 else real(above) - gap * (1 - share), FLOAT64
    )


@replaces(np.array_equal)
def array_equal(first: Any, second: Any) -> Any:
    a, b = as_array(first), as_array(second)
    return a.shape == b.shape and bool((a == b).all())
