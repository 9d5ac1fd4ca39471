"""Apply NumPy's inner loops, to bare copies of the items. A ufunc is its place in their table."""

import math

import numpy as np

from playout.compiler.kinds import ARRAY, Heap, Word
from playout.compiler.reasons import ERROR, INEXACT, TYPE
from playout.compiler.routines import inline, routine
from playout.compiler.runtime import arrays, native
from playout.compiler.runtime.arrays import dimensions, dtype_of, new_array, operand
from playout.compiler.runtime.heap import TOP, allocate, kind_of, require
from playout.compiler.runtime.indexing import share
from playout.compiler.runtime.intrinsics import address_of, bits_of, float_of
from playout.compiler.runtime.native import FLAGS, FLOATS, INTS, LABELS, UFUNCS, entry, run_loop
from playout.compiler.runtime.numbers import as_float, as_int, box_bool, box_float, box_int
from playout.compiler.runtime.sequences import data, item, length, put_item, set_extra

ADD, MULTIPLY, _POWER = UFUNCS[np.add], UFUNCS[np.multiply], UFUNCS[np.power]
_EQUAL, _NOT_EQUAL = UFUNCS[np.equal], UFUNCS[np.not_equal]
_FLOOR_DIVIDE, _REMAINDER = UFUNCS[np.floor_divide], UFUNCS[np.remainder]
_BYTES = 8  # of a word. A flag is the first of them.


@inline
def loop_for(ufunc: int, dtype: int) -> int:
    loop = ufunc + dtype * native.LOOP_SIZE
    require(dtype != LABELS and entry(loop) != 0, TYPE)
    return loop


@routine
def bare(h: Heap, value: Word, dtype: int) -> int:
    """The place of a copy of a flat array's items, or of a number. A spare word lies around it."""
    count = length(h, value) if kind_of(value) == ARRAY else 1
    place = allocate(h, count + 2) + 1
    source = data(h, value) if kind_of(value) == ARRAY else place - 1
    h[place - 1] = value
    for index in range(count):
        word = h[source + index]
        h[place + index] = bits_of(as_float(h, word)) if dtype == FLOATS else as_int(h, word)
    return place


@inline
def boxed(h: Heap, bits: int, dtype: int) -> Word:
    if dtype == FLOATS:
        return box_float(float_of(bits))
    return box_int(h, bits) if dtype == INTS else box_bool(bits & 1 != 0)


@routine
def compared_labels(h: Heap, ufunc: int, a: Word, b: Word, count: int) -> Word:
    require((ufunc == _EQUAL) | (ufunc == _NOT_EQUAL), TYPE)
    require(dtype_of(h, a) == dtype_of(h, b), TYPE)
    result = new_array(h, count, FLAGS, 1)
    for index in range(count):
        are_equal = share(h, a, 1, count, index) == share(h, b, 1, count, index)
        put_item(h, result, index, box_bool(are_equal == (ufunc == _EQUAL)))
    return result


@routine
def looped(h: Heap, ufunc: int, a: Word, b: Word, count: int, target: int) -> int:
    """Leaves bare results at `target`, and gives their dtype. A new nan or inf is handed over."""
    loop, top = loop_for(ufunc, max(dtype_of(h, a), dtype_of(h, b))), h[TOP]
    takes, gives = entry(loop + native.TAKES), entry(loop + native.GIVES)
    x = bare(h, a, takes)
    y = x if a == b else bare(h, b, takes)
    x_moves, y_moves = (
        kind_of(a) == ARRAY and length(h, a) == count,
        kind_of(b) == ARRAY and length(h, b) == count,
    )
    require(ufunc != _POWER or dtype_of(h, a) != FLAGS, TYPE)  # whose square has 8 bits
    if takes == INTS and (ufunc == _POWER) | (ufunc == _FLOOR_DIVIDE) | (ufunc == _REMAINDER):
        for at in range(y, y + (count if y_moves else 1)):
            require(h[at] >= 0 if ufunc == _POWER else h[at] != 0, ERROR)
    is_unary = entry(loop + native.INPUTS) == 1
    addresses = address_of(h, x), address_of(h, target if is_unary else y), address_of(h, target)
    run_loop(loop, count, addresses, (_BYTES * x_moves, _BYTES * y_moves, _BYTES))
    for index in range(count if gives == FLOATS else 0):
        if not math.isfinite(float_of(h[target + index])):
            total = float_of(h[x + index * x_moves]) * 0 + float_of(h[y + index * y_moves]) * 0
            require(takes == FLOATS and math.isnan(total), INEXACT)
    h[TOP] = top
    return gives


@routine
def applied_to_numbers(h: Heap, ufunc: int, a: Word, b: Word) -> Word:
    require((kind_of(a) != ARRAY) & (kind_of(b) != ARRAY), TYPE)
    place = allocate(h, 1)
    dtype = looped(h, ufunc, a, b, 1, place)
    h[TOP] = place
    return boxed(h, h[place], dtype)


@routine
def applied(h: Heap, ufunc: int, a: Word, b: Word) -> Word:
    """With broadcasting. A ufunc of one input is given it twice."""
    a, b = operand(h, a), operand(h, b)
    ndim = max(dimensions(h, a), dimensions(h, b))
    if not ndim:
        return applied_to_numbers(h, ufunc, a, b)
    a_count = length(h, a) if dimensions(h, a) == ndim else 1
    b_count = length(h, b) if dimensions(h, b) == ndim else 1
    require((a_count == b_count) | (a_count == 1) | (b_count == 1), ERROR)
    count = b_count if a_count == 1 else a_count
    if ndim == 1 and dtype_of(h, a) == LABELS:
        return compared_labels(h, ufunc, a, b, count)
    result = new_array(h, count, FLAGS, ndim)
    if ndim > 1:
        for index in range(count):
            x, y = share(h, a, ndim, count, index), share(h, b, ndim, count, index)
            put_item(h, result, index, applied(h, ufunc, x, y))
        return arrays.retyped(h, result)
    return finished_array(h, result, looped(h, ufunc, a, b, count, data(h, result)))


@routine
def finished_array(h: Heap, array: Word, dtype: int) -> Word:
    """Of a flat array with bare items."""
    for at in range(data(h, array), data(h, array) + length(h, array)):
        h[at] = boxed(h, h[at], dtype)
    set_extra(h, array, dtype + arrays.DIMENSION)
    return array


@inline
def total_dtype(h: Heap, ufunc: int, array: Word) -> int:
    return max(dtype_of(h, array), INTS if (ufunc == ADD) | (ufunc == MULTIPLY) else FLAGS)


@routine
def reduced(h: Heap, ufunc: int, items: Word) -> Word:
    """Of a flat array. The loop itself sums floats pairwise."""
    dtype, top, count = total_dtype(h, ufunc, items), h[TOP], length(h, items)
    loop, total = loop_for(ufunc, dtype), bare(h, items, dtype)
    if (ufunc == ADD) | (ufunc == MULTIPLY):
        total, identity = total - 1, int(ufunc == MULTIPLY)
        h[total] = bits_of(float(identity)) if dtype == FLOATS else identity
    else:
        require(count > 0, ERROR)
        count -= 1
    at = address_of(h, total)
    if count:
        run_loop(loop, count, (at, at + _BYTES, at), (0, _BYTES, 0))
    h[TOP] = top
    return boxed(h, h[total], dtype)


@routine
def accumulated(h: Heap, ufunc: int, items: Word) -> Word:
    """Of a flat array."""
    dtype, count = total_dtype(h, ufunc, items), length(h, items)
    result = new_array(h, count, dtype, 1)
    loop, top = loop_for(ufunc, dtype), h[TOP]
    source, at = bare(h, items, dtype), address_of(h, data(h, result))
    if count:
        h[data(h, result)] = h[source]
    if count > 1:
        addresses = at, address_of(h, source + 1), at + _BYTES
        run_loop(loop, count - 1, addresses, (_BYTES, _BYTES, _BYTES))
    h[TOP] = top
    return finished_array(h, result, dtype)


@routine
def along(h: Heap, ufunc: int, array: Word, axis: int, accumulates: bool) -> Word:
    """Reduce or accumulate along an axis."""
    ndim, count = dimensions(h, array), length(h, array)
    axis += ndim if axis < 0 else 0
    require((axis >= 0) & (axis < ndim), ERROR)
    if ndim == 1:
        return accumulated(h, ufunc, array) if accumulates else reduced(h, ufunc, array)
    result = new_array(h, count, FLAGS, ndim)
    if axis:
        for index in range(count):
            put_item(
                h, result, index, along(h, ufunc, item(h, array, index), axis - 1, accumulates)
            )
        return arrays.retyped(h, result)
    require(arrays.size_of(h, array) > count, INEXACT)  # NumPy sums a lone column pairwise
    total = arrays.array_of(h, item(h, array, 0), total_dtype(h, ufunc, array))
    for index in range(count):
        total = applied(h, ufunc, total, item(h, array, index)) if index else total
        put_item(h, result, index, total)
    return arrays.retyped(h, result) if accumulates else total
