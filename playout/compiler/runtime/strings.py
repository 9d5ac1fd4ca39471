"""A string is a row of one-character strings. Equal strings are made once, and share a word.

A string that is made by adding to another may share its row too, so a long log costs no copies.
"""

from playout.compiler.kinds import OPAQUE_WORD, STR, Heap, Str, Word
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.routines import inline, routine
from playout.compiler.runtime.heap import (
    CHARACTERS,
    STRINGS,
    expect,
    keep,
    kind_of,
    move,
    place_of,
    require,
    tagged,
)
from playout.compiler.runtime.intrinsics import wrapping_product
from playout.compiler.runtime.numbers import int_abs
from playout.compiler.runtime.sequences import (
    CHANGES,
    DATA,
    EXTRA,
    ROOM,
    append,
    data,
    extend,
    item,
    length,
    new_sequence,
    reverse,
)

BUCKETS = 2**16
CODE_POINT, HASH, _NEXT = EXTRA, ROOM, CHANGES  # in a string's header
# A longer string has a sum of its code points in that place, which goes on as the string grows.
HAS_TWINS = 2**32  # beside the code point: Python may have several objects with this text
FREE_WORD = 2 * HAS_TWINS  # and above that, how many words after its row are kept for it
_BASE = 1_000_003  # of those sums
_LONG = 32  # from here a string that has grown keeps room to grow again
GOLDEN = 0x9E3779B97F4A7C15 - 2**64


@inline
def is_text(word: Word) -> bool:
    return (kind_of(word) == STR) | (word == OPAQUE_WORD)


@inline
def has_prefix_at(h: Heap, text: Word, part: Word, start: int) -> bool:
    index = 0
    while index < length(h, part) and item(h, text, start + index) == item(h, part, index):
        index += 1
    return index == length(h, part)


@inline
def summed(h: Heap, before: int, characters: Word) -> int:
    """Go on with the sum of a string, for some more characters."""
    for index in range(length(h, characters)):
        point = h[place_of(item(h, characters, index)) + CODE_POINT] & HAS_TWINS - 1
        before = before * _BASE + point & HAS_TWINS - 1
    return before


@inline
def bucket_of(h: Heap, total: int) -> int:
    return h[STRINGS] + (wrapping_product(total, GOLDEN) >> 48 & BUCKETS - 1)


@routine
def file_text(h: Heap, text: Word) -> None:
    """Enter a string that has no room to grow, as its row is new or has moved."""
    place, total = place_of(text), summed(h, 0, text)
    h[place + CODE_POINT] = h[place + CODE_POINT] & HAS_TWINS | total
    h[place + _NEXT], h[bucket_of(h, total)] = h[bucket_of(h, total)], text


@routine
def forget_texts_from(h: Heap, place: int) -> None:
    for bucket in range(h[STRINGS], h[STRINGS] + BUCKETS):
        while place_of(h[bucket]) >= place:
            h[bucket] = h[place_of(h[bucket]) + _NEXT]


@routine
def filed(h: Heap, characters: Word, total: int) -> Str:
    """Give the string of a row with this sum, which becomes that string if there is none yet."""
    size, bucket = length(h, characters), bucket_of(h, total)
    known = item(h, characters, 0) if size == 1 else h[bucket]
    while known:
        code = h[place_of(known) + CODE_POINT]
        is_alike = (code & HAS_TWINS - 1 == total) & (length(h, known) == size)
        if is_alike and has_prefix_at(h, known, characters, 0):
            h[place_of(known) + CODE_POINT] = code | HAS_TWINS
            return known
        known = h[place_of(known) + _NEXT]
    place = place_of(characters)
    h[place + CODE_POINT], h[place + HASH] = HAS_TWINS | total, -1
    h[place + _NEXT], h[bucket] = h[bucket], tagged(STR, place)
    keep(h)
    return h[bucket]


@inline
def interned(h: Heap, characters: Word) -> Str:
    """Give the string of a row that nothing else refers to."""
    return filed(h, characters, summed(h, 0, characters))


@routine
def appended(h: Heap, text: Str, more: Str) -> Str:
    code, size = h[place_of(text) + CODE_POINT], length(h, text) + length(h, more)
    free = code // FREE_WORD - length(h, more)
    if free >= 0:
        whole = new_sequence(h, STR, size, 0)
        h[place_of(whole) + DATA] = data(h, text)
    else:
        free = size * (size >= _LONG)
        whole = new_sequence(h, STR, size, size + free)
        move(h, data(h, whole), data(h, text), length(h, text))
    move(h, data(h, whole) + length(h, text), data(h, more), length(h, more))
    result = filed(h, whole, summed(h, code & HAS_TWINS - 1, more))
    if result == whole:  # which takes the room over
        h[place_of(text) + CODE_POINT] &= FREE_WORD - 1
        h[place_of(whole) + CODE_POINT] += free * FREE_WORD
    return result


@inline
def twinned(h: Heap, text: Str) -> Str:
    """Note that Python makes another object of a string, as NumPy does."""
    h[place_of(text) + CODE_POINT] |= HAS_TWINS
    return text


@inline
def finished(h: Heap, items: Word) -> Word:
    """A new sequence, as a program may see it."""
    return interned(h, items) if kind_of(items) == STR else items


@inline
def character(h: Heap, code: int) -> Str:
    require((code >= 0) & (code < 128), TYPE)
    return item(h, h[CHARACTERS], code)


@inline
def code_point(h: Heap, text: Str) -> int:
    require(length(h, text) == 1, ERROR)
    return h[place_of(text) + CODE_POINT] & HAS_TWINS - 1


@routine
def digits_of(h: Heap, number: int) -> Str:
    digits, rest = new_sequence(h, STR, 0, 20), int_abs(number)
    while rest or not length(h, digits):
        append(h, digits, character(h, 48 + rest % 10))
        rest //= 10
    if number < 0:
        append(h, digits, character(h, 45))
    reverse(h, digits)
    return interned(h, digits)


@routine
def join_strings(h: Heap, separator: Str, parts: Word) -> Word:
    result = new_sequence(h, STR, 0, 16)
    for index in range(length(h, parts)):
        if item(h, parts, index) == OPAQUE_WORD:
            return OPAQUE_WORD
        if index:
            extend(h, result, separator)
        extend(h, result, expect(h[data(h, parts) + index], STR))
    return interned(h, result)


@routine
def find_text(h: Heap, text: Str, part: Str, start: int) -> int:
    for index in range(start, length(h, text) - length(h, part) + 1):
        if has_prefix_at(h, text, part, index):
            return index
    return -1
