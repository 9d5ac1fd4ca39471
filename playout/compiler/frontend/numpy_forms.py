"""NumPy's ufuncs and dtypes, and the functions that are borrowed from the interpreter."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from playout.compiler import borrowed, kinds
from playout.compiler.frontend import attributes, binding
from playout.compiler.frontend.frame import Frame
from playout.compiler.frontend.values import Constant, Items, Keywords, Lazy, Starred, Value
from playout.compiler.ir.ops import Operand
from playout.compiler.kinds import ANY, ARRAY, LIST, NUMPY_SCALAR, RANGE, SCALARS, TUPLE
from playout.compiler.library import numpy_primitives, primitives
from playout.compiler.library.registry import form
from playout.compiler.reasons import Obstacle
from playout.compiler.runtime import native, numpy_operators, ufuncs
from playout.compiler.runtime.dtypes import DTYPES

_ROWS = ARRAY, LIST, TUPLE, RANGE


@form(numpy_primitives.are_many)
def _are_many(frame: Frame, *values: Value) -> Value:
    out = frame.out
    if any(isinstance(each, Items | Lazy) for each in values):
        return Constant(True)
    held = [out.settle(each) for each in values]
    doubtful = held if ARRAY in out.facts.made else [each for each in held if each.kind != ANY]
    is_any = out.any_of(out.is_among(each, _ROWS) for each in doubtful)
    return Constant(is_any) if isinstance(is_any, bool) else is_any


@form(numpy_primitives.dtype_code)
def _dtype_code(frame: Frame, dtype: Value, default: Value) -> Value:
    if (
        isinstance(dtype, Operand)
        and frame.out.facts.class_of(dtype.kind) is numpy_primitives.DType
    ):
        return attributes.read(frame, dtype, "code")
    if not isinstance(dtype, Constant):
        raise Obstacle("a dtype must be written out")
    if dtype.value is None:
        return default
    try:
        return Constant(DTYPES.index(np.dtype(dtype.value)))
    except (TypeError, ValueError):
        raise Obstacle("only the dtypes of flags, whole numbers and floats are compiled") from None


@form(numpy_primitives.exported)
def _exported(frame: Frame, name: Constant) -> Value:
    if not native.exported()[name.value]:
        raise Obstacle("this build of NumPy does not let compiled code call its distributions")
    return Constant(native.DISTRIBUTIONS[name.value])


def _result_kind(operands: Sequence[Operand]) -> int:
    if any(each.kind == ARRAY for each in operands):
        return ARRAY
    return NUMPY_SCALAR if all(each.kind in (*SCALARS, NUMPY_SCALAR) for each in operands) else ANY


def _apply(ufunc: Any, frame: Frame, /, *operands: Value, **options: Value) -> Value:
    out = frame.out
    if options or len(operands) != ufunc.nin:
        out.refuse(f"numpy.{ufunc.__name__} is not compiled with these arguments")
    held = [out.settle(each) for each in operands]
    out.facts.make(ARRAY)
    return out.call(
        ufuncs.applied, native.UFUNCS[ufunc], held[0], held[-1], kind=_result_kind(held)
    )


@form(numpy_primitives.operated)
def _operated(frame: Frame, ufunc: Constant, first: Value, second: Value) -> Value:
    held = [frame.out.settle(each) for each in (first, second)]
    if ufunc.value not in numpy_operators.OPERATORS:
        return _apply(ufunc.value, frame, *held)
    return frame.out.call(numpy_operators.OPERATORS[ufunc.value], *held, kind=_result_kind(held))


@form(primitives.in_interpreter)
def _in_interpreter(
    frame: Frame, function: Constant, /, *arguments: Value, **keywords: Value
) -> Value:
    out = frame.out
    if (function.value.__module__ or "").startswith("numpy"):
        out.facts.make(ARRAY)
    out.facts.make(kinds.BOOL)
    rows = [each.row for each in arguments if isinstance(each, Starred)]
    if rows and len(arguments) > 1:
        raise Obstacle("this use of * in a call is not compiled")
    given = Items(
        [rows[0] if rows else Items(arguments), binding.gathered(frame, Keywords(keywords))]
    )
    return out.call(primitives.interpreters_result, borrowed.FUNCTIONS.index(function.value), given)


def _borrow(function: Any, frame: Frame, /, *arguments: Value, **keywords: Value) -> Value:
    return _in_interpreter(frame, Constant(function), *arguments, **keywords)


for _ufunc in native.UFUNCS:
    form(_ufunc)(functools.partial(_apply, _ufunc))
for _function in borrowed.ONLY_BORROWED:
    form(_function)(functools.partial(_borrow, _function))
