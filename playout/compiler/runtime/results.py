"""Write a trial's result into a table of words, with a row of it for each field.

The items of lists and dicts go to a row of their own, each after its length.
"""

from playout.compiler.kinds import (
    ARRAY,
    BIG,
    BOOL,
    COUNTER,
    DICT,
    LIST,
    NONE_WORD,
    RANGE,
    STR,
    TUPLE,
    Heap,
    Word,
)
from playout.compiler.reasons import FULL, TYPE
from playout.compiler.routines import inline, rare, routine
from playout.compiler.runtime import arrays
from playout.compiler.runtime.hashing import is_enum
from playout.compiler.runtime.heap import (
    OUTPUT,
    is_among,
    is_float,
    is_small,
    keep,
    kind_of,
    require,
    tagged,
)
from playout.compiler.runtime.intrinsics import words_at
from playout.compiler.runtime.numbers import is_number, plain
from playout.compiler.runtime.sequences import data, item, length
from playout.compiler.runtime.tables import row, value_at

# The words at OUTPUT. The fields' names follow them.
CELLS, STRIDE, MOST_FIELDS, LACKS_FIELDS, FIELDS, ROW, PILE, PILE_ROOM, PILED, NAMES = range(10)
BARE = NONE_WORD  # the name of a result that has no fields
POSITIONS = 2**12  # the name of a tuple's item is its index, plus this times the tuple's length
_LONGEST = 100_000


@rare
def find_field(h: Heap, name: Word) -> int:
    out = words_at(h[OUTPUT])
    for field in range(out[FIELDS]):
        if out[NAMES + field] == name:
            return field
    field, cells = out[FIELDS], words_at(out[CELLS])
    out[LACKS_FIELDS] = field == out[MOST_FIELDS]
    require(not out[LACKS_FIELDS], FULL)
    out[NAMES + field], out[FIELDS] = name, field + 1
    for at in range(field * out[STRIDE], (field + 1) * out[STRIDE]):
        cells[at] = NONE_WORD
    return field


@routine
def pile_up(h: Heap, start: int, count: int, takes_labels: bool) -> None:
    out = words_at(h[OUTPUT])
    pile, at = words_at(out[PILE]), out[PILED]
    require(at + count + 1 <= out[PILE_ROOM], FULL)
    pile[at], out[PILED], are_plain = count, at + count + 1, True
    for index in range(count):
        pile[at + 1 + index] = h[start + index]
        are_plain &= is_small(h[start + index]) | is_float(h[start + index])
    for index in range(0 if are_plain else count):
        word = pile[at + 1 + index] = plain(h, h[start + index])
        is_label = takes_labels and (kind_of(word) == STR or is_enum(h, word))
        require(is_number(word) | (word == NONE_WORD) | is_label, TYPE)
        if kind_of(word) == BIG:
            keep(h)


@rare
def stored_form(h: Heap, word: Word) -> Word:
    """A list's or a dict's is its kind, with its place in the pile."""
    if kind_of(word) == ARRAY:
        require(arrays.dimensions(h, word) == 1, TYPE)
        word = arrays.plain_items(h, word)
    if not is_among(word, RANGE, COUNTER):
        word = plain(h, word)
        require(is_number(word) or word == NONE_WORD or is_enum(h, word), TYPE)
        if kind_of(word) == BIG:
            keep(h)
        return word
    require(length(h, word) <= _LONGEST and not is_among(word, TUPLE + 1, LIST - 1), TYPE)
    at, is_dict = words_at(h[OUTPUT])[PILED], kind_of(word) >= DICT
    pile_up(h, data(h, word), length(h, word), True)
    if is_dict:
        pile_up(h, row(h, word, 1), length(h, word), False)
    return tagged(DICT if is_dict else LIST, at)


@inline
def put_field(h: Heap, field: int, name: Word, word: Word) -> None:
    """`field` is where the name is likely to be."""
    out = words_at(h[OUTPUT])
    if field >= out[FIELDS] or out[NAMES + field] != name:
        field = find_field(h, name)
    if not (is_small(word) | is_float(word) | (kind_of(word) == STR) | (kind_of(word) == BOOL)):
        word = stored_form(h, word)
    words_at(out[CELLS])[field * out[STRIDE] + out[ROW]] = word


@routine
def put_result(h: Heap, result: Word) -> None:
    """Any result but a named tuple or a dataclass."""
    if kind_of(result) == TUPLE:
        size = length(h, result)
        require(size < POSITIONS, TYPE)
        for index in range(size):
            put_field(h, index, size * POSITIONS + index, item(h, result, index))
        return
    is_record = kind_of(result) == DICT
    for index in range(length(h, result) if is_record else 0):
        is_record &= kind_of(item(h, result, index)) == STR
    if is_record:
        for index in range(length(h, result)):
            put_field(h, index, item(h, result, index), value_at(h, result, index))
    elif result != NONE_WORD:
        put_field(h, 0, BARE, result)


@routine
def drop_row(h: Heap, fields_before: int) -> None:
    out = words_at(h[OUTPUT])
    out[FIELDS] = fields_before
    for field in range(fields_before):
        words_at(out[CELLS])[field * out[STRIDE] + out[ROW]] = NONE_WORD
