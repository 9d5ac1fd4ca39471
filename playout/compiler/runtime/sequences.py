"""Strings, tuples, lists and deques: a header that points at a row of words."""

import numpy as np

from playout.compiler.kinds import (
    ARRAY,
    DEQUE,
    ITEMS,
    LIST,
    NONE_WORD,
    RANGE,
    STR,
    TUPLE,
    Heap,
    Word,
)
from playout.compiler.reasons import ERROR, INDEX_ERROR, TYPE
from playout.compiler.routines import apart, inline, routine
from playout.compiler.runtime.heap import (
    IN_ROW,
    allocate,
    is_among,
    kind_of,
    move,
    offsets,
    place_of,
    require,
    tagged,
    touch,
)
from playout.compiler.runtime.intrinsics import is_seldom
from playout.compiler.runtime.numbers import as_int, box_int, int_add, int_mul, int_sub

# The header, which tables share. CHANGES counts removals, for iterators to notice.
LENGTH, DATA, ROOM, CHANGES, EXTRA, HEADER = offsets("header", range(6))


@inline
def length(h: Heap, items: Word) -> int:
    return h[place_of(items) + LENGTH]


@inline
def data(h: Heap, items: Word) -> int:
    return h[place_of(items) + DATA]


@inline
def item(h: Heap, items: Word, index: int) -> Word:
    return h[data(h, items) + index + IN_ROW]


@inline
def put_item(h: Heap, items: Word, index: int, word: Word) -> None:
    """Into a new sequence."""
    h[data(h, items) + index + IN_ROW] = word


@inline
def extra(h: Heap, items: Word) -> Word:
    """A deque's `maxlen`, or a defaultdict's factory."""
    return h[place_of(items) + EXTRA]


@inline
def set_extra(h: Heap, items: Word, word: Word) -> None:
    h[place_of(items) + EXTRA] = word


@inline
def checked_length(h: Heap, items: Word) -> int:
    require(is_among(items, STR, ARRAY), TYPE)
    return length(h, items)


@inline
def new_sequence(h: Heap, kind: int, size: int, room: int) -> Word:
    """Allocate a sequence whose items are for the caller to fill. Its header lies after them."""
    start = allocate(h, int_add(room, HEADER))
    place = start + room
    h[place + LENGTH], h[place + DATA], h[place + ROOM], h[place + CHANGES] = size, start, room, 0
    return tagged(kind, place)


@inline
def copied(h: Heap, kind: int, source: int, count: int) -> Word:
    result = new_sequence(h, kind, count, count)
    move(h, data(h, result), source, count)
    return result


@inline
def touch_header(h: Heap, items: Word) -> int:
    touch(h, place_of(items) + HEADER)
    return place_of(items)


@apart
def grow(h: Heap, items: Word, size: int) -> None:
    place, room = place_of(items), max(2 * length(h, items), size, 8)
    start = allocate(h, room)
    move(h, start, h[place + DATA], h[place + LENGTH])
    h[place + DATA], h[place + ROOM] = start, room


@inline
def lengthen(h: Heap, items: Word, count: int) -> int:
    """Gives the place of the first new item."""
    place = touch_header(h, items)
    size = h[place + LENGTH]
    if is_seldom(size + count > h[place + ROOM]):
        grow(h, items, size + count)
    h[place + LENGTH] = size + count
    return h[place + DATA] + size


@inline
def append(h: Heap, items: Word, word: Word) -> None:
    h[lengthen(h, items, 1) + IN_ROW] = word


@routine
def extend(h: Heap, items: Word, row: Word) -> None:
    count = length(h, row)
    target = lengthen(h, items, count)
    move(h, target, data(h, row), count)


@inline
def position(h: Heap, items: Word, index: int) -> int:
    """The place of an item, by Python's index."""
    size = length(h, items)
    if np.uint64(index) >= np.uint64(size):
        index += size if index < 0 else 0
        require((index >= 0) & (index < size), INDEX_ERROR)
    return data(h, items) + index


@inline
def item_by_index(h: Heap, items: Word, index: int) -> Word:
    return h[position(h, items, index) + IN_ROW]


@inline
def set_by_index(h: Heap, items: Word, index: int, word: Word) -> None:
    touch_header(h, items)
    h[position(h, items, index) + IN_ROW] = word


@routine
def splice(h: Heap, items: Word, start: int, dropped: int, added: int) -> None:
    """Replace some items with a gap."""
    place, after = touch_header(h, items), length(h, items) - start - dropped
    h[place + CHANGES] += 1
    if (start == 0) & (added < dropped):  # the front moves, as a queue wants
        h[place + DATA] += dropped - added
        h[place + ROOM] -= dropped - added
        after = 0
    lengthen(h, items, added - dropped)
    first = h[place + DATA] + start
    if added < dropped:
        move(h, first + added, first + dropped, after)
    else:
        for index in range(after - 1, -1, -1):
            h[first + added + index] = h[first + dropped + index]


@inline
def pop_last(h: Heap, items: Word) -> Word:
    place = touch_header(h, items)
    require(h[place + LENGTH] > 0, INDEX_ERROR)
    h[place + LENGTH] -= 1
    h[place + CHANGES] += 1
    return item(h, items, h[place + LENGTH])


@routine
def pop_at(h: Heap, items: Word, index: int) -> Word:
    at, place = position(h, items, index), touch_header(h, items)
    word, size = h[at], h[place + LENGTH] - 1
    if at == h[place + DATA]:  # the front moves, as a queue wants
        h[place + DATA], h[place + ROOM] = at + 1, h[place + ROOM] - 1
    else:
        move(h, at, at + 1, h[place + DATA] + size - at)
    h[place + LENGTH], h[place + CHANGES] = size, h[place + CHANGES] + 1
    return word


@inline
def clipped(index: int, size: int, least: int, greatest: int) -> int:
    return min(max(index + size if index < 0 else index, least), greatest)


@routine
def insert(h: Heap, items: Word, index: int, word: Word) -> None:
    index = clipped(index, length(h, items), 0, length(h, items))
    splice(h, items, index, 0, 1)
    put_item(h, items, index, word)


@routine
def reverse(h: Heap, items: Word) -> None:
    h[touch_header(h, items) + CHANGES] += 1
    first, last = data(h, items), data(h, items) + length(h, items) - 1
    for index in range(length(h, items) >> 1):
        h[first + index], h[last - index] = h[last - index], h[first + index]


@inline
def range_length(start: int, stop: int, step: int) -> int:
    require(step != 0, ERROR)
    distance = int_sub(stop, start) if step > 0 else int_sub(start, stop)
    return (distance - 1) // int_mul(step, 1 if step > 0 else -1) + 1 if distance > 0 else 0


@routine
def new_range(h: Heap, start: int, step: int, count: int) -> Word:
    result = new_sequence(h, RANGE, count, count)
    for index in range(count):
        put_item(h, result, index, box_int(h, start + index * step))
    return result


@inline
def plain_kind(items: Word) -> int:
    """What slicing, adding and repeating give: a named tuple loses its names."""
    require(is_among(items, STR, LIST), TYPE)
    return TUPLE if is_among(items, TUPLE, LIST - 1) else kind_of(items)


@inline
def slice_end(h: Heap, end: Word, size: int, step: int, is_start: bool) -> int:
    least, greatest = (0, size) if step > 0 else (-1, size - 1)
    if end == NONE_WORD:
        return least if is_start == (step > 0) else greatest
    return clipped(as_int(h, end), size, least, greatest)


@inline
def sliced(h: Heap, items: Word, start: Word, stop: Word, step: int) -> Word:
    kind, size = plain_kind(items), length(h, items)
    first = slice_end(h, start, size, step, True)
    count = range_length(first, slice_end(h, stop, size, step, False), step)
    result = new_sequence(h, kind, count, count)
    target, source = data(h, result), data(h, items) + first
    for index in range(count):
        h[target + index] = h[source + index * step]
    return result


@routine
def replace_slice(h: Heap, items: Word, start: Word, stop: Word, row: Word) -> None:
    """The row must be a copy."""
    require(kind_of(items) == LIST, TYPE)
    first = slice_end(h, start, length(h, items), 1, True)
    count = max(slice_end(h, stop, length(h, items), 1, False) - first, 0)
    splice(h, items, first, count, length(h, row))
    move(h, data(h, items) + first, data(h, row), length(h, row))


@routine
def concatenated(h: Heap, a: Word, b: Word) -> Word:
    require((plain_kind(a) == plain_kind(b)) & (kind_of(a) != RANGE), TYPE)
    size = length(h, a) + length(h, b)
    result = new_sequence(h, plain_kind(a), size, size)
    move(h, data(h, result), data(h, a), length(h, a))
    move(h, data(h, result) + length(h, a), data(h, b), length(h, b))
    return result


@routine
def repeated(h: Heap, items: Word, times: int) -> Word:
    require(kind_of(items) != RANGE, TYPE)
    kind, count = plain_kind(items), length(h, items)
    size = int_mul(count, max(times, 0))
    result = new_sequence(h, kind, size, size)
    target, source = data(h, result), data(h, items)
    if count == 1:
        word = h[source]
        for index in range(size):
            h[target + index] = word
    elif size:
        for turn in range(times):
            move(h, target + turn * count, source, count)
    return result


@inline
def stamp(h: Heap, items: Word) -> int:
    """What differs once a deque or a table has changed in size, which ends a loop over it."""
    if not is_among(items, DEQUE, ITEMS):
        return 0
    return length(h, items) + (h[place_of(items) + CHANGES] << 32)


@inline
def has_item(h: Heap, items: Word, index: int, first_stamp: int) -> bool:
    require(stamp(h, items) == first_stamp, ERROR)
    return index < length(h, items)
