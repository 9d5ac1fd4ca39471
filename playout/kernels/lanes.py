"""Short vectors for Numba, so that one instruction serves several trials or directions.

A `Lanes` value is an LLVM vector, which LLVM maps to whatever the processor has. The usual
operators work lane by lane, a scalar operand takes the type of the lanes, and a comparison gives
Boolean lanes for `where`, `any_lane` and `all_lanes`. Most functions here also take plain scalars,
so that one piece of code can serve both.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

Lanes: TypeAlias = Any
_I32 = ir.IntType(32)

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
AVX512 = "+avx512f" in _FEATURES
# Trials played together, which no row depends on. Two registers' worth hides their latency.
WIDTH = 16 if AVX512 else 8


class LanesType(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _element(kind: Any) -> Any:
    return kind.dtype if isinstance(kind, LanesType) else types.unliteral(kind)


def _like(kind: Any, dtype: Any) -> Any:
    return LanesType(dtype, kind.width) if isinstance(kind, LanesType) else dtype


def _common(*kinds: Any) -> Any:
    """The type of the first vector among the operands, or else of the first."""
    return next((k for k in kinds if isinstance(k, LanesType)), types.unliteral(kinds[0]))


def _coerce(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    """Broadcast a scalar. Boolean lanes count as 0 and 1 among integers."""
    if isinstance(source, LanesType):
        widen = source.dtype == types.boolean != target.dtype
        return builder.zext(value, context.get_value_type(target)) if widen else value
    scalar = context.cast(builder, value, source, _element(target))
    if not isinstance(target, LanesType):
        return scalar
    empty = ir.Constant(context.get_value_type(target), ir.Undefined)
    first = ir.Constant(ir.VectorType(_I32, target.width), None)
    return builder.shuffle_vector(builder.insert_element(empty, scalar, _I32(0)), empty, first)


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


def _define(operators: list[Any], emit: Callable[..., Any], *, compares: bool = False) -> None:
    class Template(AbstractTemplate):
        def generic(self, operands: Any, keywords: Any) -> Any:
            kind = _common(*operands)
            if not isinstance(kind, LanesType):
                return None
            return (_like(kind, types.boolean) if compares else kind)(*operands)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _common(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, kind.dtype, *(_coerce(context, builder, *p, kind) for p in pairs))

    for each in operators:
        infer_global(each)(Template)
        if each is operator.invert:
            lower_builtin(each, LanesType)(lower)
            continue
        lower_builtin(each, LanesType, LanesType)(lower)
        for scalar in (types.Number, types.Boolean):
            lower_builtin(each, LanesType, scalar)(lower)
            lower_builtin(each, scalar, LanesType)(lower)


def _arithmetic(unsigned: str, signed: str, real: str) -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, *values: Any) -> Any:
        name = real if dtype == types.float64 else signed if dtype == types.int64 else unsigned
        return getattr(builder, name)(*values)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    emit = _arithmetic("icmp_unsigned", "icmp_signed", "fcmp_ordered")
    return lambda builder, dtype, *values: emit(builder, dtype, symbol, *values)


for _name, _instructions in {
    "add": ("add", "add", "fadd"),
    "sub": ("sub", "sub", "fsub"),
    "mul": ("mul", "mul", "fmul"),
    "truediv": ("", "", "fdiv"),
    "and": ("and_", "and_", ""),
    "or": ("or_", "or_", ""),
    "xor": ("xor", "xor", ""),
    "lshift": ("shl", "shl", ""),
    "rshift": ("lshr", "ashr", ""),
}.items():
    _both = [getattr(operator, f"__{_name}__"), getattr(operator, f"__i{_name}__")]
    _define(_both, _arithmetic(*_instructions))
_define([operator.invert], _arithmetic("not_", "not_", ""))
for _name, _symbol in {
    "lt": "<",
    "le": "<=",
    "eq": "==",
    "ne": "!=",
    "ge": ">=",
    "gt": ">",
}.items():
    _define([getattr(operator, _name)], _comparison(_symbol), compares=True)


def _address(context: Any, builder: Any, array: Any, value: Any, start: Any, lanes: Any) -> Any:
    data = context.make_array(array)(context, builder, value).data
    return builder.bitcast(builder.gep(data, [start]), context.get_value_type(lanes).as_pointer())


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, start: Any, width: Any) -> Any:
    """`width` items of a contiguous array, from flat index `start`."""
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
def spread(typing: Any, scalar: Any, like: Any) -> Any:
    """The scalar in as many lanes as `like` has."""
    kind = _like(like, _element(scalar))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _coerce(context, builder, values[0], scalar, kind)

    return kind(scalar, like), emit


@intrinsic
def where(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, without a branch."""
    kind = _like(condition, _element(_common(yes, no)))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _coerce(context, builder, values[1], yes, kind)
        return builder.select(values[0], first, _coerce(context, builder, values[2], no, kind))

    return kind(condition, yes, no), emit


@intrinsic
def gather(typing: Any, array: Any, index: Any) -> Any:
    """`array[index]` in each lane, for narrow unsigned items. Plain loads beat a gather opcode."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        result = ir.Constant(ir.VectorType(data.type.pointee, index.width), ir.Undefined)
        for lane in map(_I32, range(index.width)):
            item = builder.load(builder.gep(data, [builder.extract_element(values[1], lane)]))
            result = builder.insert_element(result, item, lane)
        return builder.zext(result, values[1].type)

    return index(array, index), emit


@intrinsic
def view(typing: Any, value: Any, dtype: Any) -> Any:
    """The same bits as another 64-bit type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(signature.return_type))

    return _like(value, dtype.instance_type)(value, dtype), emit


@intrinsic
def to_float(typing: Any, value: Any) -> Any:
    """Integers below 2^63 as floats."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(signature.return_type))

    return _like(value, types.float64)(value), emit


def _unary(name: str, *flags: bool, reduces: bool = False) -> Any:
    def typer(typing: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            result = context.get_value_type(signature.return_type)
            return _call(builder, name, result, values[0], *map(ir.IntType(1), flags))

        return (value.dtype if reduces else value)(value), emit

    return intrinsic(typer)


any_lane = or_lanes = _unary("vector.reduce.or", reduces=True)
all_lanes = _unary("vector.reduce.and", reduces=True)
least_lane = _unary("vector.reduce.smin", reduces=True)
ones = _unary("ctpop")
leading_zeros = _unary("ctlz", False)
trailing_zeros = _unary("cttz", False)
square_root = _unary("sqrt")
truncate = _unary("trunc")


@intrinsic
def multiply_wide(typing: Any, left: Any, right: Any) -> Any:
    """The high and low words of an unsigned 64 x 64-bit product."""
    kind = _like(left, types.uint64)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b = values[0], _coerce(context, builder, values[1], right, kind)
        multiply = _product_by_halves if isinstance(kind, LanesType) else _scalar_product
        return context.make_tuple(builder, signature.return_type, multiply(builder, a, b))

    return types.UniTuple(kind, 2)(left, right), emit


def _scalar_product(builder: Any, a: Any, b: Any) -> list[Any]:
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
    return [builder.trunc(word, a.type) for word in (builder.lshr(product, wide(64)), product)]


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


def padded(columns: int, count: int, width: int, dtype: Any = np.int64) -> Any:
    """An output array for a kernel that writes `width` trials at a time."""
    return np.empty((columns, -(-count // width) * width), dtype)
