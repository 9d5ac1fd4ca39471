"""Dicts. Keys lie in a row, in the order of their arrival, as a list's items do.

A row of values follows. A few keys that are all atoms are just scanned. Any other table also has
rows of hashes, of chains and of their heads.
"""

from playout.compiler.kinds import COUNTER, DICT, Heap, Word
from playout.compiler.reasons import KEY_ERROR, TYPE
from playout.compiler.routines import apart, inline, routine
from playout.compiler.runtime.comparing import same
from playout.compiler.runtime.hashing import atom_hash, is_atom, other_hash
from playout.compiler.runtime.heap import (
    IN_VALUES,
    allocate,
    is_among,
    is_small,
    kind_of,
    move,
    place_of,
    require,
    tagged,
)
from playout.compiler.runtime.intrinsics import (
    bit_count,
    bit_length,
    either,
    shifted_right,
    wrapping_product,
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
    put_item,
    touch_header,
)
from playout.compiler.runtime.strings import GOLDEN

SCANNED = 8  # the room of a new table
_KEYS, _VALUES, _HASHES, _LINKS, _HEADS, ROWS = range(6)


@inline
def hash_of(h: Heap, word: Word) -> int:
    return atom_hash(h, word) if is_atom(word) else other_hash(h, word)


@inline
def rows_for(room: int) -> int:
    return ROWS if room > SCANNED else _HASHES


@inline
def row(h: Heap, table: Word, number: int) -> int:
    return data(h, table) + number * h[place_of(table) + ROOM]


@inline
def value_at(h: Heap, table: Word, index: int) -> Word:
    return h[row(h, table, _VALUES) + index + IN_VALUES]


@inline
def table_view(table: Word, kind: int) -> Word:
    return tagged(kind, place_of(table))


@inline
def is_chained(h: Heap, table: Word) -> bool:
    return h[place_of(table) + ROOM] > SCANNED


@inline
def head(h: Heap, table: Word, code: int) -> int:
    """The top bits of a product with the golden ratio keep numbers that are close well apart."""
    spare_bits = 65 - bit_length(h[place_of(table) + ROOM])
    return row(h, table, _HEADS) + shifted_right(wrapping_product(code, GOLDEN), spare_bits)


@inline
def new_table(h: Heap, kind: int) -> Word:
    start = allocate(h, _HASHES * SCANNED + HEADER)
    place = start + _HASHES * SCANNED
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
    for index in range(length(h, table) * is_chained(h, table)):
        h[row(h, table, _HASHES) + index] = hash_of(h, item(h, table, index))
    relink(h, table)


@apart
def rehouse(h: Heap, table: Word, source: Word, room: int) -> None:
    start, has_hashes = allocate(h, rows_for(room) * room), is_chained(h, source)
    for number in range(_HASHES + has_hashes):
        move(h, start + number * room, row(h, source, number), length(h, source))
    h[place_of(table) + DATA], h[place_of(table) + ROOM] = start, room
    if has_hashes:
        relink(h, table)
    else:
        rehash(h, table)


@routine
def table_copy(h: Heap, table: Word, kind: int) -> Word:
    result = tagged(kind, allocate(h, HEADER))
    move(h, place_of(result), place_of(table), HEADER)
    rehouse(h, result, table, h[place_of(table) + ROOM])
    return result


@apart
def find_any(h: Heap, table: Word, key: Word) -> int:
    code = hash_of(h, key)
    if not is_chained(h, table):
        for index in range(length(h, table)):
            if hash_of(h, item(h, table, index)) == code and same(h, item(h, table, index), key):
                return index
        return -1
    hashes, index = row(h, table, _HASHES), h[head(h, table, code)]
    while index >= 0 and not (h[hashes + index] == code and same(h, item(h, table, index), key)):
        index = h[row(h, table, _LINKS) + index]
    return index


@inline
def nearer(h: Heap, table: Word, key: Word, index: int, otherwise: int) -> int:
    return either(item(h, table, index) == key, index, otherwise)


@inline
def scan(h: Heap, table: Word, key: Word) -> int:
    """Give an atom's index, or else at least the length. It takes no branch, so misses none."""
    late = nearer(h, table, key, 6, nearer(h, table, key, 7, SCANNED))
    late = nearer(h, table, key, 4, nearer(h, table, key, 5, late))
    early = nearer(h, table, key, 2, nearer(h, table, key, 3, late))
    return nearer(h, table, key, 0, nearer(h, table, key, 1, early))


@routine
def find_chained(h: Heap, table: Word, key: Word) -> int:
    """An atom is mostly found as that very word, at the head of its chain."""
    index = h[head(h, table, atom_hash(h, key))]
    return index if index < 0 or item(h, table, index) == key else find_any(h, table, key)


@inline
def find(h: Heap, table: Word, key: Word) -> int:
    """Give a key's index, or -1."""
    if not is_atom(key):
        return find_any(h, table, key)
    if is_chained(h, table):
        return find_chained(h, table, key)
    index = scan(h, table, key)
    return index if index < length(h, table) else -1


@apart
def any_entry(h: Heap, table: Word, key: Word) -> int:
    index, room = find(h, table, key), h[place_of(table) + ROOM]
    if index >= 0:
        return index
    code, index = hash_of(h, key), length(h, table)
    if (index == room) | (room == SCANNED):
        rehouse(h, table, table, room * (4 if index == room else 2))
    h[place_of(table) + LENGTH] = index + 1
    put_item(h, table, index, key)
    h[row(h, table, _VALUES) + index], h[row(h, table, _HASHES) + index] = 0, code
    link(h, table, index)
    return index


@inline
def entry(h: Heap, table: Word, key: Word) -> int:
    """Give the place of a key's value. A new key's is 0."""
    place, size = touch_header(h, table), length(h, table)
    if is_atom(key) & (not is_chained(h, table)):
        index = min(scan(h, table, key), size)
        if index < SCANNED:
            at = data(h, table) + SCANNED + index
            put_item(h, table, index, key)
            h[at + IN_VALUES] = either(index == size, 0, h[at + IN_VALUES])
            h[place + LENGTH] = size + (index == size)
            return at
    index = any_entry(h, table, key)
    return row(h, table, _VALUES) + index


@inline
def put(h: Heap, table: Word, key: Word, value: Word) -> None:
    place = touch_header(h, table)
    if is_atom(key) & (not is_chained(h, table)):
        index = scan(h, table, key)
        if index < h[place + LENGTH]:
            h[data(h, table) + SCANNED + index + IN_VALUES] = value
            return
    put_any(h, table, key, value)


@apart
def put_any(h: Heap, table: Word, key: Word, value: Word) -> None:
    h[entry(h, table, key) + IN_VALUES] = value


@inline
def put_new(h: Heap, table: Word, key: Word, value: Word) -> None:
    """Add an atom to a new table that lacks it, and has room."""
    index = length(h, table)
    put_item(h, table, index, key)
    h[data(h, table) + SCANNED + index + IN_VALUES] = value
    h[place_of(table) + LENGTH] = index + 1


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
        for number in range(_HASHES + is_chained(h, table)):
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


@inline
def count_key(h: Heap, table: Word, key: Word) -> None:
    place = entry(h, table, key)
    count = h[place + IN_VALUES]
    require(is_small(count) & is_small(count + 1), TYPE)
    h[place + IN_VALUES] = count + 1


@routine
def count_keys(h: Heap, table: Word, keys: Word) -> None:
    """A hand of a few atoms is counted pair by pair, as then no step waits for the one before."""
    count, size, is_hand = length(h, keys), 0, length(h, table) == 0
    for index in range(min(count, SCANNED)):
        is_hand &= is_atom(item(h, keys, index))
    if not is_hand or count > SCANNED or is_chained(h, table):
        for index in range(count):
            count_key(h, table, item(h, keys, index))
        return
    for index in range(count):
        key, places = item(h, keys, index), 0
        for other in range(count):
            places = 2 * places + (item(h, keys, other) == key)
        put_item(h, table, size, key)
        h[data(h, table) + SCANNED + size + IN_VALUES] = bit_count(places)
        size += places >> count - index == 0  # unless it has come before
    h[touch_header(h, table) + LENGTH] = size
