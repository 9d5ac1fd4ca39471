"""NumPy's functions that make arrays, and those that are no method of one."""

import math
from typing import Any

import numpy as np

from playout.compiler.kinds import FLOAT
from playout.compiler.library.maths import real, whole
from playout.compiler.library.ndarray import array, copy, dtype_code, flat, numpy_scalar, vector
from playout.compiler.library.primitives import hand_over, has_kind
from playout.compiler.library.registry import inlined, replaces
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.runtime import arrays, indexing, sequences
from playout.compiler.runtime.arrays import OWN_DTYPE, as_array, dtype_of, operand
from playout.compiler.runtime.native import FLOATS, INTS
from playout.compiler.runtime.numbers import finite

replaces(np.float64)(lambda x: numpy_scalar(real(x)))
replaces(np.int64)(lambda x: numpy_scalar(int(x)))
replaces(np.array)(lambda a, dtype=None: copy(a, dtype_code(dtype, OWN_DTYPE)))
replaces(np.zeros)(lambda shape, dtype=None: _full(shape, 0, dtype_code(dtype, FLOATS)))
replaces(np.ones)(lambda shape, dtype=None: _full(shape, 1, dtype_code(dtype, FLOATS)))
replaces(np.empty)(np.zeros)  # any items will do
replaces(np.zeros_like, np.empty_like)(lambda a, dtype=None: np.full_like(a, 0, dtype))
replaces(np.ones_like)(lambda a, dtype=None: np.full_like(a, 1, dtype))
replaces(np.flatnonzero)(lambda a: array(indexing.nonzero(flat(a))))
replaces(np.count_nonzero)(lambda a: len(np.flatnonzero(a)))
replaces(np.append)(lambda arr, values: np.concatenate([flat([arr]), flat([values])]))
replaces(np.diff)(lambda a: vector(a)[1:] - vector(a)[:-1])
replaces(np.percentile)(lambda a, q: np.quantile(a, q / 100))
replaces(np.ptp)(lambda a: np.subtract(np.max(a), np.min(a)))


def _full(shape: Any, value: Any, dtype: int) -> Any:
    sizes = arrays.as_shape(shape)
    items = arrays.filled(arrays.count_in(sizes), arrays.cast(value, dtype))
    return array(arrays.folded(items, sizes))


@replaces(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return _full(shape, fill_value, dtype_code(dtype, dtype_of(fill_value)))


@replaces(np.full_like)
def full_like(a: Any, fill_value: Any, dtype: Any = None) -> Any:
    return _full(array(as_array(a)).shape, fill_value, dtype_code(dtype, dtype_of(as_array(a))))


@replaces(np.asarray)
@inlined
def asarray(a: Any, dtype: Any = None) -> Any:
    result = array(as_array(a))
    wanted = dtype_code(dtype, dtype_of(result))
    return result if wanted == dtype_of(result) else copy(result, wanted)


@replaces(np.arange)
@inlined
def arange(start: Any, stop: Any = None, step: Any = 1) -> Any:
    return _steps(0, start, step) if stop is None else _steps(start, stop, step)


def _steps(start: Any, stop: Any, step: Any) -> Any:
    if has_kind(start, FLOAT) or has_kind(stop, FLOAT) or has_kind(step, FLOAT):
        first = real(start)
        stride, count = (first + real(step)) - first, math.ceil((real(stop) - first) / real(step))
        return copy([first + index * stride for index in range(count)], FLOATS)
    return copy(range(start, stop, step), INTS)


@replaces(np.linspace)
def linspace(start: Any, stop: Any, num: Any = 50) -> Any:
    step = (real(stop) - real(start)) / (num - 1) if whole(num) > 1 else hand_over(TYPE)
    return copy([*(index * step + real(start) for index in range(num - 1)), stop], FLOATS)


@replaces(np.where)
@inlined
def where(condition: Any, *choices: Any) -> Any:
    if len(choices) != 2:
        return np.nonzero(condition) if len(choices) == 0 else hand_over(ERROR)
    a, b = operand(choices[0]), operand(choices[1])
    return array(indexing.chosen(operand(condition), a, b, max(dtype_of(a), dtype_of(b))))


@replaces(np.concatenate)
def concatenate(parts: Any) -> Any:
    items: list[Any] = []
    dtype = -1
    for part in parts:
        dtype = max(dtype, dtype_of(as_array(part)))
        sequences.extend(items, as_array(part))
    return copy(items, dtype) if dtype >= 0 else hand_over(ERROR)


@replaces(np.sort)
def sort(a: Any) -> Any:
    result = copy(a)
    result.sort()
    return result


@replaces(np.unique)
@inlined
def unique(a: Any, *, return_counts: Any = False) -> Any:
    items = sort(flat(a))
    starts = np.flatnonzero(np.append(True, items[1:] != items[:-1]))
    if return_counts:
        return items[starts], np.diff(np.append(starts, len(items)))
    return items[starts]


@replaces(np.bincount)
def bincount(x: Any, *, minlength: Any = 0) -> Any:
    items = vector(x)
    if dtype_of(items) != INTS or whole(items.min()) < 0 or minlength < 0:
        hand_over(ERROR)
    counts = [0] * max(whole(items.max()) + 1, whole(minlength))
    for item in items:
        counts[item] = whole(counts[item]) + 1
    return copy(counts, INTS)


@replaces(np.median)
def median(a: Any) -> Any:
    items = sort(flat(a))
    return items[(len(items) - 1) // 2 : len(items) // 2 + 1].mean()


@replaces(np.quantile)
def quantile(a: Any, q: Any) -> Any:
    """Interpolated from the nearer of its two neighbours."""
    items = sort(flat(a))
    at = (len(items) - 1) * real(q) if 0 <= real(q) <= 1 else hand_over(ERROR)
    if dtype_of(items) != FLOATS and (dtype_of(items) != INTS or not has_kind(q, FLOAT)):
        hand_over(TYPE)
    below, above = items[int(at)], items[min(int(at) + 1, len(items) - 1)]
    gap, share = finite(above - below), at - int(at)
    return real(below) + gap * share if share < 0.5 else real(above) - gap * (1 - share)


@replaces(np.array_equal)
def array_equal(a: Any, b: Any) -> Any:
    return arrays.have_one_shape(as_array(a), as_array(b)) and np.all(np.equal(a, b))
