"""NumPy's own machine code: the inner loops of its ufuncs, and `Generator`'s distributions.

Calling it gives NumPy's bits, whichever instructions it chose for this processor. Compiled programs
are cached, so they hold no address, only places in a table that each process fills for itself.
"""

import contextlib
import ctypes
import functools
import importlib
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from playout.streams import bit_generator

FLAGS, INTS, FLOATS, LABELS = range(4)  # an array's dtype. Labels can only be read and compared.
DTYPES = [np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64)]

_UFUNC_NAMES = """add subtract multiply divide floor_divide remainder power equal not_equal less
less_equal greater greater_equal bitwise_and bitwise_or bitwise_xor logical_and logical_or
logical_xor maximum minimum hypot arctan2 negative positive absolute invert logical_not sign square
sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh floor
ceil trunc rint fabs isnan isinf isfinite radians degrees deg2rad rad2deg"""
_DISTRIBUTION_NAMES = """standard_normal normal exponential uniform gamma beta
lognormal triangular chisquare standard_t weibull pareto laplace logistic gumbel poisson
geometric geometric_search negative_binomial binomial binomial_btpe bounded_uint64 interval"""

# The table starts with the functions of a `bitgen_t`. Each ufunc has a loop for each dtype.
LOOP, LOOP_DATA, TAKES, GIVES, INPUTS, LOOP_SIZE = range(6)
_BITGEN = 4
DISTRIBUTIONS = {name: n for n, name in enumerate(_DISTRIBUTION_NAMES.split(), _BITGEN)}
UFUNCS = {
    getattr(np, name): _BITGEN + len(DISTRIBUTIONS) + n * LOOP_SIZE * len(DTYPES)
    for n, name in enumerate(_UFUNC_NAMES.split())
}
_SYMBOL = "playout_numpy_table"
_WORD = ir.IntType(64)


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


@functools.cache
def table() -> Any:
    """Holds 0 for what this build of NumPy does not export."""
    module = ctypes.CDLL(importlib.import_module("numpy.random._generator").__file__)
    found = (getattr(module, f"random_{name}", 0) for name in DISTRIBUTIONS)
    addresses = [ctypes.cast(each, ctypes.c_void_p).value or 0 for each in found]
    loops = [word for ufunc in UFUNCS for dtype in DTYPES for word in _loop(ufunc, dtype)]
    return np.array([0] * _BITGEN + addresses + loops, np.int64)


def register(source: str) -> None:
    """Before a program is linked or loaded. Only one that draws waits for the stream's kernels."""
    binding.add_symbol(_SYMBOL, table().ctypes.data)
    if "numpy_draw" in source:
        table()[:_BITGEN] = bit_generator.functions()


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


@intrinsic
def run_loop(typing: Any, loop: Any, count: Any, addresses: Any, steps: Any) -> Any:
    """The last two are tuples, for the inputs and then the output."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place, size, *tuples = values
        pointers, strides = (_on_stack(builder, cgutils.unpack_tuple(builder, t)) for t in tuples)
        data = _entry(builder, builder.add(place, _WORD(LOOP_DATA)))
        arguments = [pointers, _on_stack(builder, [size]), strides, data]
        _call(builder, _entry(builder, place), ir.VoidType(), arguments)
        return context.get_dummy_value()

    triple = types.UniTuple(types.int64, 3)
    return types.none(types.int64, types.int64, triple, triple), emit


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
