"""Words, and the heap: its registers, then the program's image, then what the trial makes."""

from playout.compiler.kinds import (
    BUFFER,
    FLOAT_SHIFT,
    LAST_KIND,
    OPAQUE,
    PLACE,
    SMALL,
    UNSET_WORD,
    Heap,
    Word,
)
from playout.compiler.reasons import DEPTH_OF_CALLS, ERROR, MEMORY, STOPPED, TYPE
from playout.compiler.routines import inline
from playout.compiler.runtime.intrinsics import fixed_word, is_raised, is_seldom


class Offset(int):
    """Where a word lies in its object. Words that are reached by different offsets never overlap.

    LLVM is told so for each `h[OFFSET]` and `h[place + OFFSET]`, and may then keep one word in a
    register while another is written. Any other access may overlap all.
    """

    region: str

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return int, (int(self),)


def offsets(owner: str, numbers: range) -> list[Offset]:
    found = [*map(Offset, numbers)]
    for each in found:
        each.region = f"{owner} {each}"
    return found


(IN_ROW,) = offsets("row", range(1))  # of any item of a sequence or key of a dict
(IN_VALUES,) = offsets("values", range(1))  # of any value of a dict

# The registers. The main stream's four words come first.
(
    TOP,  # the first free word
    END,
    KEPT,  # where the next trial's objects start: strings and caches outlast a trial
    IMAGE,  # where the objects that a trial may change start,
    IMAGE_END,  # where they end, and where their copy starts
    CHANGED,  # the last of those words that this trial has changed
    DEPTH,
    SEED,
    TRIAL,
    STOP,  # the address of a flag
    STRINGS,  # the buckets of the table of strings
    CHARACTERS,  # the tuple of the ASCII ones
    CACHE,  # the dict of all `lru_cache` functions
    OUTPUT,  # the address of the words that `results` describes
    MARKS,  # the address of a bit for each way of each branch that the check watches
    VERIFIED,  # the address of as many bits: those marks that need not be told
    MARK_WORDS,  # how many words either takes
    EXCEPTION,  # the object that was last raised
    HAS_HASHED_ADDRESS,
    IS_MERGING,  # whether a sort is under way whose comparisons are not CPython's
    SLOTS_END,
    TRIAL_START,  # where this trial's objects start
    LAST,  # the heap's size. Frames lie between END and here.
    LIMIT,  # past which garbage is collected
    PINS,  # how many calls keep it from that
    BOOK,  # the address of the words that `pauses` describes, if the program is being solved
    FIRST_SLOT,  # parameters, constants and globals follow
) = offsets("register", range(4, 31))

MARKS_IN_WORD = 64
BUFFER_HEADER = 2  # how many words follow, and whether they are values
_DEEPEST = 900  # Python's own limit is 1,000 frames


@inline
def require(condition: bool, reason: int) -> None:
    """Hand the trial over unless this holds. Linking turns each call into a branch."""


@inline
def kind_of(word: Word) -> int:
    return word >> 32


@inline
def place_of(word: Word) -> int:
    return word & PLACE


@inline
def tagged(kind: int, place: int) -> Word:
    return kind << 32 | place & PLACE


@inline
def is_among(word: Word, first: int, last: int) -> bool:
    """Whether its kind is one of these."""
    return (first <= word >> 32) & (word >> 32 <= last)


@inline
def is_small(word: Word) -> bool:
    return (word >= -SMALL) & (word < SMALL)


@inline
def is_float(word: Word) -> bool:
    return (word < -SMALL) | (word >= FLOAT_SHIFT)


@inline
def has_own_equality(word: Word) -> bool:
    return is_among(word, OPAQUE, LAST_KIND)


@inline
def expect(word: Word, kind: int) -> Word:
    require(word >> 32 == kind, TYPE)
    return word


@inline
def allocate(h: Heap, size: int) -> int:
    place = h[TOP]
    require(size <= h[END] - place, MEMORY)
    h[TOP] = place + size
    return place


@inline
def touch(h: Heap, place: int) -> None:
    """Note that an object will change. Its items lie before it, so its place covers them."""
    if is_seldom(place < fixed_word(h, IMAGE_END)):
        h[CHANGED] = max(h[CHANGED], place)


@inline
def touch_field(h: Heap, holder: Word, offset: int) -> None:
    touch(h, place_of(holder) + offset)


@inline
def constant_at(h: Heap, slot: int) -> Word:
    """Read the slot of a constant or of an argument."""
    return fixed_word(h, slot)


@inline
def if_set(word: Word) -> Word:
    require(word != UNSET_WORD, ERROR)
    return word


@inline
def new_buffer(h: Heap, size: int, holds_values: bool) -> Word:
    require(size <= h[END], MEMORY)
    place = allocate(h, BUFFER_HEADER + size)
    h[place], h[place + 1] = size, holds_values
    return tagged(BUFFER, place)


@inline
def new_object(h: Heap, kind: int, size: int) -> Word:
    """Allocate an object whose fields are all unset."""
    place = allocate(h, size)
    for index in range(size):
        h[place + index] = UNSET_WORD
    return tagged(kind, place)


@inline
def move(h: Heap, target: int, source: int, count: int) -> None:
    """Forwards, so the target must not lie within the source."""
    for index in range(count):
        h[target + index] = h[source + index]


@inline
def keep(h: Heap) -> None:
    """Let all that has been made so far outlast the trial."""
    h[KEPT] = h[TOP]


@inline
def descend(h: Heap, frames: int) -> None:
    h[DEPTH] += frames
    require(h[DEPTH] < _DEEPEST, DEPTH_OF_CALLS)


@inline
def poll(h: Heap) -> None:
    require(not is_raised(fixed_word(h, STOP)), STOPPED)


@inline
def trial_number(h: Heap) -> int:
    return h[TRIAL]
