"""Numbers' built-in functions, `math` and `statistics`."""

import math
import statistics
import types
from collections.abc import Callable
from typing import Any

from playout.compiler.kinds import BOOL, FLOAT, INT, NONE, STR
from playout.compiler.library.primitives import hand_over, has_kind, in_any_order, special
from playout.compiler.library.registry import inlined, methods_of, replaces
from playout.compiler.library.standins import READING
from playout.compiler.reasons import ERROR, INEXACT, TYPE
from playout.compiler.routines import inline
from playout.compiler.runtime import numbers
from playout.compiler.runtime.numbers import finite


@methods_of({NONE: types.NoneType})
class Nothing:
    pass


@methods_of({INT: int, BOOL: bool})
class Whole:
    bit_length = numbers.int_bit_length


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


def _parsed(text: Any) -> Any:
    digits, number = text[1:] if text.startswith("-") else text, 0
    if not digits.isdigit():
        hand_over(TYPE)
    for digit in digits:
        number = 10 * number + ord(digit) - 48
    return number if digits == text else -number


@replaces(int)
@inlined
def int_(value: Any = 0) -> Any:
    if has_kind(value, FLOAT):
        return numbers.truncated(value)
    return _parsed(value) if has_kind(value, STR) else whole(value)


@replaces(float)
@inlined
def float_(value: Any = 0.0) -> Any:
    if not has_kind(value, STR):
        return real(value)
    if value == "inf":
        return math.inf
    if value == "-inf":
        return -math.inf
    if value == "nan":
        return math.nan
    return math.copysign(_parsed(value), -1 if value.startswith("-") else 1)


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
        return numbers.rounded(number) if ndigits is None else numbers.rounded_to(number, ndigits)
    if number is READING:
        return number
    return whole(number) if ndigits is None or ndigits >= 0 else hand_over(TYPE)


replaces(divmod)(lambda a, b: (a // b, a % b))
replaces(pow)(lambda a, b: a**b)
replaces(math.floor)(lambda x: numbers.floored(x) if has_kind(x, FLOAT) else whole(x))
replaces(math.ceil)(lambda x: -numbers.floored(-x) if has_kind(x, FLOAT) else whole(x))
replaces(math.trunc)(lambda x: numbers.truncated(x) if has_kind(x, FLOAT) else whole(x))
replaces(math.pow)(numbers.float_pow)
replaces(math.fabs)(numbers.float_abs)
replaces(math.radians)(lambda x: x * (math.pi / 180))
replaces(math.degrees)(lambda x: x * (180 / math.pi))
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


_NAMES = "sqrt exp expm1 log2 log10 log1p erf erfc gamma lgamma"
_NAMES += " sin cos tan asin acos atan sinh cosh tanh"
for _function in (getattr(math, name) for name in _NAMES.split()):
    replaces(_function)(_of_one_float(_function))
for _function in (math.atan2, math.copysign):
    replaces(_function)(_of_two_floats(_function))
_log, _hypot = _of_one_float(math.log), _of_two_floats(math.hypot)
replaces(math.log)(lambda x, base=None: _log(x) if base is None else _log(x) / _log(base))
replaces(math.hypot)(lambda x, y, z=None: _hypot(x, y) if z is None else _hypot(_hypot(x, y), z))


@replaces(math.dist)
def dist(p: Any, q: Any) -> Any:
    total = 0.0
    for a, b in zip(p, q, strict=True):
        total = _hypot(total, a - b)
    return total


@replaces(math.isclose)
def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    if rel_tol < 0 or abs_tol < 0:
        hand_over(ERROR)
    return finite(abs(a - b)) <= max(rel_tol * max(abs(a), abs(b)), abs_tol)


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
def comb(n: Any, k: Any) -> Any:
    ways = 1 if whole(n) >= 0 and whole(k) >= 0 else hand_over(ERROR)
    for taken in range(min(k, n - k)):
        ways = ways * (n - taken) // (taken + 1)
    return ways if k <= n else 0


@replaces(math.fsum)
def fsum(items: Any) -> Any:
    """The sum so far is held exactly, in floats that do not overlap (Shewchuk, 1997)."""
    parts: list[float] = []
    for item in in_any_order(items):
        carried, kept = real(item), 0
        for index in range(len(parts)):
            total = carried + real(parts[index])
            share = total - carried
            error = (carried - (total - share)) + (real(parts[index]) - share)
            if error:
                parts[kept], kept = error, kept + 1
            carried = total
        parts[kept:] = [finite(carried)]
    return sum(parts, 0.0)


@replaces(statistics.fmean)
def fmean(items: Any) -> Any:
    values = list(items)
    return fsum(values) / len(values)


@replaces(statistics.mean)
def mean(items: Any) -> Any:
    """Of whole numbers, it is whole where it can be."""
    values = list(items)
    total = sum(values)
    return (
        total // len(values) if has_kind(total, INT) and total % len(values) == 0 else fmean(values)
    )


@replaces(statistics.median)
def median(items: Any) -> Any:
    values = sorted(items)
    half = len(values) // 2
    return values[half] if len(values) % 2 else (values[half - 1] + values[half]) / 2


def _variance(items: Any, lost: int) -> Any:
    values = list(items)
    centre = fmean(values)
    total, size = sum(values), len(values)
    if has_kind(total, INT):  # then it is exact, and whole where it can be
        above, below = size * sum(v * v for v in values) - total * total, size * (size - lost)
        return above / below if above % below else above // below
    return fsum((value - centre) ** 2 for value in values) / (len(values) - lost)


replaces(statistics.variance)(lambda data: _variance(data, 1))
replaces(statistics.pvariance)(lambda data: _variance(data, 0))
replaces(statistics.stdev)(lambda data: math.sqrt(_variance(data, 1)))
replaces(statistics.pstdev)(lambda data: math.sqrt(_variance(data, 0)))
