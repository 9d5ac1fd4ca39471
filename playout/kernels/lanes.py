"""Short vectors for Numba, so that one instruction serves several trials or directions.

A `Lanes` value is an LLVM vector, which LLVM maps to whatever the processor has. The usual
operators work lane by lane, a scalar operand takes the type of the lanes, and a comparison gives
Boolean lanes for `where` and `any_lane`. Most functions here also take plain scalars,
so that one piece of code can serve both.
"""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from playout.kernels.lane_type import (
    AVX512,
    I32,
    ONLY_AVX2,
    LanesType,
    as_flags,
    coerce,
    common_type,
    comparison,
    element_type,
    type_like,
)

Lanes: TypeAlias = Any

# Trials played together, which no row depends on. Two registers' worth hides their latency.
WIDTH = 16 if AVX512 else 8


def _address(context: Any, builder: Any, array: Any, value: Any, start: Any, lanes: Any) -> Any:
    is_array = isinstance(array, types.Array)
    data = context.make_array(array)(context, builder, value).data if is_array else value
    return builder.bitcast(builder.gep(data, [start]), context.get_value_type(lanes).as_pointer())


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, start: Any, width: Any) -> Any:
    """`width` items of a contiguous array or a pointer, from flat index `start`."""
    lanes = LanesType(array.dtype, width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values[0], values[1], lanes), align=8)

    return lanes(array, types.int64, width), emit


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write all lanes to a contiguous array, from flat index `start`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(
            values[2], _address(context, builder, array, values[0], values[1], lanes), align=8
        )

    return types.none(array, types.int64, lanes), emit


@intrinsic(prefer_literal=True)
def lane_numbers(typing: Any, width: Any) -> Any:
    """0, 1, 2, ... as `width` signed lanes."""
    lanes = LanesType(types.int64, width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return ir.Constant(context.get_value_type(lanes), list(range(lanes.width)))

    return lanes(width), emit


@intrinsic
def width_of(typing: Any, lanes: Any) -> Any:
    """The number of lanes, as a constant."""
    return types.literal(lanes.width)(lanes), lambda *_: ir.IntType(64)(lanes.width)


@intrinsic
def spread(typing: Any, scalar: Any, like: Any) -> Any:
    """The scalar in as many lanes as `like` has."""
    kind = type_like(like, element_type(scalar))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return coerce(context, builder, values[0], scalar, kind)

    return kind(scalar, like), emit


@intrinsic
def where(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, without a branch."""
    kind = type_like(condition, element_type(common_type(yes, no)))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = coerce(context, builder, values[1], yes, kind)
        second = coerce(context, builder, values[2], no, kind)
        return builder.select(as_flags(builder, values[0], condition), first, second)

    return kind(condition, yes, no), emit


@intrinsic
def only_where(typing: Any, condition: Any, value: Any) -> Any:
    """`where(condition, value, 0)`. With AVX2 it is a bare AND, which LLVM does not find itself."""
    kind = type_like(condition, element_type(value))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask, lanes = values[0], coerce(context, builder, values[1], value, kind)
        if ONLY_AVX2 and isinstance(kind, LanesType) and kind.bits == condition.bits:
            return builder.bitcast(
                builder.and_(mask, builder.bitcast(lanes, mask.type)), lanes.type
            )
        flags = as_flags(builder, mask, condition)
        return builder.select(flags, lanes, ir.Constant(lanes.type, None))

    return kind(condition, value), emit


@intrinsic
def gather(typing: Any, array: Any, index: Any) -> Any:
    """`array[index]` in each lane, for narrow unsigned items. Plain loads beat a gather opcode."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        result = ir.Constant(ir.VectorType(data.type.pointee, index.width), ir.Undefined)
        for lane in map(I32, range(index.width)):
            item = builder.load(builder.gep(data, [builder.extract_element(values[1], lane)]))
            result = builder.insert_element(result, item, lane)
        return builder.zext(result, values[1].type)

    return index(array, index), emit


@intrinsic
def view(typing: Any, value: Any, dtype: Any) -> Any:
    """The same bits as another type of that size."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(signature.return_type))

    return type_like(value, dtype.instance_type)(value, dtype), emit


@intrinsic
def resize(typing: Any, lanes: Any, dtype: Any) -> Any:
    """Integer lanes as a wider or a narrower type. More of a narrow one fit in a register."""
    kind = type_like(lanes, dtype.instance_type)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        change = builder.trunc if kind.dtype.bitwidth < lanes.dtype.bitwidth else builder.sext
        return change(values[0], context.get_value_type(kind))

    return kind(lanes, dtype), emit


@intrinsic
def to_float(typing: Any, value: Any) -> Any:
    """Integers below 2^63 as floats."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(signature.return_type))

    return type_like(value, types.float64)(value), emit


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Call the LLVM intrinsic `name`, overloaded on the type of its first argument."""
    kind = values[0].type
    suffix = (
        f"v{kind.count}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else ""
    )
    signature = ir.FunctionType(result, [value.type for value in values])
    full_name = f"llvm.{name}.{suffix or kind.intrinsic_name}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, full_name), values
    )


def _unary(name: str, *flags: bool, reduces: bool = False) -> Any:
    def typer(typing: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            result = context.get_value_type(signature.return_type)
            operand = as_flags(builder, values[0], value)
            return _call(builder, name, result, operand, *map(ir.IntType(1), flags))

        return (value.dtype if reduces else value)(value), emit

    return intrinsic(typer)


any_lane = or_lanes = _unary("vector.reduce.or", reduces=True)
least_lane = _unary("vector.reduce.smin", reduces=True)
ones = _unary("ctpop")
leading_zeros = _unary("ctlz", False)
trailing_zeros = _unary("cttz", False)
square_root = _unary("sqrt")
truncate = _unary("trunc")


@intrinsic
def multiply_wide(typing: Any, left: Any, right: Any) -> Any:
    """The high and low halves of an unsigned product: of words, or of narrower lanes."""
    narrow = isinstance(left, LanesType) and left.bits < 64
    kind = left if narrow else type_like(left, types.uint64)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b = values[0], coerce(context, builder, values[1], right, kind)
        multiply = _product_by_halves if isinstance(kind, LanesType) and not narrow else _product
        return context.make_tuple(builder, signature.return_type, multiply(builder, a, b))

    return types.UniTuple(kind, 2)(left, right), emit


def _product(builder: Any, a: Any, b: Any) -> list[Any]:
    is_vector = isinstance(a.type, ir.VectorType)
    bits = (a.type.element if is_vector else a.type).width
    wide = ir.VectorType(ir.IntType(2 * bits), a.type.count) if is_vector else ir.IntType(2 * bits)
    product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
    high = builder.trunc(builder.lshr(product, ir.Constant(wide, bits)), a.type)
    return [high, builder.mul(a, b) if is_vector else builder.trunc(product, a.type)]


def _product_by_halves(builder: Any, a: Any, b: Any) -> list[Any]:
    """Long multiplication in base 2^32, the widest product that all vector units have."""
    mask, half = (ir.Constant(a.type, [value] * a.type.count) for value in (2**32 - 1, 32))
    a_low, a_high = builder.and_(a, mask), builder.lshr(a, half)
    b_low, b_high = builder.and_(b, mask), builder.lshr(b, half)
    units = builder.mul(a_low, b_low)
    first = builder.add(builder.mul(a_high, b_low), builder.lshr(units, half))
    second = builder.add(builder.mul(a_low, b_high), builder.and_(first, mask))
    carries = builder.add(builder.lshr(first, half), builder.lshr(second, half))
    high = builder.add(builder.mul(a_high, b_high), carries)
    return [high, builder.or_(builder.shl(second, half), builder.and_(units, mask))]


def _extreme(symbol: str) -> Any:
    def typer(typing: Any, left: Any, right: Any) -> Any:
        kind = common_type(left, right)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            a = coerce(context, builder, values[0], left, kind)
            b = coerce(context, builder, values[1], right, kind)
            return builder.select(comparison(symbol)(builder, element_type(kind), a, b), a, b)

        return kind(left, right), emit

    return intrinsic(typer)


least, greatest = _extreme("<"), _extreme(">")


def padded(columns: int, count: int, width: int, dtype: Any = np.int64) -> Any:
    """An output array for a kernel that writes `width` trials at a time."""
    return np.empty((columns, -(-count // width) * width), dtype)
