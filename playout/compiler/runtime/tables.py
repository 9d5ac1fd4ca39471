"""Dicts. Keys lie in a row, in the order of their arrival, as a list's items do.

Rows of values and hashes follow. A table that is too big to scan also has chains and their heads.
"""

from playout.compiler.kinds import COUNTER, DICT, Heap, Word
from playout.compiler.reasons import KEY_ERROR, TYPE
from playout.compiler.routines import inline, rare, routine
from playout.compiler.runtime.comparing import same
from playout.compiler.runtime.hashing import atom_hash, is_atom, other_hash
from playout.compiler.runtime.heap import (
    allocate,
    is_among,
    is_small,
    kind_of,
    move,
    place_of,
    require,
    tagged,
)
from playout.compiler.runtime.sequences import (
    CHANGES,
    DATA,
    EXTRA,
    HEADER,
    LENGTH,
    ROOM,
    data,
    item,
    length,
    touch_header,
)
from playout.compiler.runtime.strings import mixed

SCANNED = 8  # the room of a new table
_KEYS, _VALUES, _HASHES, _LINKS, _HEADS, ROWS = range(6)


@inline
def hash_of(h: Heap, word: Word) -> int:
    return atom_hash(h, word) if is_atom(word) else other_hash(h, word)


@inline
def rows_for(room: int) -> int:
    return ROWS if room > SCANNED else _LINKS


@inline
def row(h: Heap, table: Word, number: int) -> int:
    return data(h, table) + number * h[place_of(table) + ROOM]


@inline
def value_at(h: Heap, table: Word, index: int) -> Word:
    return h[row(h, table, _VALUES) + index]


@inline
def is_chained(h: Heap, table: Word) -> bool:
    return h[place_of(table) + ROOM] > SCANNED


@inline
def head(h: Heap, table: Word, code: int) -> int:
    return row(h, table, _HEADS) + (mixed(code, 0) >> 32 & h[place_of(table) + ROOM] - 1)


@inline
def new_table(h: Heap, kind: int) -> Word:
    start = allocate(h, _LINKS * SCANNED + HEADER)
    place = start + _LINKS * SCANNED
    h[place + LENGTH], h[place + DATA], h[place + ROOM], h[place + CHANGES] = 0, start, SCANNED, 0
    h[place + EXTRA] = 0
    return tagged(kind, place)


@inline
def link(h: Heap, table: Word, index: int) -> None:
    first = head(h, table, h[row(h, table, _HASHES) + index])
    h[row(h, table, _LINKS) + index], h[first] = h[first], index


@inline
def unlink(h: Heap, table: Word, index: int) -> None:
    at, links = head(h, table, h[row(h, table, _HASHES) + index]), row(h, table, _LINKS)
    while h[at] != index:
        at = links + h[at]
    h[at] = h[links + index]


@routine
def relink(h: Heap, table: Word) -> None:
    if is_chained(h, table):
        for at in range(row(h, table, _HEADS), row(h, table, ROWS)):
            h[at] = -1
        for index in range(length(h, table)):
            link(h, table, index)


@routine
def rehash(h: Heap, table: Word) -> None:
    """Work out the hashes, which a table of the image comes without."""
    for index in range(length(h, table)):
        h[row(h, table, _HASHES) + index] = hash_of(h, item(h, table, index))
    relink(h, table)


@rare
def rehouse(h: Heap, table: Word, source: Word, room: int) -> None:
    start = allocate(h, ROWS * room)
    for number in range(_LINKS):
        move(h, start + number * room, row(h, source, number), length(h, source))
    h[place_of(table) + DATA], h[place_of(table) + ROOM] = start, room
    relink(h, table)


@routine
def table_copy(h: Heap, table: Word, kind: int) -> Word:
    result = tagged(kind, allocate(h, HEADER))
    move(h, place_of(result), place_of(table), HEADER)
    rehouse(h, result, table, h[place_of(table) + ROOM])
    return result


@inline
def find_hashed(h: Heap, table: Word, key: Word, code: int) -> int:
    keys, hashes = data(h, table), row(h, table, _HASHES)
    if is_chained(h, table):
        index = h[head(h, table, code)]
        while index >= 0 and not (h[hashes + index] == code and same(h, h[keys + index], key)):
            index = h[row(h, table, _LINKS) + index]
        return index
    for index in range(length(h, table)):
        if h[hashes + index] == code and same(h, h[keys + index], key):
            return index
    return -1


@rare
def find_any(h: Heap, table: Word, key: Word) -> int:
    return find_hashed(h, table, key, hash_of(h, key))


@inline
def find(h: Heap, table: Word, key: Word) -> int:
    """Give a key's index, or -1. An atom is mostly found as that very word."""
    if not is_atom(key):
        return find_any(h, table, key)
    index = length(h, table) - 1
    if is_chained(h, table):
        hashes, code = row(h, table, _HASHES), atom_hash(h, key)
        index = h[head(h, table, code)]
        while index >= 0 and h[hashes + index] != code:
            index = h[row(h, table, _LINKS) + index]
        return index if index < 0 or item(h, table, index) == key else find_any(h, table, key)
    has_others = False
    while index >= 0 and item(h, table, index) != key:
        has_others |= not is_atom(item(h, table, index))
        index -= 1
    return find_any(h, table, key) if has_others & (index < 0) else index


@routine
def add_key(h: Heap, table: Word, key: Word) -> int:
    code, index = hash_of(h, key), length(h, table)
    if index == h[place_of(table) + ROOM]:
        rehouse(h, table, table, 4 * index)
    h[place_of(table) + LENGTH] = index + 1
    h[data(h, table) + index], h[row(h, table, _HASHES) + index] = key, code
    h[row(h, table, _VALUES) + index] = 0
    if is_chained(h, table):
        link(h, table, index)
    return index


@inline
def entry(h: Heap, table: Word, key: Word) -> int:
    """Give the place of a key's value. A new key's is 0."""
    touch_header(h, table)
    index = find(h, table, key)
    index = add_key(h, table, key) if index < 0 else index
    return row(h, table, _VALUES) + index


@routine
def put(h: Heap, table: Word, key: Word, value: Word) -> None:
    h[entry(h, table, key)] = value


@inline
def lookup(h: Heap, table: Word, key: Word) -> Word:
    require(is_among(table, DICT, COUNTER), TYPE)
    index = find(h, table, key)
    if index >= 0:
        return value_at(h, table, index)
    require(kind_of(table) == COUNTER, KEY_ERROR)
    return 0


@routine
def remove_at(h: Heap, table: Word, index: int) -> Word:
    """Give the value, and close the gap."""
    require(index >= 0, KEY_ERROR)
    place, last, value = touch_header(h, table), length(h, table) - 1, value_at(h, table, index)
    h[place + LENGTH], h[place + CHANGES] = last, h[place + CHANGES] + 1
    if index < last:
        for number in range(_LINKS):
            move(h, row(h, table, number) + index, row(h, table, number) + index + 1, last - index)
        relink(h, table)
    elif is_chained(h, table):
        unlink(h, table, index)
    return value


@routine
def clear_table(h: Heap, table: Word) -> None:
    place = touch_header(h, table)
    h[place + LENGTH], h[place + CHANGES] = 0, h[place + CHANGES] + 1
    relink(h, table)


@routine
def count_key(h: Heap, table: Word, key: Word) -> None:
    place = entry(h, table, key)
    require(is_small(h[place]) & is_small(h[place] + 1), TYPE)
    h[place] += 1
