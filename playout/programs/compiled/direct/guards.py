"""Tests that compiled code makes around arithmetic, as LLVM instructions."""

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils

from playout.compiler.reasons import ERROR, INEXACT, OVERFLOW, TYPE
from playout.programs.compiled.direct.widths import PLAIN, Widths

_EXACT = ir.IntType(128)  # holds what any one operator makes of 64-bit numbers
_FLOAT = ir.DoubleType()
_SAFELY_SMALL = 2.0**63 * (1 - 1e-9)  # for an estimate in floats
_INSTRUCTIONS = {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.xor: "xor",
    operator.lshift: "shl",
    operator.rshift: "ashr",
}


class HandOver(Exception):
    """Its arguments are a reason, a file and a line."""


class GuardedNumber(NamedTuple):
    value: Any
    kind: Any  # to Numba
    widths: Widths = frozenset()  # in Python


def _magnitude(items: Any) -> float:
    total = 0.0
    for item in items:
        total += abs(float(item))
    return total


def _is_tie(number: float, digits: int) -> bool:
    return bool(abs(number * 10.0**digits) % 1.0 == 0.5)


class Guards:
    """Emits at one place in the user's code."""

    def __init__(self, context: Any, builder: Any, place: Any) -> None:
        self._context, self._builder, self._place = context, builder, place

    def require(self, condition: Any, reason: int) -> None:
        with cgutils.if_unlikely(self._builder, self._builder.not_(condition)):
            details = reason, self._place.filename, self._place.line
            self._context.call_conv.return_user_exc(self._builder, HandOver, details)

    def _exact(self, number: GuardedNumber) -> Any:
        is_signed = getattr(number.kind, "signed", False)
        return (self._builder.sext if is_signed else self._builder.zext)(number.value, _EXACT)

    def _float(self, number: GuardedNumber) -> Any:
        return self._context.cast(self._builder, number.value, number.kind, types.float64)

    def _intrinsic(self, name: str, *values: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT] * len(values))
        function = self._builder.module.declare_intrinsic(f"llvm.{name}", [_FLOAT], kind)
        return self._builder.call(function, values)

    def _is_below(self, value: Any, limit: float) -> Any:
        return self._builder.fcmp_ordered("<", self._intrinsic("fabs", value), _FLOAT(limit))

    def _wrapped(self, exact: Any, width: Any) -> Any:
        return self._exact(
            GuardedNumber(self._builder.trunc(exact, ir.IntType(width.bitwidth)), width)
        )

    def _require_within(self, exact: Any, width: Any, reason: int) -> None:
        self.require(self._builder.icmp_signed("==", self._wrapped(exact, width), exact), reason)

    def fits(self, number: GuardedNumber, width: Any) -> None:
        """That a number keeps its whole part as this type."""
        reason = OVERFLOW if width.bitwidth == 64 else ERROR
        if isinstance(number.kind, types.Integer):
            self._require_within(self._exact(number), width, reason)
        elif isinstance(number.kind, types.Float):
            value, compare = self._float(number), self._builder.fcmp_ordered
            self.require(self._is_below(value, math.inf), ERROR)
            self.require(compare(">", value, _FLOAT(float(width.minval - 1))), reason)
            self.require(compare("<", value, _FLOAT(float(width.maxval + 1))), reason)

    def _narrowed(self, exact: Any, kind: Any, widths: Widths) -> Any:
        """Wraps if the type in Python is certain. Otherwise no type that it may have must wrap."""
        narrow = sorted(widths - {PLAIN, types.int64}, key=str)
        if narrow and len(widths) == 1:
            exact = self._wrapped(exact, narrow[0])
        else:
            for width in narrow:
                self._require_within(exact, width, OVERFLOW if width.bitwidth == 64 else TYPE)
        self._require_within(exact, kind, OVERFLOW)
        return self._builder.trunc(exact, ir.IntType(kind.bitwidth))

    def unary(self, function: Any, number: GuardedNumber, kind: Any) -> Any:
        builder, exact = self._builder, self._exact(number)
        result = builder.not_(exact) if function is operator.invert else builder.neg(exact)
        if function is abs:
            result = builder.select(builder.icmp_signed("<", exact, _EXACT(0)), result, exact)
        return self._narrowed(result, kind, number.widths)

    def binary(
        self,
        function: Any,
        left: GuardedNumber,
        right: GuardedNumber,
        kind: Any,
        widths: Widths,
        usual: Any,
    ) -> Any:
        """An operator on whole numbers. `usual` emits Numba's own code for it."""
        builder, name = self._builder, _INSTRUCTIONS.get(function)
        is_usual = left.kind == right.kind == kind == types.int64 and widths <= {PLAIN, kind}
        if is_usual and name in ("add", "sub", "mul"):  # the processor's flag is quicker
            pair = getattr(builder, f"s{name}_with_overflow")(left.value, right.value)
            self.require(builder.not_(builder.extract_value(pair, 1)), OVERFLOW)
            return builder.extract_value(pair, 0)
        for number, other in ((left, right), (right, left)):
            if number.widths & {PLAIN, types.int64}:  # NumPy refuses an int that its type lacks
                for width in sorted(other.widths - {PLAIN, types.int64}, key=str):
                    self._require_within(self._exact(number), width, ERROR)
        first, second = self._exact(left), self._exact(right)
        if name in ("shl", "ashr"):
            self.require(builder.icmp_signed(">=", second, _EXACT(0)), ERROR)
            self.require(builder.icmp_signed("<", second, _EXACT(64)), OVERFLOW)
        if name:
            return self._narrowed(getattr(builder, name)(first, second), kind, widths)
        for operand in (first, second):
            self._require_within(operand, kind, OVERFLOW)
        if function is operator.pow:
            self.require(builder.icmp_signed(">=", second, _EXACT(0)), TYPE)
            self._require_small_power(left, right)
        elif function is operator.floordiv:
            is_least = builder.icmp_signed("==", first, _EXACT(types.int64.minval))
            is_negation = builder.icmp_signed("==", second, _EXACT(-1))
            self.require(builder.not_(builder.and_(is_least, is_negation)), OVERFLOW)
        return self._narrowed(self._exact(GuardedNumber(usual(), kind)), kind, widths)

    def _require_small_power(self, base: GuardedNumber, exponent: GuardedNumber) -> None:
        signature = types.float64(types.float64, types.int64)
        count = self._context.cast(self._builder, exponent.value, exponent.kind, types.int64)
        power = self._context.get_function(operator.pow, signature)
        estimate = power(self._builder, (self._float(base), count))
        self.require(self._is_below(estimate, _SAFELY_SMALL), OVERFLOW)

    def in_domain(self, result: GuardedNumber, arguments: Sequence[GuardedNumber]) -> None:
        """Python raises where nan comes of numbers, or an infinity of finite ones."""
        builder, value = self._builder, self._float(result)
        with cgutils.if_unlikely(builder, builder.not_(self._is_below(value, math.inf))):
            is_nan, is_excused = builder.fcmp_unordered("uno", value, value), cgutils.false_bit
            for given in map(self._float, arguments):
                excuse = builder.select(
                    is_nan,
                    builder.fcmp_unordered("uno", given, given),
                    builder.not_(self._is_below(given, math.inf)),
                )
                is_excused = builder.or_(is_excused, excuse)
            self.require(is_excused, ERROR)

    def summable(self, items: Any, kind: Any, start: Sequence[GuardedNumber]) -> None:
        signature = types.float64(kind)
        total = self._context.compile_internal(self._builder, _magnitude, signature, [items])
        for number in start:
            total = self._builder.fadd(total, self._intrinsic("fabs", self._float(number)))
        self.require(self._is_below(total, _SAFELY_SMALL), OVERFLOW)

    def roundable(self, number: GuardedNumber, digits: GuardedNumber) -> None:
        """Numba scales the number first, which can make a tie of what was none."""
        signature = types.boolean(types.float64, digits.kind)
        values = [self._float(number), digits.value]
        is_tie = self._context.compile_internal(self._builder, _is_tie, signature, values)
        self.require(self._builder.not_(is_tie), INEXACT)
