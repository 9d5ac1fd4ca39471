"""Play trials of a compiled program."""

import ctypes
import functools
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from playout.compiler.backend import borrowing, building, linking
from playout.compiler.backend.heap_values import HeapValues
from playout.compiler.image import Image
from playout.compiler.reasons import FULL, MEMORY, REASON_MASK, Obstacle
from playout.compiler.runtime import heap, native, results, strings
from playout.compiler.runtime.trials import ENTRIES

# A heap grows on demand, since Windows charges for all that is allocated, used or not.
FIRST_HEAP_WORDS, MOST_HEAP_WORDS = 2**20, 2**26
_GROWTH = 4
_UNCOLLECTED_WORDS = 2**24  # a program whose trials need more is compiled again, to collect garbage
_collecting: set[bytes] = set()
_entries: dict[building.Target, list[Any]] = {}
_WORD = ctypes.c_int64
_local = threading.local()
_lock = threading.Lock()


class Unbuilt(Exception):
    """A program's machine code is not there yet, and the caller would not wait for it."""


def _target(code: bytes) -> building.Target:
    """Once a trial has filled a large heap, the program is built to collect garbage."""
    return building.Target(code, code in _collecting)


def _load_entries(binary: linking.MachineCode) -> list[Any]:
    """Numba's routines give a status, and take pointers for their result and their exception."""
    native.register(binary.routines, borrowing.ADDRESS)
    shapes = (ctypes.CFUNCTYPE(ctypes.c_int32, *[_WORD] * count) for count in (4, 6))
    return [shape(at) for shape, at in zip(shapes, linking.addresses(binary, ENTRIES), strict=True)]


def compiled(code: bytes, *, waits: bool = True) -> list[Any]:
    """Give the entries of a program. Raises `Unbuilt` if they would have to be waited for."""
    if (target := _target(code)) not in _entries:
        if not (waits or building.if_built(target)):
            raise Unbuilt
        with _lock:
            if target not in _entries:
                _entries[target] = _load_entries(building.built(target))
    return _entries[target]


def want(code: bytes, spent: float, expected: float = 0.0) -> None:
    """Note the seconds that the interpreter takes in a program's place, which may get it built."""
    if _target(code) not in _entries:
        building.want(_target(code), spent, expected)


class Output(NamedTuple):
    """The results of some trials, as words. `runtime.results` describes them."""

    statuses: Any  # for each trial that was dealt with. Those with 0 have results.
    names: list[int]
    cells: Any  # by field, and then by trial
    pile: Any
    marks: Any  # those that were verified, and any others that the last trial set


class Machine:
    """A heap, which belongs to one thread."""

    def __init__(self, words: int = FIRST_HEAP_WORDS) -> None:
        self._heap = np.empty(words, np.int64)
        self.values = HeapValues(self._heap)
        self._answer = np.zeros(2, np.int64)
        self._loaded: Image | None = None
        self._most_fields, self._pile_room = 4, 2**12

    @staticmethod
    def of_this_thread() -> "Machine":
        if not hasattr(_local, "machine"):
            _local.machine = Machine()
        return _local.machine  # type: ignore[no-any-return]

    def _call(self, entry: Any, *arguments: int) -> int:
        answer, borrowing.playing.values = self._answer.ctypes.data, self.values
        if entry(answer, answer + 8, self._heap.ctypes.data, *arguments):
            raise Obstacle("a key of one of its dicts or sets cannot be hashed in compiled code")
        return int(self._answer[0])

    def _grow(self) -> bool:
        """Take a larger heap, with nothing loaded. Gives whether one is allowed."""
        if len(self._heap) >= MOST_HEAP_WORDS:
            return False
        self._heap, self._loaded = np.empty(len(self._heap) * _GROWTH, np.int64), None
        self.values = HeapValues(self._heap)
        return True

    def _make_way(self) -> None:
        """Drop the strings and cached results that have piled up. The latter get more room."""
        if self._heap[heap.CACHE]:
            self._grow()
        self._loaded = None

    def _find_room(self, code: bytes) -> bool:
        """Give whether a trial that filled the heap has a better chance now."""
        if len(self._heap) < _UNCOLLECTED_WORDS or code in _collecting:
            return self._grow()
        _collecting.add(code)
        self._loaded = None
        return True

    def _load(self, prepare: Any, image: Image, stop: int) -> None:
        while len(image.words) + strings.BUCKETS > len(self._heap) // 8 and self._grow():
            pass
        h, size = self._heap, len(image.words)
        h[:size], h[size : size + strings.BUCKETS] = image.words, 0
        h[[heap.STRINGS, heap.TOP]], h[[heap.END, heap.LAST]] = (
            (size, size + strings.BUCKETS),
            len(h),
        )
        h[heap.STOP], h[heap.LIMIT] = stop, len(h)
        marks = np.zeros(image.mark_words, np.int64)
        h[heap.MARKS] = marks.ctypes.data
        self._call(prepare, image.unfinished)
        self._loaded = image

    def play(
        self,
        code: bytes,
        image: Image,
        arguments: Mapping[int, int],
        seed: int,
        trials: range,
        stop: Any,
        verified: Any = None,
        waits: bool = True,
    ) -> Output:
        """Play at least one of the trials, unless `stop` is raised. `arguments` are words by slot.

        It ends after a trial that sets a mark which is not among those that are `verified`.
        """
        prepare, play_trials = compiled(code, waits=waits)
        again = functools.partial(
            self.play, code, image, arguments, seed, trials, stop, verified, waits
        )
        room = len(self._heap) // 4
        if code in _collecting:  # whose trials are long, and need most of the heap
            trials, room = trials[:1], len(image.words) + strings.BUCKETS + len(self._heap) // 64
        if self._loaded is image and self._heap[heap.KEPT] > room:
            self._make_way()
        if self._loaded is not image:
            self._load(prepare, image, stop.ctypes.data)
        h, count = self._heap, len(trials)
        for slot, word in arguments.items():
            h[slot] = word
        statuses = np.empty(count, np.int64)
        cells, pile = (
            np.empty((self._most_fields, count), np.int64),
            np.empty(self._pile_room, np.int64),
        )
        out = np.zeros(results.NAMES + len(cells), np.int64)
        out[[results.CELLS, results.STRIDE, results.MOST_FIELDS]] = (
            cells.ctypes.data,
            count,
            len(cells),
        )
        out[[results.PILE, results.PILE_ROOM]] = pile.ctypes.data, len(pile)
        h[heap.SEED : heap.SEED + 1].view(np.uint64)[0] = seed
        verified = np.full(image.mark_words, -1, np.int64) if verified is None else verified
        marks, h[heap.MARK_WORDS] = verified.copy(), image.mark_words
        h[heap.STOP], h[heap.OUTPUT] = stop.ctypes.data, out.ctypes.data
        h[heap.MARKS], h[heap.VERIFIED] = marks.ctypes.data, verified.ctypes.data
        done = self._call(
            play_trials,
            trials.start,
            count,
            statuses.ctypes.data,
        )
        lacks_heap = out[results.ROW] < done and MEMORY in statuses[:done] & REASON_MASK
        if lacks_heap and self._find_room(code):
            return again()
        if done < count and statuses[done] & REASON_MASK == FULL and self._make_room(out, done):
            return again()
        fields = out[results.FIELDS]
        names = out[results.NAMES :][:fields].tolist()
        return Output(statuses[:done], names, cells[:fields, : out[results.ROW]], pile, marks)

    def _make_room(self, out: Any, done: int) -> bool:
        """Enlarge the output of later calls. Gives whether this one got nothing done."""
        if out[results.LACKS_FIELDS]:
            self._most_fields *= 2
        elif self._pile_room < 2**22 or not done:
            self._pile_room *= 4
        return not done

    def value_of(self, word: int, image: Image) -> Any:
        """Give a number or a label among the last results."""
        return image.labels[word] if word in image.labels else self.values.read(word)
