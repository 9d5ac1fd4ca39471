"""NumPy's arrays: a header with a size and a stride for each axis, and a buffer that views share.

Strides count words. An array of no dimensions stands for a number within the runtime only.
"""

from playout.compiler.kinds import ARRAY, DEQUE, LIST, RANGE, TUPLE, Heap, Word
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.routines import inline, routine
from playout.compiler.runtime import dtypes, sequences, vectors
from playout.compiler.runtime.dtypes import FLAG, FLOAT64, LABEL, widened
from playout.compiler.runtime.heap import (
    BUFFER_HEADER,
    allocate,
    is_among,
    is_float,
    is_small,
    kind_of,
    new_buffer,
    offsets,
    place_of,
    require,
    tagged,
    touch,
)
from playout.compiler.runtime.intrinsics import bits_of, float_of
from playout.compiler.runtime.numbers import as_int, box_float, int_mul, plain_number
from playout.compiler.runtime.scalars import (
    bits_as,
    is_scalar_among,
    new_scalar,
    promoted,
    strong,
    weak_dtype,
)
from playout.compiler.runtime.sequences import DATA, LENGTH, data, item, length, put_item
from playout.compiler.runtime.strings import twinned

# After LENGTH and DATA, which are as a list's. Each axis then has its size and its stride.
DTYPE, BUFFER, NDIM, IS_WRITABLE, AXES = offsets("array", range(2, 7))
(IN_BUFFER,) = offsets("buffer", range(1))  # of any item
MOST_DIMENSIONS = 8
OWN_DTYPE = -1


@inline
def dtype_of(h: Heap, array: Word) -> int:
    return h[place_of(array) + DTYPE]


@inline
def dimensions(h: Heap, array: Word) -> int:
    return h[place_of(array) + NDIM]


@inline
def extent(h: Heap, array: Word, axis: int) -> int:
    return h[place_of(array) + 2 * axis + AXES]


@inline
def stride(h: Heap, array: Word, axis: int) -> int:
    return h[place_of(array) + 2 * axis + 1 + AXES]


@inline
def set_axis(h: Heap, array: Word, axis: int, size: int, step: int) -> None:
    place = place_of(array)
    h[place + 2 * axis + AXES], h[place + 2 * axis + 1 + AXES] = size, step
    if axis == 0:
        h[place + LENGTH] = size


@inline
def size_of(h: Heap, array: Word) -> int:
    size = 1
    for axis in range(dimensions(h, array)):
        size *= extent(h, array, axis)
    return size


@inline
def new_header(h: Heap, ndim: int) -> Word:
    require(ndim <= MOST_DIMENSIONS, TYPE)
    place = allocate(h, AXES + 2 * ndim)
    h[place + NDIM] = ndim
    return tagged(ARRAY, place)


@inline
def new_view(h: Heap, array: Word, ndim: int, start: int) -> Word:
    """Make a view of an array's buffer, whose axes are for the caller to set."""
    view = new_header(h, ndim)
    place, source = place_of(view), place_of(array)
    h[place + DATA], h[place + DTYPE], h[place + BUFFER] = (
        start,
        h[source + DTYPE],
        h[source + BUFFER],
    )
    h[place + IS_WRITABLE] = h[source + IS_WRITABLE]
    return view


@inline
def with_room(h: Heap, array: Word, count: int, dtype: int) -> Word:
    place, buffer = place_of(array), new_buffer(h, count, dtype == LABEL)
    h[place + DATA], h[place + DTYPE] = place_of(buffer) + BUFFER_HEADER, dtype
    h[place + BUFFER], h[place + IS_WRITABLE] = buffer, 1
    return array


@routine
def with_buffer(h: Heap, array: Word, dtype: int, is_by_columns: bool) -> Word:
    """Finish a header whose sizes are set. Its items are for the caller to fill."""
    ndim, count = dimensions(h, array), 1
    for turn in range(ndim):
        axis = turn if is_by_columns else ndim - 1 - turn
        require(extent(h, array, axis) >= 0, ERROR)
        set_axis(h, array, axis, extent(h, array, axis), count)
        count = int_mul(count, extent(h, array, axis))
    return with_room(h, array, count, dtype)


@inline
def new_vector(h: Heap, size: int, dtype: int) -> Word:
    require(size >= 0, ERROR)
    array = new_header(h, 1)
    set_axis(h, array, 0, size, 1)
    return with_room(h, array, size, dtype)


@routine
def new_range_vector(h: Heap, start: int, step: int, size: int) -> Word:
    array = new_vector(h, size, dtypes.INT64)
    to = data(h, array)
    for index in range(size):
        h[to + index] = start + index * step
    return array


@inline
def new_cell(h: Heap, bits: int, dtype: int) -> Word:
    """Make an array of no dimensions. It keeps its item where others have their buffer."""
    cell = new_header(h, 0)
    place = place_of(cell)
    h[place + DATA], h[place + DTYPE], h[place + BUFFER] = place + BUFFER, dtype, bits
    return cell


@routine
def new_array(h: Heap, shape: Word, dtype: int) -> Word:
    """The shape is a whole number, or a tuple or list of some."""
    if not is_among(shape, TUPLE, LIST):
        return new_vector(h, as_int(h, shape), dtype)
    require(length(h, shape) > 0, TYPE)
    array = new_header(h, length(h, shape))
    for axis in range(length(h, shape)):
        set_axis(h, array, axis, as_int(h, item(h, shape, axis)), 0)
    return with_buffer(h, array, dtype, False)


@routine
def shape_of(h: Heap, array: Word) -> Word:
    shape = sequences.new_sequence(h, TUPLE, dimensions(h, array), dimensions(h, array))
    for axis in range(dimensions(h, array)):
        put_item(h, shape, axis, extent(h, array, axis))
    return shape


@routine
def is_dense(h: Heap, array: Word, is_by_columns: bool) -> bool:
    """Whether it is contiguous, in the order of C or of Fortran."""
    ndim, count = dimensions(h, array), 1
    for turn in range(ndim):
        axis = turn if is_by_columns else ndim - 1 - turn
        if (extent(h, array, axis) != 1) & (stride(h, array, axis) != count):
            return size_of(h, array) == 0
        count *= extent(h, array, axis)
    return True


@routine
def have_same_shape(h: Heap, a: Word, b: Word) -> bool:
    is_same = dimensions(h, a) == dimensions(h, b)
    for axis in range(dimensions(h, a) if is_same else 0):
        is_same &= extent(h, a, axis) == extent(h, b, axis)
    return is_same


@routine
def has_long_axes(h: Heap, array: Word) -> bool:
    """Whether each axis leads to several items. NumPy drops any other before it picks an order."""
    for axis in range(dimensions(h, array)):
        if (extent(h, array, axis) < 2) | (stride(h, array, axis) == 0):
            return False
    return True


@routine
def leaning(h: Heap, array: Word) -> int:
    """Give 1 if its items lie closest along its rows, -1 if along its columns, and else 0.

    NumPy lays out a result as its operands are, and sums follow that. It is modelled for two axes.
    """
    found, before = 0, 0
    for axis in range(dimensions(h, array)):
        step = abs(stride(h, array, axis)) if extent(h, array, axis) > 1 else 0
        if (step > 0) & (before > 0):
            require((step <= before) | (dimensions(h, array) == 2), TYPE)
            found = 1 if step <= before else -1
        before = step or before
    return found


@routine
def new_like(h: Heap, array: Word, dtype: int, keeps_order: bool) -> Word:
    result = new_header(h, dimensions(h, array))
    for axis in range(dimensions(h, array)):
        set_axis(h, result, axis, extent(h, array, axis), 0)
    return with_buffer(h, result, dtype, keeps_order and leaning(h, array) < 0)


@inline
def scalar_at(h: Heap, array: Word, at: int) -> Word:
    dtype = dtype_of(h, array)
    return twinned(h, h[at]) if dtype == LABEL else new_scalar(h, widened(h[at], dtype), dtype)


@inline
def int_at(h: Heap, at: int, dtype: int) -> int:
    return widened(h[at + IN_BUFFER], dtype)


@inline
def float_at(h: Heap, at: int) -> float:
    return float_of(h[at + IN_BUFFER])


@inline
def flag_at(h: Heap, at: int) -> bool:
    return widened(h[at + IN_BUFFER], FLAG) != 0


@inline
def expect_type(h: Heap, word: Word, dtype: int, ndim: int) -> Word:
    """Check the type that the front end took an array or a scalar to have."""
    if ndim:
        require(kind_of(word) == ARRAY, TYPE)
        require((dtype_of(h, word) == dtype) & (dimensions(h, word) == ndim), TYPE)
    else:
        require(is_scalar_among(h, word, 1 << dtype), TYPE)
    return word


@routine
def subarray(h: Heap, array: Word, start: int) -> Word:
    """Give a view without the first axis."""
    view = new_view(h, array, dimensions(h, array) - 1, start)
    for axis in range(dimensions(h, view)):
        set_axis(h, view, axis, extent(h, array, axis + 1), stride(h, array, axis + 1))
    return view


@routine
def array_item(h: Heap, array: Word, index: int) -> Word:
    """The index must be in range."""
    at = data(h, array) + index * stride(h, array, 0)
    return scalar_at(h, array, at) if dimensions(h, array) == 1 else subarray(h, array, at)


@routine
def divided_place(h: Heap, array: Word, index: int) -> int:
    at = data(h, array)
    for axis in range(dimensions(h, array) - 1, 0, -1):
        at += index % extent(h, array, axis) * stride(h, array, axis)
        index //= extent(h, array, axis)
    return at + index * stride(h, array, 0)


@inline
def flat_place(h: Heap, array: Word, index: int) -> int:
    """Give the place of an item, counted row by row."""
    if dimensions(h, array) == 1:
        return data(h, array) + index * stride(h, array, 0)
    return divided_place(h, array, index)


@routine
def flat_vector(h: Heap, array: Word) -> Word:
    """Give a vector of the items, row by row. It is a view if they lie evenly."""
    if dimensions(h, array) == 1:
        return array
    dense = array if is_dense(h, array, False) else copy_of(h, array, dtype_of(h, array), False)
    view = new_view(h, dense, 1, data(h, dense))
    set_axis(h, view, 0, size_of(h, dense), 1)
    return view


@routine
def plain_items(h: Heap, array: Word) -> Word:
    """List all items row by row, as Python's own values."""
    size, dtype = size_of(h, array), dtype_of(h, array)
    items = sequences.new_sequence(h, LIST, size, size)
    for index in range(size):
        bits = widened(h[flat_place(h, array, index)], dtype)
        if dtype == FLOAT64:
            word = box_float(float_of(bits))
        elif (dtype == dtypes.INT64) & is_small(bits):
            word = bits
        else:
            word = twinned(h, bits) if dtype == LABEL else plain_number(h, bits, dtype)
        put_item(h, items, index, word)
    return items


@inline
def broadcast_stride(h: Heap, array: Word, target: Word, axis: int) -> int:
    """Give an array's stride along an axis of one to whose shape it is spread."""
    own = axis - dimensions(h, target) + dimensions(h, array)
    if own < 0 or extent(h, array, own) == 1:
        return 0
    require(extent(h, array, own) == extent(h, target, axis), ERROR)
    return stride(h, array, own)


@routine
def copy_items(
    h: Heap, count: int, to: int, step: int, wanted: int, at: int, other: int, given: int
) -> None:
    """Copy and cast some items. The target and the source each have a place, a step and a dtype."""
    is_whole = (given < dtypes.UINT64) & (wanted > FLAG)
    if given == wanted:
        vectors.copy_words(h, count, to, step, at, other)
    elif is_whole & (wanted <= dtypes.UINT64):
        spare, is_signed = 64 - dtypes.width_of(given), given <= dtypes.INT64
        vectors.copy_wholes(h, count, to, step, at, other, spare, is_signed)
    elif is_whole & (wanted == FLOAT64):
        for index in range(count):
            h[to + index * step] = bits_of(float(widened(h[at + index * other], given)))
    else:
        for index in range(count):
            h[to + index * step] = dtypes.cast(widened(h[at + index * other], given), given, wanted)


@routine
def copy_axis(h: Heap, target: Word, source: Word, axis: int, to: int, at: int) -> None:
    step, other = stride(h, target, axis), broadcast_stride(h, source, target, axis)
    given, wanted = dtype_of(h, source), dtype_of(h, target)
    if axis < dimensions(h, target) - 1:
        for index in range(extent(h, target, axis)):
            copy_axis(h, target, source, axis + 1, to + index * step, at + index * other)
    else:
        copy_items(h, extent(h, target, axis), to, step, wanted, at, other, given)


@routine
def copy_of(h: Heap, array: Word, dtype: int, keeps_order: bool) -> Word:
    result = new_like(h, array, dtype, keeps_order)
    if is_dense(h, array, False):
        to, at = data(h, result), data(h, array)
        copy_items(h, size_of(h, array), to, 1, dtype, at, 1, dtype_of(h, array))
    else:
        copy_axis(h, result, array, 0, data(h, result), data(h, array))
    return result


@inline
def is_nested(value: Word) -> bool:
    return is_among(value, RANGE, DEQUE)


@routine
def widest_dtype(h: Heap, value: Word, depth: int) -> int:
    if not is_nested(value):
        return strong(weak_dtype(h, value))
    require(depth < MOST_DIMENSIONS, ERROR)
    dtype = widest_dtype(h, item(h, value, 0), depth + 1) if length(h, value) else FLOAT64
    for index in range(1, length(h, value)):
        part = item(h, value, index)
        own = dtypes.INT64 if is_small(part) else FLOAT64
        if not (is_small(part) | is_float(part)):
            own = widest_dtype(h, part, depth + 1)
        dtype = dtype if own == dtype else promoted(dtype, own)
    return dtype


@routine
def fill_axis(h: Heap, array: Word, axis: int, at: int, value: Word) -> None:
    """Fill an array from nested sequences, which must have its shape."""
    ndim = dimensions(h, array)
    if axis == ndim:
        h[at] = bits_as(h, value, dtype_of(h, array))
    elif kind_of(value) == ARRAY:
        require(dimensions(h, value) == ndim - axis, ERROR)
        for own in range(ndim - axis):
            require(extent(h, value, own) == extent(h, array, axis + own), ERROR)
        copy_axis(h, array, value, axis, at, data(h, value))
    else:
        require(is_nested(value) and length(h, value) == extent(h, array, axis), ERROR)
        step, dtype = stride(h, array, axis), dtype_of(h, array)
        for index in range(length(h, value)):
            if axis + 1 == ndim:
                h[at + index * step] = bits_as(h, item(h, value, index), dtype)
            else:
                fill_axis(h, array, axis + 1, at + index * step, item(h, value, index))


@routine
def array_of(h: Heap, value: Word, dtype: int) -> Word:
    """Copy an array, nested sequences or a number."""
    dtype = widest_dtype(h, value, 0) if dtype == OWN_DTYPE else dtype
    if kind_of(value) == ARRAY:
        return copy_of(h, value, dtype, True)
    depth, part = 0, value
    while is_nested(part) and depth <= MOST_DIMENSIONS:
        depth, part = depth + 1, item(h, part, 0) if length(h, part) else 0
    array = new_header(h, depth + (dimensions(h, part) if kind_of(part) == ARRAY else 0))
    for axis in range(depth, dimensions(h, array)):
        set_axis(h, array, axis, extent(h, part, axis - depth), 0)
    part = value
    for axis in range(depth):
        set_axis(h, array, axis, length(h, part), 0)
        part = item(h, part, 0) if length(h, part) else 0
    with_buffer(h, array, dtype, False)
    fill_axis(h, array, 0, data(h, array), value)
    return array


@routine
def as_array(h: Heap, value: Word) -> Word:
    if kind_of(value) == ARRAY:
        return value
    require(is_nested(value), TYPE)
    return array_of(h, value, OWN_DTYPE)


@inline
def before_change(h: Heap, array: Word) -> None:
    """NumPy cuts a label that is too long for its array, which is not modelled."""
    require((h[place_of(array) + IS_WRITABLE] != 0) & (dtype_of(h, array) != LABEL), TYPE)
    buffer = place_of(h[place_of(array) + BUFFER])
    touch(h, buffer + BUFFER_HEADER + h[buffer])


@routine
def overwrite(h: Heap, array: Word, value: Word) -> None:
    """Assign to all items, with broadcasting."""
    if not (is_nested(value) | (kind_of(value) == ARRAY)) and is_dense(h, array, False):
        bits = bits_as(h, value, dtype_of(h, array))
        vectors.fill_words(h, size_of(h, array), data(h, array), bits)
        return
    is_apart = (
        kind_of(value) == ARRAY and h[place_of(value) + BUFFER] != h[place_of(array) + BUFFER]
    )
    source = value if is_apart else array_of(h, value, dtype_of(h, array))
    require((dimensions(h, source) <= dimensions(h, array)) & (dimensions(h, array) > 0), ERROR)
    copy_axis(h, array, source, 0, data(h, array), data(h, source))


@routine
def assign(h: Heap, array: Word, value: Word) -> None:
    before_change(h, array)
    overwrite(h, array, value)


@inline
def float_bits(number: float) -> int:
    return bits_of(number)


@inline
def put_bits(h: Heap, array: Word, index: int, bits: int) -> None:
    """Fill an item of a new array."""
    h[data(h, array) + index + IN_BUFFER] = bits
