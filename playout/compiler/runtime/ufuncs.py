"""Apply NumPy's inner loops to arrays and numbers. A ufunc is its place in their table."""

import math

import numpy as np

from playout.compiler.kinds import ARRAY, Heap, Word
from playout.compiler.reasons import ERROR, INEXACT, TYPE
from playout.compiler.routines import inline, routine
from playout.compiler.runtime import arrays, dtypes, native, vectors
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
from playout.compiler.runtime.intrinsics import (
    address_of,
    bits_of,
    float_of,
    stack_words,
    wrapping_sum,
)
from playout.compiler.runtime.native import UFUNCS, entry, run_loop
from playout.compiler.runtime.scalars import bits_as, promoted, strong, unwarned, weak_dtype
from playout.compiler.runtime.sequences import data, length

ADD, MULTIPLY, POWER = UFUNCS[np.add], UFUNCS[np.multiply], UFUNCS[np.power]
EQUAL, NOT_EQUAL, _LAST_RELATION = UFUNCS[np.equal], UFUNCS[np.not_equal], UFUNCS[np.greater_equal]
FLOOR_DIVIDE, REMAINDER = UFUNCS[np.floor_divide], UFUNCS[np.remainder]
_BYTES = 8  # of a word
_NARROW = 8  # columns, which share a line of the cache
_UNEVEN = 2**62


@inline
def loop_for(ufunc: int, dtype: int) -> int:
    loop = ufunc + dtype * native.LOOP_SIZE
    require(dtype < LABEL and entry(loop) != 0, TYPE)
    return loop


@inline
def operand(h: Heap, value: Word) -> Word:
    """Give an array for nested sequences. A number stays as it is."""
    return arrays.array_of(h, value, arrays.OWN_DTYPE) if arrays.is_nested(value) else value


@routine
def typed(h: Heap, value: Word, dtype: int) -> Word:
    """Give an array or a number as an array of a dtype."""
    if kind_of(value) != ARRAY:
        return arrays.new_cell(h, bits_as(h, value, dtype), dtype)
    return value if dtype_of(h, value) == dtype else arrays.copy_of(h, value, dtype, True)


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
def run_along(
    h: Heap, loop: int, count: int, x: int, x_step: int, y: int, y_step: int, z: int, z_step: int
) -> None:
    """Run a loop once. The inputs and then the output each have a place and a step."""
    if loop < 0:  # labels, which are equal if their words are
        for n in range(count):
            h[z + n * z_step] = (h[x + n * x_step] == h[y + n * y_step]) == (loop == -EQUAL)
    elif count:
        if entry(loop + native.INPUTS) == 1:
            y, y_step = z, z_step
        addresses = address_of(h, x), address_of(h, y), address_of(h, z)
        run_loop(loop, count, addresses, (_BYTES * x_step, _BYTES * y_step, _BYTES * z_step))


@routine
def walk(
    h: Heap, loop: int, a: Word, b: Word, out: Word, axis: int, x: int, y: int, z: int
) -> None:
    """Run a loop along the last axis, for each place along the others."""
    count, z_step = extent(h, out, axis), stride(h, out, axis)
    x_step, y_step = broadcast_stride(h, a, out, axis), broadcast_stride(h, b, out, axis)
    if axis == dimensions(h, out) - 1:
        run_along(h, loop, count, x, x_step, y, y_step, z, z_step)
        return
    width = extent(h, out, axis + 1)
    # Exact operations may run along any axis, and few long runs cost least.
    if (axis == dimensions(h, out) - 2) & (width < min(count, _NARROW)) & (loop < POWER):
        x_next, y_next = (
            broadcast_stride(h, a, out, axis + 1),
            broadcast_stride(h, b, out, axis + 1),
        )
        for n in range(width):
            to = z + n * stride(h, out, axis + 1)
            run_along(h, loop, count, x + n * x_next, x_step, y + n * y_next, y_step, to, z_step)
        return
    for n in range(count):
        walk(h, loop, a, b, out, axis + 1, x + n * x_step, y + n * y_step, z + n * z_step)


@inline
def even_step(h: Heap, array: Word, model: Word) -> int:
    """Give the step between all items of an array that is spread to a model's shape, if any."""
    ndim = dimensions(h, array)
    if ndim < 2:
        is_alike = (ndim == dimensions(h, model)) & (length(h, array) == length(h, model))
        return 0 if ndim == 0 else stride(h, array, 0) if is_alike else _UNEVEN
    is_even = arrays.have_same_shape(h, array, model) and arrays.is_dense(h, array, False)
    return 1 if is_even else _UNEVEN


@routine
def is_finite(h: Heap, array: Word) -> bool:
    dtype, size, total = dtype_of(h, array), size_of(h, array), 0.0
    if not dtypes.is_float_dtype(dtype):
        return True
    if dtype == FLOAT64 and (arrays.is_dense(h, array, False) or arrays.is_dense(h, array, True)):
        return vectors.are_finite(h, size, data(h, array))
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
def applied(h: Heap, ufunc: int, a: Word, b: Word, spent: int) -> Word:
    """A ufunc of one input is given it twice. A new nan or inf is handed over, as NumPy warns.

    `spent` has a bit for each operand that is a new array, which nothing else will read.
    """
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
    model = x if dimensions(h, x) >= dimensions(h, y) else y
    x_step, y_step, count = even_step(h, x, model), even_step(h, y, model), size_of(h, model)
    if (x_step == _UNEVEN) | (y_step == _UNEVEN):
        result = new_result(h, x, y, gives)
        walk(h, loop, x, y, result, 0, data(h, x), data(h, y), data(h, result))
    else:
        is_first = (spent & 1 != 0) | (x != a)  # a cast has made a new array too
        result = x if is_first & (x_step == 1) else y
        is_in_place = (is_first & (x_step == 1)) | (((spent & 2 != 0) | (y != b)) & (y_step == 1))
        # Once an input is overwritten, it is too late to ask whether it was finite.
        is_in_place = is_in_place and gives == takes and is_finite(h, result)
        if not is_in_place:
            is_vector = dimensions(h, model) == 1
            result = (
                arrays.new_vector(h, count, gives)
                if is_vector
                else arrays.new_like(h, model, gives, False)
            )
        run_along(h, loop, count, data(h, x), x_step, data(h, y), y_step, data(h, result), 1)
    if not (
        vectors.are_finite(h, size_of(h, result), data(h, result))
        if gives == FLOAT64
        else is_finite(h, result)
    ):
        is_given = (x != result and not is_finite(h, x)) or (y != result and not is_finite(h, y))
        require(is_given, INEXACT)
    return result if dimensions(h, result) else arrays.scalar_at(h, result, data(h, result))


@routine
def applied_to_floats(ufunc: int, x: float, y: float) -> float:
    """Do as `applied` does, for a loop that takes and gives floats of 64 bits."""
    loop, words = loop_for(ufunc, FLOAT64), stack_words()
    words[0], words[1], out = bits_of(x), bits_of(y), address_of(words, 3)
    second, step = (out, _BYTES) if entry(loop + native.INPUTS) == 1 else (address_of(words, 1), 0)
    run_loop(loop, 1, (address_of(words, 0), second, out), (0, step, _BYTES))
    result = float_of(words[3])
    require(math.isfinite(result) or not (math.isfinite(x) and math.isfinite(y)), INEXACT)
    return result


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
    if dtypes.is_float_dtype(dtype) & (ufunc <= MULTIPLY):
        unwarned(dtypes.float_in(widened(h[total], dtype), dtype))
    return arrays.scalar_at(h, items, total)


@routine
def reduced_rows(h: Heap, ufunc: int, rows: Word) -> Word:
    """Reduce each row of a matrix: floats in NumPy's order, and others in the quickest."""
    dtype, count, width = total_dtype(ufunc, dtype_of(h, rows)), length(h, rows), extent(h, rows, 1)
    items, result, loop = (
        typed(h, rows, dtype),
        arrays.new_vector(h, count, dtype),
        loop_for(ufunc, dtype),
    )
    at, down, across, to = data(h, items), stride(h, items, 0), stride(h, items, 1), data(h, result)
    if ufunc <= MULTIPLY:
        vectors.fill_words(h, count, to, dtypes.cast(int(ufunc == MULTIPLY), FLAG, dtype))
    else:
        vectors.copy_words(h, count, to, 1, at, down)
        at, width = at + across, width - 1
    if arrays.leaning(h, rows) < 0 if dtypes.is_float_dtype(dtype) else count > width:
        for column in range(width):
            run_along(h, loop, count, to, 1, at + column * across, down, to, 1)
    else:
        for row in range(count):
            run_along(h, loop, width, to + row, 0, at + row * down, across, to + row, 0)
    require(ufunc > MULTIPLY or is_finite(h, result), INEXACT)
    return result


@routine
def accumulate(h: Heap, ufunc: int, items: Word, axis: int, at: int, to: int, gap: int) -> None:
    """Write the running totals along an axis, from a place, `gap` words apart."""
    dtype, count, step = dtype_of(h, items), extent(h, items, axis), stride(h, items, axis)
    h[to] = total = h[at]
    if (ufunc == ADD) & (dtype == INT64):  # NumPy's loop would pass each total through memory
        for index in range(1, count):
            h[to + index * gap] = total = wrapping_sum(total, h[at + index * step])
    elif dtype == FLOAT64:
        number = float_of(total)
        for index in range(1, count):
            item = float_of(h[at + index * step])
            number = number + item if ufunc == ADD else number * item
            h[to + index * gap] = bits_of(number)
    else:
        run_along(h, loop_for(ufunc, dtype), count - 1, to, gap, at + step, step, to + gap, gap)


@routine
def accumulated(h: Heap, ufunc: int, array: Word, axis: int) -> Word:
    """Give the running totals along an axis of a vector, or of a matrix that lies by rows."""
    dtype = total_dtype(ufunc, dtype_of(h, array))
    items, result = typed(h, array, dtype), arrays.new_like(h, array, dtype, False)
    other = dimensions(h, array) - 1 - axis  # which for a vector is the same axis
    for lane in range(size_of(h, array) // max(extent(h, array, axis), 1)):
        at = data(h, items) + lane * stride(h, items, other)
        to = data(h, result) + lane * stride(h, result, other)
        accumulate(h, ufunc, items, axis, at, to, stride(h, result, axis))
    require(is_finite(h, result), INEXACT)
    return result


@routine
def spread(h: Heap, array: Word, model: Word) -> Word:
    """Give an array that has an even step for a model's shape."""
    if even_step(h, array, model) != _UNEVEN:
        return array
    result = arrays.new_like(h, model, dtype_of(h, array), False)
    arrays.copy_axis(h, result, array, 0, data(h, result), data(h, array))
    return result


@routine
def chosen(h: Heap, test: Word, a: Word, b: Word) -> Word:
    """Choose as `np.where` does."""
    a, b = operand(h, a), operand(h, b)
    dtype = promoted(weak_dtype(h, a), weak_dtype(h, b))
    flags, x, y = typed(h, operand(h, test), FLAG), typed(h, a, dtype), typed(h, b, dtype)
    require(min(arrays.leaning(h, flags), arrays.leaning(h, x), arrays.leaning(h, y)) >= 0, TYPE)
    result = new_result(h, flags, new_result(h, x, y, FLAG), dtype)
    require(dimensions(h, result) > 0, TYPE)
    flags, x, y = spread(h, flags, result), spread(h, x, result), spread(h, y, result)
    test_step, x_step, y_step = (
        even_step(h, flags, result),
        even_step(h, x, result),
        even_step(h, y, result),
    )
    tests, first, second, to = data(h, flags), data(h, x), data(h, y), data(h, result)
    for n in range(size_of(h, result)):
        mask, other = -widened(h[tests + n * test_step], FLAG), h[second + n * y_step]
        h[to + n] = other ^ (other ^ h[first + n * x_step]) & mask  # with no branch to mispredict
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
