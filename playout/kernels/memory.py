"""Raw memory for kernels that must not allocate."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _on_the_stack(dtype: Any) -> Any:
    def scratch(typing: Any, size: Any) -> Any:
        """`size` uninitialised items on the stack, valid until the caller returns."""

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            with builder.goto_entry_block():
                items = builder.alloca(context.get_value_type(dtype), size.literal_value)
            # A vector across two cache lines is slow. This aligns the spilled registers too.
            items.align = 64
            return items

        return types.CPointer(dtype)(size), emit

    return intrinsic(prefer_literal=True)(scratch)


scratch, float_scratch = _on_the_stack(types.int64), _on_the_stack(types.float64)


@intrinsic
def pointer_to(typing: Any, address: Any, dtype: Any) -> Any:
    """The items of a NumPy type that start at `address`."""
    kind = types.CPointer(dtype.instance_type)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(kind))

    return kind(types.int64, dtype), emit


@intrinsic
def flag_is_set(typing: Any, address: Any) -> Any:
    """Whether the byte at `address`, which another thread may write, is not zero."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = builder.inttoptr(values[0], cgutils.voidptr_t)
        return cgutils.is_true(builder, builder.load_atomic(pointer, "monotonic", 1))

    return types.boolean(types.int64), emit


@intrinsic
def call_address(typing: Any, address: Any, first: Any, second: Any) -> Any:
    """Call a C function `double f(uint64, uint64)`. By address, so the caller stays cached."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.IntType(64)] * 2)
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), values[1:])

    return types.float64(types.int64, types.uint64, types.uint64), emit
