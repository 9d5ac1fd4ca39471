"""Numba's lowering, with a guard on each step whose result could differ from Python's."""

import functools
import math
import operator
from typing import Any

from numba import types
from numba.core import ir, lowering
from numba.extending import intrinsic

from playout.compiler.reasons import DEPTH_OF_CALLS, ERROR
from playout.programs.compiled.direct import frames, widths
from playout.programs.compiled.direct.guards import GuardedNumber, Guards

_WHOLE = types.Integer, types.Boolean
_REAL = *_WHOLE, types.Float
_TO_WHOLE = int, round, math.floor, math.ceil, math.trunc


@intrinsic
def require_set(typing: Any, flag: Any) -> Any:
    """Stand for the test that a variable is set. `GuardedLower` knows the line, and emits it."""
    return types.none(types.boolean), lambda context, *_: context.get_dummy_value()


class GuardedLower(lowering.Lower):
    _disable_sroa_like_opt = True  # every variable gets a slot, where `_release` finds it

    def init(self) -> None:
        super().init()
        self._widths = widths.widths_in(self.func_ir.blocks, self.fndesc.typemap)
        self._depth: Any = None

    @property
    def _guards(self) -> Guards:
        return Guards(self.context, self.builder, self.loc)

    def _number(self, variable: Any) -> GuardedNumber:
        kind = types.unliteral(self.typeof(variable.name))
        return GuardedNumber(self.loadvar(variable.name), kind, self._widths[variable.name])

    def _are(self, kinds: Any, *variables: Any) -> bool:
        return all(isinstance(self.typeof(each.name), kinds) for each in variables)

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        is_first = block is self.blocks[self.firstblk] and not self.generator_info
        if is_first and frames.is_recursive(self.func_ir.func_id.func):
            depth = self._depth = frames.depth(self.builder)
            is_shallow = self.builder.icmp_signed("<", depth, depth.type(frames.DEEPEST))
            Guards(self.context, self.builder, block.loc).require(is_shallow, DEPTH_OF_CALLS)
            frames.set_depth(self.builder, self.builder.add(depth, depth.type(1)))

    def lower_normal_function(self, fndesc: Any) -> None:
        super().lower_normal_function(fndesc)
        frames.before_returns(self.builder, self._release, only_failures=True)
        if self._depth is not None:
            frames.before_returns(self.builder, lambda: frames.set_depth(self.builder, self._depth))

    def _release(self) -> None:
        """Numba by itself leaks the arrays and lists of a function that raises."""
        for name, slot in self.varmap.items():
            self.decref(self.typeof(name), self.builder.load(slot))

    def lower_inst(self, inst: Any) -> None:
        if isinstance(inst, ir.SetItem | ir.StaticSetItem) and self._are(_REAL, inst.value):
            item = getattr(self.typeof(inst.target.name), "dtype", None)
            if isinstance(item, types.Integer):
                self._guards.fits(self._number(inst.value), item)
        super().lower_inst(inst)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        usual = functools.partial(super().lower_binop, resty, expr, op)
        if not self._are(_REAL, expr.lhs, expr.rhs):
            return usual()
        left, right = self._number(expr.lhs), self._number(expr.rhs)
        if isinstance(resty, types.Integer) and self._are(_WHOLE, expr.lhs, expr.rhs):
            possible = widths.combined(left.widths, right.widths)
            return self._guards.binary(op, left, right, resty, possible, usual)
        result = usual()
        if op is operator.pow and isinstance(resty, types.Float):
            self._guards.in_domain(GuardedNumber(result, resty), [left, right])
        return result

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        is_signs = expr.op == "unary" and expr.fn in (operator.neg, operator.invert)
        if is_signs and isinstance(resty, types.Integer) and self._are(types.Integer, expr.value):
            return self._guards.unary(expr.fn, self._number(expr.value), resty)
        return super().lower_expr(resty, expr)

    def lower_call(self, resty: Any, expr: Any) -> Any:
        function = widths.function_of(self.fndesc.typemap, expr)
        given = [*expr.args, *(variable for _, variable in expr.kws)]
        if function is sum and given and isinstance(resty, types.Integer):
            return self._lower_sum(resty, expr, given)
        if not given or not self._are(_REAL, *given):
            return super().lower_call(resty, expr)
        callee, numbers = self.typeof(expr.func.name), [self._number(each) for each in given]
        first = numbers[0]
        if function is require_set:
            self._guards.require(first.value, ERROR)
        elif isinstance(resty, types.Integer):
            if function is abs:
                return self._guards.unary(abs, first, resty)
            # NumPy wraps its own integers to another width, but not Python's.
            may_be_plain = first.widths & {widths.PLAIN, types.int64}
            if function in _TO_WHOLE or (isinstance(callee, types.NumberClass) and may_be_plain):
                self._guards.fits(first, resty)
        elif function is round and len(numbers) == 2:
            self._guards.roundable(*numbers)
        is_power = function is pow or function is operator.pow
        if is_power and isinstance(resty, types.Integer):
            usual = functools.partial(super().lower_call, resty, expr)
            possible = widths.combined(first.widths, numbers[1].widths)
            return self._guards.binary(operator.pow, first, numbers[1], resty, possible, usual)
        result = super().lower_call(resty, expr)
        is_math = is_power or getattr(function, "__module__", None) == "math"
        if is_math and isinstance(resty, types.Float):
            self._guards.in_domain(GuardedNumber(result, resty), numbers)
        return result

    def _lower_sum(self, resty: Any, expr: Any, given: list[Any]) -> Any:
        items, *start = given
        kind = self.typeof(items.name)
        if isinstance(kind, types.List | types.Array | types.UniTuple):
            self._guards.summable(self.loadvar(items.name), kind, [*map(self._number, start)])
        result = super().lower_call(resty, expr)
        if isinstance(item := getattr(kind, "dtype", None), types.Integer):
            self._guards.fits(GuardedNumber(result, resty), types.unliteral(item))
        return result
