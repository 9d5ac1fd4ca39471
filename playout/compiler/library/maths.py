"""Numbers' built-in functions, and `math`."""

import math
import types
from collections.abc import Callable
from typing import Any

from playout.compiler.kinds import BOOL, FLOAT, INT, NONE, STR
from playout.compiler.library.primitives import (
    hand_over,
    has_kind,
    has_special,
    in_interpreter,
    plain,
    special,
)
from playout.compiler.library.registry import inlined, methods_of, replaces
from playout.compiler.library.standins import READING
from playout.compiler.reasons import ERROR, INEXACT, TYPE, VALUE_ERROR
from playout.compiler.routines import inline
from playout.compiler.runtime import numbers
from playout.compiler.runtime.numbers import finite, square_error


@methods_of({NONE: types.NoneType})
class Nothing:
    pass


@methods_of({INT: int, BOOL: bool})
class Whole:
    bit_length = numbers.int_bit_length

    def bit_count(self: Any) -> Any:
        rest, count = numbers.int_abs(self), 0
        while rest:
            rest, count = rest & rest - 1, count + 1
        return count


@methods_of({FLOAT: float})
class Real:
    def is_integer(self: Any) -> Any:
        return self % 1 == 0


@inline
def whole(number: int) -> int:
    return number


@inline
def real(number: float) -> float:
    return number


def _parsed(text: Any, is_whole: bool) -> Any:
    digits, number = text[1:] if text.startswith("-") else text, 0
    if not digits.isdigit():
        if is_whole and (not text or any(each.isalpha() for each in text)):
            hand_over(VALUE_ERROR)
        hand_over(TYPE)
    for digit in digits:
        number = 10 * number + ord(digit) - 48
    return number if digits == text else -number


@replaces(int)
@inlined
def int_(given: Any = 0, /, base: Any = None) -> Any:
    if base is not None:
        return whole(in_interpreter(int, given, base))
    if has_special(given, "__int__"):
        return whole(special(given, "__int__"))
    value = plain(given)
    if has_kind(value, FLOAT):
        return numbers.truncated(value)
    return _parsed(value, True) if has_kind(value, STR) else whole(value)


@replaces(float)
@inlined
def float_(value: Any = 0.0) -> Any:
    if has_special(value, "__float__"):
        return real(special(value, "__float__"))
    if not has_kind(value, STR):
        return real(value)
    if value == "inf":
        return math.inf
    if value == "-inf":
        return -math.inf
    if value == "nan":
        return math.nan
    return math.copysign(_parsed(value, False), -1 if value.startswith("-") else 1)


@replaces(abs)
@inlined
def abs_(value: Any) -> Any:
    if has_kind(value, FLOAT):
        return numbers.float_abs(value)
    if has_kind(value, INT, BOOL):
        return numbers.int_abs(value)
    result = special(value, "__abs__")
    return hand_over(TYPE) if result is NotImplemented else result


@replaces(round)
@inlined
def round_(number: Any, ndigits: Any = None) -> Any:
    if has_kind(number, FLOAT):
        return numbers.rounded(number) if ndigits is None else _rounded_to(number, ndigits)
    if has_special(number, "__round__"):
        return (
            special(number, "__round__")
            if ndigits is None
            else special(number, "__round__", ndigits)
        )
    if number is READING:
        return number
    return (
        whole(number)
        if ndigits is None or ndigits >= 0
        else whole(in_interpreter(round, number, ndigits))
    )


def _rounded_to(number: Any, digits: Any) -> Any:
    rounded = numbers.rounded_to(number, digits)
    return rounded if rounded == rounded else real(in_interpreter(round, number, digits))


@inlined
def _in_base(number: Any, bits: int, prefix: str) -> Any:
    rest = numbers.int_abs(number)
    digits: list[str] = []
    while rest or not digits:
        digits.append("0123456789abcdef"[rest & (1 << bits) - 1])
        rest >>= bits
    return "-" * (whole(number) < 0) + prefix + "".join(digits[::-1])


replaces(bin)(lambda number, /: _in_base(number, 1, "0b"))
replaces(oct)(lambda number, /: _in_base(number, 3, "0o"))
replaces(hex)(lambda number, /: _in_base(number, 4, "0x"))


@replaces(math.floor)
@inlined
def floor(x: Any) -> Any:
    if has_special(x, "__floor__"):
        return special(x, "__floor__")
    return numbers.floored(x) if has_kind(plain(x), FLOAT) else whole(x)


@replaces(math.ceil)
@inlined
def ceil(x: Any) -> Any:
    if has_special(x, "__ceil__"):
        return special(x, "__ceil__")
    return -numbers.floored(-real(x)) if has_kind(plain(x), FLOAT) else whole(x)


replaces(divmod)(lambda a, b: hand_over(TYPE) if has_special(a, "__divmod__") else (a // b, a % b))
replaces(pow)(lambda a, b: a**b)
replaces(math.trunc)(lambda x: numbers.truncated(x) if has_kind(x, FLOAT) else whole(x))
replaces(math.pow)(numbers.float_pow)
replaces(math.fabs)(numbers.float_abs)
replaces(math.radians)(lambda x: real(x) * (math.pi / 180))
replaces(math.degrees)(lambda x: real(x) * (180 / math.pi))
replaces(math.isnan)(lambda x: real(x) != real(x))
replaces(math.isinf)(lambda x: math.fabs(x) == math.inf)
replaces(math.isfinite)(lambda x: math.fabs(x) < math.inf)


def _of_one_float(function: Callable[[float], float]) -> Any:
    def checked(x: float) -> float:
        return finite(function(x))

    checked.__name__ = f"math_{function.__name__}"
    return inline(checked)


def _of_two_floats(function: Callable[[float, float], float]) -> Any:
    def checked(x: float, y: float) -> float:
        return finite(function(x, y))

    checked.__name__ = f"math_{function.__name__}"
    return inline(checked)


_NAMES = "exp expm1 log2 log10 log1p erf erfc"
_NAMES += " sin cos tan asin acos atan sinh cosh tanh"
for _function in (getattr(math, name) for name in _NAMES.split()):
    replaces(_function)(_of_one_float(_function))
for _function in (math.atan2, math.copysign):
    replaces(_function)(_of_two_floats(_function))
_root, _logarithm = _of_one_float(math.sqrt), _of_one_float(math.log)
replaces(math.sqrt)(lambda x: hand_over(VALUE_ERROR) if real(x) < 0 else _root(x))
replaces(math.log)(lambda x, base=None: _log(x) if base is None else _log(x) / _log(base))


def _log(x: Any) -> Any:
    return hand_over(VALUE_ERROR) if real(x) <= 0 else _logarithm(x)


@inlined
def _length(sides: Any) -> Any:
    """Give the nearest float to a vector's length, as Python does, or nan if that is in doubt."""
    total, lost = 0.0, 0.0
    for side in sides:
        before, square = total, real(side) * real(side)
        total = before + square
        lost += square_error(side) + (
            (before - total) + square if before >= square else (square - total) + before
        )
    if not 1e-200 < total < 1e200:
        return math.nan
    root = _root(total)
    correction = ((total - root * root) - square_error(root) + lost) / (2 * root)
    return root + correction if root + correction * 0.999 == root + correction * 1.001 else math.nan


@replaces(math.hypot)
@inlined
def hypot(*sides: Any) -> Any:
    length = _length(sides)
    return length if length == length else real(in_interpreter(math.hypot, *sides))


@replaces(math.dist)
def dist(p: Any, q: Any) -> Any:
    if len(p) != len(q):
        hand_over(ERROR)
    length = _length(real(a) - real(b) for a, b in zip(p, q))  # noqa: B905
    return length if length == length else real(in_interpreter(math.dist, p, q))


@replaces(math.isclose)
def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    if rel_tol < 0 or abs_tol < 0:
        hand_over(ERROR)
    x, y = real(a), real(b)
    return finite(abs(x - y)) <= max(real(rel_tol) * max(abs(x), abs(y)), real(abs_tol))


@replaces(math.gcd)
def gcd(first: Any, second: Any) -> Any:
    a, b = numbers.int_abs(first), numbers.int_abs(second)
    while b:
        a, b = b, a % b
    return a


@replaces(math.isqrt)
def isqrt(n: Any) -> Any:
    return int(math.sqrt(n)) if whole(n) < 2**52 else hand_over(INEXACT)


@replaces(math.prod)
def prod(items: Any, *, start: Any = 1) -> Any:
    total = start
    for item in items:
        total = total * item
    return total


@replaces(math.factorial)
def factorial(n: Any) -> Any:
    return math.prod(k for k in range(2, n + 1)) if n >= 0 else hand_over(ERROR)


@replaces(math.comb)
def comb(total: Any, chosen: Any, /) -> Any:
    n, k = whole(total), whole(chosen)
    ways = 1 if n >= 0 and k >= 0 else hand_over(ERROR)
    for taken in range(min(k, n - k)):
        ways = ways * (n - taken) // (taken + 1)
    return ways if k <= n else 0
