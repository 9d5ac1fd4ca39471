"""How Numba represents the short vectors of `lanes`, and their operators."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import codegen
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

I32 = ir.IntType(32)

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
AVX512 = "+avx512f" in _FEATURES
ONLY_AVX2 = "+avx2" in _FEATURES and not AVX512

# AVX2 has no registers for Booleans, and LLVM packs and unpacks them at every step. There we keep
# a Boolean as its instructions do: as all ones or all zeros, in a lane as wide as those compared.
_WIDE_BOOLEANS = ONLY_AVX2
_AVX2_REGISTER = 256


class LanesType(types.Type):
    def __init__(self, dtype: Any, width: int, compared_bits: int = 64) -> None:
        self.dtype, self.width = dtype, width
        self.bits = compared_bits if dtype == types.boolean else dtype.bitwidth
        super().__init__(f"Lanes({dtype}, {width}, {self.bits})")


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        if lanes.dtype == types.boolean and _WIDE_BOOLEANS:
            element = ir.IntType(lanes.bits)
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _widened(builder: Any, flags: Any, kind: LanesType) -> Any:
    """Boolean lanes from LLVM's one-bit flags."""
    if not _WIDE_BOOLEANS:
        return flags
    wide = builder.sext(flags, ir.VectorType(ir.IntType(kind.bits), kind.width))
    step = _AVX2_REGISTER // kind.bits
    parts = [pick(builder, wide, wide, at, step) for at in range(0, kind.width, step)]
    # Each register passes through an empty instruction, so that LLVM cannot narrow it again.
    nothing = ir.FunctionType(parts[0].type, [parts[0].type])
    parts = [builder.asm(nothing, "", "=x,0", [part], side_effect=False) for part in parts]
    for part in parts:
        part.attributes.add("readnone")
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [pick(builder, low, high, 0, 2 * low.type.count) for low, high in pairs]
    return parts[0]


def pick(builder: Any, low: Any, high: Any, start: int, count: int) -> Any:
    """`count` lanes from `start`, of two vectors laid end to end."""
    places = ir.Constant(ir.VectorType(I32, count), list(range(start, start + count)))
    return builder.shuffle_vector(low, high, places)


def as_flags(builder: Any, value: Any, kind: Any) -> Any:
    """LLVM's one-bit flags from Boolean lanes. Any other value stays as it is."""
    if _WIDE_BOOLEANS and isinstance(kind, LanesType) and kind.dtype == types.boolean:
        return builder.icmp_signed("<", value, ir.Constant(value.type, None))
    return value


def element_type(kind: Any) -> Any:
    return kind.dtype if isinstance(kind, LanesType) else types.unliteral(kind)


def type_like(kind: Any, dtype: Any) -> Any:
    return LanesType(dtype, kind.width, kind.bits) if isinstance(kind, LanesType) else dtype


def common_type(*kinds: Any) -> Any:
    """The type of the first vector among the operands, or else of the first."""
    return next((k for k in kinds if isinstance(k, LanesType)), types.unliteral(kinds[0]))


def coerce(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    """Broadcast a scalar. Boolean lanes count as 0 and 1 among integers."""
    if isinstance(source, LanesType):
        if source.dtype != types.boolean or target.dtype == types.boolean:
            return value
        if _WIDE_BOOLEANS:
            return builder.sub(ir.Constant(value.type, None), value)
        return builder.zext(value, context.get_value_type(target))
    scalar = context.cast(builder, value, source, element_type(target))
    if not isinstance(target, LanesType):
        return scalar
    empty = ir.Constant(context.get_value_type(target), ir.Undefined)
    if target.dtype == types.boolean:
        scalar = builder.sext(scalar, empty.type.element)
    first = ir.Constant(ir.VectorType(I32, target.width), None)
    return builder.shuffle_vector(builder.insert_element(empty, scalar, I32(0)), empty, first)


def _define(operators: list[Any], emit: Callable[..., Any], *, compares: bool = False) -> None:
    class Template(AbstractTemplate):
        def generic(self, operands: Any, keywords: Any) -> Any:
            kind = common_type(*operands)
            if not isinstance(kind, LanesType):
                return None
            return (type_like(kind, types.boolean) if compares else kind)(*operands)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = common_type(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        result = emit(builder, kind.dtype, *(coerce(context, builder, *p, kind) for p in pairs))
        return _widened(builder, result, signature.return_type) if compares else result

    for each in operators:
        infer_global(each)(Template)
        if each is operator.invert:
            lower_builtin(each, LanesType)(lower)
            continue
        lower_builtin(each, LanesType, LanesType)(lower)
        for scalar in (types.Number, types.Boolean):
            lower_builtin(each, LanesType, scalar)(lower)
            lower_builtin(each, scalar, LanesType)(lower)


def _is_signed(dtype: Any) -> bool:
    return isinstance(dtype, types.Integer) and bool(dtype.signed)


def _arithmetic(unsigned: str, signed: str, real: str) -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, *values: Any) -> Any:
        name = real if dtype == types.float64 else signed if _is_signed(dtype) else unsigned
        return getattr(builder, name)(*values)

    return emit


def comparison(symbol: str) -> Callable[..., Any]:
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
    _define([getattr(operator, _name)], comparison(_symbol), compares=True)
