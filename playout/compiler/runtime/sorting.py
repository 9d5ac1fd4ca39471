"""A stable sort. Under a total order all such sorts agree, so it need not be CPython's."""

from playout.compiler.kinds import Heap, Word
from playout.compiler.routines import inline, routine
from playout.compiler.runtime.comparing import ordered
from playout.compiler.runtime.heap import allocate, move
from playout.compiler.runtime.sequences import data, length, touch_header

_SHORT = 20


@inline
def insertion_sort(h: Heap, keys: int, apart: int, count: int) -> None:
    for start in range(keys + 1, keys + count):
        key, word, at = h[start], h[start + apart], start
        while at > keys and ordered(h, key, h[at - 1], False):
            h[at], h[at + apart] = h[at - 1], h[at - 1 + apart]
            at -= 1
        h[at], h[at + apart] = key, word


@routine
def merge_sort(h: Heap, keys: int, apart: int, count: int, spare: int) -> None:
    """Each key takes along the word that lies `apart` from it."""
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
        if right < keys + count and ordered(h, h[right], h[left], False):
            h[at], h[at + apart] = h[right], h[right + apart]
            right += 1
        else:
            h[at], h[at + apart] = h[left], h[left + half]
            left += 1
        at += 1


@routine
def sort_by(h: Heap, items: Word, keys: Word) -> None:
    """The keys are a list as long as the items, or the items themselves."""
    touch_header(h, items)
    count = length(h, keys)
    spare = allocate(h, count if count > _SHORT else 0)
    merge_sort(h, data(h, keys), data(h, items) - data(h, keys), count, spare)
