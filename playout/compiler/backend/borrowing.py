"""Call one of the interpreter's own functions for compiled code, which has let go of the GIL."""

import ctypes
import threading
from typing import Any

import numpy as np

from playout.compiler import borrowed
from playout.compiler.backend.heap_values import HeapValues
from playout.compiler.kinds import UNSET_WORD

# With more items than this, BLAS uses threads, and the interpreter's has only one.
_LARGEST_MATRIX = 9000

playing = threading.local()  # its `values` are those of the heap in which this thread plays


def _result(function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    given = [each for each in (*arguments, *keywords.values()) if isinstance(each, np.ndarray)]
    is_algebra = function in borrowed.USING_BLAS
    if any(not each.size or (is_algebra and each.size > _LARGEST_MATRIX) for each in given):
        raise ValueError("NumPy might warn, or use threads")
    with np.errstate(all="raise", under="ignore"):
        result = function(*arguments, **keywords)
    if isinstance(result, np.ndarray) and any(np.may_share_memory(result, each) for each in given):
        raise ValueError("it is no new array")
    return result


def _call(number: int, given: int) -> int:
    """Give UNSET if it fails in any way, so that the interpreter plays the trial and says why."""
    values: HeapValues = playing.values
    function = borrowed.FUNCTIONS[number]
    try:
        return values.write(_result(function, *values.read(given)))
    except Exception:
        return UNSET_WORD


_CALLBACK = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 3)(_call)
ADDRESS = ctypes.cast(_CALLBACK, ctypes.c_void_p).value or 0
