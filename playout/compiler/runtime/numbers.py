"""Python's arithmetic on bare numbers, and their way into and out of words."""

import math
import platform

from playout.compiler.kinds import (
    BIG,
    BOOL,
    FALSE_WORD,
    FLOAT_SHIFT,
    NUMPY_SCALAR,
    TRUE_WORD,
    Heap,
    Word,
)
from playout.compiler.reasons import ERROR, INEXACT, OVERFLOW, TYPE, ZERO_DIVISION
from playout.compiler.routines import inline, rare, routine
from playout.compiler.runtime import dtypes, intrinsics
from playout.compiler.runtime.heap import (
    allocate,
    is_among,
    is_float,
    is_small,
    kind_of,
    offsets,
    place_of,
    require,
    tagged,
)

BITS, DTYPE = offsets("scalar", range(2))  # the words of one of NumPy's scalars
(_DIGITS,) = offsets("big", range(1))
_EXACT = 2**53  # up to here a float holds every whole number
_LIMIT = 2.0**63
# From 2.28, glibc's `pow` errs by at most 0.55 of the last place. So where the exact power lies
# within 0.5 / _MARGIN of a float, it gives that float.
_LIBRARY, _VERSION = platform.libc_ver()
_IS_POW_CLOSE = _LIBRARY == "glibc" and [*map(int, _VERSION.split(".")[:2])] >= [2, 28]
_MARGIN = 1.125


@inline
def box_int(h: Heap, number: int) -> Word:
    if not intrinsics.is_seldom(not is_small(number)):
        return number
    place = allocate(h, 1)
    h[place + _DIGITS] = number
    return tagged(BIG, place)


@inline
def unbox_int(h: Heap, word: Word) -> int:
    return h[place_of(word) + _DIGITS] if intrinsics.is_seldom(kind_of(word) == BIG) else word


@inline
def fixed_int(h: Heap, slot: int) -> int:
    return intrinsics.fixed_small(h, slot)


@inline
def fixed_float(h: Heap, slot: int) -> float:
    return unbox_float(intrinsics.fixed_word(h, slot))


@inline
def box_float(number: float) -> Word:
    return intrinsics.wrapping_sum(intrinsics.bits_of(number), FLOAT_SHIFT)


@inline
def box_bool(flag: bool) -> Word:
    return FALSE_WORD + flag


@inline
def unbox_float(word: Word) -> float:
    return intrinsics.float_of(intrinsics.wrapping_sum(word, -FLOAT_SHIFT))


@inline
def is_whole(word: Word) -> bool:
    return is_small(word) | is_among(word, BOOL, BIG)


@inline
def is_number(word: Word) -> bool:
    return is_whole(word) | is_float(word)


@inline
def are_bare(a: Word, b: Word) -> bool:
    """Whether both are numbers that lie in their words."""
    return (is_small(a) | is_float(a)) & (is_small(b) | is_float(b))


@inline
def bare_float(word: Word) -> float:
    whole, real = intrinsics.bits_of(float(word)), intrinsics.bits_of(unbox_float(word))
    return intrinsics.float_of(intrinsics.either(is_small(word), whole, real))


@inline
def unbox_bool(word: Word) -> bool:
    return word == TRUE_WORD


@inline
def is_int(word: Word) -> bool:
    return is_small(word) | (kind_of(word) == BIG)


@inline
def as_whole(h: Heap, word: Word) -> int:
    """Give the value of a small whole number, or of one of NumPy's whole numbers or flags."""
    place = place_of(word)
    return word if is_small(word) else dtypes.int_in(h[place + BITS], h[place + DTYPE])


@rare
def as_rare_int(h: Heap, word: Word) -> int:
    if kind_of(word) == NUMPY_SCALAR:
        require(h[place_of(word) + DTYPE] != dtypes.FLAG, TYPE)
        return as_whole(h, word)
    require(is_among(word, BOOL, BIG), TYPE)
    return h[place_of(word)] if kind_of(word) == BIG else word & 1


@inline
def as_int(h: Heap, word: Word) -> int:
    return word if is_small(word) else as_rare_int(h, word)


@rare
def as_rare_float(h: Heap, word: Word) -> float:
    if kind_of(word) == NUMPY_SCALAR:
        return dtypes.float_in(h[place_of(word) + BITS], h[place_of(word) + DTYPE])
    return float(as_rare_int(h, word))


@inline
def as_float(h: Heap, word: Word) -> float:
    if is_float(word):
        return unbox_float(word)
    return float(word) if is_small(word) else as_rare_float(h, word)


@rare
def plain_number(h: Heap, bits: int, dtype: int) -> Word:
    """Give an item of NumPy's as the number of Python's that equals it."""
    if dtypes.is_float_dtype(dtype):
        return box_float(dtypes.float_in(bits, dtype))
    return box_bool(bits != 0) if dtype == dtypes.FLAG else box_int(h, dtypes.int_in(bits, dtype))


@inline
def plain(h: Heap, word: Word) -> Word:
    if kind_of(word) != NUMPY_SCALAR:
        return word
    return plain_number(h, h[place_of(word) + BITS], h[place_of(word) + DTYPE])


@rare
def comparable(h: Heap, word: Word) -> Word:
    """Give a number that compares as this does. A narrow float would round what it meets."""
    if kind_of(word) == NUMPY_SCALAR:
        dtype = h[place_of(word) + DTYPE]
        require((dtype != dtypes.FLOAT16) & (dtype != dtypes.FLOAT32), TYPE)
        # A list finds a nan by its identity, which a scalar loses while it is held bare.
        require(not math.isnan(as_rare_float(h, word)), INEXACT)
    return plain(h, word)


@inline
def exactly(number: int) -> float:
    """Convert to a float only if that is exact, as Python compares and divides unrounded."""
    require((number >= -_EXACT) & (number <= _EXACT), INEXACT)
    return float(number)


@inline
def as_exact_float(h: Heap, word: Word) -> float:
    return unbox_float(word) if is_float(word) else exactly(as_int(h, word))


@inline
def int_add(a: int, b: int) -> int:
    result, overflows = intrinsics.sum_and_overflow(a, b)
    require(not overflows, OVERFLOW)
    return result


@inline
def int_sub(a: int, b: int) -> int:
    result, overflows = intrinsics.difference_and_overflow(a, b)
    require(not overflows, OVERFLOW)
    return result


@inline
def int_mul(a: int, b: int) -> int:
    result, overflows = intrinsics.product_and_overflow(a, b)
    require(not overflows, OVERFLOW)
    return result


@inline
def int_floordiv(a: int, b: int) -> int:
    require(b != 0, ZERO_DIVISION)
    return int_sub(0, a) if b == -1 else a // b


@inline
def int_mod(a: int, b: int) -> int:
    require(b != 0, ZERO_DIVISION)
    return 0 if b == -1 else a % b


@inline
def int_truediv(a: int, b: int) -> float:
    require(b != 0, ZERO_DIVISION)
    return exactly(a) / exactly(b)


@routine
def int_pow(base: int, exponent: int) -> int:
    require(exponent >= 0, TYPE)
    result = base if exponent & 1 else 1
    while exponent > 1:
        base, exponent = int_mul(base, base), exponent >> 1
        if exponent & 1:
            result = int_mul(result, base)
    return result


@inline
def int_lshift(a: int, b: int) -> int:
    require(b >= 0, ERROR)
    require(b < 63, OVERFLOW)
    return int_mul(a, 1 << b)


@inline
def int_rshift(a: int, b: int) -> int:
    require(b >= 0, ERROR)
    return a >> min(b, 63)


@inline
def int_abs(number: int) -> int:
    return int_sub(0, number) if number < 0 else number


@inline
def int_bit_length(number: int) -> int:
    return intrinsics.bit_length(int_abs(number))


@inline
def finite(result: float) -> float:
    """Where a result is not, Python mostly raises."""
    require(math.isfinite(result), ERROR)
    return result


@inline
def float_truediv(a: float, b: float) -> float:
    require(b != 0, ZERO_DIVISION)
    return a / b


@routine
def float_floordiv(a: float, b: float) -> float:
    require(b != 0, ZERO_DIVISION)
    return finite(a // b)


@routine
def float_mod(a: float, b: float) -> float:
    require(b != 0, ZERO_DIVISION)
    return finite(a % b)


@inline
def square_error(x: float) -> float:
    """Give what rounding takes from a square, by halves of 26 bits (Dekker, 1971)."""
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    low = x - high
    return ((high * high - x * x) + 2 * high * low) + low * low


@routine
def float_pow(a: float, b: float) -> float:
    """A square or a root that is far from a tie needs no call, where `pow` is known to be close."""
    if _IS_POW_CLOSE & ((b == 2) | (b == 0.5)) and 1e-100 < (abs(a) if b == 2 else a) < 1e100:
        near = a * a if b == 2 else math.sqrt(a)
        lost = square_error(a) if b == 2 else (a - near * near - square_error(near)) / (2 * near)
        if near + lost * _MARGIN == near:
            return near
    return finite(intrinsics.power(a, b))


@routine
def float_abs(number: float) -> float:
    return abs(number)


@inline
def truncated(number: float) -> int:
    require(abs(number) < _LIMIT, OVERFLOW)
    return int(number)


@inline
def floored(number: float) -> int:
    whole = truncated(number)
    return whole - (whole > number)


@inline
def rounded(number: float) -> int:
    require(abs(number) < _LIMIT, OVERFLOW)
    return round(number)


@routine
def rounded_to(number: float, digits: int) -> float:
    """Python rounds the exact decimal value. Where that could decide, this gives nan."""
    if (digits < 0) | (digits > 15):
        return math.nan
    scale = float(int_pow(10, digits))
    scaled = number * scale
    if not abs(scaled) < 1e12 or abs(scaled - round(scaled)) == 0.5:
        return math.nan
    return math.copysign(round(scaled) / scale, number)
