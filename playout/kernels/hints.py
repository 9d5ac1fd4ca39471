"""Ways to hold LLVM back where it would make vector code slower. None changes a result."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def hidden(typing: Any, count: Any) -> Any:
    """Give the count back, but not as a constant, so that a loop up to it stays a loop."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        nothing = ir.FunctionType(values[0].type, [values[0].type])
        result = builder.asm(nothing, "", "=r,0", values, side_effect=False)
        result.attributes.add("readnone")
        return result

    return types.int64(types.int64), emit


@intrinsic
def never_inline(typing: Any) -> Any:
    """Keep the calling `routine` a function of its own, so that it has all the registers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.function.attributes.add("noinline")

    return types.none(), emit
