"""NumPy's arrays: rows of words of one dtype. With more dimensions, the items are arrays.

The header's EXTRA holds the dtype and the dimensions. Its CHANGES says whether the items may be
changed, or for a view gives the place of the array that knows. A number has no dimensions.
"""

from playout.compiler.kinds import ARRAY, BOOL, DEQUE, LIST, RANGE, STR, TUPLE, Heap, Word
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.routines import inline, rare, routine
from playout.compiler.runtime import sequences
from playout.compiler.runtime.heap import (
    is_among,
    is_float,
    is_small,
    kind_of,
    move,
    place_of,
    require,
    touch,
)
from playout.compiler.runtime.native import FLAGS, FLOATS, INTS, LABELS
from playout.compiler.runtime.numbers import (
    as_float,
    as_int,
    box_bool,
    box_float,
    box_int,
    int_mul,
    is_whole,
    truncated,
    unbox_float,
)
from playout.compiler.runtime.sequences import CHANGES, DATA, data, extra, item, length, put_item

WRITABLE, FROZEN = range(2)
DIMENSION = 4  # in EXTRA, above the dtype
OWN_DTYPE = -1


@inline
def dimensions(h: Heap, value: Word) -> int:
    return extra(h, value) >> 2 if kind_of(value) == ARRAY else 0


@routine
def dtype_of(h: Heap, value: Word) -> int:
    if kind_of(value) == ARRAY:
        return extra(h, value) & DIMENSION - 1
    if is_whole(value):
        return FLAGS if kind_of(value) == BOOL else INTS
    require(is_float(value) | (kind_of(value) == STR), TYPE)
    return FLOATS if is_float(value) else LABELS


@routine
def new_array(h: Heap, size: int, dtype: int, ndim: int) -> Word:
    """Its items are for the caller to fill. With no rows, the rest of its shape would be lost."""
    require(size >= (ndim > 1), ERROR)
    result = sequences.new_sequence(h, ARRAY, size, size)
    sequences.set_extra(h, result, dtype + DIMENSION * ndim)
    return result


@inline
def retyped(h: Heap, array: Word) -> Word:
    """A new array takes its dtype and dimensions from its first item."""
    require(length(h, array) > 0, TYPE)
    first = item(h, array, 0)
    sequences.set_extra(h, array, dtype_of(h, first) + DIMENSION * (dimensions(h, first) + 1))
    return array


@inline
def is_nonzero(h: Heap, number: Word) -> bool:
    return as_float(h, number) != 0


@routine
def cast(h: Heap, value: Word, dtype: int) -> Word:
    if dtype == FLOATS:
        return box_float(as_float(h, value))
    if dtype == INTS:
        return box_int(h, truncated(unbox_float(value)) if is_float(value) else as_int(h, value))
    require((dtype == FLAGS) | (kind_of(value) == STR), TYPE)
    return box_bool(is_nonzero(h, value)) if dtype == FLAGS else value


@inline
def is_nested(value: Word) -> bool:
    return is_among(value, RANGE, DEQUE)


@routine
def widest_dtype(h: Heap, value: Word) -> int:
    if kind_of(value) == ARRAY or not is_nested(value):
        return dtype_of(h, value)
    dtype = FLAGS if length(h, value) else FLOATS
    for index in range(length(h, value)):
        part = item(h, value, index)
        require(part != value, ERROR)
        dtype = max(dtype, INTS if is_small(part) else widest_dtype(h, part))
    return dtype


@routine
def have_one_shape(h: Heap, a: Word, b: Word) -> bool:
    if dimensions(h, a) != dimensions(h, b) or not dimensions(h, a):
        return dimensions(h, a) == dimensions(h, b)
    if length(h, a) != length(h, b):
        return False
    return dimensions(h, a) == 1 or have_one_shape(h, item(h, a, 0), item(h, b, 0))


@routine
def array_of(h: Heap, value: Word, dtype: int) -> Word:
    """A copy, of nested sequences too."""
    dtype = widest_dtype(h, value) if dtype == OWN_DTYPE else dtype
    if not is_nested(value):
        return cast(h, value, dtype)
    result = new_array(h, length(h, value), dtype, 1)
    is_deep = length(h, value) > 0 and is_nested(item(h, value, 0))
    for index in range(length(h, value)):
        part = item(h, value, index)
        put_item(h, result, index, array_of(h, part, dtype) if is_deep else cast(h, part, dtype))
        require(not is_deep or have_one_shape(h, item(h, result, 0), item(h, result, index)), ERROR)
    return retyped(h, result) if is_deep else result


@inline
def operand(h: Heap, value: Word) -> Word:
    """An array or a number."""
    return array_of(h, value, OWN_DTYPE) if is_nested(value) & (kind_of(value) != ARRAY) else value


@inline
def as_array(h: Heap, value: Word) -> Word:
    require(is_nested(value), TYPE)
    return operand(h, value)


@routine
def size_of(h: Heap, array: Word) -> int:
    return length(h, array) * (size_of(h, item(h, array, 0)) if dimensions(h, array) > 1 else 1)


@routine
def flat(h: Heap, array: Word) -> Word:
    """The array itself, if it has one dimension."""
    if dimensions(h, array) == 1:
        return array
    result = new_array(h, size_of(h, array), dtype_of(h, array), 1)
    for index in range(length(h, array)):
        part = flat(h, item(h, array, index))
        move(h, data(h, result) + index * length(h, part), data(h, part), length(h, part))
    return result


@routine
def as_shape(h: Heap, size: Word) -> Word:
    if is_among(size, TUPLE, LIST):
        require(length(h, size) > 0, TYPE)
        return size
    require(is_small(size), TYPE)
    shape = sequences.new_sequence(h, TUPLE, 1, 1)
    put_item(h, shape, 0, size)
    return shape


@routine
def count_in(h: Heap, shape: Word) -> int:
    count = 1
    for axis in range(length(h, shape)):
        require(is_small(item(h, shape, axis)) & (item(h, shape, axis) >= 0), ERROR)
        count = int_mul(count, item(h, shape, axis))
    return count


@inline
def owner(h: Heap, array: Word) -> int:
    state = h[place_of(array) + CHANGES]
    return state if state > FROZEN else place_of(array)


@routine
def view(h: Heap, array: Word, start: int, count: int) -> Word:
    require(count >= (dimensions(h, array) > 1), TYPE)
    result = sequences.new_sequence(h, ARRAY, count, 0)
    h[place_of(result) + DATA] = data(h, array) + start
    h[place_of(result) + CHANGES] = owner(h, array)
    sequences.set_extra(h, result, extra(h, array))
    return result


@routine
def folded(h: Heap, items: Word, shape: Word) -> Word:
    """A view of a flat array in a shape."""
    require(count_in(h, shape) == length(h, items), ERROR)
    for axis in range(length(h, shape) - 1, 0, -1):
        width = item(h, shape, axis)
        require(width > 0, TYPE)
        rows = new_array(h, length(h, items) // width, FLAGS, 2)
        for index in range(length(h, rows)):
            put_item(h, rows, index, view(h, items, index * width, width))
        items = retyped(h, rows)
    return items


@routine
def filled(h: Heap, count: int, value: Word) -> Word:
    result = new_array(h, count, dtype_of(h, value), 1)
    for index in range(count):
        put_item(h, result, index, value)
    return result


@rare
def freeze(h: Heap, array: Word) -> None:
    """Where a copy stands for a view, a change to either hands the trial over."""
    touch(h, owner(h, array) + CHANGES)
    h[owner(h, array) + CHANGES] = FROZEN
    for index in range(length(h, array) if dimensions(h, array) > 1 else 0):
        freeze(h, item(h, array, index))


@inline
def before_change(h: Heap, array: Word) -> None:
    """Of an array of one dimension. NumPy cuts a label that is too long for its array."""
    require(h[owner(h, array) + CHANGES] == WRITABLE, TYPE)
    require(extra(h, array) < DIMENSION + LABELS, TYPE)
    touch(h, data(h, array) + length(h, array))
