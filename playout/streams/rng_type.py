"""`Rng` inside compiled code: a pointer to one slot of a pool of streams.

Slot 0 is the trial's main stream and slot i + 1 its substream i, which is opened on first use.
"""

import functools
import inspect
import threading
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, overload_method, register_model

from playout.kernels.jit import Word, Words2, inline, kernel
from playout.kernels.lanes import WIDTH, lane_numbers, multiply_wide, store, view
from playout.kernels.streams import draw, open_stream
from playout.streams import distributions
from playout.streams.numbering import SUBSTREAMS

# A slot's words after the stream's four. The epoch counts trials, to tell a stale slot.
_SEED, _TRIAL, _EPOCH, _SLOT = range(4, 8)
_SLOT_WORDS = 8
_local = threading.local()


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
def _first_slot(typing: Any, pool: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(pool)(context, builder, values[0]).data

    return RNG(pool), emit


@intrinsic
def rng_at(typing: Any, address: Any) -> Any:
    """The stream whose four words are at an address. It is in no pool, so has no substreams."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], ir.IntType(64).as_pointer())

    return RNG(types.int64), emit


@intrinsic
def _moved(typing: Any, rng: Any, words: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.gep(values[0], [values[1]])

    return RNG(rng, types.int64), emit


def thread_pool(seed: int) -> Any:
    """This thread's pool of streams, set to a seed."""
    if not hasattr(_local, "pool"):
        _local.pool = np.zeros((SUBSTREAMS + 1) * _SLOT_WORDS, np.uint64)
    _local.pool[_SEED] = seed
    return _local.pool


@kernel
def open_streams(seed: Word, first: int, streams: Words2) -> None:
    """The main streams of consecutive trials. Rows must be a multiple of WIDTH long."""
    for row in range(0, streams.shape[1], WIDTH):
        stream = open_stream(seed, lane_numbers(WIDTH) + (first + row), 0)
        for word in range(4):
            store(streams, word * streams.shape[1] + row, stream[word])


@inline
def start_trial(pool: Any, streams: Words2, row: int, trial: int) -> Any:
    for word in range(4):
        pool[word] = streams[word, row]
    pool[_TRIAL] = trial
    pool[_EPOCH] += np.uint64(1)
    return _first_slot(pool)


def current_trial(pool: Any) -> int:
    return int(pool[_TRIAL])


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


def _substream(self: Any, i: int) -> Any:
    if not 0 <= i < SUBSTREAMS:
        raise ValueError("substream(i) needs i from 0 to 65,535")
    main = _moved(self, -np.int64(_words(self)[_SLOT]) * _SLOT_WORDS)
    child = _moved(main, ((i | 0) + 1) * _SLOT_WORDS)
    trial, words = _words(main), _words(child)
    if words[_EPOCH] != trial[_EPOCH]:
        words[0], words[1], words[2], words[3] = open_stream(trial[_SEED], trial[_TRIAL], i + 1)
        words[_EPOCH], words[_SLOT] = trial[_EPOCH], i + 1
    return child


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
_METHODS |= {"substream": _substream, "_bits": _bits, "_below": _below}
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


@intrinsic
def store_metrics(typing: Any, out: Any, row: Any, result: Any) -> Any:
    """Write a tuple of bools, int64s and float64s down a column of `out`, floats as their bits."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array = context.make_array(out)(context, builder, values[0])
        word, length = ir.IntType(64), builder.extract_value(array.shape, 1)
        for index, kind in enumerate(result):
            convert = builder.zext if kind == types.boolean else builder.bitcast
            place = builder.add(builder.mul(length, word(index)), values[1])
            value = convert(builder.extract_value(values[2], index), word)
            builder.store(value, builder.gep(array.data, [place]))

    return types.none(out, types.int64, result), emit
