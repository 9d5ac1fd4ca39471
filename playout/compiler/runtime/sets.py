"""Sets, laid out as CPython lays them out, so that they give their members in the same order.

A row of slots is followed by a row of their hashes. Where a member's slot in Python depends on an
address, or on how a set was built before the trial, the set is marked as having no known order.
"""

from playout.compiler.kinds import LIST, UNSET_WORD, Heap, Word
from playout.compiler.reasons import KEY_ERROR, SET_ORDER
from playout.compiler.routines import inline, rare, routine
from playout.compiler.runtime.comparing import same
from playout.compiler.runtime.hashing import IS_ORDERED, UNKNOWN, is_ordered, python_hash
from playout.compiler.runtime.heap import (
    HAS_HASHED_ADDRESS,
    IMAGE_END,
    allocate,
    is_small,
    move,
    place_of,
    require,
    tagged,
    touch,
)
from playout.compiler.runtime.intrinsics import shifted_right
from playout.compiler.runtime.sequences import (
    CHANGES,
    DATA,
    EXTRA,
    LENGTH,
    ROOM,
    data,
    item,
    length,
    new_sequence,
)

FILLED, FINGER, SET_HEADER = EXTRA, IS_ORDERED - 1, IS_ORDERED + 1  # `pop` starts at the finger
FEWEST_SLOTS = 8
_EMPTY, _EMPTIED = UNSET_WORD, UNSET_WORD + 1
_NEIGHBOURS = 9  # the slots after its own that a member tries, before it jumps
_LARGE = 50_000  # from here a set doubles when it grows, and before that it quadruples


@inline
def slots_of(h: Heap, members: Word) -> int:
    return h[place_of(members) + ROOM]


@inline
def hash_at(h: Heap, members: Word, slot: int) -> int:
    return h[data(h, members) + slots_of(h, members) + slot]


@inline
def fill_slot(h: Heap, members: Word, slot: int, member: Word, code: int) -> None:
    start = data(h, members)
    h[start + slot], h[start + slots_of(h, members) + slot] = member, code


@inline
def give_slots(h: Heap, members: Word, slots: int) -> None:
    place, start = place_of(members), allocate(h, 2 * slots)
    h[place + LENGTH], h[place + DATA], h[place + ROOM], h[place + FILLED] = 0, start, slots, 0
    for at in range(start, start + slots):
        h[at], h[at + slots] = _EMPTY, UNKNOWN


@inline
def new_set(h: Heap, kind: int) -> Word:
    place = allocate(h, SET_HEADER)
    h[place + CHANGES], h[place + FINGER], h[place + IS_ORDERED] = 0, 0, True
    give_slots(h, tagged(kind, place), FEWEST_SLOTS)
    return tagged(kind, place)


@inline
def forget_order(h: Heap, members: Word) -> None:
    h[place_of(members) + IS_ORDERED] = False


@inline
def change_set(h: Heap, members: Word) -> int:
    """The interpreter puts a set of the image back between trials, in a layout of its own."""
    place = place_of(members)
    touch(h, place + SET_HEADER)
    h[place + IS_ORDERED] &= place >= h[IMAGE_END]
    h[place + CHANGES] += 1
    return place


@inline
def search(h: Heap, members: Word, member: Word, code: int) -> int:
    """Give the slot of a member, or else the complement of the one that it would get."""
    slots, start, emptied = slots_of(h, members), data(h, members), -1
    first, rest = code & slots - 1, code
    while True:
        for slot in range(first, first + 1 + _NEIGHBOURS * (first + _NEIGHBOURS < slots)):
            found = h[start + slot]
            if found == _EMPTY:
                return ~slot if emptied < 0 else ~emptied
            if found == _EMPTIED:
                emptied = slot
            elif h[start + slots + slot] == code and same(h, found, member):
                return slot
        rest = shifted_right(rest, 5)
        first = 5 * first + 1 + rest & slots - 1


@inline
def place_new(h: Heap, members: Word, member: Word, code: int) -> None:
    """Add a member that is not there, to a set that has room and no emptied slot."""
    slots, start = slots_of(h, members), data(h, members)
    first, rest = code & slots - 1, code
    while True:
        for slot in range(first, first + 1 + _NEIGHBOURS * (first + _NEIGHBOURS < slots)):
            if h[start + slot] == _EMPTY:
                fill_slot(h, members, slot, member, code)
                h[place_of(members) + LENGTH] += 1
                h[place_of(members) + FILLED] += 1
                return
        rest = shifted_right(rest, 5)
        first = 5 * first + 1 + rest & slots - 1


@rare
def resize(h: Heap, members: Word, fewer: int) -> None:
    """Give a set more slots than `fewer`."""
    start, before, slots = data(h, members), slots_of(h, members), int(FEWEST_SLOTS)
    while slots <= fewer:
        slots *= 2
    give_slots(h, members, slots)
    for at in range(start, start + before):
        if h[at + before] != UNKNOWN:
            place_new(h, members, h[at], h[at + before])


@inline
def regrow(h: Heap, members: Word) -> None:
    resize(h, members, length(h, members) * (2 if length(h, members) > _LARGE else 4))


@inline
def occupy(h: Heap, members: Word, slot: int, member: Word, code: int) -> None:
    place, was_empty = change_set(h, members), item(h, members, slot) == _EMPTY
    fill_slot(h, members, slot, member, code)
    h[place + LENGTH] += 1
    h[place + FILLED] += was_empty
    if was_empty & (5 * h[place + FILLED] >= 3 * (slots_of(h, members) - 1)):
        regrow(h, members)


@routine
def add_hashed(h: Heap, members: Word, member: Word, code: int) -> None:
    slot = ~search(h, members, member, code)
    if slot >= 0:
        occupy(h, members, slot, member, code)


@rare
def add_any(h: Heap, members: Word, member: Word) -> None:
    h[HAS_HASHED_ADDRESS] = False
    code = python_hash(h, member)
    is_exact = not h[HAS_HASHED_ADDRESS]
    add_hashed(h, members, member, code)
    if not is_exact:
        forget_order(h, members)


@inline
def add_member(h: Heap, members: Word, member: Word) -> None:
    """A small whole number is its own hash, and is mostly in the slot that it tries first."""
    if not (is_small(member) & (member >= 0)):
        add_any(h, members, member)
        return
    slot = member & slots_of(h, members) - 1
    if item(h, members, slot) == _EMPTY:
        occupy(h, members, slot, member, member)
    elif item(h, members, slot) != member:
        add_hashed(h, members, member, member)


@routine
def has_all(h: Heap, members: Word, wanted: Word) -> bool:
    if length(h, wanted) > length(h, members):
        return False
    for slot in range(slots_of(h, wanted)):
        code = hash_at(h, wanted, slot)
        if code != UNKNOWN and search(h, members, item(h, wanted, slot), code) < 0:
            return False
    return True


@routine
def has_member(h: Heap, members: Word, member: Word) -> bool:
    return search(h, members, member, python_hash(h, member)) >= 0


@inline
def empty_slot(h: Heap, members: Word, slot: int) -> None:
    h[change_set(h, members) + LENGTH] -= 1
    fill_slot(h, members, slot, _EMPTIED, UNKNOWN)


@routine
def discard_member(h: Heap, members: Word, member: Word) -> bool:
    """Give whether it was there."""
    slot = search(h, members, member, python_hash(h, member))
    if slot >= 0:
        empty_slot(h, members, slot)
    return slot >= 0


@routine
def pop_member(h: Heap, members: Word) -> Word:
    require(length(h, members) > 0, KEY_ERROR)
    require(is_ordered(h, members) | (length(h, members) == 1), SET_ORDER)
    last = slots_of(h, members) - 1
    slot = h[place_of(members) + FINGER] & last
    while hash_at(h, members, slot) == UNKNOWN:
        slot = slot + 1 & last
    member = item(h, members, slot)
    empty_slot(h, members, slot)
    h[place_of(members) + FINGER] = slot + 1
    return member


@routine
def clear_set(h: Heap, members: Word) -> None:
    change_set(h, members)
    give_slots(h, members, FEWEST_SLOTS)


@routine
def make_room(h: Heap, members: Word, count: int) -> None:
    """Grow at once for the members of a set or a dict, as if none of them were there."""
    if 5 * (h[place_of(members) + FILLED] + count) >= 3 * (slots_of(h, members) - 1):
        change_set(h, members)
        resize(h, members, 2 * (length(h, members) + count))


@inline
def follow_order(h: Heap, members: Word, source: Word) -> None:
    """A set that is filled from one whose order is not known has none either."""
    if not is_ordered(h, source):
        change_set(h, members)
        forget_order(h, members)


@routine
def merge_set(h: Heap, members: Word, other: Word) -> None:
    if place_of(members) == place_of(other) or not length(h, other):
        return
    make_room(h, members, length(h, other))
    follow_order(h, members, other)
    place, slots = place_of(members), slots_of(h, other)
    is_whole = (slots == slots_of(h, members)) & (h[place_of(other) + FILLED] == length(h, other))
    if is_whole & (h[place + FILLED] == 0):
        move(h, h[change_set(h, members) + DATA], data(h, other), 2 * slots)
        h[place + LENGTH] = h[place + FILLED] = length(h, other)
        return
    for slot in range(slots):
        if hash_at(h, other, slot) != UNKNOWN:
            add_hashed(h, members, item(h, other, slot), hash_at(h, other, slot))


@routine
def sweep_set(h: Heap, members: Word) -> None:
    """Get rid of emptied slots, if a quarter of all are such."""
    if h[place_of(members) + FILLED] - length(h, members) > slots_of(h, members) - 1 >> 2:
        change_set(h, members)
        regrow(h, members)


@routine
def take_slots(h: Heap, members: Word, source: Word) -> None:
    """Let a set become one that is dropped."""
    place, other = change_set(h, members), place_of(source)
    for word in (LENGTH, DATA, ROOM, FILLED):
        h[place + word] = h[other + word]
    h[place + IS_ORDERED] &= h[other + IS_ORDERED]


@routine
def in_any_order(h: Heap, members: Word) -> Word:
    """List the members, for what cannot depend on their order or takes care of it."""
    found, count = new_sequence(h, LIST, length(h, members), length(h, members) + 1), 0
    for slot in range(slots_of(h, members)):
        h[data(h, found) + count] = item(h, members, slot)
        count += hash_at(h, members, slot) != UNKNOWN
    return found


@routine
def in_set_order(h: Heap, members: Word) -> Word:
    require(is_ordered(h, members) | (length(h, members) < 2), SET_ORDER)
    return in_any_order(h, members)


@routine
def rehash_set(h: Heap, members: Word) -> bool:
    """Put the members where their hashes now lead. Give whether each got its first choice."""
    place, slots, found = place_of(members), slots_of(h, members), in_any_order(h, members)
    h[place + LENGTH], h[place + FILLED], h[HAS_HASHED_ADDRESS], is_plain = 0, 0, False, True
    for slot in range(slots):
        fill_slot(h, members, slot, _EMPTY, UNKNOWN)
    for index in range(length(h, found)):
        code = python_hash(h, item(h, found, index))
        is_plain &= item(h, members, code & slots - 1) == _EMPTY
        place_new(h, members, item(h, found, index), code)
    return is_plain and not h[HAS_HASHED_ADDRESS]


@routine
def ready_set(h: Heap, members: Word) -> None:
    """Finish a set of the image, which comes with no hashes, and may come in its own slots."""
    for slot in range(slots_of(h, members)):
        member = item(h, members, slot)
        fill_slot(h, members, slot, member, UNKNOWN if member == _EMPTY else python_hash(h, member))
    if not is_ordered(h, members):
        h[place_of(members) + IS_ORDERED] = rehash_set(h, members) & (
            h[place_of(members) + CHANGES] == 0
        )
