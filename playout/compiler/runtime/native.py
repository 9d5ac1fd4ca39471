"""NumPy's own machine code: its ufuncs' inner loops, its sorts and `Generator`'s distributions.

Calling it gives NumPy's bits, whichever instructions it chose for this processor. Compiled programs
are cached, so they hold no address, only places in a table that each process fills for itself.
"""

import contextlib
import ctypes
import functools
import importlib
import itertools
from collections.abc import Collection
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.random._constants import ki_double, wi_double

from playout.compiler.runtime.dtypes import DTYPES, FLOAT64, INT64, LABEL
from playout.streams import bit_generator

_UFUNC_NAMES = """add subtract multiply divide floor_divide remainder power equal not_equal less
less_equal greater greater_equal bitwise_and bitwise_or bitwise_xor left_shift right_shift
logical_and logical_or
logical_xor maximum minimum hypot arctan2 negative positive absolute invert logical_not sign square
sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh floor
ceil trunc rint fabs isnan isinf isfinite radians degrees deg2rad rad2deg
reciprocal matmul"""
_DISTRIBUTION_NAMES = """standard_normal normal exponential uniform gamma beta
lognormal triangular chisquare standard_t weibull pareto laplace logistic gumbel poisson
geometric geometric_search negative_binomial binomial binomial_btpe"""

# The table starts with the functions of a `bitgen_t`, and one that calls the interpreter. Each
# ufunc has a loop for each dtype. At the end is the dtype to which any two are promoted.
LOOP, LOOP_DATA, TAKES, GIVES, INPUTS, LOOP_SIZE = range(6)
_BITGEN = BORROWING = 4
DISTRIBUTIONS = {name: n for n, name in enumerate(_DISTRIBUTION_NAMES.split(), BORROWING + 1)}
UFUNCS = {
    getattr(np, name): BORROWING + 1 + len(DISTRIBUTIONS) + n * LOOP_SIZE * len(DTYPES)
    for n, name in enumerate(_UFUNC_NAMES.split())
}
MATMUL = UFUNCS.pop(np.matmul)
SORTS = MATMUL + LOOP_SIZE * len(DTYPES)  # of int64, and then of float64
SORT, ARGSORT, STABLE_ARGSORT, SORTS_SIZE = 0, 3, 5, 6
ZIGGURAT, LAYERS = (
    SORTS + 2 * SORTS_SIZE,
    256,
)  # the limits of the normal's layers, then their widths
PROMOTIONS = ZIGGURAT + 2 * LAYERS
_PROMOTED: list[Any] = [*DTYPES, np.dtype(str), 0, 0.0]  # with a label, and Python's own numbers
ALL_DTYPES = len(_PROMOTED)
_SYMBOL = "playout_numpy_table"
_WORD = ir.IntType(64)
_GET_ARR_FUNCS, _FIRST_SORT = 365, 33  # places that are fixed in NumPy 2's binary interface
_capsule_pointer = ctypes.PYFUNCTYPE(
    ctypes.POINTER(ctypes.c_int64), ctypes.py_object, ctypes.c_char_p
)(("PyCapsule_GetPointer", ctypes.pythonapi))


class _Ufunc(ctypes.Structure):
    """The start of `PyUFuncObject`, of NumPy's C interface."""

    _fields_ = (
        ("header", ctypes.c_byte * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("functions", ctypes.POINTER(ctypes.c_int64)),
        ("data", ctypes.POINTER(ctypes.c_int64)),
    )


def _loop(ufunc: Any, dtype: Any) -> list[int]:
    """Zeros where NumPy would raise, or would use some other dtype."""
    with contextlib.suppress(TypeError, ValueError):
        *taken, given = ufunc.resolve_dtypes((dtype,) * ufunc.nin + (None,))
        index = ufunc.types.index(f"{''.join(each.char for each in taken)}->{given.char}")
        fields = _Ufunc.from_address(id(ufunc))
        data = fields.data[index] if fields.data else 0
        dtypes = DTYPES.index(taken[0]), DTYPES.index(given)
        return [fields.functions[index], data, *dtypes, ufunc.nin]
    return [0] * LOOP_SIZE


def _sorts(dtype: Any) -> list[int]:
    """Give a dtype's three sorts and three argsorts, from `PyArray_ArrFuncs` of the C interface."""
    capsule = importlib.import_module("numpy._core._multiarray_umath")._ARRAY_API
    interface = _capsule_pointer(capsule, None)
    functions_of = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_int64), ctypes.py_object)
    found: list[int] = functions_of(interface[_GET_ARR_FUNCS])(dtype)[
        _FIRST_SORT : _FIRST_SORT + SORTS_SIZE
    ]
    return found


def _promoted(first: int, second: int) -> int:
    if LABEL in (first, second):
        return LABEL if first == second else -1
    return DTYPES.index(np.result_type(_PROMOTED[first], _PROMOTED[second]))


@functools.cache
def exported() -> dict[str, int]:
    """Give each distribution's address, which is 0 if this build of NumPy does not export it."""
    module = ctypes.CDLL(importlib.import_module("numpy.random._generator").__file__)
    found = {name: getattr(module, f"random_{name}", 0) for name in DISTRIBUTIONS}
    return {name: ctypes.cast(each, ctypes.c_void_p).value or 0 for name, each in found.items()}


_table = np.zeros(PROMOTIONS + ALL_DTYPES**2, np.int64)


@functools.cache
def _fill_loops() -> None:
    loops = [
        word for each in (*UFUNCS, np.matmul) for dtype in DTYPES for word in _loop(each, dtype)
    ]
    sorts = [*_sorts(DTYPES[INT64]), *_sorts(DTYPES[FLOAT64])]
    layers = [*ki_double.view(np.int64), *wi_double.view(np.int64)]
    pairs = itertools.product(range(ALL_DTYPES), repeat=2)
    _table[BORROWING + 1 :] = [
        *exported().values(),
        *loops,
        *sorts,
        *layers,
        *itertools.starmap(_promoted, pairs),
    ]


def register(routines: Collection[str], borrowing: int) -> None:
    """Fill the table before a program is loaded, as far as its routines need it."""
    binding.add_symbol(_SYMBOL, _table.ctypes.data)
    _table[BORROWING] = borrowing
    if is_drawing := any(name.startswith("numpy_draw") for name in routines):
        _table[:_BITGEN] = bit_generator.functions()  # which waits for the stream's kernels
    if is_drawing or any(name in routines for name in ("promoted", "loop_for", "run_sort")):
        _fill_loops()


def _entry(builder: Any, place: Any) -> Any:
    start = builder.module.globals.get(_SYMBOL) or ir.GlobalVariable(builder.module, _WORD, _SYMBOL)
    return builder.load(builder.gep(start, [place]))


def _on_stack(builder: Any, words: Any) -> Any:
    return builder.ptrtoint(
        cgutils.alloca_once_value(builder, cgutils.pack_array(builder, words)), _WORD
    )


def _call(builder: Any, address: Any, result: Any, arguments: Any) -> Any:
    shape = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(builder.inttoptr(address, shape.as_pointer()), arguments)


@intrinsic
def entry(typing: Any, place: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: _entry(builder, values[0])


def _run(builder: Any, loop: Any, sizes: Any, addresses: Any, steps: Any) -> None:
    data = _entry(builder, builder.add(loop, _WORD(LOOP_DATA)))
    arguments = [_on_stack(builder, each) for each in (addresses, sizes, steps)]
    _call(builder, _entry(builder, loop), ir.VoidType(), [*arguments, data])


@intrinsic
def run_loop(typing: Any, loop: Any, count: Any, addresses: Any, steps: Any) -> Any:
    """The last two are tuples, for the inputs and then the output."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers, strides = (cgutils.unpack_tuple(builder, each) for each in values[2:])
        _run(builder, values[0], [values[1]], pointers, strides)
        return context.get_dummy_value()

    triple = types.UniTuple(types.int64, 3)
    return types.none(types.int64, types.int64, triple, triple), emit


@intrinsic
def run_matrix_loop(typing: Any, loop: Any, sizes: Any, addresses: Any, steps: Any) -> Any:
    """Run it once. `steps` are those along the two axes of each of the three matrices."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counts, pointers, strides = (cgutils.unpack_tuple(builder, each) for each in values[1:])
        _run(builder, values[0], counts, pointers, [_WORD(0)] * 3 + strides)
        return context.get_dummy_value()

    return types.none(types.int64, *(types.UniTuple(types.int64, n) for n in (4, 3, 6))), emit


@intrinsic
def call_sort(typing: Any, address: Any, arguments: Any) -> Any:
    """Give its status. C lets a sort ignore the argument that only an argsort takes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, values[0], ir.IntType(32), cgutils.unpack_tuple(builder, values[1]))

    return types.int32(types.int64, types.UniTuple(types.int64, 4)), emit


@intrinsic
def call_interpreter(typing: Any, function: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, _entry(builder, _WORD(BORROWING)), _WORD, list(values))

    return types.int64(types.int64, types.int64), emit


def _sampler(result: Any) -> Any:
    def sample(typing: Any, place: Any, stream: Any, parameters: Any) -> Any:
        """C lets a function ignore further arguments, so distributions can share a signature."""

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            functions = [_entry(builder, _WORD(n)) for n in range(_BITGEN)]
            bitgen = _on_stack(builder, [values[1], *functions])
            arguments = [bitgen, *cgutils.unpack_tuple(builder, values[2])]
            address = _entry(builder, values[0])
            return _call(builder, address, context.get_value_type(result), arguments)

        return result(types.int64, types.int64, parameters), emit

    return intrinsic(sample)


sample_float, sample_int = _sampler(types.float64), _sampler(types.int64)
