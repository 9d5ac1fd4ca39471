"""Operators on words of any kind. Small whole numbers and floats take the short way."""

from playout.compiler.kinds import (
    ARRAY,
    BOOL,
    COUNTER,
    DEQUE,
    DICT,
    FROZENSET,
    ITEMS,
    KEYS,
    LIST,
    NONE_WORD,
    NUMPY_SCALAR,
    OPAQUE,
    OPAQUE_WORD,
    SET,
    STR,
    TRUE_WORD,
    TUPLE,
    VALUES,
    Heap,
    Word,
)
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.routines import apart, inline, rare, routine
from playout.compiler.runtime import arrays, numbers, sequences, sets, tables
from playout.compiler.runtime.comparing import index_of
from playout.compiler.runtime.heap import (
    expect,
    is_among,
    is_float,
    is_small,
    kind_of,
    require,
)
from playout.compiler.runtime.numbers import (
    are_bare,
    as_exact_float,
    as_float,
    as_int,
    bare_float,
    box_bool,
    box_float,
    box_int,
    is_number,
    is_whole,
    unbox_float,
)
from playout.compiler.runtime.sequences import checked_length, data, item, length
from playout.compiler.runtime.strings import appended, find_text, finished, is_text


@apart
def other_add(h: Heap, a: Word, b: Word) -> Word:
    if is_whole(a) & is_whole(b):
        return box_int(h, numbers.int_add(as_int(h, a), as_int(h, b)))
    if is_number(a):
        return box_float(as_float(h, a) + as_float(h, b))
    if (a == OPAQUE_WORD) | (b == OPAQUE_WORD):
        require(is_text(a) & is_text(b), ERROR)
        return OPAQUE_WORD
    return appended(h, a, expect(b, STR)) if kind_of(a) == STR else sequences.concatenated(h, a, b)


@inline
def any_add(h: Heap, a: Word, b: Word) -> Word:
    if is_small(a) & is_small(b):
        return box_int(h, a + b)
    if are_bare(a, b):
        return box_float(bare_float(a) + bare_float(b))
    return other_add(h, a, b)


@apart
def other_iadd(h: Heap, a: Word, b: Word) -> Word:
    if kind_of(a) != LIST:
        return other_add(h, a, b)
    require(is_among(b, STR, LIST), TYPE)
    sequences.extend(h, a, b)
    return a


@inline
def any_iadd(h: Heap, a: Word, b: Word) -> Word:
    if is_small(a) & is_small(b):
        return box_int(h, a + b)
    if are_bare(a, b):
        return box_float(bare_float(a) + bare_float(b))
    return other_iadd(h, a, b)


@apart
def other_sub(h: Heap, a: Word, b: Word) -> Word:
    if is_whole(a) & is_whole(b):
        return box_int(h, numbers.int_sub(as_int(h, a), as_int(h, b)))
    return box_float(as_float(h, a) - as_float(h, b))


@inline
def any_sub(h: Heap, a: Word, b: Word) -> Word:
    if is_small(a) & is_small(b):
        return box_int(h, a - b)
    if are_bare(a, b):
        return box_float(bare_float(a) - bare_float(b))
    return other_sub(h, a, b)


@apart
def other_mul(h: Heap, a: Word, b: Word) -> Word:
    if is_whole(a) & is_whole(b):
        return box_int(h, numbers.int_mul(as_int(h, a), as_int(h, b)))
    if is_number(a) & is_number(b):
        return box_float(as_float(h, a) * as_float(h, b))
    items, times = (b, a) if is_whole(a) else (a, b)
    return finished(h, sequences.repeated(h, items, as_int(h, times)))


@inline
def any_mul(h: Heap, a: Word, b: Word) -> Word:
    if is_small(a) & is_small(b):
        return box_int(h, numbers.int_mul(a, b))
    if are_bare(a, b):
        return box_float(bare_float(a) * bare_float(b))
    return other_mul(h, a, b)


@routine
def any_imul(h: Heap, a: Word, b: Word) -> Word:
    result = any_mul(h, a, b)
    if kind_of(a) != LIST:
        return result
    sequences.replace_slice(h, a, NONE_WORD, NONE_WORD, result)
    return a


@inline
def any_truediv(h: Heap, a: Word, b: Word) -> float:
    return numbers.float_truediv(as_exact_float(h, a), as_exact_float(h, b))


@inline
def any_floordiv(h: Heap, a: Word, b: Word) -> Word:
    if is_float(a) | is_float(b):
        return box_float(numbers.float_floordiv(as_float(h, a), as_float(h, b)))
    return box_int(h, numbers.int_floordiv(as_int(h, a), as_int(h, b)))


@inline
def any_mod(h: Heap, a: Word, b: Word) -> Word:
    if is_float(a) | is_float(b):
        return box_float(numbers.float_mod(as_float(h, a), as_float(h, b)))
    return box_int(h, numbers.int_mod(as_int(h, a), as_int(h, b)))


@inline
def any_pow(h: Heap, a: Word, b: Word) -> Word:
    if is_float(a) or is_float(b) or as_int(h, b) < 0:
        return box_float(numbers.float_pow(as_float(h, a), as_float(h, b)))
    return box_int(h, numbers.int_pow(as_int(h, a), as_int(h, b)))


@inline
def bit_result(h: Heap, a: Word, b: Word, bits: int) -> Word:
    """Box the result of a bitwise operator, which is a flag if both operands are."""
    return box_bool(bits != 0) if (kind_of(a) == BOOL) & (kind_of(b) == BOOL) else box_int(h, bits)


@inline
def any_and(h: Heap, a: Word, b: Word) -> Word:
    return bit_result(h, a, b, as_int(h, a) & as_int(h, b))


@inline
def any_or(h: Heap, a: Word, b: Word) -> Word:
    return bit_result(h, a, b, as_int(h, a) | as_int(h, b))


@inline
def any_xor(h: Heap, a: Word, b: Word) -> Word:
    return bit_result(h, a, b, as_int(h, a) ^ as_int(h, b))


@inline
def any_neg(h: Heap, a: Word) -> Word:
    return (
        box_float(-unbox_float(a)) if is_float(a) else box_int(h, numbers.int_sub(0, as_int(h, a)))
    )


@rare
def other_truth(h: Heap, word: Word) -> bool:
    if kind_of(word) == ARRAY:
        require(arrays.size_of(h, word) == 1, ERROR)
        word = arrays.scalar_at(h, word, data(h, word))
    require(kind_of(word) == NUMPY_SCALAR, TYPE)
    return as_float(h, word) != 0


@inline
def truth(h: Heap, word: Word) -> bool:
    if kind_of(word) == BOOL:
        return word == TRUE_WORD
    if is_among(word, STR, ITEMS):
        return length(h, word) > 0
    if (kind_of(word) == ARRAY) | is_among(word, NUMPY_SCALAR, OPAQUE):
        return other_truth(h, word)
    return unbox_float(word) != 0 if is_float(word) else (word != 0) & (word != NONE_WORD)


@inline
def get_item(h: Heap, holder: Word, key: Word) -> Word:
    if is_among(holder, STR, DEQUE):
        return sequences.item_by_index(h, holder, as_int(h, key))
    return tables.lookup(h, holder, key)


@inline
def set_item(h: Heap, holder: Word, key: Word, value: Word) -> None:
    if (kind_of(holder) == LIST) | (kind_of(holder) == DEQUE):
        sequences.set_by_index(h, holder, as_int(h, key), value)
    else:
        require(is_among(holder, DICT, COUNTER), TYPE)
        tables.put(h, holder, key, value)


@routine
def delete_item(h: Heap, holder: Word, key: Word) -> None:
    if is_among(holder, DICT, COUNTER):
        index = tables.find(h, holder, key)
        if (index >= 0) | (kind_of(holder) != COUNTER):
            tables.remove_at(h, holder, index)
    else:
        require((kind_of(holder) == LIST) | (kind_of(holder) == DEQUE), TYPE)
        sequences.pop_at(h, holder, as_int(h, key))


@inline
def get_slice(h: Heap, items: Word, start: Word, stop: Word, step: int) -> Word:
    return finished(h, sequences.sliced(h, items, start, stop, step))


@inline
def new_pair(h: Heap, first: Word, second: Word) -> Word:
    pair = sequences.new_sequence(h, TUPLE, 2, 2)
    h[data(h, pair)], h[data(h, pair) + 1] = first, second
    return pair


@rare
def view_item(h: Heap, view: Word, index: int) -> Word:
    if kind_of(view) == ARRAY:
        return arrays.array_item(h, view, index)
    value = tables.value_at(h, view, index)
    return value if kind_of(view) == VALUES else new_pair(h, item(h, view, index), value)


@inline
def next_item(h: Heap, items: Word, index: int) -> Word:
    return view_item(h, items, index) if kind_of(items) >= VALUES else item(h, items, index)


@inline
def iterable(h: Heap, items: Word) -> Word:
    """What `next_item` can go through, in Python's order."""
    checked_length(h, items)
    return sets.in_set_order(h, items) if is_among(items, SET, FROZENSET) else items


@inline
def listed(h: Heap, items: Word, kind: int) -> Word:
    """Make a new sequence of the items."""
    items, count = iterable(h, items), length(h, items)
    if kind_of(items) > VALUES:
        return listed_view(h, items, kind)
    start = tables.row(h, items, 1) if kind_of(items) == VALUES else data(h, items)
    return sequences.copied(h, kind, start, count)


@routine
def listed_view(h: Heap, items: Word, kind: int) -> Word:
    count = length(h, items)
    result = sequences.new_sequence(h, kind, count, count)
    for index in range(count):
        sequences.put_item(h, result, index, view_item(h, items, index))
    return result


@inline
def unpacked(h: Heap, items: Word, count: int) -> Word:
    """A row of just so many items."""
    if not is_among(items, STR, DEQUE):
        items = listed(h, items, TUPLE)
    require(length(h, items) == count, ERROR)
    return items


@inline
def contains(h: Heap, holder: Word, word: Word) -> bool:
    if is_among(holder, SET, FROZENSET):
        return sets.has_member(h, holder, word)
    if is_among(holder, DICT, KEYS):
        return tables.find(h, holder, word) >= 0
    if kind_of(holder) == STR:
        return find_text(h, holder, expect(word, STR), 0) >= 0
    if not is_among(holder, STR, DEQUE):
        holder = listed(h, holder, TUPLE)
    return index_of(h, holder, word, 0) >= 0
