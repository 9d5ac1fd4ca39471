"""The operators that NumPy's arrays and scalars share, and the scalars' own methods."""

from typing import Any

import numpy as np

from playout.compiler.kinds import ARRAY, FLOAT, INT, NONE, NUMPY_SCALAR, STR
from playout.compiler.library.numpy_primitives import (
    dtype_of,
    operated,
    scalar,
)
from playout.compiler.library.primitives import hand_over, has_kind, in_interpreter, plain
from playout.compiler.library.registry import inlined, methods_of, replaces
from playout.compiler.reasons import TYPE
from playout.compiler.runtime.dtypes import DTYPES, FLAG, FLOAT64, is_float_dtype
from playout.compiler.runtime.scalars import weak_dtype


def _operator(ufunc: Any) -> Any:
    def forward(self: Any, other: Any) -> Any:
        return operated(ufunc, self, other)

    return forward


def _operators(ufunc: Any) -> Any:
    def reflected(self: Any, other: Any) -> Any:
        return operated(ufunc, other, self)

    return _operator(ufunc), reflected


def _equality(ufunc: Any, of_strangers: bool) -> Any:
    @inlined
    def compare(self: Any, other: Any) -> Any:
        if has_kind(other, NONE, STR) and not has_kind(self, ARRAY):
            return of_strangers
        return operated(ufunc, self, other)

    return compare


@inlined
def _raised(base: Any, exponent: Any) -> Any:
    """An array takes short cuts for some of Python's own numbers."""
    if has_kind(exponent, INT) and exponent == 2:
        return np.square(base)
    if has_kind(exponent, INT, FLOAT) and is_float_dtype(weak_dtype(base)):
        if has_kind(exponent, INT) and exponent == -1:
            return np.reciprocal(base)
        if exponent == 0.5:
            return np.sqrt(base)
    return operated(np.power, base, exponent)


class Operators:
    __add__, __radd__ = _operators(np.add)
    __sub__, __rsub__ = _operators(np.subtract)
    __mul__, __rmul__ = _operators(np.multiply)
    __truediv__, __rtruediv__ = _operators(np.divide)
    __floordiv__, __rfloordiv__ = _operators(np.floor_divide)
    __mod__, __rmod__ = _operators(np.remainder)
    __and__, __rand__ = _operators(np.bitwise_and)
    __or__, __ror__ = _operators(np.bitwise_or)
    __xor__, __rxor__ = _operators(np.bitwise_xor)
    __lshift__, __rlshift__ = _operators(np.left_shift)
    __rshift__, __rrshift__ = _operators(np.right_shift)
    _, __rpow__ = _operators(np.power)
    __eq__, __ne__ = _equality(np.equal, False), _equality(np.not_equal, True)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)

    def __pow__(self: Any, other: Any) -> Any:
        return _raised(self, other) if has_kind(self, ARRAY) else operated(np.power, self, other)

    def __neg__(self: Any) -> Any:
        return np.negative(self) if has_kind(self, ARRAY) else _negated(self)

    def __pos__(self: Any) -> Any:
        return np.positive(self)

    def __invert__(self: Any) -> Any:
        return np.invert(self)

    def __abs__(self: Any) -> Any:
        return (
            np.absolute(self) if has_kind(self, ARRAY) else scalar(abs(plain(self)), dtype_of(self))
        )

    @replaces(np.round, np.around)
    def round(self: Any, decimals: Any = 0) -> Any:
        if (
            has_kind(self, ARRAY, NUMPY_SCALAR, FLOAT)
            and weak_dtype(np.positive(self)) == FLOAT64
            and 0 <= decimals <= 15
        ):
            return np.divide(np.rint(np.multiply(self, 10.0**decimals)), 10.0**decimals)
        return in_interpreter(np.round, self, decimals)

    @replaces(np.clip)
    @inlined
    def clip(self: Any, a_min: Any, a_max: Any) -> Any:
        raised = self if a_min is None else np.maximum(self, a_min)
        return raised if a_max is None else np.minimum(raised, a_max)


@inlined
def _negated(number: Any) -> Any:
    """NumPy warns where a scalar wraps round, and refuses a flag."""
    dtype = dtype_of(number)
    return scalar(-plain(number), dtype) if dtype != FLAG else hand_over(TYPE)


@methods_of({NUMPY_SCALAR: np.generic})
class NumpyScalar(Operators):
    def __round__(self: Any, digits: Any = None) -> Any:
        if weak_dtype(self) == FLAG:
            hand_over(TYPE)
        return round(plain(self)) if digits is None else self.round(digits)

    def item(self: Any) -> Any:
        return plain(self)


def _constructor(code: int) -> Any:
    return lambda value=0: scalar(value, code)


for _code, _dtype in enumerate(DTYPES):
    replaces(_dtype.type)(_constructor(_code))
