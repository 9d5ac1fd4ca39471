"""A string is a row of one-character strings. Equal strings are made once, and share a word."""

from playout.compiler.kinds import OPAQUE_WORD, STR, Heap, Str, Word
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.routines import inline, routine
from playout.compiler.runtime.heap import (
    CHARACTERS,
    STRINGS,
    expect,
    keep,
    kind_of,
    place_of,
    require,
    tagged,
)
from playout.compiler.runtime.intrinsics import wrapping_product
from playout.compiler.runtime.numbers import int_abs
from playout.compiler.runtime.sequences import (
    CHANGES,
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
HAS_TWINS = 2**32  # beside the code point: Python may have several objects with this text
_GOLDEN = 0x9E3779B97F4A7C15 - 2**64


@inline
def mixed(first: int, second: int) -> int:
    product = wrapping_product(first ^ second, _GOLDEN)
    return product ^ (product >> 29)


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
def bucket_of(h: Heap, characters: Word) -> int:
    code = length(h, characters)
    for index in range(length(h, characters)):
        code = mixed(code, item(h, characters, index))
    return h[STRINGS] + (code >> 32 & BUCKETS - 1)


@routine
def file_text(h: Heap, text: Word) -> None:
    bucket = bucket_of(h, text)
    h[place_of(text) + _NEXT], h[bucket] = h[bucket], text


@routine
def forget_texts_from(h: Heap, place: int) -> None:
    for bucket in range(h[STRINGS], h[STRINGS] + BUCKETS):
        while place_of(h[bucket]) >= place:
            h[bucket] = h[place_of(h[bucket]) + _NEXT]


@routine
def interned(h: Heap, characters: Word) -> Str:
    """Give the string of a row that nothing else refers to."""
    size, bucket = length(h, characters), bucket_of(h, characters)
    known = item(h, characters, 0) if size == 1 else h[bucket]
    while known:
        if length(h, known) == size and has_prefix_at(h, known, characters, 0):
            h[place_of(known) + CODE_POINT] |= HAS_TWINS
            return known
        known = h[place_of(known) + _NEXT]
    place = place_of(characters)
    h[place + CODE_POINT], h[place + HASH] = HAS_TWINS, -1
    h[place + _NEXT], h[bucket] = h[bucket], tagged(STR, place)
    keep(h)
    return h[bucket]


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
