"""The types of NumPy's arrays and scalars whose dtype and number of dimensions are known.

Only the front end has these types. A word of such an array has the kind ARRAY. Such a scalar is
held bare, like Python's own number, and is boxed only where it must become a word.
"""

from typing import Any

import numpy as np

from playout.compiler.kinds import ARRAY, BOOL, FLOAT, INT, NUMPY_SCALAR
from playout.compiler.runtime.arrays import MOST_DIMENSIONS
from playout.compiler.runtime.dtypes import DTYPES, FLAG, FLOAT64, INT8, UINT64

_FIRST = 2**12
_END = _FIRST + len(DTYPES) * (MOST_DIMENSIONS + 1)
# Python has no number that holds all of a uint64, or that rounds as a narrow float does.
_HELD_AS = {FLAG: BOOL, **dict.fromkeys(range(INT8, UINT64), INT), FLOAT64: FLOAT}


def typed(dtype: int, ndim: int) -> int:
    """Give the type of an array, or with no dimensions that of a scalar."""
    if dtype in _HELD_AS and ndim <= MOST_DIMENSIONS:
        return _FIRST + len(DTYPES) * ndim + dtype
    return ARRAY if ndim else NUMPY_SCALAR


def type_of(value: Any) -> int:
    """Give the type of one of NumPy's own arrays or scalars."""
    return typed(DTYPES.index(value.dtype) if value.dtype in DTYPES else -1, np.ndim(value))


def is_typed(kind: int) -> bool:
    return _FIRST <= kind < _END


def is_bare(kind: int) -> bool:
    return is_typed(kind) and not ndim_of(kind)


def dtype_of(kind: int) -> int:
    return (kind - _FIRST) % len(DTYPES)


def ndim_of(kind: int) -> int:
    return (kind - _FIRST) // len(DTYPES)


def general(kind: int) -> int:
    """Give the kind that the word of a value of this type has."""
    return kind if not is_typed(kind) else ARRAY if ndim_of(kind) else NUMPY_SCALAR


def held_as(kind: int) -> int:
    """Give the kind of the register that holds a value of this type."""
    return _HELD_AS[dtype_of(kind)] if is_bare(kind) else general(kind)
