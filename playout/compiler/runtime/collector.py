"""Free a trial's garbage, by copying what it can still reach (Cheney, 1970).

Only code that `passes.roots` has rewritten calls this. It keeps its words in frames, which grow
down from the end of the heap. What was there before the trial stays where it is.
"""

from playout.compiler.kinds import (
    ARRAY,
    BIG,
    BOOL,
    BUFFER,
    CELL,
    DEQUE,
    DICT,
    FROZENSET,
    ITEMS,
    NUMPY_SCALAR,
    RANDOM_STATE,
    RNG,
    SET,
    SLICE,
    STR,
    UNSET,
    Heap,
    Word,
)
from playout.compiler.reasons import MEMORY, TYPE
from playout.compiler.routines import inline, rare, routine
from playout.compiler.runtime import arrays, sets, streams, strings, tables
from playout.compiler.runtime.hashing import is_ordered
from playout.compiler.runtime.heap import (
    BUFFER_HEADER,
    CACHE,
    END,
    EXCEPTION,
    FIRST_SLOT,
    KEPT,
    LAST,
    LIMIT,
    PINS,
    SLOTS_END,
    TOP,
    TRIAL_START,
    allocate,
    is_among,
    is_float,
    is_small,
    kind_of,
    move,
    place_of,
    require,
    tagged,
    touch,
)
from playout.compiler.runtime.scalars import SCALAR_SIZE
from playout.compiler.runtime.sequences import DATA, EXTRA, HEADER, LENGTH, ROOM

FIRST_LIMIT = 2**19  # words that are made before the first collection, and between any two
# The words of a collection. A copy is made SHIFT words above the place that it will have.
_FORWARD, _SHIFT, _FREE, _QUEUE_END, _STATE_SIZE = range(5)


@routine
def object_size(h: Heap, word: Word) -> int:
    """A program that has kinds of its own replaces this."""
    require(False, TYPE)
    return 0


@inline
def push_frame(h: Heap, size: int) -> int:
    require(size <= h[END] - h[TOP], MEMORY)
    h[END] -= size
    for at in range(h[END], h[END] + size):
        h[at] = 0
    return h[END]


@inline
def end_frames_at(h: Heap, frame: int, size: int) -> None:
    h[END] = frame + size


@inline
def pin(h: Heap, change: int) -> None:
    """Nothing moves while the runtime, which has no frames, waits for a procedure."""
    h[PINS] += change


@routine
def header_size(h: Heap, word: Word) -> int:
    kind, place = kind_of(word), place_of(word)
    if is_among(word, STR, ITEMS):
        return sets.SET_HEADER if is_among(word, SET, FROZENSET) else HEADER
    if is_among(word, RNG, RANDOM_STATE):
        return streams.GENERATOR_SIZE
    if kind == ARRAY:
        return arrays.AXES + 2 * h[place + arrays.NDIM]
    if kind == BUFFER:
        return BUFFER_HEADER + h[place]
    if (kind == BIG) | (kind == CELL):
        return 1
    return SCALAR_SIZE if kind == NUMPY_SCALAR else 3 if kind == SLICE else object_size(h, word)


@inline
def relocated(h: Heap, state: int, start: int, count: int) -> int:
    """Give the place that some words will have."""
    if start < h[TRIAL_START]:
        return start
    place = h[state + _FREE]
    h[state + _FREE] += count
    move(h, place + h[state + _SHIFT], start, count)
    return place


@inline
def now_at(h: Heap, state: int, place: int) -> int:
    return place if place < h[TRIAL_START] else place + h[state + _SHIFT]


@routine
def follow_words(h: Heap, state: int, start: int, count: int) -> None:
    """Let some words point at the copies of their objects, which are queued if they are new."""
    for at in range(start, start + count):
        word = h[at]
        is_bare = (
            is_small(word) | is_float(word) | (kind_of(word) == BOOL) | (kind_of(word) == UNSET)
        )
        if is_bare or not place_of(word):
            continue
        forward = h[state + _FORWARD] + place_of(word)
        if not h[forward]:
            h[forward] = relocated(h, state, place_of(word), header_size(h, word))
            h[h[state + _QUEUE_END]] = tagged(kind_of(word), h[forward])
            h[state + _QUEUE_END] += 1
        h[at] = tagged(kind_of(word), h[forward])


@routine
def scan_container(h: Heap, state: int, word: Word, at: int) -> None:
    size, room = h[at + LENGTH], h[at + ROOM]
    is_set = is_among(word, SET, FROZENSET)
    is_dict = is_among(word, DICT, ITEMS) & (not is_set)
    rows = tables.rows_for(room) if is_dict else 1 + is_set
    h[at + DATA] = relocated(h, state, h[at + DATA], size if kind_of(word) == STR else rows * room)
    start = now_at(h, state, h[at + DATA])
    follow_words(h, state, start, room if is_set else size)
    follow_words(h, state, start + room, size * is_dict)
    follow_words(h, state, at + EXTRA, is_dict | (kind_of(word) == DEQUE))


@routine
def scan_object(h: Heap, state: int, word: Word) -> None:
    kind, at = kind_of(word), now_at(h, state, place_of(word))
    if is_among(word, STR, ITEMS):
        scan_container(h, state, word, at)
    elif is_among(word, RNG, RANDOM_STATE):
        before = place_of(h[at + streams.STATE])
        follow_words(h, state, at + streams.STATE, 1)
        halves = 2 * (place_of(h[at + streams.STATE]) - before)
        h[at + streams.NEXT] += halves
        h[at + streams.READY] += halves
    elif kind == ARRAY:
        h[at + DATA] -= place_of(h[at + arrays.BUFFER])
        follow_words(h, state, at + arrays.BUFFER, 1)
        h[at + DATA] += place_of(h[at + arrays.BUFFER])
    elif kind == BUFFER:
        follow_words(h, state, at + BUFFER_HEADER, h[at] * h[at + 1])
    elif (kind != BIG) & (kind != NUMPY_SCALAR):
        follow_words(h, state, at, header_size(h, word))


@routine
def refile(h: Heap, word: Word) -> None:
    """Enter a string in their table again, or hash a container's keys again, as some moved."""
    if kind_of(word) == STR:
        if place_of(word) >= h[TRIAL_START]:
            strings.file_text(h, word)
    elif is_among(word, SET, FROZENSET):
        if not is_ordered(h, word):
            touch(h, place_of(word) + sets.SET_HEADER)
            sets.rehash_set(h, word)
    elif is_among(word, DICT, ITEMS):
        tables.rehash(h, word)


@rare
def collect(h: Heap) -> None:
    base, top = h[TRIAL_START], h[TOP]
    if 5 * top > h[END]:  # then the trial goes on for as long as its heap lasts
        h[LIMIT] = h[LAST]
        return
    state, forward, copies, queue = (
        allocate(h, _STATE_SIZE),
        allocate(h, top),
        allocate(h, top - base),
        allocate(h, top),
    )
    h[state + _FORWARD], h[state + _SHIFT] = forward, copies - base
    h[state + _FREE], h[state + _QUEUE_END] = base, queue
    for at in range(forward, forward + top):
        h[at] = 0
    strings.forget_texts_from(h, base)
    follow_words(h, state, FIRST_SLOT, h[SLOTS_END] - FIRST_SLOT)
    follow_words(h, state, h[END], h[LAST] - h[END])
    follow_words(h, state, CACHE, 1)
    follow_words(h, state, EXCEPTION, 1)
    scanned = queue
    while scanned < h[state + _QUEUE_END]:
        scan_object(h, state, h[scanned])
        scanned += 1
    free = h[state + _FREE]
    move(h, base, copies, free - base)
    h[PINS] += 1
    for at in range(scanned - 1, queue - 1, -1):  # a key's own members come first
        refile(h, h[at])
    h[PINS] -= 1
    require(h[KEPT] <= top, MEMORY)  # or a user's `__hash__` has made a string
    h[TOP], h[KEPT], h[LIMIT] = free, free if h[KEPT] > base else base, 2 * free + FIRST_LIMIT


@inline
def collect_if_due(h: Heap) -> None:
    if (h[TOP] > h[LIMIT]) & (h[PINS] == 0):
        collect(h)
