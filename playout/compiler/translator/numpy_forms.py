"""NumPy's ufuncs and dtypes, and the places where its scalars are not Python's.

A NumPy scalar is held as the Python number that equals it. So in a program that has any, whatever
would tell the two apart hands the trial over.
"""

import ast
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from playout.compiler.image import NUMPY_SCALARS
from playout.compiler.kinds import ANY, ARRAY, BOOL, FLOAT, INT, LIST, RANGE, SCALARS, TUPLE
from playout.compiler.library import ndarray, samplers
from playout.compiler.library.registry import form
from playout.compiler.reasons import TYPE, Obstacle
from playout.compiler.runtime import native, ufuncs
from playout.compiler.translator.frame import Frame, handles
from playout.compiler.translator.values import Constant, Held, Items, Lazy, Value
from playout.compiler.translator.writer import CodeWriter

_KINDS = BOOL, INT, FLOAT  # by dtype
_ROWS = ARRAY, LIST, TUPLE, RANGE


def _has_scalars(out: CodeWriter) -> bool:
    return ARRAY in out.facts.made or out.facts.is_marked(NUMPY_SCALARS)


def _forbid(out: CodeWriter, *tests: tuple[Held, list[int]]) -> None:
    """Hand over if each of the values is of one of its kinds."""
    if _has_scalars(out) and all(value.kind in (ANY, *kinds) for value, kinds in tests):
        found = (f"({out.is_among(value, kinds)})" for value, kinds in tests)
        out.require(f"not ({' & '.join(found)})", TYPE)


def check_flags(out: CodeWriter, *operands: Held) -> None:
    """Arithmetic on NumPy's flags alone is logic, or an error. Nor are they True and False."""
    _forbid(out, *((each, [BOOL]) for each in operands))


def check_arithmetic(out: CodeWriter, name: str, a: Held, b: Held) -> None:
    if name not in ("and", "or", "xor", "truediv"):
        check_flags(out, a, b)
    if name == "pow" and _has_scalars(out) and FLOAT not in (a.kind, b.kind):
        has_float = " | ".join(f"({out.is_among(each, [FLOAT])})" for each in (a, b))
        out.require(f"{has_float} | ({out.converted(b, FLOAT)} >= 0)", TYPE)


def check_type_test(out: CodeWriter, value: Held, test: Callable[[type], Any]) -> None:
    pairs = (BOOL, bool, np.bool_), (INT, int, np.int64), (FLOAT, float, np.float64)
    if doubtful := [kind for kind, own, numpys in pairs if test(own) != test(numpys)]:
        _forbid(out, (value, doubtful))


@form(ndarray.numpy_scalar)
def _numpy_scalar(frame: Frame, value: Value) -> Value:
    frame.out.facts.mark(NUMPY_SCALARS)
    return value


@form(ndarray.are_many)
def _are_many(frame: Frame, *values: Value) -> Value:
    out = frame.out
    if any(isinstance(each, Items | Lazy) for each in values):
        return Constant(True)
    held = [out.settle(each) for each in values]
    if any(each.kind in _ROWS for each in held):
        return Constant(True)
    if ARRAY not in out.facts.made or all(each.kind != ANY for each in held):
        return Constant(False)
    return out.let(" | ".join(f"({out.is_among(each, _ROWS)})" for each in held), BOOL)


@form(ndarray.dtype_code)
def _dtype_code(frame: Frame, dtype: Value, default: Value) -> Value:
    if not isinstance(dtype, Constant):
        raise Obstacle("a dtype must be written out")
    if dtype.value is None:
        return default
    try:
        return Constant(native.DTYPES.index(np.dtype(dtype.value)))
    except (TypeError, ValueError):
        raise Obstacle("only the dtypes int64, float64 and bool are compiled") from None


@form(samplers.exported)
def _exported(frame: Frame, name: Constant) -> Value:
    place = native.DISTRIBUTIONS[name.value]
    if not native.table()[place]:
        raise Obstacle("this build of NumPy does not let compiled code call its distributions")
    return Constant(place)


@handles(ast.Slice)
def _slice_of_an_axis(frame: Frame, node: ast.Slice) -> Value:
    raise Obstacle("a slice beside another index, as in a[:, 0], is not compiled")


def _apply(ufunc: Any, frame: Frame, /, *operands: Value, **options: Value) -> Value:
    out, place = frame.out, native.UFUNCS[ufunc]
    if options or len(operands) != ufunc.nin:
        out.refuse(f"numpy.{ufunc.__name__} is not compiled with these arguments")
    held = [out.settle(each) for each in operands]
    a, b = held[0], held[-1]
    out.facts.mark(NUMPY_SCALARS)
    if a.kind in _ROWS or b.kind in _ROWS:
        return out.call(ufuncs.applied, place, a, b, kind=ARRAY)
    if a.kind not in SCALARS or b.kind not in SCALARS:
        routine = ufuncs.applied if ARRAY in out.facts.made else ufuncs.applied_to_numbers
        return out.call(routine, place, a, b)
    loop = place + max(_KINDS.index(a.kind), _KINDS.index(b.kind)) * native.LOOP_SIZE
    result = out.call(ufuncs.applied_to_numbers, place, a, b)
    return out.from_word(result.code, _KINDS[native.table()[loop + native.GIVES]])


for _ufunc in native.UFUNCS:
    form(_ufunc)(functools.partial(_apply, _ufunc))
