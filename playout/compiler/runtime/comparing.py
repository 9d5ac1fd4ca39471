"""Equality and order of any two words."""

import math

from playout.compiler.kinds import (
    ARRAY,
    BIG,
    DEQUE,
    DICT,
    FROZENSET,
    ITEMS,
    LIST,
    NUMPY_SCALAR,
    OPAQUE,
    OPAQUE_WORD,
    RANGE,
    STR,
    Heap,
    Word,
)
from playout.compiler.reasons import ERROR, INEXACT, TYPE
from playout.compiler.routines import apart, inline, routine
from playout.compiler.runtime.hashing import is_atom
from playout.compiler.runtime.heap import (
    DEPTH,
    descend,
    has_own_equality,
    is_among,
    is_float,
    is_small,
    kind_of,
    place_of,
    require,
)
from playout.compiler.runtime.numbers import (
    are_bare,
    as_exact_float,
    as_int,
    bare_float,
    comparable,
    is_number,
    is_whole,
    unbox_float,
)
from playout.compiler.runtime.sequences import item, length, plain_kind
from playout.compiler.runtime.strings import CODE_POINT, HAS_TWINS, code_point

# A program replaces these hooks when it has objects that need them.


@routine
def objects_equal(h: Heap, a: Word, b: Word) -> bool:
    require(False, TYPE)
    return False


@routine
def object_less(h: Heap, a: Word, b: Word) -> bool:
    require(False, TYPE)
    return False


@routine
def tables_equal(h: Heap, a: Word, b: Word) -> bool:
    require(False, TYPE)
    return False


@inline
def same(h: Heap, a: Word, b: Word) -> bool:
    """Compare two words as a container compares its items: identity comes first."""
    if a == b:
        require(not (is_float(a) & math.isnan(unbox_float(a))), INEXACT)
        require(a != OPAQUE_WORD, TYPE)
        return True
    return not (is_atom(a) & is_atom(b)) and others_equal(h, a, b)


@inline
def equal(h: Heap, a: Word, b: Word) -> bool:
    return a == b if is_atom(a) & is_atom(b) else others_equal(h, a, b)


@routine
def first_difference(h: Heap, a: Word, b: Word) -> int:
    descend(h, 1)
    index, size = 0, min(length(h, a), length(h, b))
    while index < size and same(h, item(h, a, index), item(h, b, index)):
        index += 1
    h[DEPTH] -= 1
    return index


@apart
def others_equal(h: Heap, a: Word, b: Word) -> bool:
    if has_own_equality(a) | has_own_equality(b):
        return objects_equal(h, a, b)
    if (kind_of(a) == NUMPY_SCALAR) | (kind_of(b) == NUMPY_SCALAR):
        require(not (is_among(a, RANGE, DEQUE) | is_among(b, RANGE, DEQUE)), TYPE)
        a, b = comparable(h, a), comparable(h, b)
    if is_among(a, RANGE, LIST) & is_among(b, RANGE, LIST):
        if plain_kind(a) != plain_kind(b) or length(h, a) != length(h, b):
            return False
        return first_difference(h, a, b) == length(h, a)
    if is_whole(a) & is_whole(b):
        return as_int(h, a) == as_int(h, b)
    if is_number(a) & is_number(b):
        return as_exact_float(h, a) == as_exact_float(h, b)
    if is_among(a, DICT, ITEMS) & is_among(b, DICT, ITEMS):
        return tables_equal(h, a, b)
    require((kind_of(a) != ARRAY) & (kind_of(b) != ARRAY), TYPE)
    require((kind_of(a) != DEQUE) | (kind_of(b) != DEQUE), TYPE)
    return False


@routine
def identical(h: Heap, a: Word, b: Word) -> bool:
    """Whether equal numbers, strings and tuples are one object is often CPython's own affair."""
    if is_small(a) | is_float(a):
        require((a != b) | ((a >= -5) & (a <= 256)), TYPE)
    elif kind_of(a) == STR:
        require((a != b) | (h[place_of(a) + CODE_POINT] < HAS_TWINS), TYPE)
    elif kind_of(a) == kind_of(b):
        require(
            not (
                is_among(a, RANGE, LIST - 1) | is_among(a, BIG, OPAQUE) | (kind_of(a) == FROZENSET)
            ),
            TYPE,
        )
    require((a != OPAQUE_WORD) & (b != OPAQUE_WORD), TYPE)
    return a == b


@apart
def others_less(h: Heap, a: Word, b: Word, or_equal: bool) -> bool:
    if (kind_of(a) == NUMPY_SCALAR) | (kind_of(b) == NUMPY_SCALAR):
        a, b = comparable(h, a), comparable(h, b)
    if is_whole(a) & is_whole(b):
        return as_int(h, a) <= as_int(h, b) if or_equal else as_int(h, a) < as_int(h, b)
    if is_number(a) & is_number(b):
        x, y = as_exact_float(h, a), as_exact_float(h, b)
        require(not (math.isnan(x) | math.isnan(y)), INEXACT)  # which makes a sort's order its own
        return x <= y if or_equal else x < y
    if not is_among(a, STR, LIST):
        require(not or_equal, TYPE)
        return object_less(h, a, b)
    require((plain_kind(a) == plain_kind(b)) & (kind_of(a) != RANGE), ERROR)
    index = first_difference(h, a, b)
    if index == min(length(h, a), length(h, b)):
        return length(h, a) < length(h, b) + or_equal
    if kind_of(a) == STR:
        return code_point(h, item(h, a, index)) < code_point(h, item(h, b, index))
    return ordered(h, item(h, a, index), item(h, b, index), or_equal)


@inline
def ordered(h: Heap, a: Word, b: Word, or_equal: bool) -> bool:
    """Whether a < b, or a <= b."""
    if is_small(a) & is_small(b):
        return a < b + or_equal
    if are_bare(a, b):
        x, y = bare_float(a), bare_float(b)
        if not (math.isnan(x) | math.isnan(y)):
            return x <= y if or_equal else x < y
    return others_less(h, a, b, or_equal)


@inline
def index_of(h: Heap, items: Word, word: Word, start: int) -> int:
    """Give the index of the first equal item from `start` on, or -1."""
    while start < length(h, items):
        if same(h, item(h, items, start), word):
            return start
        start += 1
    return -1


@routine
def count_of(h: Heap, items: Word, word: Word) -> int:
    count = 0
    for index in range(length(h, items)):
        count += same(h, item(h, items, index), word)
    return count
