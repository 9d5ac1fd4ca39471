"""NumPy's dtypes. An item of any of them takes one word, whose lowest bytes are NumPy's own."""

import math

import numpy as np

from playout.compiler.reasons import INEXACT, OVERFLOW, TYPE
from playout.compiler.routines import inline, routine
from playout.compiler.runtime.heap import require
from playout.compiler.runtime.intrinsics import bits_of, float_of, single_bits_of, single_of

DTYPES = [
    np.dtype(code)
    for code in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
]
FLAG, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64 = range(9)
FLOAT16, FLOAT32, FLOAT64 = range(9, 12)
LABEL = len(DTYPES)  # of an array of strings, which can only be read and compared
# Python's own numbers take the dtype of what they meet, as NumPy's NEP 50 lays down.
WEAK_INT, WEAK_FLOAT = LABEL + 1, LABEL + 2

_HALF_BIAS, _HALF_DIGITS, _HALF_SIGN, _LARGEST_HALF = 15, 10, 0x8000, 65504.0


@inline
def is_integer_dtype(dtype: int) -> bool:
    return (dtype >= INT8) & (dtype <= UINT64)


@inline
def is_float_dtype(dtype: int) -> bool:
    return (dtype >= FLOAT16) & (dtype <= FLOAT64)


@inline
def width_of(dtype: int) -> int:
    """Count the bits of an item."""
    return 16 << dtype - FLOAT16 if dtype >= FLOAT16 else 8 << (max(dtype - INT8, 0) & 3)


@inline
def widened(bits: int, dtype: int) -> int:
    """Give the bits of an item, without what NumPy's loops have left in the rest of its word."""
    if (dtype == FLOAT64) | (dtype == INT64) | (dtype == UINT64) | (dtype == LABEL):
        return bits
    if dtype == FLAG:
        return int(bits & 0xFF != 0)
    width = width_of(dtype)
    return bits << 64 - width >> 64 - width if dtype <= INT64 else bits & (1 << width) - 1


@inline
def fits(number: int, dtype: int) -> bool:
    return (widened(number, dtype) == number) & ((dtype != UINT64) | (number >= 0))


@inline
def power_of_two(exponent: int) -> float:
    return float_of(exponent + 1023 << 52)


@routine
def half_of(bits: int) -> float:
    exponent, digits = bits >> _HALF_DIGITS & 31, bits & 1023
    require(exponent < 31, INEXACT)
    size = (digits + 1024 * (exponent > 0)) * power_of_two(
        max(exponent, 1) - _HALF_BIAS - _HALF_DIGITS
    )
    return -size if bits & _HALF_SIGN else size


@routine
def half_bits_of(number: float) -> int:
    require(abs(number) <= _LARGEST_HALF, INEXACT)
    exponent = max((bits_of(number) >> 52 & 2047) - 1023, 1 - _HALF_BIAS)
    digits = round(abs(number) * power_of_two(_HALF_DIGITS - exponent))  # which may carry
    return _HALF_SIGN * (bits_of(number) < 0) + (exponent + _HALF_BIAS - 1 << _HALF_DIGITS) + digits


@inline
def int_in(bits: int, dtype: int) -> int:
    require(dtype <= UINT64, TYPE)
    require((dtype != UINT64) | (bits >= 0), OVERFLOW)
    return bits


@inline
def float_in(bits: int, dtype: int) -> float:
    if dtype == FLOAT64:
        return float_of(bits)
    if dtype == FLOAT32:
        return single_of(bits)
    return half_of(bits) if dtype == FLOAT16 else float(int_in(bits, dtype))


@routine
def narrow_float_bits(number: float, dtype: int) -> int:
    bits = single_bits_of(number) if dtype == FLOAT32 else half_bits_of(number)
    require(math.isfinite(float_in(bits, dtype)) or not math.isfinite(number), INEXACT)
    return bits


@routine
def cast(bits: int, given: int, wanted: int) -> int:
    """Convert an item as `astype` does. Whole numbers wrap round."""
    if given == wanted:
        return bits
    require((given != LABEL) & (wanted != LABEL), TYPE)
    if (given <= UINT64) & (wanted <= UINT64):
        return int(bits != 0) if wanted == FLAG else widened(bits, wanted)
    number = float_in(bits, given)
    if wanted == FLOAT64:
        return bits_of(number)
    if wanted == FLAG:
        return int(number != 0)
    require((given >= FLOAT16) | (abs(number) < 2.0**53), INEXACT)  # or it would round twice
    if wanted >= FLOAT16:
        return narrow_float_bits(number, wanted)
    require(abs(number) < 2.0**63 and fits(int(number), wanted), OVERFLOW)
    return int(number)
