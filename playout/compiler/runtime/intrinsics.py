"""The few operations for which Numba has no words."""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_WORD = ir.IntType(64)


def _with_overflow(instruction: str) -> Any:
    def operation(typing: Any, first: Any, second: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*values)

        return types.Tuple((types.int64, types.boolean))(types.int64, types.int64), emit

    return intrinsic(operation)


sum_and_overflow = _with_overflow("sadd_with_overflow")
difference_and_overflow = _with_overflow("ssub_with_overflow")
product_and_overflow = _with_overflow("smul_with_overflow")


@intrinsic
def bits_of(typing: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], _WORD)

    return types.int64(types.float64), emit


@intrinsic
def float_of(typing: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], ir.DoubleType())

    return types.float64(types.int64), emit


@intrinsic
def wrapping_sum(typing: Any, first: Any, second: Any) -> Any:
    """Numba's own sum lets LLVM assume that it does not overflow."""
    return types.int64(types.int64, types.int64), lambda _, builder, __, values: builder.add(
        *values
    )


@intrinsic
def wrapping_product(typing: Any, first: Any, second: Any) -> Any:
    return types.int64(types.int64, types.int64), lambda _, builder, __, values: builder.mul(
        *values
    )


@intrinsic
def single_bits_of(typing: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        single = builder.fptrunc(values[0], ir.FloatType())
        return builder.zext(builder.bitcast(single, ir.IntType(32)), _WORD)

    return types.int64(types.float64), emit


@intrinsic
def single_of(typing: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        single = builder.bitcast(builder.trunc(values[0], ir.IntType(32)), ir.FloatType())
        return builder.fpext(single, ir.DoubleType())

    return types.float64(types.int64), emit


@intrinsic
def shifted_right(typing: Any, bits: Any, count: Any) -> Any:
    """Zeros come in at the top."""
    return types.int64(types.int64, types.int64), lambda _, builder, __, values: builder.lshr(
        *values
    )


@intrinsic
def rotated(typing: Any, bits: Any, count: Any) -> Any:
    """To the left, by 1 to 63 places."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rest = builder.lshr(values[0], builder.sub(_WORD(64), values[1]))
        return builder.or_(builder.shl(*values), rest)

    return types.int64(types.int64, types.int64), emit


@intrinsic
def bit_length(typing: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sub(_WORD(64), builder.ctlz(values[0], cgutils.false_bit))

    return types.int64(types.int64), emit


@intrinsic
def power(typing: Any, base: Any, exponent: Any) -> Any:
    """The C library's, which Python calls. LLVM's short cuts differ from it in the last bit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shape = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 2)
        function = cgutils.get_or_insert_function(builder.module, shape, "pow")
        function.attributes.add("nobuiltin")
        return builder.call(function, values)

    return types.float64(types.float64, types.float64), emit


@intrinsic
def address_of(typing: Any, heap: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ptrtoint(builder.gep(values[0], [values[1]]), _WORD)

    return types.int64(heap, types.int64), emit


@intrinsic
def words_at(typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], _WORD.as_pointer())

    return types.CPointer(types.int64)(types.int64), emit


@intrinsic
def fixed_word(typing: Any, heap: Any, place: Any) -> Any:
    """Read a word that does not change while trials are played."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = builder.load(builder.gep(values[0], [values[1]]))
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word

    return types.int64(heap, types.int64), emit


@intrinsic
def stack_words(typing: Any) -> Any:
    """Give four words that nothing else can refer to, and that so may stay in registers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, _WORD, size=4)

    return types.CPointer(types.int64)(), emit


class _Four:
    """Four words of the heap at once, with the operators that a twister needs."""

    _TYPE = ir.VectorType(_WORD, 4)

    def __init__(self, builder: Any, value: Any) -> None:
        self._builder, self.value = builder, value

    @classmethod
    def at(cls, builder: Any, heap: Any, place: Any) -> "_Four":
        pointer = builder.bitcast(builder.gep(heap, [place]), cls._TYPE.as_pointer())
        return cls(builder, builder.load(pointer, align=8, typ=cls._TYPE))

    def _combined(self, instruction: str, other: "_Four | int") -> "_Four":
        second = other.value if isinstance(other, _Four) else self._TYPE([other] * 4)
        return _Four(self._builder, getattr(self._builder, instruction)(self.value, second))

    __and__, __or__, __xor__, __mul__, __lshift__, __rshift__ = (
        *map(
            functools.partialmethod, [_combined] * 6, ["and_", "or_", "xor", "mul", "shl", "lshr"]
        ),
    )


def four_at_once(formula: Callable[..., Any]) -> Any:
    """Make what stores a formula's values for four words in a row, from each of some places."""

    def store(typing: Any, heap: Any, target: Any, sources: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            places = cgutils.unpack_tuple(builder, values[2])
            result = formula(*(_Four.at(builder, values[0], each) for each in places)).value
            pointer = builder.bitcast(builder.gep(values[0], [values[1]]), result.type.as_pointer())
            builder.store(result, pointer, align=8)
            return context.get_dummy_value()

        return types.none(heap, types.int64, sources), emit

    return intrinsic(store)


class _VolatileLoad(ir.LoadInstr):
    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("load ", "load volatile ", 1)


@intrinsic
def is_raised(typing: Any, address: Any) -> Any:
    """Whether another thread has set a byte. An atomic load would keep more out of registers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flag = _VolatileLoad(builder.block, builder.inttoptr(values[0], cgutils.voidptr_t))
        builder._insert(flag)
        return cgutils.is_true(builder, flag)

    return types.boolean(types.int64), emit
