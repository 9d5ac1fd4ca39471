"""Read values from a heap as Python's, and write Python's into it."""

import collections
import struct
from typing import Any

import numpy as np

from playout.compiler import kinds
from playout.compiler.image import item_bits, number_word
from playout.compiler.runtime import arrays, heap, numbers, strings
from playout.compiler.runtime.dtypes import DTYPES
from playout.compiler.runtime.hashing import UNKNOWN
from playout.compiler.runtime.sequences import DATA, LENGTH, ROOM

_ROWS: dict[int, Any] = {
    kinds.LIST: list,
    kinds.TUPLE: tuple,
    kinds.RANGE: list,
    kinds.DEQUE: collections.deque,
}
_DICTS: dict[int, Any] = {
    kinds.DICT: dict,
    kinds.COUNTER: collections.Counter,
    kinds.DEFAULTDICT: lambda items: collections.defaultdict(None, items),
}
_WORD_BYTES = 8


class HeapValues:
    """Reads a heap's words as Python's values, and writes such values into it.

    It raises `TypeError` for a value that it does not take, and `MemoryError` if it has no room.
    """

    def __init__(self, words: Any) -> None:
        self._array, self._h = words, memoryview(words)

    def _row(self, start: int, count: int) -> list[Any]:
        return [*map(self.read, self._h[start : start + count])]

    def _view(self, place: int) -> Any:
        h = self._h
        axes = h[place + arrays.AXES :][: 2 * h[place + arrays.NDIM]]
        steps = [_WORD_BYTES * each for each in axes[1::2]]
        dtype, offset = DTYPES[h[place + arrays.DTYPE]], _WORD_BYTES * h[place + DATA]
        return np.ndarray(tuple(axes[::2]), dtype, self._array, offset, steps)

    def read(self, word: int) -> Any:
        """An array of 64 bits is a view of the heap."""
        h, kind, place = self._h, word >> 32, word & kinds.PLACE
        if -kinds.SMALL <= word < kinds.SMALL:
            return word
        if not 0 < word < kinds.FLOAT_SHIFT:
            return struct.unpack("d", struct.pack("Q", (word - kinds.FLOAT_SHIFT) % 2**64))[0]
        if kind in (kinds.NONE, kinds.BOOL):
            return None if kind == kinds.NONE else bool(place)
        if kind == kinds.BIG:
            return h[place]
        if kind == kinds.NUMPY_SCALAR:
            bits = self._array[place + numbers.BITS :][:1]
            return bits.view(DTYPES[h[place + numbers.DTYPE]])[0]
        if kind == kinds.ARRAY and h[place + arrays.DTYPE] < len(DTYPES):
            view = self._view(place)
            return view if view.itemsize == _WORD_BYTES else view.copy("K")
        if kind == kinds.SLICE:
            return slice(*self._row(place, 3))
        if not kinds.STR <= kind <= kinds.FROZENSET:
            raise TypeError(kind)
        start, size, room = h[place + DATA], h[place + LENGTH], h[place + ROOM]
        if kind == kinds.STR:
            points = (
                h[(each & kinds.PLACE) + strings.CODE_POINT] for each in h[start : start + size]
            )
            return "".join(chr(each % strings.HAS_TWINS) for each in points)
        if kind in _DICTS:
            return _DICTS[kind](
                dict(zip(self._row(start, size), self._row(start + room, size), strict=True))
            )
        if kind in (kinds.SET, kinds.FROZENSET):
            slots = (at for at in range(start, start + room) if h[at + room] != UNKNOWN)
            return (set if kind == kinds.SET else frozenset)(self.read(h[at]) for at in slots)
        return _ROWS.get(kind, tuple)(self._row(start, size))

    def _new(self, kind: int, *words: int, spare: int = 0) -> int:
        place = self._h[heap.TOP]
        if place + len(words) + spare > self._h[heap.END]:
            raise MemoryError
        self._array[place : place + len(words)] = words
        self._h[heap.TOP] = place + len(words) + spare
        return kind << 32 | place

    def _new_array(self, value: Any) -> int:
        """Copy an array into the heap, laid out by columns if the original is."""
        is_by_columns = value.flags.f_contiguous and not value.flags.c_contiguous
        if not (is_by_columns or value.flags.c_contiguous):
            raise TypeError(value.strides)
        buffer = self._new(kinds.BUFFER, value.size, 0, spare=value.size)
        start = (buffer & kinds.PLACE) + heap.BUFFER_HEADER
        self._array[start : start + value.size] = item_bits(value.ravel("K"))
        axes = [
            n
            for size, step in zip(value.shape, value.strides, strict=True)
            for n in (size, step // value.itemsize)
        ]
        return self._new(
            kinds.ARRAY, len(value), start, DTYPES.index(value.dtype), buffer, value.ndim, 1, *axes
        )

    def write(self, value: Any) -> int:
        if (word := number_word(value)) is not None:
            return word
        if type(value) is int and -(2**63) <= value < 2**63:
            return self._new(kinds.BIG, value)
        if type(value) in (list, tuple):
            items = [*map(self.write, value)]
            start = self._new(0, *items)
            header = len(items), start, len(items), 0, 0
            return self._new(kinds.LIST if type(value) is list else kinds.TUPLE, *header)
        if isinstance(value, np.generic) and value.dtype in DTYPES:
            return self._new(
                kinds.NUMPY_SCALAR, item_bits(np.array([value]))[0], DTYPES.index(value.dtype)
            )
        if type(value) is np.ndarray and value.ndim and value.dtype in DTYPES:
            return self._new_array(value)
        raise TypeError(type(value))
