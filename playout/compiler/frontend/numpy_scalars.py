"""NumPy's operators and ufuncs on numbers whose dtypes are known, with nothing boxed.

They are Python's operations, with a check for what NumPy would warn of. Each function here gives
None for a case that it leaves to the runtime's general routines.
"""

import ast
import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from playout.compiler.frontend import operators
from playout.compiler.frontend.frame import Frame
from playout.compiler.frontend.writer import CodeWriter
from playout.compiler.ir.ops import Operand
from playout.compiler.kinds import BOOL, FLOAT, INT, SCALARS
from playout.compiler.numpy_kinds import dtype_of, held_as, is_bare, typed
from playout.compiler.runtime import native, numbers, scalars, ufuncs
from playout.compiler.runtime.dtypes import DTYPES, FLAG, FLOAT64, INT64

_OWN_TYPES: dict[int, Any] = {INT: int, FLOAT: float, BOOL: DTYPES[FLAG]}
_ARITHMETIC: dict[Any, str] = {
    np.add: "add",
    np.subtract: "sub",
    np.multiply: "mul",
    np.divide: "truediv",
}
_ARITHMETIC |= {np.floor_divide: "floordiv", np.remainder: "mod", np.power: "pow"}
_BITS: dict[Any, str] = {np.bitwise_and: "and", np.bitwise_or: "or", np.bitwise_xor: "xor"}
RELATIONS: dict[Any, type] = {np.equal: ast.Eq, np.not_equal: ast.NotEq, np.less: ast.Lt}
RELATIONS |= {np.less_equal: ast.LtE, np.greater: ast.Gt, np.greater_equal: ast.GtE}


def _loop_dtypes(ufunc: Any, operands: Sequence[Operand]) -> list[int]:
    """Give the dtypes that NumPy's loop takes and gives, or none if they are not known."""
    with contextlib.suppress(KeyError, TypeError, ValueError):
        given = [
            DTYPES[dtype_of(k)] if is_bare(k := each.kind) else _OWN_TYPES[k] for each in operands
        ]
        return [*map(DTYPES.index, ufunc.resolve_dtypes((*given, None)))]
    return []


def as_item(out: CodeWriter, number: Operand, dtype: int) -> Operand | None:
    """Convert a number to a dtype, where that is all that storing it in an array does."""
    kind = typed(dtype, 0)
    given, wanted = held_as(number.kind), held_as(kind)
    if given not in SCALARS or not is_bare(kind) or (given != wanted and given == FLOAT):
        return None
    if wanted == BOOL and given != BOOL:
        return None
    held = out.converted(out.plain(number), wanted)
    is_safe = wanted != INT or dtype == INT64 or number.kind == kind
    return out.copy(held if is_safe else out.call(scalars.fitting, held, dtype), kind)


def operated(frame: Frame, ufunc: Any, a: Operand, b: Operand) -> Operand | None:
    out, dtypes = frame.out, _loop_dtypes(ufunc, (a, b))
    is_known = ufunc in RELATIONS or ufunc in _BITS or ufunc in _ARITHMETIC
    if not (is_known and dtypes and all(is_bare(typed(each, 0)) for each in dtypes)):
        return None
    takes, _, gives = dtypes
    if takes == FLAG and ufunc in _ARITHMETIC:
        return None
    x, y = (out.converted(out.plain(each), held_as(typed(takes, 0))) for each in (a, b))
    if ufunc in RELATIONS:
        return as_item(out, out.settle(operators.compare(frame, RELATIONS[ufunc], x, y)), FLAG)
    for each in (a, b):  # NumPy refuses a number of Python's that the other's dtype cannot hold
        other = b if each is a else a
        if each.kind == INT and is_bare(other.kind) and held_as(other.kind) == INT:
            as_item(out, each, dtype_of(other.kind))
    if ufunc is np.power and takes != FLOAT64:
        return as_item(out, out.call(numbers.int_pow, x, y), gives)
    result = out.settle(operators.binary(frame, _BITS.get(ufunc) or _ARITHMETIC[ufunc], x, y))
    return as_item(out, out.call(scalars.unwarned, result) if gives == FLOAT64 else result, gives)


def applied(out: CodeWriter, ufunc: Any, operands: Sequence[Operand]) -> Operand | None:
    if set(_loop_dtypes(ufunc, operands)) != {FLOAT64}:
        return None
    x, y = (out.converted(out.plain(each), FLOAT) for each in (operands[0], operands[-1]))
    if ufunc is np.sqrt:  # which is rounded exactly, by whichever instruction
        result = out.call(scalars.square_root, x)
    elif ufunc in (np.absolute, np.fabs):
        result = out.call(numbers.float_abs, x)
    else:
        result = out.call(ufuncs.applied_to_floats, native.UFUNCS[ufunc], x, y)
    return as_item(out, result, FLOAT64)
