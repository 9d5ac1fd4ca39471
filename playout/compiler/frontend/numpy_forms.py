"""NumPy's ufuncs and dtypes, and the functions that are borrowed from the interpreter."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from playout.compiler import borrowed, kinds, numpy_kinds
from playout.compiler.frontend import attributes, binding, numpy_scalars, numpy_types
from playout.compiler.frontend.frame import Frame
from playout.compiler.frontend.values import Constant, Items, Keywords, Lazy, Starred, Value
from playout.compiler.ir.ops import Operand
from playout.compiler.kinds import ANY, ARRAY, FLOAT, INT, LIST, NUMPY_SCALAR, RANGE, SCALARS, TUPLE
from playout.compiler.library import numpy_primitives, primitives
from playout.compiler.library.registry import form
from playout.compiler.numpy_kinds import general, held_as, is_typed, ndim_of, typed
from playout.compiler.reasons import Obstacle
from playout.compiler.routines import Routine
from playout.compiler.runtime import arrays, native, numpy_operators, scalars, ufuncs, views
from playout.compiler.runtime.dtypes import DTYPES, FLAG, FLOAT64, INT64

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


@form(numpy_primitives.array)
def _array(frame: Frame, word: Value) -> Value:
    held = frame.out.settle(word)
    return held if general(held.kind) == ARRAY else frame.out.from_word(frame.out.word(held), ARRAY)


@form(numpy_primitives.as_array)
def _as_array(frame: Frame, value: Value) -> Value:
    held = frame.out.settle(value)
    if general(held.kind) == ARRAY:
        return held
    return frame.out.call(arrays.as_array, held, kind=ARRAY)


@form(numpy_primitives.dtype_of)
def _dtype_of(frame: Frame, value: Value) -> Value:
    held = frame.out.settle(value)
    if is_typed(held.kind):
        return Constant(numpy_kinds.dtype_of(held.kind))
    return frame.out.call(arrays.dtype_of if held.kind == ARRAY else scalars.weak_dtype, held)


@form(numpy_primitives.dimensions)
def _dimensions(frame: Frame, array: Value) -> Value:
    held = frame.out.settle(array)
    return (
        Constant(ndim_of(held.kind))
        if is_typed(held.kind)
        else frame.out.call(arrays.dimensions, held)
    )


@form(numpy_primitives.shape_of)
def _shape_of(frame: Frame, array: Value) -> Value:
    out, held = frame.out, frame.out.settle(array)
    if is_typed(held.kind):
        return Items([out.call(arrays.extent, held, axis) for axis in range(ndim_of(held.kind))])
    return out.call(arrays.shape_of, held, kind=TUPLE)


@form(numpy_primitives.new_array)
def _new_array(frame: Frame, shape: Value, dtype: Value) -> Value:
    out = frame.out
    sizes = shape.values if isinstance(shape, Items) else [shape := out.settle(shape)]
    is_known = isinstance(shape, Items) or held_as(out.settle(shape).kind) == INT
    if not is_known or not sizes:
        return out.call(arrays.new_array, shape, dtype, kind=ARRAY)
    kind = typed(dtype.value, len(sizes)) if isinstance(dtype, Constant) else ARRAY
    if len(sizes) == 1:
        return out.call(arrays.new_vector, sizes[0], dtype, kind=kind)
    return out.call(arrays.new_array, shape, dtype, kind=kind)


@form(numpy_primitives.scalar)
def _scalar(frame: Frame, value: Value, dtype: Value) -> Value:
    out, held = frame.out, frame.out.settle(value)
    if not isinstance(dtype, Constant):
        return out.call(scalars.as_scalar, held, dtype, kind=NUMPY_SCALAR)
    return numpy_scalars.as_item(out, held, dtype.value) or out.call(
        scalars.as_scalar, held, dtype, kind=typed(dtype.value, 0)
    )


@form(numpy_primitives.items_dtype)
def _items_dtype(frame: Frame, items: Value) -> Value:
    held = frame.out.settle(items)
    kind = frame.out.facts.item_type(held.kind)
    if kind in (INT, FLOAT):
        return Constant(INT64 if kind == INT else FLOAT64)
    return frame.out.call(arrays.widest_dtype, held, 0)


@form(numpy_primitives.scalar_at)
def _scalar_at(frame: Frame, array: Value, at: Value) -> Value:
    return numpy_types.scalar_at(frame.out, frame.out.settle(array), at)


@form(numpy_primitives.is_basic)
def _is_basic(frame: Frame, key: Value) -> Value:
    parts = key.values if isinstance(key, Items) else [key]
    given = {held_as(frame.out.settle(each).kind) for each in parts}
    return Constant(given <= {INT, kinds.SLICE, kinds.NONE})


@form(numpy_primitives.item_of)
def _item_of(frame: Frame, array: Value, index: Value) -> Value:
    return numpy_types.item_of(frame.out, frame.out.settle(array), index)


@form(numpy_primitives.put_at)
def _put_at(frame: Frame, array: Value, at: Value, value: Value) -> Value:
    out, held, number = frame.out, frame.out.settle(array), frame.out.settle(value)
    item = is_typed(held.kind) and numpy_scalars.as_item(
        out, number, numpy_kinds.dtype_of(held.kind)
    )
    if not item:
        return out.call(views.put_at, held, at, number)
    bits = out.call(arrays.float_bits, item) if held_as(item.kind) == FLOAT else out.plain(item)
    return out.call(views.put_item_bits, held, at, bits)


def _call_ufunc(frame: Frame, routine: Routine, ufunc: Any, operands: Sequence[Operand]) -> Value:
    """Call a routine that takes words. One input is given twice."""
    out = frame.out
    given = {kind for each in operands for kind in out.possible_kinds(each)}
    out.facts.make(ARRAY)
    kind = ARRAY if any(general(each.kind) == ARRAY for each in operands) else ANY
    if given <= {*SCALARS, NUMPY_SCALAR}:
        kind = typed(FLAG, 0) if ufunc in numpy_scalars.RELATIONS else NUMPY_SCALAR
    words = [*map(out.word, operands)]
    if routine is ufuncs.applied:
        result = out.call(routine, native.UFUNCS[ufunc], words[0], words[-1], 0, kind=kind)
    else:
        result = out.call(routine, *words, kind=kind)
    return numpy_types.narrowed(out, result, ufunc, operands, {})


def _apply(ufunc: Any, frame: Frame, /, *operands: Value, **options: Value) -> Value:
    out = frame.out
    if options or len(operands) != ufunc.nin:
        out.refuse(f"numpy.{ufunc.__name__} is not compiled with these arguments")
    held = [out.settle(each) for each in operands]
    return numpy_scalars.applied(out, ufunc, held) or _call_ufunc(
        frame, ufuncs.applied, ufunc, held
    )


@form(numpy_primitives.operated)
def _operated(frame: Frame, ufunc: Constant, first: Value, second: Value) -> Value:
    a, b = (frame.out.settle(each) for each in (first, second))
    has_array = ARRAY in (general(a.kind), general(b.kind))
    routine = numpy_operators.OPERATORS.get(None if has_array else ufunc.value, ufuncs.applied)
    return numpy_scalars.operated(frame, ufunc.value, a, b) or _call_ufunc(
        frame, routine, ufunc.value, [a, b]
    )


@form(primitives.in_interpreter)
def _in_interpreter(
    frame: Frame, function: Constant, /, *arguments: Value, **keywords: Value
) -> Value:
    out = frame.out
    if is_numpys := (function.value.__module__ or "").startswith("numpy"):
        out.facts.make(ARRAY)
    out.facts.make(kinds.BOOL)
    rows = [each.row for each in arguments if isinstance(each, Starred)]
    if rows and len(arguments) > 1:
        raise Obstacle("this use of * in a call is not compiled")
    given = Items(
        [rows[0] if rows else Items(arguments), binding.gathered(frame, Keywords(keywords))]
    )
    result = out.call(
        primitives.interpreters_result, borrowed.FUNCTIONS.index(function.value), given
    )
    return (
        numpy_types.narrowed(out, result, function.value, arguments, keywords)
        if is_numpys
        else result
    )


def _borrow(function: Any, frame: Frame, /, *arguments: Value, **keywords: Value) -> Value:
    return _in_interpreter(frame, Constant(function), *arguments, **keywords)


for _ufunc in native.UFUNCS:
    form(_ufunc)(functools.partial(_apply, _ufunc))
for _function in borrowed.ONLY_BORROWED:
    form(_function)(functools.partial(_borrow, _function))
