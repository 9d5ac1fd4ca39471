"""Closing the gaps that finished trials leave between vector lanes."""

import struct
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from playout.kernels.lane_type import I32, ONLY_AVX2, as_flags, pick

_I64 = ir.IntType(64)
_HALVES = ir.VectorType(I32, 8)  # of the four words in an AVX2 register


def _orders() -> bytes:
    """For each choice among four words, the places of their halves, with the chosen ones first."""
    orders = (sorted(range(8), key=lambda half: ~chosen >> half // 2 & 1) for chosen in range(16))
    return b"".join(struct.pack("<8i", *order) for order in orders)


def _packed_by_table(builder: Any, words: Any, chosen: Any) -> Any:
    """AVX2 cannot compress, and LLVM would do it lane by lane. A permutation does the same."""
    name = ".playout.lane_orders"
    if (table := builder.module.globals.get(name)) is None:
        table = cgutils.global_constant(builder.module, name, cgutils.make_bytearray(_orders()))
        table.align = 32
    order = builder.load(builder.gep(builder.bitcast(table, _HALVES.as_pointer()), [chosen]))
    signature = ir.FunctionType(_HALVES, [_HALVES, _HALVES])
    permute = cgutils.get_or_insert_function(builder.module, signature, "llvm.x86.avx2.permd")
    return builder.call(permute, [builder.bitcast(words, _HALVES), order])


def _packed(builder: Any, words: Any, flags: Any) -> Any:
    signature = ir.FunctionType(words.type, [words.type, flags.type, words.type])
    name = f"llvm.experimental.vector.compress.v{words.type.count}i64"
    compress = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(compress, [words, flags, ir.Constant(words.type, ir.Undefined)])


@intrinsic
def store_chosen(typing: Any, words: Any, start: Any, chosen: Any, lanes: Any) -> Any:
    """Write the chosen 64-bit lanes side by side from `words[start]`, and count them.

    The places after them are overwritten too, as far as all the lanes would reach.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        step, written = 4 if ONLY_AVX2 else 8, _I64(0)
        for at in range(0, lanes.width, step):
            flags = as_flags(builder, pick(builder, values[2], values[2], at, step), chosen)
            part = pick(builder, values[3], values[3], at, step)
            bits = builder.zext(builder.bitcast(flags, ir.IntType(step)), _I64)
            part = (
                _packed_by_table(builder, part, bits)
                if ONLY_AVX2
                else _packed(builder, part, flags)
            )
            address = builder.gep(values[0], [builder.add(values[1], written)])
            builder.store(part, builder.bitcast(address, part.type.as_pointer()), align=8)
            written = builder.add(written, builder.ctpop(bits))
        return written

    return types.int64(words, types.int64, chosen, lanes), emit
