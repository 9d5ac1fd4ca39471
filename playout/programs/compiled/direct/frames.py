"""What a compiled function does as it starts and ends: count its depth, and free what it holds."""

import ctypes
import functools
import inspect
import types
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import callconv, cgutils

from playout.programs.reach.helpers import plain, references
from playout.support.ownership import is_users

DEEPEST = 900  # Python's own limit is 1,000 frames
_WORD = ir.IntType(64)


def is_recursive(function: types.FunctionType) -> bool:
    reached = [function]
    for caller in reached:
        for _, found, _ in references(caller):
            if (callee := plain(found)) is function:
                return True
            is_helper = inspect.isfunction(callee) and is_users(
                callee, function.__code__.co_filename
            )
            if is_helper and callee not in reached:
                reached.append(callee)
    return False


@functools.cache
def _depth_key() -> int:
    """Numba has no thread-local variables. CPython's need no GIL."""
    key: int = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))()
    ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(key))
    return key


def _call(builder: Any, name: str, result: Any, *words: Any) -> Any:
    values = [builder.inttoptr(each, cgutils.voidptr_t) for each in (_WORD(_depth_key()), *words)]
    kind = ir.FunctionType(result, [each.type for each in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def depth(builder: Any) -> Any:
    return builder.ptrtoint(_call(builder, "PyThread_tss_get", cgutils.voidptr_t), _WORD)


def set_depth(builder: Any, value: Any) -> None:
    _call(builder, "PyThread_tss_set", cgutils.int32_t, value)


def before_returns(builder: Any, emit: Callable[[], None], only_failures: bool = False) -> None:
    """Leads a finished function's returns through one more block, which `emit` fills."""
    successes = (callconv.RETCODE_OK, callconv.RETCODE_NONE) if only_failures else ()
    ends = [
        block
        for block in builder.function.blocks
        if isinstance(block.terminator, ir.Ret)
        and not any(block.terminator.return_value is each for each in successes)
    ]
    if not ends:
        return
    last = builder.append_basic_block("leave")
    builder.position_at_end(last)
    status = builder.phi(callconv.errcode_t)
    emit()
    builder.ret(status)
    for block in ends:
        status.add_incoming(block.terminator.return_value, block)
        builder.position_at_end(block)
        builder.remove(block.terminator)
        builder.branch(last)
