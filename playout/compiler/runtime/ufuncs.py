"""Apply NumPy's inner loops to arrays and numbers. A ufunc is its place in their table."""

import math

import numpy as np

from playout.compiler.kinds import ARRAY, Heap, Word
from playout.compiler.reasons import ERROR, INEXACT, TYPE
from playout.compiler.routines import inline, routine
from playout.compiler.runtime import arrays, dtypes, native
from playout.compiler.runtime.arrays import (
    broadcast_stride,
    dimensions,
    dtype_of,
    extent,
    flat_place,
    size_of,
    stride,
)
from playout.compiler.runtime.dtypes import FLAG, FLOAT64, INT64, LABEL, UINT8, UINT64, widened
from playout.compiler.runtime.heap import allocate, kind_of, require
from playout.compiler.runtime.intrinsics import address_of
from playout.compiler.runtime.native import UFUNCS, entry, run_loop
from playout.compiler.runtime.scalars import promoted, strong, weak_dtype
from playout.compiler.runtime.sequences import data, length

ADD, MULTIPLY, POWER = UFUNCS[np.add], UFUNCS[np.multiply], UFUNCS[np.power]
EQUAL, NOT_EQUAL, _LAST_RELATION = UFUNCS[np.equal], UFUNCS[np.not_equal], UFUNCS[np.greater_equal]
FLOOR_DIVIDE, REMAINDER = UFUNCS[np.floor_divide], UFUNCS[np.remainder]
_BYTES = 8  # of a word


@inline
def loop_for(ufunc: int, dtype: int) -> int:
    loop = ufunc + dtype * native.LOOP_SIZE
    require(dtype < LABEL and entry(loop) != 0, TYPE)
    return loop


@routine
def operand(h: Heap, value: Word) -> Word:
    """Give an array for nested sequences. A number stays as it is."""
    return arrays.array_of(h, value, arrays.OWN_DTYPE) if arrays.is_nested(value) else value


@routine
def typed(h: Heap, value: Word, dtype: int) -> Word:
    is_ready = kind_of(value) == ARRAY and dtype_of(h, value) == dtype
    return value if is_ready else arrays.array_of(h, value, dtype)


@routine
def new_result(h: Heap, a: Word, b: Word, dtype: int) -> Word:
    """Allocate an array of the shape to which two are broadcast."""
    ndim = max(dimensions(h, a), dimensions(h, b))
    result = arrays.new_header(h, ndim)
    for axis in range(ndim):
        first, second = axis - ndim + dimensions(h, a), axis - ndim + dimensions(h, b)
        size = extent(h, a, first) if first >= 0 else 1
        arrays.set_axis(
            h, result, axis, extent(h, b, second) if (size == 1) & (second >= 0) else size, 0
        )
    if ndim < 2:
        return arrays.with_buffer(h, result, dtype, False)
    first, second = arrays.leaning(h, a), arrays.leaning(h, b)
    require((ndim == 2) | (min(first, second) >= 0), TYPE)
    return arrays.with_buffer(h, result, dtype, max(first, second) < 1 and min(first, second) < 0)


@routine
def walk(
    h: Heap, loop: int, a: Word, b: Word, out: Word, axis: int, x: int, y: int, z: int
) -> None:
    """Run a loop along the last axis, for each place along the others."""
    count, x_step, y_step, z_step = 1, 0, 0, 1
    if dimensions(h, out):
        count, z_step = extent(h, out, axis), stride(h, out, axis)
        x_step, y_step = broadcast_stride(h, a, out, axis), broadcast_stride(h, b, out, axis)
    if axis < dimensions(h, out) - 1:
        for n in range(count):
            walk(h, loop, a, b, out, axis + 1, x + n * x_step, y + n * y_step, z + n * z_step)
    elif loop < 0:  # labels, which are equal if their words are
        for n in range(count):
            h[z + n * z_step] = (h[x + n * x_step] == h[y + n * y_step]) == (loop == -EQUAL)
    elif count:
        if entry(loop + native.INPUTS) == 1:
            y, y_step = z, z_step
        addresses = address_of(h, x), address_of(h, y), address_of(h, z)
        run_loop(loop, count, addresses, (_BYTES * x_step, _BYTES * y_step, _BYTES * z_step))


@routine
def is_finite(h: Heap, array: Word) -> bool:
    dtype, size, total = dtype_of(h, array), size_of(h, array), 0.0
    if not dtypes.is_float_dtype(dtype):
        return True
    if dtype == FLOAT64 and (arrays.is_dense(h, array, False) or arrays.is_dense(h, array, True)):
        greatest = 0
        for at in range(data(h, array), data(h, array) + size):
            greatest = max(greatest, h[at] & 2**63 - 1)
        return greatest < 2047 << 52
    for index in range(size):
        at = flat_place(h, array, index) if dimensions(h, array) else data(h, array)
        total += 0 * dtypes.float_in(widened(h[at], dtype), dtype)
    return math.isfinite(total)


@routine
def check_divisors(h: Heap, ufunc: int, b: Word) -> None:
    """Hand over where a loop on whole numbers would warn or raise."""
    for index in range(size_of(h, b)):
        number = widened(
            h[flat_place(h, b, index) if dimensions(h, b) else data(h, b)], dtype_of(h, b)
        )
        require(number >= 0 if ufunc == POWER else number != 0, ERROR)


@routine
def applied(h: Heap, ufunc: int, a: Word, b: Word) -> Word:
    """A ufunc of one input is given it twice. A new nan or inf is handed over, as NumPy warns."""
    a, b = operand(h, a), operand(h, b)
    first, second = weak_dtype(h, a), weak_dtype(h, b)
    common = promoted(first, second)
    if common == LABEL:
        require((ufunc == EQUAL) | (ufunc == NOT_EQUAL), TYPE)
        loop, takes, gives = -ufunc, common, int(FLAG)
    else:
        loop = loop_for(ufunc, common)
        takes, gives = entry(loop + native.TAKES), entry(loop + native.GIVES)
    # NumPy has other loops for two dtypes of which neither holds the other.
    is_mixed = (common != strong(first)) & (common != strong(second)) & (max(first, second) < LABEL)
    is_relation = (ufunc >= EQUAL) & (ufunc <= _LAST_RELATION)
    require(not is_mixed or (takes == common and not (is_relation & (common == FLOAT64))), TYPE)
    x = typed(h, a, takes)
    y = x if a == b else typed(h, b, takes)
    if takes <= UINT64 and (ufunc == POWER) | (ufunc == FLOOR_DIVIDE) | (ufunc == REMAINDER):
        check_divisors(h, ufunc, y)
    result = new_result(h, x, y, gives)
    walk(h, loop, x, y, result, 0, data(h, x), data(h, y), data(h, result))
    require(is_finite(h, result) or not (is_finite(h, x) and is_finite(h, y)), INEXACT)
    return result if dimensions(h, result) else arrays.scalar_at(h, result, data(h, result))


@routine
def total_dtype(ufunc: int, dtype: int) -> int:
    """Sums and products of whole numbers have 64 bits."""
    if ((ufunc != ADD) & (ufunc != MULTIPLY)) | (dtype > UINT64):
        return dtype
    return UINT64 if dtype >= UINT8 else INT64


@routine
def reduced(h: Heap, ufunc: int, vector: Word) -> Word:
    """The loop itself sums floats pairwise."""
    dtype, count = total_dtype(ufunc, dtype_of(h, vector)), length(h, vector)
    items, total, loop = typed(h, vector, dtype), allocate(h, 1), loop_for(ufunc, dtype)
    start, step = data(h, items), stride(h, items, 0)
    if (ufunc == ADD) | (ufunc == MULTIPLY):
        h[total] = dtypes.cast(int(ufunc == MULTIPLY), FLAG, dtype)
    else:
        require(count > 0, ERROR)
        h[total], start, count = h[start], start + step, count - 1
    if count:
        at = address_of(h, total)
        run_loop(loop, count, (at, address_of(h, start), at), (0, _BYTES * step, 0))
    return arrays.scalar_at(h, items, total)


@routine
def accumulated(h: Heap, ufunc: int, vector: Word) -> Word:
    dtype, count = total_dtype(ufunc, dtype_of(h, vector)), length(h, vector)
    items, result = typed(h, vector, dtype), arrays.new_vector(h, count, dtype)
    step, at = stride(h, items, 0), address_of(h, data(h, result))
    if count:
        h[data(h, result)] = h[data(h, items)]
    if count > 1:
        addresses = at, address_of(h, data(h, items) + step), at + _BYTES
        run_loop(loop_for(ufunc, dtype), count - 1, addresses, (_BYTES, _BYTES * step, _BYTES))
    return result


@routine
def chosen(h: Heap, test: Word, a: Word, b: Word) -> Word:
    """Choose as `np.where` does."""
    a, b = operand(h, a), operand(h, b)
    dtype = promoted(weak_dtype(h, a), weak_dtype(h, b))
    flags, x, y = typed(h, test, FLAG), typed(h, a, dtype), typed(h, b, dtype)
    require(min(arrays.leaning(h, flags), arrays.leaning(h, x), arrays.leaning(h, y)) >= 0, TYPE)
    result = new_result(h, flags, new_result(h, x, y, FLAG), dtype)
    require(dimensions(h, result) > 0, TYPE)
    others, spread = (
        arrays.new_like(h, result, dtype, False),
        arrays.new_like(h, result, FLAG, False),
    )
    arrays.overwrite(h, result, x)
    arrays.overwrite(h, others, y)
    arrays.overwrite(h, spread, flags)
    for index in range(size_of(h, result)):
        source = result if widened(h[data(h, spread) + index], FLAG) else others
        arrays.put_bits(h, result, index, h[data(h, source) + index])
    return result


@routine
def matrix_product(h: Heap, a: Word, b: Word) -> Word:
    """Run the loop of `np.matmul`, for vectors and matrices of one dtype of 64 bits."""
    dtype, inner = dtype_of(h, a), length(h, b)
    has_rows, has_columns = dimensions(h, a) == 2, dimensions(h, b) == 2
    require(extent(h, a, dimensions(h, a) - 1) == inner, ERROR)
    rows, columns = length(h, a) if has_rows else 1, extent(h, b, 1) if has_columns else 1
    result = arrays.new_header(h, has_rows + has_columns)
    for axis in range(dimensions(h, result)):
        arrays.set_axis(h, result, axis, rows if has_rows & (axis == 0) else columns, 0)
    arrays.with_buffer(h, result, dtype, False)
    steps = (
        _BYTES * stride(h, a, 0) * has_rows,
        _BYTES * stride(h, a, dimensions(h, a) - 1),
        _BYTES * stride(h, b, 0),
        _BYTES * stride(h, b, 1) if has_columns else 0,
        _BYTES * columns * has_rows,
        _BYTES * has_columns,
    )
    addresses = address_of(h, data(h, a)), address_of(h, data(h, b)), address_of(h, data(h, result))
    loop = loop_for(native.MATMUL, dtype)
    native.run_matrix_loop(loop, (1, rows, inner, columns), addresses, steps)
    require(is_finite(h, result), INEXACT)
    return result if dimensions(h, result) else arrays.scalar_at(h, result, data(h, result))
