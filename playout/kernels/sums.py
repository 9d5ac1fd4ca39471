"""Exact sums and histograms of a block of results.

Sums that do not round cannot depend on their order, so a summary is the same for any chunking.
"""

from typing import Any

import numpy as np

from playout.kernels.gil import release_gil, retake_gil
from playout.kernels.jit import Direct, Floats1, Ints1, inline, kernel
from playout.kernels.lanes import multiply_wide, view

_HALF = np.uint64(2**32 - 1)
_FEW = 8192  # values, which take less time than handing the GIL over


def integer_sums(values: Ints1) -> tuple[int, int, int, int]:
    """The least, the greatest, and the sum and sum of squares modulo 2^64."""
    return _integer_sums.call(values)


@Direct
def _integer_sums(values: Ints1) -> tuple[int, int, int, int]:
    thread = release_gil(len(values) > _FEW)
    least = greatest = values[0]
    total = squares = 0
    for index in range(len(values)):
        value = values[index]
        least, greatest = min(least, value), max(greatest, value)
        total, squares = total + value, squares + value * value
    retake_gil(thread)
    return least, greatest, total, squares


@inline
def _add_wide(digits: Any, row: int, value: int) -> None:
    """Add a value to two digits in base 2^32, and its square to four. Carries wait for the end."""
    high, low = multiply_wide(view(abs(value), np.uint64), abs(value))
    digits[row, 0] += value & (2**32 - 1)
    digits[row, 1] += value >> 32
    digits[row, 2] += np.int64(low & _HALF)
    digits[row, 3] += np.int64(low >> 32)
    digits[row, 4] += np.int64(high & _HALF)
    digits[row, 5] += np.int64(high >> 32)


@inline
def _exponent_range(values: Ints1) -> tuple[int, int]:
    """The least and the greatest biased exponent. A zero needs none, and a subnormal has 1."""
    lowest, highest = 2047, 1
    for index in range(len(values)):
        size = values[index] & (2**63 - 1)
        lowest, highest = min(lowest, size >> 52 if size else 2047), max(highest, size >> 52)
    return max(min(lowest, highest), 1), highest


@kernel
def wide_sums(values: Ints1, as_floats: bool) -> Any:
    """Rows of `_add_wide` digits, each followed by the power of two that scales its values.

    With `as_floats`, the values are the bits of finite floats, and each exponent has its own row.
    """
    lowest, highest = _exponent_range(values) if as_floats else (0, 0)
    digits = np.zeros((highest - lowest + 1, 7), np.int64)
    for bits in values:
        row, value = 0, bits
        if as_floats:
            exponent = (bits >> 52) & 2047
            size = (bits & (2**52 - 1)) | (np.int64(exponent > 0) << 52)
            row, value = max(exponent - lowest, 0), -size if bits < 0 else size
        _add_wide(digits, row, value)
        digits[row, 6] = 1
    used = 0
    for row in range(len(digits)):
        if digits[row, 6]:
            for digit in range(6):
                digits[used, digit] = digits[row, digit]
            digits[used, 6] = lowest + row - 1075 if as_floats else 0
            used += 1
    return digits[:used]


@kernel
def count_small(values: Ints1, counts: Ints1) -> bool:
    """Count each value in its own place. False, at once, if one has no place."""
    for index in range(len(values)):
        place = view(values[index], np.uint64)
        if place >= np.uint64(len(counts)):
            return False
        counts[place] += 1
    return True


@kernel
def count_integers(values: Ints1, exponent: int, first_bin: int, counts: Ints1) -> None:
    """Count the values in bins of width 2^exponent."""
    for index in range(len(values)):
        counts[np.uint64((values[index] >> exponent) - first_bin)] += 1


@kernel
def count_floats(values: Floats1, exponent: int, first_bin: int, counts: Ints1) -> None:
    """Count finite values in bins of width 2^exponent."""
    scale = 2.0**-exponent
    for value in values:
        place = int(np.floor(value * scale))
        counts[place - (place == 0 and value < 0) - first_bin] += 1  # the product may underflow
