"""Sort arrays by NumPy's own code, and find their extremes.

The order of equal items depends on the processor, and so only NumPy's own argsort can give it.
"""

from playout.compiler.kinds import Heap, Word
from playout.compiler.reasons import ERROR, INEXACT, TYPE
from playout.compiler.routines import inline, routine
from playout.compiler.runtime import arrays, dtypes, native
from playout.compiler.runtime.arrays import dtype_of, stride
from playout.compiler.runtime.dtypes import FLOAT64, INT64, UINT64, widened
from playout.compiler.runtime.heap import require
from playout.compiler.runtime.intrinsics import address_of, bits_of
from playout.compiler.runtime.sequences import data, length


@inline
def is_sortable(dtype: int) -> bool:
    return (dtype < UINT64) | (dtype == FLOAT64)


@routine
def run_sort(dtype: int, which: int, first: int, second: int, third: int) -> None:
    address = native.entry(native.SORTS + native.SORTS_SIZE * (dtype == FLOAT64) + which)
    require(address != 0 and native.call_sort(address, (first, second, third, 0)) == 0, TYPE)


@routine
def sorted_vector(h: Heap, vector: Word) -> Word:
    """Narrow whole numbers are sorted as wide ones."""
    dtype = dtype_of(h, vector)
    require(is_sortable(dtype), TYPE)
    result = arrays.copy_of(h, vector, FLOAT64 if dtype == FLOAT64 else INT64, False)
    if length(h, result) > 1:
        run_sort(dtype, native.SORT, address_of(h, data(h, result)), length(h, result), 0)
    return result if dtype_of(h, result) == dtype else arrays.copy_of(h, result, dtype, False)


@routine
def sorting_order(h: Heap, vector: Word, is_stable: bool) -> Word:
    """The vector's items must have 64 bits."""
    dtype, count = dtype_of(h, vector), length(h, vector)
    items, order = arrays.copy_of(h, vector, dtype, False), arrays.new_range_vector(h, 0, 1, count)
    if count > 1:
        which = native.STABLE_ARGSORT if is_stable else native.ARGSORT
        run_sort(dtype, which, address_of(h, data(h, items)), address_of(h, data(h, order)), count)
    return order


@inline
def rank_of(bits: int, dtype: int) -> int:
    """Give a whole number that is ordered as the item is. The bits of a float's size are."""
    if dtype <= UINT64:
        return dtypes.int_in(bits, dtype)
    number = dtypes.float_in(bits, dtype)
    require(number == number, INEXACT)
    return -bits_of(abs(number)) if number < 0 else bits_of(abs(number))


@routine
def first_extreme(h: Heap, array: Word, at: int, axis: int, is_greatest: bool) -> int:
    """Give the index of the first of the greatest or least items along an axis, from a place."""
    dtype, count, step = dtype_of(h, array), arrays.extent(h, array, axis), stride(h, array, axis)
    require((count > 0) & (dtype != dtypes.LABEL), ERROR)
    flip, best, found = int(is_greatest) - 1, 0, 0
    for index in range(count):
        rank = rank_of(widened(h[at + index * step], dtype), dtype) ^ flip
        if (index == 0) | (rank > best):
            best, found = rank, index
    return found


@routine
def first_extremes(h: Heap, rows: Word, is_greatest: bool) -> Word:
    result = arrays.new_vector(h, length(h, rows), INT64)
    for row in range(length(h, rows)):
        at = data(h, rows) + row * stride(h, rows, 0)
        h[data(h, result) + row] = first_extreme(h, rows, at, 1, is_greatest)
    return result
