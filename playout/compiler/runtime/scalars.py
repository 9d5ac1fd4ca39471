"""NumPy's scalars, each an item's bits and its dtype, and the dtypes of Python's own values."""

import math

from playout.compiler.kinds import ARRAY, BOOL, NUMPY_SCALAR, STR, Heap, Word
from playout.compiler.reasons import INEXACT, OVERFLOW, TYPE
from playout.compiler.routines import inline, routine
from playout.compiler.runtime import dtypes, native
from playout.compiler.runtime.dtypes import FLAG, FLOAT64, INT64, LABEL, WEAK_FLOAT, WEAK_INT
from playout.compiler.runtime.heap import (
    allocate,
    is_float,
    is_small,
    kind_of,
    place_of,
    require,
    tagged,
)
from playout.compiler.runtime.intrinsics import bits_of, float_of
from playout.compiler.runtime.numbers import BITS, DTYPE, as_int, is_int, unbox_float

SCALAR_SIZE = 2


@inline
def new_scalar(h: Heap, bits: int, dtype: int) -> Word:
    place = allocate(h, SCALAR_SIZE)
    h[place + BITS], h[place + DTYPE] = bits, dtype
    return tagged(NUMPY_SCALAR, place)


@inline
def new_float64(h: Heap, number: float) -> Word:
    return new_scalar(h, bits_of(number), FLOAT64)


@inline
def new_flag(h: Heap, flag: bool) -> Word:
    return new_scalar(h, flag, FLAG)


@inline
def int_of_scalar(h: Heap, word: Word) -> int:
    return h[place_of(word) + BITS]


@inline
def float_of_scalar(h: Heap, word: Word) -> float:
    return float_of(int_of_scalar(h, word))


@inline
def flag_of_scalar(h: Heap, word: Word) -> bool:
    return int_of_scalar(h, word) != 0


@inline
def unwarned(result: float) -> float:
    """NumPy warns of a result that is not finite."""
    require(math.isfinite(result), INEXACT)
    return result


@inline
def finite_float64(h: Heap, number: float) -> Word:
    return new_float64(h, unwarned(number))


@inline
def square_root(number: float) -> float:
    require(not number < 0, INEXACT)
    return math.sqrt(number)


@inline
def fitting(number: int, dtype: int) -> int:
    """NumPy warns where a scalar wraps round."""
    require(dtypes.fits(number, dtype), OVERFLOW)
    return number


@inline
def is_scalar_among(h: Heap, word: Word, wanted: int) -> bool:
    """`wanted` has a bit for each dtype."""
    return kind_of(word) == NUMPY_SCALAR and wanted >> h[place_of(word) + DTYPE] & 1 != 0


@inline
def weak_dtype(h: Heap, word: Word) -> int:
    """Give the dtype of an array or a scalar, and what stands for one in Python's own values."""
    if kind_of(word) == NUMPY_SCALAR:
        return h[place_of(word) + DTYPE]
    if kind_of(word) == ARRAY:
        return h[place_of(word) + DTYPE + 1]
    if is_float(word):
        return WEAK_FLOAT
    if is_int(word):
        return WEAK_INT
    require((kind_of(word) == BOOL) | (kind_of(word) == STR), TYPE)
    return FLAG if kind_of(word) == BOOL else LABEL


@inline
def strong(dtype: int) -> int:
    return dtype if dtype <= LABEL else INT64 if dtype == WEAK_INT else FLOAT64


@routine
def promoted(first: int, second: int) -> int:
    if (first == second) & (first <= LABEL):
        return first
    dtype = native.entry(native.PROMOTIONS + first * native.ALL_DTYPES + second)
    require(dtype >= 0, TYPE)
    return dtype


@routine
def other_bits_as(h: Heap, word: Word, dtype: int) -> int:
    """A whole number must fit, where NumPy may raise."""
    given = weak_dtype(h, word)
    require(kind_of(word) != ARRAY, TYPE)
    if kind_of(word) == NUMPY_SCALAR:
        bits = h[place_of(word) + BITS]
    elif given == LABEL:
        bits = word
    else:
        bits = bits_of(unbox_float(word)) if given == WEAK_FLOAT else as_int(h, word)
    given = strong(given)
    if given == dtype:
        return bits
    if dtypes.is_integer_dtype(dtype) & dtypes.is_integer_dtype(given):
        require(dtypes.fits(dtypes.int_in(bits, given), dtype), OVERFLOW)
    return dtypes.cast(bits, given, dtype)


@inline
def bits_as(h: Heap, word: Word, dtype: int) -> int:
    """Give a number or a label as an item."""
    if is_float(word) & (dtype == FLOAT64):
        return bits_of(unbox_float(word))
    return word if is_small(word) & (dtype == INT64) else other_bits_as(h, word, dtype)


@routine
def as_scalar(h: Heap, word: Word, dtype: int) -> Word:
    return new_scalar(h, bits_as(h, word, dtype), dtype)
