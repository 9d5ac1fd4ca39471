"""Index and rearrange arrays."""

from playout.compiler.kinds import BOOL, NONE_WORD, NUMPY_SCALAR, SLICE, TUPLE, Heap, Word
from playout.compiler.reasons import ERROR, INDEX_ERROR, TYPE
from playout.compiler.routines import inline, routine
from playout.compiler.runtime import arrays, dtypes, vectors
from playout.compiler.runtime.arrays import (
    IN_BUFFER,
    IS_WRITABLE,
    dimensions,
    dtype_of,
    extent,
    flat_place,
    new_view,
    set_axis,
    size_of,
    stride,
)
from playout.compiler.runtime.dtypes import INT64, widened
from playout.compiler.runtime.heap import is_small, kind_of, place_of, require, touch
from playout.compiler.runtime.intrinsics import shifted_right
from playout.compiler.runtime.numbers import as_int
from playout.compiler.runtime.scalars import bits_as
from playout.compiler.runtime.sequences import (
    DATA,
    data,
    item,
    length,
    range_length,
    slice_end,
)

START, STOP, STEP = range(3)  # the words of a slice


@inline
def is_index(key: Word) -> bool:
    return is_small(key) | (kind_of(key) == NUMPY_SCALAR)


@inline
def offset_along(h: Heap, array: Word, axis: int, index: int) -> int:
    size = extent(h, array, axis)
    index += size if index < 0 else 0
    require((index >= 0) & (index < size), INDEX_ERROR)
    return index * stride(h, array, axis)


@inline
def place_of_item(h: Heap, array: Word, index: int) -> int:
    return data(h, array) + offset_along(h, array, 0, index)


@routine
def item_of(h: Heap, array: Word, index: int) -> Word:
    at = place_of_item(h, array, index)
    return (
        arrays.scalar_at(h, array, at)
        if dimensions(h, array) == 1
        else arrays.subarray(h, array, at)
    )


@inline
def place_of_cell(h: Heap, array: Word, row: int, column: int) -> int:
    return place_of_item(h, array, row) + offset_along(h, array, 1, column)


@inline
def put_item_bits(h: Heap, array: Word, at: int, bits: int) -> None:
    require(h[place_of(array) + IS_WRITABLE] != 0, TYPE)
    touch(h, at)
    h[at + IN_BUFFER] = bits


@routine
def put_at(h: Heap, array: Word, at: int, value: Word) -> None:
    require(dtype_of(h, array) != dtypes.LABEL, TYPE)
    put_item_bits(h, array, at, bits_as(h, value, dtype_of(h, array)))


@inline
def part_of(h: Heap, key: Word, number: int) -> Word:
    return item(h, key, number) if kind_of(key) == TUPLE else key


@routine
def is_basic(h: Heap, key: Word) -> bool:
    """Whether a key holds only whole numbers, slices and None, and so gives a view."""
    for number in range(length(h, key) if kind_of(key) == TUPLE else 1):
        part = part_of(h, key, number)
        require(kind_of(part) != BOOL, TYPE)
        if not (is_index(part) | (kind_of(part) == SLICE) | (part == NONE_WORD)):
            return False
    return True


@routine
def slice_axis(h: Heap, array: Word, own: int, view: Word, axis: int, part: Word) -> None:
    size, bounds = extent(h, array, own), place_of(part)
    step = 1 if h[bounds + STEP] == NONE_WORD else as_int(h, h[bounds + STEP])
    first = slice_end(h, h[bounds + START], size, step, True)
    count = range_length(first, slice_end(h, h[bounds + STOP], size, step, False), step)
    h[place_of(view) + DATA] += first * stride(h, array, own) if count else 0
    set_axis(h, view, axis, count, step * stride(h, array, own))


@routine
def viewed(h: Heap, array: Word, key: Word) -> Word:
    """Apply a basic key. The view may have no dimensions."""
    count, ndim, used = length(h, key) if kind_of(key) == TUPLE else 1, dimensions(h, array), 0
    for number in range(count):
        part = part_of(h, key, number)
        ndim += (part == NONE_WORD) - is_index(part)
        used += part != NONE_WORD
    require(used <= dimensions(h, array), INDEX_ERROR)
    view, own, axis = new_view(h, array, ndim, data(h, array)), 0, 0
    for number in range(count):
        part = part_of(h, key, number)
        if is_index(part):
            h[place_of(view) + DATA] += offset_along(h, array, own, as_int(h, part))
        elif part == NONE_WORD:
            set_axis(h, view, axis, 1, 0)
        else:
            slice_axis(h, array, own, view, axis, part)
        own, axis = own + (part != NONE_WORD), axis + (not is_index(part))
    for rest in range(ndim - axis):
        set_axis(h, view, axis + rest, extent(h, array, own + rest), stride(h, array, own + rest))
    return view


@routine
def get_basic(h: Heap, array: Word, key: Word) -> Word:
    view = viewed(h, array, key)
    return view if dimensions(h, view) else arrays.scalar_at(h, view, data(h, view))


@routine
def set_basic(h: Heap, array: Word, key: Word, value: Word) -> None:
    view = viewed(h, array, key)
    if dimensions(h, view):
        arrays.assign(h, view, value)
    else:
        put_at(h, view, data(h, view), value)


@routine
def view_of(h: Heap, array: Word) -> Word:
    view = new_view(h, array, dimensions(h, array), data(h, array))
    for axis in range(dimensions(h, array)):
        set_axis(h, view, axis, extent(h, array, axis), stride(h, array, axis))
    return view


@inline
def checked_axis(axis: int, ndim: int) -> int:
    require((axis >= -ndim) & (axis < ndim), ERROR)
    return axis + ndim if axis < 0 else axis


@routine
def swapped(h: Heap, array: Word, first: int, second: int) -> Word:
    view, ndim = view_of(h, array), dimensions(h, array)
    first, second = checked_axis(first, ndim), checked_axis(second, ndim)
    set_axis(h, view, first, extent(h, array, second), stride(h, array, second))
    set_axis(h, view, second, extent(h, array, first), stride(h, array, first))
    return view


@routine
def transposed(h: Heap, array: Word) -> Word:
    view, last = view_of(h, array), dimensions(h, array) - 1
    for axis in range(last + 1):
        set_axis(h, view, axis, extent(h, array, last - axis), stride(h, array, last - axis))
    return view


@routine
def diagonal(h: Heap, array: Word, offset: int) -> Word:
    """Give a view that cannot be changed, as NumPy does."""
    require(dimensions(h, array) == 2, TYPE)
    row, column = max(-offset, 0), max(offset, 0)
    count = max(min(extent(h, array, 0) - row, extent(h, array, 1) - column), 0)
    start = row * stride(h, array, 0) + column * stride(h, array, 1) if count else 0
    view = new_view(h, array, 1, data(h, array) + start)
    set_axis(h, view, 0, count, stride(h, array, 0) + stride(h, array, 1))
    h[place_of(view) + IS_WRITABLE] = 0
    return view


@routine
def reshaped(h: Heap, array: Word, shape: Word) -> Word:
    """Give a view, for an array that has one dimension or is contiguous."""
    require(dimensions(h, array) == 1 or arrays.is_dense(h, array, False), TYPE)
    step = stride(h, array, 0) if dimensions(h, array) == 1 else 1
    view, count = new_view(h, array, length(h, shape), data(h, array)), 1
    for axis in range(length(h, shape) - 1, -1, -1):
        size = as_int(h, item(h, shape, axis))
        require((size >= 0) & (size < 2**31), ERROR)
        set_axis(h, view, axis, size, count * step)
        count *= size
    require((count == size_of(h, array)) & (length(h, shape) > 0), ERROR)
    return view


@routine
def truth_mask(dtype: int) -> int:
    """Give the bits of an item of which any makes it true. A float's sign does not."""
    require(dtype != dtypes.LABEL, TYPE)
    return shifted_right(-1, 64 - dtypes.width_of(dtype) + dtypes.is_float_dtype(dtype))


@routine
def count_true(h: Heap, array: Word) -> int:
    items, mask = arrays.flat_vector(h, array), truth_mask(dtype_of(h, array))
    return vectors.count_words(h, length(h, items), data(h, items), stride(h, items, 0), mask)


@routine
def nonzero(h: Heap, array: Word) -> Word:
    """Give the positions of the items that are true, counted row by row."""
    items, mask, count = arrays.flat_vector(h, array), truth_mask(dtype_of(h, array)), 0
    found = arrays.new_vector(h, length(h, items), INT64)
    at, step, to = data(h, items), stride(h, items, 0), data(h, found)
    for index in range(length(h, items)):
        h[to + count] = index
        count += h[at + index * step] & mask != 0
    set_axis(h, found, 0, count, 1)
    return found


@inline
def index_at(h: Heap, indices: Word, number: int) -> int:
    dtype = dtype_of(h, indices)
    require(dtypes.is_integer_dtype(dtype), TYPE)
    return dtypes.int_in(widened(h[flat_place(h, indices, number)], dtype), dtype)


@routine
def taken(h: Heap, array: Word, indices: Word) -> Word:
    """Index the first axis with an array."""
    outer, inner = dimensions(h, indices), dimensions(h, array) - 1
    require(arrays.leaning(h, indices) >= 0 and (inner < 2 or arrays.leaning(h, array) >= 0), TYPE)
    result = arrays.new_header(h, outer + inner)
    for axis in range(outer + inner):
        size = extent(h, indices, axis) if axis < outer else extent(h, array, axis - outer + 1)
        set_axis(h, result, axis, size, 0)
    arrays.with_buffer(h, result, dtype_of(h, array), False)
    row, width = arrays.subarray(h, array, data(h, array)), stride(h, result, outer - 1)
    for number in range(size_of(h, indices)):
        at, to = (
            place_of_item(h, array, index_at(h, indices, number)),
            data(h, result) + number * width,
        )
        if inner:
            arrays.copy_axis(h, result, row, outer, to, at)
        else:
            h[to] = h[at]
    return result


@routine
def put_flat(h: Heap, array: Word, positions: Word, values: Word) -> None:
    """Assign the items of a new array, at positions that are counted row by row."""
    arrays.before_change(h, array)
    size = size_of(h, array)
    for number in range(size_of(h, positions)):
        index = index_at(h, positions, number)
        require((index >= -size) & (index < size), ERROR)
        h[flat_place(h, array, index + size if index < 0 else index)] = h[data(h, values) + number]
