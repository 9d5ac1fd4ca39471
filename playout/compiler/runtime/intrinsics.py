"""The few operations for which Numba has no words."""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from playout.compiler.kinds import SMALL

_WORD, _HALF = ir.IntType(64), ir.IntType(32)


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
    """Rotate a word to the left, by 1 to 63 places."""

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
def bit_count(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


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
def bytes_at(typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], cgutils.voidptr_t)

    return types.CPointer(types.uint8)(types.int64), emit


def _fixed_load(builder: Any, heap: Any, place: Any) -> Any:
    word = builder.load(builder.gep(heap, [place]))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


@intrinsic
def fixed_word(typing: Any, heap: Any, place: Any) -> Any:
    """Read a word that does not change while trials are played."""
    return types.int64(heap, types.int64), lambda _, builder, __, both: _fixed_load(builder, *both)


@intrinsic
def fixed_small(typing: Any, heap: Any, place: Any) -> Any:
    """Read a fixed word that is a small whole number. Sums of such need no check for overflow."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = _fixed_load(builder, *values)
        word.set_metadata("range", builder.module.add_metadata([_WORD(-SMALL), _WORD(SMALL)]))
        return word

    return types.int64(heap, types.int64), emit


@intrinsic
def is_seldom(typing: Any, condition: Any) -> Any:
    """Give the condition, and let the code for when it holds lie out of the way."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shape = ir.FunctionType(cgutils.bool_t, [cgutils.bool_t] * 2)
        expect = cgutils.get_or_insert_function(builder.module, shape, "llvm.expect.i1")
        return builder.call(expect, [values[0], cgutils.false_bit])

    return types.boolean(types.boolean), emit


@intrinsic
def either(typing: Any, condition: Any, first: Any, second: Any) -> Any:
    """Choose between two words without a branch, where one would often be mispredicted."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = builder.select(*values)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), emit


@intrinsic
def stack_words(typing: Any) -> Any:
    """Give four words that nothing else can refer to, and that so may stay in registers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, _WORD, size=4)

    return types.CPointer(types.int64)(), emit


def _halves(builder: Any, heap: Any, index: Any, shape: Any) -> Any:
    pointer = builder.gep(builder.bitcast(heap, _HALF.as_pointer()), [index])
    return builder.bitcast(pointer, shape.as_pointer())


@intrinsic
def half_at(typing: Any, heap: Any, index: Any) -> Any:
    """Read 32 bits. The index counts halves of words."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.load(_halves(builder, values[0], values[1], _HALF)), _WORD)

    return types.int64(heap, types.int64), emit


class _Eight:
    """Eight halves of words at once, with the operators that a twister needs."""

    TYPE = ir.VectorType(_HALF, 8)

    def __init__(self, builder: Any, value: Any) -> None:
        self._builder, self.value = builder, value

    def _combined(self, instruction: str, other: "_Eight | int") -> "_Eight":
        second = other.value if isinstance(other, _Eight) else self.TYPE([other] * 8)
        return _Eight(self._builder, getattr(self._builder, instruction)(self.value, second))

    __and__, __or__, __xor__, __mul__, __lshift__, __rshift__ = (
        *map(
            functools.partialmethod, [_combined] * 6, ["and_", "or_", "xor", "mul", "shl", "lshr"]
        ),
    )


def eight_at_once(formula: Callable[..., Any]) -> Any:
    """Make what stores a formula's values for eight halves in a row, from each of some indexes."""

    def store(typing: Any, heap: Any, target: Any, sources: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            at = functools.partial(_halves, builder, values[0], shape=_Eight.TYPE)
            indexes = cgutils.unpack_tuple(builder, values[2])
            loaded = (builder.load(at(each), align=4, typ=_Eight.TYPE) for each in indexes)
            result = formula(*(_Eight(builder, each) for each in loaded))
            builder.store(result.value, at(values[1]), align=4)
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
