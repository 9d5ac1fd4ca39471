"""Write a paused trial as bytes that depend on no address, and build it again from them.

A snapshot holds the words of the stack, and then the image's objects that have changed. Each word
is a number in groups of seven bits, with a tag in its lowest two. An object that the trial made is
written out where it is first met, so equal states get equal bytes.
"""

from playout.compiler.kinds import (
    ARRAY,
    BIG,
    BUFFER,
    DEQUE,
    DICT,
    FROZENSET,
    ITEMS,
    LIST,
    NONE,
    NUMPY_SCALAR,
    RANDOM_STATE,
    RANGE,
    RNG,
    SET,
    STR,
    UNSET,
    Heap,
    Word,
)
from playout.compiler.reasons import MEMORY
from playout.compiler.routines import inline, routine
from playout.compiler.runtime import arrays, pauses, sets, streams, tables
from playout.compiler.runtime.collector import header_size
from playout.compiler.runtime.hashing import UNKNOWN, is_ordered, python_hash
from playout.compiler.runtime.heap import (
    BOOK,
    BUFFER_HEADER,
    CHANGED,
    IMAGE,
    IMAGE_END,
    STRINGS,
    allocate,
    descend,
    is_among,
    is_float,
    is_small,
    kind_of,
    place_of,
    require,
    tagged,
    touch,
)
from playout.compiler.runtime.intrinsics import bit_length, bytes_at, shifted_right, words_at
from playout.compiler.runtime.sequences import (
    CHANGES,
    DATA,
    EXTRA,
    HEADER,
    LENGTH,
    ROOM,
    item,
    length,
)

# More words at BOOK.
(
    CURSOR,  # the address of the next byte
    LAST_BYTE,  # that may be written
    MET,  # the address of a word for each place: the count of objects when it was last met there
    OBJECTS,  # that count, over all snapshots
    FIRST_OBJECT,  # of this snapshot
    MADE,  # the address of the places of the objects that have been built, in turn
    CHANGEABLE,  # the address of the image's table of that name
    KEEPS_CHANGES,  # whether a loop may hold a stamp, which then must still fit
    BOOK_END,
) = range(pauses.TALLIES + pauses.MOST_TALLIES, pauses.TALLIES + pauses.MOST_TALLIES + 9)

MOST_BYTES = 2**20  # of a snapshot
_WHOLE, _TEXT_OR_FLOAT, _FIXED, _MADE = range(4)  # the tags


@inline
def put_number(h: Heap, number: int) -> None:
    book = words_at(h[BOOK])
    at = book[CURSOR]
    require(at < book[LAST_BYTE], MEMORY)
    while shifted_right(number, 7):
        bytes_at(at)[0] = number & 127 | 128
        at, number = at + 1, shifted_right(number, 7)
    bytes_at(at)[0], book[CURSOR] = number, at + 1


@inline
def next_number(h: Heap) -> int:
    book = words_at(h[BOOK])
    at, number, shift = book[CURSOR], 0, 0
    while bytes_at(at)[0] >= 128:
        number |= (bytes_at(at)[0] & 127) << shift
        at, shift = at + 1, shift + 7
    book[CURSOR] = at + 1
    return number | (bytes_at(at)[0] & 127) << shift


@inline
def is_table(word: Word) -> bool:
    return is_among(word, DICT, ITEMS) & (not is_among(word, SET, FROZENSET))


@inline
def put_word(h: Heap, word: Word) -> None:
    if is_small(word):
        put_number(h, (word << 1 ^ word >> 63) << 2 | _WHOLE)
    else:
        put_other(h, word)


@routine
def put_words(h: Heap, start: int, count: int) -> None:
    for at in range(start, start + count):
        put_word(h, h[at])


@routine
def put_bare(h: Heap, start: int, count: int) -> None:
    for at in range(start, start + count):
        put_number(h, h[at])


@routine
def put_container(h: Heap, word: Word) -> None:
    place, size = place_of(word), length(h, word)
    put_number(h, size)
    if kind_of(word) >= DEQUE:
        put_number(h, h[place + CHANGES] * words_at(h[BOOK])[KEEPS_CHANGES])
        put_word(h, h[place + EXTRA])
    if is_among(word, SET, FROZENSET):  # whose order depends on its slots
        size = h[place + ROOM]
        put_number(h, size)
        put_bare(h, place + sets.FINGER, 2)
    elif is_table(word):
        put_number(h, tables.is_chained(h, word))
        put_words(h, tables.row(h, word, 1), size)
    put_words(h, h[place + DATA], size)


@routine
def put_contents(h: Heap, word: Word) -> None:
    kind, place = kind_of(word), place_of(word)
    descend(h, 1)
    if is_among(word, RANGE, ITEMS):
        put_container(h, word)
    elif kind == ARRAY:
        put_number(h, header_size(h, word))
        put_word(h, h[place + arrays.BUFFER])
        put_number(h, h[place + DATA] - place_of(h[place + arrays.BUFFER]))
        put_number(h, h[place + LENGTH])
        put_number(h, h[place + arrays.DTYPE])
        put_bare(h, place + arrays.NDIM, header_size(h, word) - arrays.NDIM)
    elif kind == BUFFER:
        put_bare(h, place, BUFFER_HEADER)
        put_words(h, place + BUFFER_HEADER, h[place] * h[place + 1])
        put_bare(h, place + BUFFER_HEADER, h[place] * (1 - h[place + 1]))
    elif (kind == BIG) | (kind == NUMPY_SCALAR):
        put_bare(h, place, header_size(h, word))
    elif not is_among(word, RNG, RANDOM_STATE):  # whose streams are never drawn from
        put_words(h, place, header_size(h, word))
    descend(h, -1)


@routine
def put_other(h: Heap, word: Word) -> None:
    book, place = words_at(h[BOOK]), place_of(word)
    if is_float(word):
        put_number(h, _TEXT_OR_FLOAT)
        put_number(h, word)
    elif kind_of(word) == STR:  # which stays where it is
        put_number(h, place << 2 | _TEXT_OR_FLOAT)
    elif place < h[STRINGS]:
        put_number(h, place << 2 | _FIXED)
        put_number(h, kind_of(word) - NONE)
    else:
        is_value = is_among(word, RANGE, LIST - 1) | is_among(word, BIG, NUMPY_SCALAR)
        number = 0 if is_value else max(words_at(book[MET])[place] - book[FIRST_OBJECT], 0)
        put_number(h, number << 2 | _MADE)
        put_number(h, kind_of(word) - NONE)
        if not number:
            book[OBJECTS] += 1
            words_at(book[MET])[place] = book[OBJECTS]
            put_contents(h, word)


@inline
def next_word_of_snapshot(h: Heap) -> Word:
    number = next_number(h)
    if number & 3 == _WHOLE:
        return number >> 3 ^ -(number >> 2 & 1)
    return next_other(h, number)


@routine
def take_words(h: Heap, start: int, count: int) -> None:
    for at in range(start, start + count):
        word = next_word_of_snapshot(h)
        h[at] = word


@routine
def take_bare(h: Heap, start: int, count: int) -> None:
    for at in range(start, start + count):
        h[at] = next_number(h)


@inline
def room_for_object(h: Heap, place: int, size: int) -> int:
    """Give the place of an object of the image, or else allocate and count a new one."""
    book = words_at(h[BOOK])
    if place:
        touch(h, place + size - 1)
        return place
    place = allocate(h, size)
    book[OBJECTS] += 1
    words_at(book[MADE])[book[OBJECTS] - book[FIRST_OBJECT]] = place
    return place


@routine
def fill_set(h: Heap, members: Word) -> None:
    place, slots = place_of(members), next_number(h)
    h[place + ROOM], h[place + DATA] = slots, allocate(h, 2 * slots)
    take_bare(h, place + sets.FINGER, 2)
    take_words(h, h[place + DATA], slots)
    for slot in range(slots):
        member = item(h, members, slot)
        code = UNKNOWN if kind_of(member) == UNSET else python_hash(h, member)
        sets.fill_slot(h, members, slot, member, code)
    if not is_ordered(h, members):
        sets.rehash_set(h, members)


@routine
def fill_table(h: Heap, table: Word) -> None:
    place, size = place_of(table), length(h, table)
    room = max(1 << bit_length(size), 2 * tables.SCANNED) if next_number(h) else tables.SCANNED
    h[place + ROOM], h[place + DATA] = room, allocate(h, tables.rows_for(room) * room)
    take_words(h, tables.row(h, table, 1), size)
    take_words(h, h[place + DATA], size)
    tables.rehash(h, table)


@routine
def built_container(h: Heap, kind: int, place: int) -> int:
    is_set = (kind == SET) | (kind == FROZENSET)
    place = room_for_object(h, place, sets.SET_HEADER if is_set else HEADER)
    size = next_number(h)
    h[place + LENGTH], h[place + CHANGES] = size, 0
    if kind >= DEQUE:
        h[place + CHANGES] = next_number(h)
        take_words(h, place + EXTRA, 1)
    if is_set:
        fill_set(h, tagged(kind, place))
    elif kind > DEQUE:
        fill_table(h, tagged(kind, place))
    else:
        h[place + ROOM], h[place + DATA] = size + 2, allocate(h, size + 2)
        take_words(h, h[place + DATA], size)
    return place


@routine
def built(h: Heap, kind: int, place: int) -> Word:
    """Read what `put_contents` wrote, into an object of the image or else a new one."""
    word = tagged(kind, 0)
    if is_among(word, RANGE, ITEMS):
        place = built_container(h, kind, place)
    elif kind == ARRAY:
        size = next_number(h)
        place = room_for_object(h, place, size)
        take_words(h, place + arrays.BUFFER, 1)
        h[place + DATA] = next_number(h) + place_of(h[place + arrays.BUFFER])
        h[place + LENGTH] = next_number(h)
        h[place + arrays.DTYPE] = next_number(h)
        take_bare(h, place + arrays.NDIM, size - arrays.NDIM)
    elif kind == BUFFER:
        size = next_number(h)
        place = room_for_object(h, place, BUFFER_HEADER + size)
        h[place], h[place + 1] = size, next_number(h)
        take_words(h, place + BUFFER_HEADER, size * h[place + 1])
        take_bare(h, place + BUFFER_HEADER, size * (1 - h[place + 1]))
    else:
        size = header_size(h, word)
        place = room_for_object(h, place, size)
        if (kind == BIG) | (kind == NUMPY_SCALAR):
            take_bare(h, place, size)
        elif is_among(word, RNG, RANDOM_STATE):
            streams.open_generator(h, tagged(kind, place), 1)
        else:
            take_words(h, place, size)
    return tagged(kind, place)


@routine
def next_other(h: Heap, number: int) -> Word:
    tag, rest = number & 3, number >> 2
    if tag == _TEXT_OR_FLOAT:
        return tagged(STR, rest) if rest else next_number(h)
    kind = next_number(h) + NONE
    if tag == _FIXED:
        return tagged(kind, rest)
    return tagged(kind, words_at(words_at(h[BOOK])[MADE])[rest]) if rest else built(h, kind, 0)


@inline
def open_snapshot(h: Heap, address: int) -> None:
    book = words_at(h[BOOK])
    book[CURSOR], book[LAST_BYTE], book[FIRST_OBJECT] = address, address + MOST_BYTES, book[OBJECTS]


@inline
def changeable(h: Heap, number: int, column: int) -> int:
    """Give an object's word, the place of its first word, or the place after its last."""
    return words_at(words_at(h[BOOK])[CHANGEABLE])[3 * number + column]


@routine
def next_changed(h: Heap, number: int) -> int:
    """Give the first of the image's objects from this one on that differs from its copy, or -1."""
    shift = h[IMAGE_END] - h[IMAGE]
    while changeable(h, number, 1) <= h[CHANGED]:
        for at in range(changeable(h, number, 1), changeable(h, number, 2)):
            if h[at] != h[at + shift]:
                return number
        number += 1
    return -1


@routine
def write_snapshot(h: Heap, address: int) -> int:
    """Give how many words it takes. Zeros fill the last."""
    book = words_at(h[BOOK])
    open_snapshot(h, address)
    put_number(h, book[pauses.HEIGHT])
    for index in range(book[pauses.HEIGHT]):
        put_word(h, words_at(book[pauses.STACK])[index])
    number = next_changed(h, 0)
    while number >= 0:
        put_number(h, number + 1)
        put_contents(h, changeable(h, number, 0))
        number = next_changed(h, number + 1)
    put_number(h, 0)
    return close_snapshot(h, address)


@inline
def close_snapshot(h: Heap, address: int) -> int:
    end = words_at(h[BOOK])[CURSOR]
    for at in range(end, end + 8):
        bytes_at(at)[0] = 0
    return end - address + 7 >> 3


@routine
def read_snapshot(h: Heap, address: int) -> None:
    book = words_at(h[BOOK])
    open_snapshot(h, address)
    book[pauses.HEIGHT] = next_number(h)
    for index in range(book[pauses.HEIGHT]):
        word = next_word_of_snapshot(h)
        words_at(book[pauses.STACK])[index] = word
    number = next_number(h)
    while number:
        word = changeable(h, number - 1, 0)
        built(h, kind_of(word), place_of(word))
        number = next_number(h)
