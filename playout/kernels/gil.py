"""Giving up the GIL inside a `Direct` kernel, for those of its calls that are long.

Handing the GIL to another thread and waiting for it again takes tens of microseconds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def release_gil(typing: Any, condition: Any) -> Any:
    """Release the GIL if the condition holds. Nothing may raise before `retake_gil`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        thread = cgutils.alloca_once_value(builder, ir.Constant(cgutils.voidptr_t, None))
        with builder.if_then(values[0]):
            builder.store(context.get_python_api(builder).save_thread(), thread)
        return builder.load(thread)

    return types.voidptr(types.boolean), emit


@intrinsic
def retake_gil(typing: Any, thread: Any) -> Any:
    """Take the GIL back, if the call of `release_gil` that gave `thread` released it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        with builder.if_then(cgutils.is_not_null(builder, values[0])):
            context.get_python_api(builder).restore_thread(values[0])

    return types.none(types.voidptr), emit
