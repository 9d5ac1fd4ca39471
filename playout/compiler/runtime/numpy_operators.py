"""The operators of NumPy's scalars and arrays. Scalars of the usual dtypes need no loop."""

from typing import Any

import numpy as np

from playout.compiler.kinds import ARRAY, LIST, NUMPY_SCALAR, STR, Heap, Word
from playout.compiler.reasons import ERROR, OVERFLOW, TYPE
from playout.compiler.routines import Routine, inline, rare, routine
from playout.compiler.runtime import dtypes, numbers, sequences, ufuncs
from playout.compiler.runtime.dtypes import FLAG, FLOAT64
from playout.compiler.runtime.heap import is_among, is_float, is_small, kind_of, require
from playout.compiler.runtime.native import UFUNCS
from playout.compiler.runtime.numbers import as_float, as_int
from playout.compiler.runtime.scalars import (
    finite_float64,
    float_of_scalar,
    new_scalar,
    promoted,
    weak_dtype,
)
from playout.compiler.runtime.strings import finished
from playout.compiler.runtime.ufuncs import (
    ADD,
    EQUAL,
    FLOOR_DIVIDE,
    MULTIPLY,
    NOT_EQUAL,
    POWER,
    REMAINDER,
)

_SUBTRACT, _DIVIDE = UFUNCS[np.subtract], UFUNCS[np.divide]
_LESS, _LESS_EQUAL, _GREATER = UFUNCS[np.less], UFUNCS[np.less_equal], UFUNCS[np.greater]
_GREATER_EQUAL = UFUNCS[np.greater_equal]


@rare
def other_operation(h: Heap, ufunc: int, a: Word, b: Word) -> Word:
    if ARRAY not in (kind_of(a), kind_of(b)):
        if ufunc == MULTIPLY and is_among(a, STR, LIST) | is_among(b, STR, LIST):
            items, times = (a, b) if is_among(a, STR, LIST) else (b, a)
            return finished(h, sequences.repeated(h, items, as_int(h, times)))
        require(ufunc != POWER, TYPE)  # for which a scalar does not use the loop
    return ufuncs.applied(h, ufunc, a, b, 0)


@inline
def holds(ufunc: int, is_less: bool, is_equal: bool, is_greater: bool) -> bool:
    if ufunc == NOT_EQUAL:
        return not is_equal
    takes_equal = (ufunc == EQUAL) | (ufunc == _LESS_EQUAL) | (ufunc == _GREATER_EQUAL)
    takes_less, takes_greater = (ufunc == _LESS) | (ufunc == _LESS_EQUAL), ufunc >= _GREATER
    return is_less & takes_less | is_equal & takes_equal | is_greater & takes_greater


@inline
def on_floats(h: Heap, ufunc: int, x: float, y: float) -> Word:
    if ufunc >= EQUAL:
        return new_scalar(h, holds(ufunc, x < y, x == y, x > y), FLAG)
    if ufunc == ADD:
        return finite_float64(h, x + y)
    if ufunc == _SUBTRACT:
        return finite_float64(h, x - y)
    if ufunc == MULTIPLY:
        return finite_float64(h, x * y)
    if ufunc == _DIVIDE:
        return finite_float64(h, x / y)
    if ufunc == POWER:
        return finite_float64(h, numbers.float_pow(x, y))
    return finite_float64(h, x // y if ufunc == FLOOR_DIVIDE else x % y)


@inline
def whole_result(ufunc: int, x: int, y: int) -> int:
    if ufunc == ADD:
        return numbers.int_add(x, y)
    if ufunc == _SUBTRACT:
        return numbers.int_sub(x, y)
    if ufunc == MULTIPLY:
        return numbers.int_mul(x, y)
    if ufunc == POWER:
        return numbers.int_pow(x, y)
    require(y != 0, ERROR)
    return numbers.int_mod(x, y) if ufunc == REMAINDER else numbers.int_floordiv(x, y)


@inline
def on_wholes(h: Heap, ufunc: int, x: int, y: int, dtype: int) -> Word:
    """NumPy warns where a scalar wraps round."""
    if ufunc >= EQUAL:
        return new_scalar(h, holds(ufunc, x < y, x == y, x > y), FLAG)
    require(dtypes.fits(x, dtype) & dtypes.fits(y, dtype), OVERFLOW)
    if ufunc == _DIVIDE:
        return finite_float64(h, x / y)
    result = whole_result(ufunc, x, y)
    require(dtypes.fits(result, dtype), OVERFLOW)
    return new_scalar(h, result, dtype)


@inline
def is_quick(word: Word) -> bool:
    return (kind_of(word) == NUMPY_SCALAR) | is_small(word) | is_float(word)


@inline
def float_of_quick(h: Heap, word: Word, dtype: int) -> float:
    return float_of_scalar(h, word) if dtype == FLOAT64 else as_float(h, word)


@inline
def operation(h: Heap, ufunc: int, a: Word, b: Word) -> Word:
    if is_quick(a) & is_quick(b):
        first, second = weak_dtype(h, a), weak_dtype(h, b)
        dtype = promoted(first, second)
        if dtype == FLOAT64 and (first != dtypes.UINT64) & (second != dtypes.UINT64):
            return on_floats(h, ufunc, float_of_quick(h, a, first), float_of_quick(h, b, second))
        if dtypes.is_integer_dtype(dtype):
            return on_wholes(h, ufunc, numbers.as_whole(h, a), numbers.as_whole(h, b), dtype)
    return other_operation(h, ufunc, a, b)


def _operator(ufunc: Any) -> Routine:
    place = UFUNCS[ufunc]

    def operate(h: Heap, a: Word, b: Word) -> Word:
        return operation(h, place, a, b)

    operate.__name__ = f"numpy_{ufunc.__name__}"
    return routine(operate)


OPERATORS = {ufunc: _operator(ufunc) for ufunc, place in UFUNCS.items() if place <= _GREATER_EQUAL}
