"""Which types a whole number may have in Python, where Numba has widened it to 64 bits.

To Numba `uint8 + 1` is an int64. In Python it is a uint8, and wraps at 256.
"""

import collections
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numba import types
from numba.core import ir
from numba.np.numpy_support import as_dtype, from_dtype

# A width is one of Numba's integer types, or PLAIN for what is surely Python's int. An int64 may
# be Python's or NumPy's.
PLAIN = types.Integer("plain int", 64, True)
Widths = frozenset[Any]


def function_of(typemap: Mapping[str, Any], call: Any) -> Any:
    return getattr(typemap[call.func.name], "typing_key", None)


def _promoted(first: Any, second: Any) -> set[Any]:
    if first == second or PLAIN in (first, second):
        return {second if first == PLAIN else first}
    if types.int64 in (first, second):
        return {first, second}
    wider = np.promote_types(as_dtype(first), as_dtype(second))
    return {from_dtype(wider)} if wider.kind in "iu" else {first, second}


def combined(first: Widths, second: Widths) -> Widths:
    """The widths of an operator's result."""
    return frozenset().union(*itertools.starmap(_promoted, itertools.product(first, second)))


def _of_value(
    value: Any, kind: Any, known: Mapping[str, Widths], typemap: Mapping[str, Any]
) -> Widths:
    if not isinstance(kind, types.Integer):
        return frozenset({types.int64})
    if isinstance(value, ir.Var):
        return known[value.name]
    if isinstance(value, ir.Const | ir.Global | ir.FreeVar) and isinstance(value.value, int):
        return frozenset({PLAIN})
    operation = value.op if isinstance(value, ir.Expr) else None
    if operation in ("binop", "inplace_binop"):
        return combined(known[value.lhs.name], known[value.rhs.name])
    if operation == "unary":
        return known[value.value.name]
    function = function_of(typemap, value) if operation == "call" else None
    if function is int or function is len:
        return frozenset({PLAIN})
    is_choice = any(function is each for each in (abs, min, max)) and value.args
    if is_choice and all(isinstance(typemap[each.name], types.Integer) for each in value.args):
        return frozenset().union(*(known[each.name] for each in value.args))
    return frozenset({types.unliteral(kind)})


def widths_in(blocks: Mapping[int, Any], typemap: Mapping[str, Any]) -> Mapping[str, Widths]:
    """The widths of each variable of one function."""
    assignments = [each for block in blocks.values() for each in block.find_insts(ir.Assign)]
    known: dict[str, Widths] = collections.defaultdict(frozenset)
    is_growing = True
    while is_growing:
        is_growing = False
        for each in assignments:
            name = each.target.name
            found = _of_value(each.value, typemap[name], known, typemap)
            is_growing |= not found <= known[name]
            known[name] |= found
    return known
