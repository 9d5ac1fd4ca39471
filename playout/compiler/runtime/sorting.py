"""Sort as CPython does, comparison for comparison, or in another way where that cannot be told."""

import sys

from playout.compiler.kinds import Heap, Word
from playout.compiler.routines import inline, routine
from playout.compiler.runtime.comparing import ordered
from playout.compiler.runtime.heap import IS_MERGING, allocate, is_small, move
from playout.compiler.runtime.sequences import data, length, touch_header

_SHORT, _RANKED = 20, 16
_ONE_RUN = 64  # CPython sorts fewer items than this by binary insertion alone
_JOINS_EQUALS = sys.version_info >= (3, 13)  # in a run that descends

# In all of these, each key takes along the word that lies `apart` from it.


@inline
def is_less(h: Heap, first: int, second: int) -> bool:
    return ordered(h, h[first], h[second], False)


@routine
def turn_round(h: Heap, first: int, apart: int, count: int) -> None:
    for index in range(count >> 1):
        a, b = first + index, first + count - 1 - index
        h[a], h[a + apart], h[b], h[b + apart] = h[b], h[b + apart], h[a], h[a + apart]


@routine
def rising_from(h: Heap, keys: int, start: int, count: int) -> int:
    while start < count and not is_less(h, keys + start, keys + start - 1):
        start += 1
    return start


@routine
def first_run(h: Heap, keys: int, apart: int, count: int) -> int:
    """Give how many keys at the start are in order, once a descending run is turned round."""
    size, equals = rising_from(h, keys, 1, count), 0
    if size == count or (size > 1 and (not _JOINS_EQUALS or is_less(h, keys, keys + size - 1))):
        return size
    turn_round(h, keys, apart, size)
    size += 1
    while size < count:
        if is_less(h, keys + size, keys + size - 1):
            turn_round(h, keys + size - equals - 1, apart, equals + 1)
            equals = 0
        elif not _JOINS_EQUALS or is_less(h, keys + size - 1, keys + size):
            break
        else:
            equals += 1
        size += 1
    turn_round(h, keys + size - equals - 1, apart, equals + 1)
    turn_round(h, keys, apart, size)
    return rising_from(h, keys, size, count) if _JOINS_EQUALS else size


@routine
def binary_insertion_sort(h: Heap, keys: int, apart: int, count: int) -> None:
    for start in range(keys + first_run(h, keys, apart, count), keys + count):
        key, word, low, high = h[start], h[start + apart], keys, start
        while low < high:
            middle = low + (high - low >> 1)
            if is_less(h, start, middle):
                high = middle
            else:
                low = middle + 1
        for at in range(start, low, -1):
            h[at], h[at + apart] = h[at - 1], h[at - 1 + apart]
        h[low], h[low + apart] = key, word


@inline
def insertion_sort(h: Heap, keys: int, apart: int, count: int) -> None:
    for start in range(keys + 1, keys + count):
        key, word, at = h[start], h[start + apart], start
        while at > keys and ordered(h, key, h[at - 1], False):
            h[at], h[at + apart] = h[at - 1], h[at - 1 + apart]
            at -= 1
        h[at], h[at + apart] = key, word


@routine
def sort_by_rank(h: Heap, keys: int, apart: int, count: int) -> None:
    """Sort a few small whole numbers by counting the lesser ones, which takes no branch."""
    ranked, words = allocate(h, count), allocate(h, count)
    for index in range(count):
        h[ranked + index] = h[keys + index] * _RANKED + index  # so that equal keys keep their order
        h[words + index] = h[keys + apart + index]
    for index in range(count):
        own, rank = h[ranked + index], 0
        for other in range(ranked, ranked + count):
            rank += h[other] < own
        h[keys + apart + rank] = h[words + index]


@routine
def merge_sort(h: Heap, keys: int, apart: int, count: int, spare: int) -> None:
    if count <= _SHORT:
        insertion_sort(h, keys, apart, count)
        return
    half = count >> 1
    merge_sort(h, keys, apart, half, spare)
    merge_sort(h, keys + half, apart, count - half, spare)
    move(h, spare, keys, half)
    move(h, spare + half, keys + apart, half)
    left, right, at = spare, keys + half, keys
    while left < spare + half:
        if right < keys + count and is_less(h, right, left):
            h[at], h[at + apart] = h[right], h[right + apart]
            right += 1
        else:
            h[at], h[at + apart] = h[left], h[left + half]
            left += 1
        at += 1


@routine
def sort_by(h: Heap, items: Word, keys: Word) -> None:
    """The keys are a list as long as the items, or the items themselves.

    All stable sorts agree on built-in values. While it merges, a class's own order is handed over.
    """
    touch_header(h, items)
    count, start, apart, are_small = (
        length(h, keys),
        data(h, keys),
        data(h, items) - data(h, keys),
        True,
    )
    for at in range(start, start + count):
        are_small &= is_small(h[at])
    if are_small & (count <= _RANKED):
        sort_by_rank(h, start, apart, count)
    elif are_small | (count >= _ONE_RUN):
        h[IS_MERGING] = True
        merge_sort(h, start, apart, count, allocate(h, count if count > _SHORT else 0))
        h[IS_MERGING] = False
    else:
        binary_insertion_sort(h, start, apart, count)


@inline
def is_merging(h: Heap) -> bool:
    return h[IS_MERGING] != 0
