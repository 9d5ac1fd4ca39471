"""Play trials of a compiled program."""

import ctypes
import functools
import logging
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from playout.compiler import kinds
from playout.compiler.backend import cache, linking
from playout.compiler.image import Image
from playout.compiler.reasons import FULL, MEMORY, REASON_BITS, Obstacle
from playout.compiler.runtime import heap, native, results, sequences, strings
from playout.compiler.runtime.trials import ENTRIES
from playout.kernels.lanes import WIDTH
from playout.streams import rng_type

# A heap grows on demand, since Windows charges for all that is allocated, used or not.
FIRST_HEAP_WORDS, MOST_HEAP_WORDS = 2**20, 2**26
_GROWTH = 4
_REASON_MASK = (1 << REASON_BITS) - 1
_WORD = ctypes.c_int64
_local = threading.local()
_lock = threading.Lock()


@functools.cache
def _entries(source: str) -> list[Any]:
    """Numba's routines give a status, and take pointers for their result and their exception."""

    def build() -> linking.Binary:
        logging.getLogger("playout").info("Compiling. The next run of this code starts at once.")
        binary: linking.Binary = linking.build(source, ENTRIES)
        return binary

    native.register(source)
    binary = cache.cached(source, build)
    shapes = (ctypes.CFUNCTYPE(ctypes.c_int32, *[_WORD] * count) for count in (4, 8))
    return [shape(at) for shape, at in zip(shapes, linking.addresses(binary, ENTRIES), strict=True)]


def compiled(source: str) -> list[Any]:
    with _lock:
        return _entries(source)


class Output(NamedTuple):
    """The results of some trials, as words. `runtime.results` describes them."""

    statuses: Any  # for each trial that was dealt with. Those with 0 have results.
    names: list[int]
    cells: Any  # by field, and then by trial
    pile: Any


class Machine:
    """A heap, which belongs to one thread."""

    def __init__(self) -> None:
        self._heap = np.empty(FIRST_HEAP_WORDS, np.int64)
        self._answer = np.zeros(2, np.int64)
        self._spare = np.empty(0, np.int64)
        self._loaded: Image | None = None
        self._most_fields, self._pile_room = 4, 2**12

    @staticmethod
    def of_this_thread() -> "Machine":
        if not hasattr(_local, "machine"):
            _local.machine = Machine()
        return _local.machine  # type: ignore[no-any-return]

    def _call(self, entry: Any, *arguments: int) -> int:
        answer = self._answer.ctypes.data
        if entry(answer, answer + 8, self._heap.ctypes.data, *arguments):
            raise Obstacle("a key of one of its dicts or sets cannot be hashed in compiled code")
        return int(self._answer[0])

    def _grow(self) -> bool:
        """Take a larger heap, with nothing loaded. Gives whether one is allowed."""
        if len(self._heap) >= MOST_HEAP_WORDS:
            return False
        self._heap, self._loaded = np.empty(len(self._heap) * _GROWTH, np.int64), None
        return True

    def _load(self, source: str, image: Image, stop: int) -> None:
        while len(image.words) + strings.BUCKETS > len(self._heap) // 8 and self._grow():
            pass
        h, size = self._heap, len(image.words)
        h[:size], h[size : size + strings.BUCKETS] = image.words, 0
        h[[heap.STRINGS, heap.TOP, heap.END, heap.STOP]] = (
            size,
            size + strings.BUCKETS,
            len(h),
            stop,
        )
        self._call(compiled(source)[0], image.unfinished)
        self._loaded = image

    def play(
        self,
        source: str,
        image: Image,
        arguments: Mapping[int, int],
        seed: int,
        trials: range,
        stop: Any,
    ) -> Output:
        """At least one of the trials, unless `stop` is raised. `arguments` are words by slot."""
        if self._loaded is image and self._heap[heap.KEPT] > len(self._heap) // 4:
            self._grow()
            self._loaded = None  # which drops the strings and caches that have piled up
        if self._loaded is not image:
            self._load(source, image, stop.ctypes.data)
        h, count = self._heap, len(trials)
        for slot, word in arguments.items():
            h[slot] = h[slot - h[heap.IMAGE] + h[heap.IMAGE_END]] = word
        streams, statuses = self._scratch(count)
        rng_type.open_streams(seed, trials.start, streams)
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
        h[heap.STOP], h[heap.OUTPUT] = stop.ctypes.data, out.ctypes.data
        done = self._call(
            compiled(source)[1],
            trials.start,
            count,
            streams.ctypes.data,
            streams.shape[1],
            statuses.ctypes.data,
        )
        lacks_heap = out[results.ROW] < done and MEMORY in statuses[:done] & _REASON_MASK
        if lacks_heap and self._grow():
            return self.play(source, image, arguments, seed, trials, stop)
        if done < count and reason_of(statuses[done]) == FULL and self._make_room(out, done):
            return self.play(source, image, arguments, seed, trials, stop)
        fields = out[results.FIELDS]
        names = out[results.NAMES :][:fields].tolist()
        return Output(statuses[:done], names, cells[:fields, : out[results.ROW]], pile)

    def _scratch(self, count: int) -> tuple[Any, Any]:
        """For the trials' streams and statuses. Fresh memory would cost a quick trial a tenth."""
        width = -(-count // WIDTH) * WIDTH
        if len(self._spare) < 5 * width:
            self._spare = np.empty(10 * width, np.int64)
        rows = self._spare[: 5 * width].reshape(5, width)
        return rows[:4].view(np.uint64), rows[4]

    def _make_room(self, out: Any, done: int) -> bool:
        """For later calls. Gives whether this one must be made again, as it got nothing done."""
        if out[results.LACKS_FIELDS]:
            self._most_fields *= 2
        elif self._pile_room < 2**22 or not done:
            self._pile_room *= 4
        return not done

    def value_of(self, word: int, image: Image) -> Any:
        """Of a number or a label among the last results."""
        h, kind, place = self._heap, word >> 32, word & kinds.PLACE
        if -kinds.SMALL <= word < kinds.SMALL:
            return word
        if not 0 < word < kinds.FLOAT_SHIFT:
            return float((np.array([word]) - kinds.FLOAT_SHIFT).view(np.float64)[0])
        if kind == kinds.STR:
            characters = h[h[place + sequences.DATA] :][: h[place + sequences.LENGTH]]
            return "".join(map(chr, h[(characters & kinds.PLACE) + strings.CODE_POINT]))
        if kind == kinds.BIG:
            return int(h[place])
        return bool(place) if kind == kinds.BOOL else image.labels.get(word)


def reason_of(status: int) -> int:
    return int(status) & _REASON_MASK
