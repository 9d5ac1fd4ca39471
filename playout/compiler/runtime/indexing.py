"""Read and change the parts of arrays."""

from playout.compiler.kinds import ARRAY, TUPLE, Heap, Word
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.routines import inline, routine
from playout.compiler.runtime import arrays
from playout.compiler.runtime.arrays import OWN_DTYPE, array_of, dimensions, dtype_of, flat
from playout.compiler.runtime.heap import is_small, kind_of, place_of, require
from playout.compiler.runtime.native import FLAGS, INTS
from playout.compiler.runtime.sequences import (
    LENGTH,
    item,
    length,
    position,
    put_item,
    range_length,
    slice_end,
)


@routine
def nonzero(h: Heap, items: Word) -> Word:
    """The indices, in a flat array."""
    result, count = arrays.new_array(h, length(h, items), INTS, 1), 0
    for index in range(length(h, items)):
        put_item(h, result, count, index)
        count += arrays.is_nonzero(h, item(h, items, index))
    h[place_of(result) + LENGTH] = count
    return result


@routine
def indices_of(h: Heap, array: Word, key: Word) -> Word:
    """Along the first axis."""
    key = arrays.as_array(h, key)
    if dtype_of(h, key) == FLAGS:
        require((dimensions(h, key) == 1) & (length(h, key) == length(h, array)), ERROR)
        return nonzero(h, key)
    require(dtype_of(h, key) == INTS, TYPE)
    return key


@routine
def taken(h: Heap, array: Word, indices: Word) -> Word:
    ndim = dimensions(h, array) + dimensions(h, indices) - 1
    result = arrays.new_array(h, length(h, indices), dtype_of(h, array), ndim)
    for index in range(length(h, indices)):
        key = item(h, indices, index)
        part = h[position(h, array, key)] if is_small(key) else taken(h, array, key)
        put_item(h, result, index, array_of(h, part, OWN_DTYPE) if ndim > 1 else part)
    return result


@inline
def is_whole_mask(h: Heap, array: Word, key: Word) -> bool:
    is_mask = dimensions(h, key) > 1 and dtype_of(h, key) == FLAGS
    require(not is_mask or arrays.have_one_shape(h, array, key), TYPE)
    return is_mask


@inline
def innermost(h: Heap, array: Word, key: Word) -> Word:
    """What the last of a tuple of whole numbers indexes."""
    require((length(h, key) > 0) & (length(h, key) <= dimensions(h, array)), ERROR)
    for axis in range(length(h, key) - 1):
        require(is_small(item(h, key, axis)), TYPE)
        array = h[position(h, array, item(h, key, axis))]
    return array


@routine
def selected(h: Heap, array: Word, key: Word) -> Word:
    """By a mask or by indices."""
    if is_whole_mask(h, array, key):
        return taken(h, flat(h, array), nonzero(h, flat(h, key)))
    return taken(h, array, indices_of(h, array, key))


@inline
def element(h: Heap, array: Word, key: Word) -> Word:
    """By a whole number, or a tuple of them."""
    if kind_of(key) == TUPLE:
        array, key = innermost(h, array, key), item(h, key, length(h, key) - 1)
    require(is_small(key), TYPE)
    return h[position(h, array, key)]


@routine
def array_slice(h: Heap, array: Word, start: Word, stop: Word, step: int) -> Word:
    first = slice_end(h, start, length(h, array), step, True)
    count = range_length(first, slice_end(h, stop, length(h, array), step, False), step)
    if step == 1:
        return arrays.view(h, array, first, count)
    result = arrays.new_array(h, count, dtype_of(h, array), dimensions(h, array))
    for index in range(count):
        put_item(h, result, index, item(h, array, first + index * step))
    arrays.freeze(h, array)
    arrays.freeze(h, result)
    return result


@inline
def share(h: Heap, value: Word, ndim: int, count: int, index: int) -> Word:
    """What broadcasting gives to one of the `count` items of an array."""
    if dimensions(h, value) < ndim:
        return value
    require((length(h, value) == count) | (length(h, value) == 1), ERROR)
    return item(h, value, index if length(h, value) > 1 else 0)


@routine
def put_at(h: Heap, array: Word, index: int, value: Word) -> None:
    """The value must not share items with the array."""
    if dimensions(h, array) > 1:
        overwrite(h, h[position(h, array, index)], value)
    else:
        arrays.before_change(h, array)
        h[position(h, array, index)] = arrays.cast(h, value, dtype_of(h, array))


@routine
def overwrite(h: Heap, array: Word, value: Word) -> None:
    ndim, count = dimensions(h, array), length(h, array)
    require((dimensions(h, value) <= ndim) & (count > 0 or not dimensions(h, value)), ERROR)
    for index in range(count):
        put_at(h, array, index, share(h, value, ndim, count, index))


@inline
def detached(h: Heap, value: Word) -> Word:
    return array_of(h, value, OWN_DTYPE) if arrays.is_nested(value) else value


@inline
def set_element(h: Heap, array: Word, key: Word, value: Word) -> None:
    if kind_of(key) == TUPLE:
        array, key = innermost(h, array, key), item(h, key, length(h, key) - 1)
    require(is_small(key), TYPE)
    put_at(h, array, key, detached(h, value))


@routine
def set_selected(h: Heap, array: Word, key: Word, value: Word) -> None:
    key, value = detached(h, key), detached(h, value)
    if is_whole_mask(h, array, key):
        require(kind_of(value) != ARRAY, TYPE)
        for index in range(length(h, array)):
            set_selected(h, item(h, array, index), item(h, key, index), value)
        return
    indices, ndim = indices_of(h, array, key), dimensions(h, array)
    count = length(h, indices)
    require((dimensions(h, indices) == 1) & (dimensions(h, value) <= ndim), TYPE)
    require(count > 0 or not dimensions(h, value) or length(h, value) < 2, ERROR)
    for index in range(count):
        put_at(h, array, item(h, indices, index), share(h, value, ndim, count, index))


@routine
def chosen(h: Heap, test: Word, a: Word, b: Word, dtype: int) -> Word:
    """As `np.where` chooses."""
    ndim, count = max(dimensions(h, test), dimensions(h, a), dimensions(h, b)), 1
    require(ndim > 0, TYPE)
    for each in (test, a, b):
        if dimensions(h, each) == ndim and length(h, each) != 1:
            require((count == 1) | (count == length(h, each)), ERROR)
            count = length(h, each)
    result = arrays.new_array(h, count, dtype, ndim)
    for index in range(count):
        flag = share(h, test, ndim, count, index)
        x, y = share(h, a, ndim, count, index), share(h, b, ndim, count, index)
        if ndim > 1:
            put_item(h, result, index, chosen(h, flag, x, y, dtype))
        else:
            put_item(
                h, result, index, arrays.cast(h, x if arrays.is_nonzero(h, flag) else y, dtype)
            )
    return result
