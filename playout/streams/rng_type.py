"""`Rng` inside Numba's code: a pointer to the four words of a stream."""

import functools
import inspect
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, overload_method, register_model

from playout.kernels.jit import Word, inline
from playout.kernels.lanes import multiply_wide, view
from playout.kernels.streams import draw
from playout.streams import distributions


class RngType(types.Type):
    def __init__(self) -> None:
        super().__init__("Rng")


RNG = RngType()


@register_model(RngType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: RngType) -> None:
        super().__init__(manager, kind, ir.IntType(64).as_pointer())


@intrinsic
def _words(typing: Any, rng: Any) -> Any:
    return types.CPointer(types.uint64)(rng), lambda context, builder, signature, values: values[0]


@intrinsic
def rng_at(typing: Any, address: Any) -> Any:
    """Give the stream whose four words are at an address."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], ir.IntType(64).as_pointer())

    return RNG(types.int64), emit


@inline
def next_word(rng: Any) -> Word:
    words = _words(rng)
    bits, stream = draw((words[0], words[1], words[2], words[3]))
    words[0], words[1], words[2], words[3] = stream
    return bits


def _bits(self: Any) -> int:
    return view(next_word(self) >> 1, np.int64)


def _below(self: Any, count: int) -> int:
    bound = np.uint64(count | 0)  # `| 0` refuses a float
    high, low = multiply_wide(next_word(self), bound)
    while low < bound and low < (np.uint64(0) - bound) % bound:
        high, low = multiply_wide(next_word(self), bound)
    return view(high, np.int64)


def _add_method(name: str, method: Any) -> None:
    signature = inspect.signature(method)

    @functools.wraps(method)
    def implementation(*arguments: Any, **keywords: Any) -> Any:
        """Only a call for one value has a compiled form here."""
        given = signature.bind(*arguments, **keywords).arguments
        has_array = any(isinstance(kind, types.Array) for kind in given.values())
        has_size = given.get("size") not in (None, types.none, types.Omitted(None))
        return None if has_size or (has_array and name not in _TAKE_ARRAYS) else method

    options = {"forceinline": name in _INLINED, "error_model": "numpy"}
    overload_method(RngType, name, jit_options=options, strict=False)(implementation)


_TAKE_ARRAYS = "choice", "shuffle"
_INLINED = "die", "random", "integers", "choice", "_bits", "_below"
_METHODS: dict[str, Any] = dict(inspect.getmembers(distributions.Distributions, inspect.isfunction))
_METHODS |= {"_bits": _bits, "_below": _below}
for _name in _METHODS.keys() - {"_word"}:
    _add_method(_name, _METHODS[_name])


@overload(distributions.size_of, strict=False)
def _size_of(choices: Any) -> Any:
    return (lambda n: n) if isinstance(choices, types.Integer) else (lambda a: len(a))


@overload(distributions.item_of, strict=False)
def _item_of(choices: Any, index: Any) -> Any:
    return (lambda n, i: i) if isinstance(choices, types.Integer) else (lambda a, i: a[i])


@overload(distributions.held, strict=False)
def _held(item: Any) -> Any:
    return (lambda row: row.copy()) if isinstance(item, types.Array) else (lambda one: one)
