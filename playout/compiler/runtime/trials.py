"""The two entries of a compiled program: one readies a heap, and one plays trials in it."""

from playout.compiler.kinds import DICT, LIST, NONE, NUMPY_SCALAR, STR, TUPLE, Heap, Word
from playout.compiler.reasons import FULL, REASON_MASK, STOPPED
from playout.compiler.routines import inline, rare, routine
from playout.compiler.runtime.collector import FIRST_LIMIT
from playout.compiler.runtime.hashing import UNKNOWN, is_enum
from playout.compiler.runtime.heap import (
    CACHE,
    CHANGED,
    DEPTH,
    END,
    EXCEPTION,
    IMAGE,
    IMAGE_END,
    IS_MERGING,
    KEPT,
    LAST,
    LIMIT,
    MARK_WORDS,
    MARKS,
    OUTPUT,
    PINS,
    TOP,
    TRIAL,
    TRIAL_START,
    VERIFIED,
    is_among,
    keep,
    kind_of,
    move,
    place_of,
)
from playout.compiler.runtime.intrinsics import words_at
from playout.compiler.runtime.numbers import is_number
from playout.compiler.runtime.results import FIELDS, ROW, drop_row
from playout.compiler.runtime.sequences import item, length
from playout.compiler.runtime.strings import HASH, file_text
from playout.compiler.runtime.tables import new_table, put

ENTRIES = "prepare", "play_trials"


@routine
def attempt_trial(h: Heap) -> int:
    """The program replaces this. A call of it gives its status, where others would pass that on."""
    return 0


@routine
def open_generators(h: Heap) -> None:
    """A program that has any beside the main stream replaces this."""


@routine
def ready_table(h: Heap, table: Word) -> None:
    """A program whose image has tables replaces this."""


@routine
def prepare(h: Heap, objects: Word) -> int:
    """Finish the image's strings and tables, and save what trials may change."""
    for index in range(length(h, objects)):
        if kind_of(item(h, objects, index)) == STR:
            h[place_of(item(h, objects, index)) + HASH] = UNKNOWN
            file_text(h, item(h, objects, index))
        else:
            ready_table(h, item(h, objects, index))
    move(h, h[IMAGE_END], h[IMAGE], h[IMAGE_END] - h[IMAGE])
    keep(h)
    return 0


@inline
def the_cache(h: Heap) -> Word:
    if not h[CACHE]:
        h[CACHE] = new_table(h, DICT)
        keep(h)
    return h[CACHE]


@routine
def is_frozen(h: Heap, word: Word) -> bool:
    if not is_among(word, TUPLE, LIST - 1):
        return is_number(word) | is_among(word, NONE, NONE) | is_among(
            word, NUMPY_SCALAR, NUMPY_SCALAR
        ) | is_among(word, STR, STR) or is_enum(h, word)
    index = 0
    while index < length(h, word) and is_frozen(h, item(h, word, index)):
        index += 1
    return index == length(h, word)


@routine
def remember(h: Heap, key: Word, value: Word) -> bool:
    """What can change might come to point at objects that are dropped, so it is not kept."""
    is_kept = is_frozen(h, key) and is_frozen(h, value)
    if is_kept:
        put(h, the_cache(h), key, value)
        keep(h)
    return is_kept


@inline
def has_new_marks(h: Heap) -> bool:
    marks, verified, changes = words_at(h[MARKS]), words_at(h[VERIFIED]), 0
    for index in range(h[MARK_WORDS]):
        changes |= marks[index] ^ verified[index]
    return changes != 0


@rare
def drop_marks(h: Heap) -> None:
    for index in range(h[MARK_WORDS]):
        words_at(h[MARKS])[index] = words_at(h[VERIFIED])[index]


@inline
def start_trial(h: Heap) -> None:
    """Put the image back as it was, and drop all that the last trial made."""
    if h[CHANGED] >= h[IMAGE]:
        move(h, h[IMAGE], h[IMAGE_END], min(h[CHANGED] + 1, h[IMAGE_END]) - h[IMAGE])
    h[TOP], h[CHANGED], h[DEPTH] = h[KEPT], 0, 0
    h[TRIAL_START], h[LIMIT], h[END] = h[KEPT], h[KEPT] + FIRST_LIMIT, h[LAST]
    h[EXCEPTION] = h[IS_MERGING] = h[PINS] = 0
    open_generators(h)


@routine
def play_trials(h: Heap, first: int, count: int, statuses: int) -> int:
    """Give how many were dealt with: fewer after a new mark, or if the output or the heap fills."""
    out = words_at(h[OUTPUT])
    for number in range(count):
        h[TRIAL] = first + number
        start_trial(h)
        fields = out[FIELDS]
        status = attempt_trial(h)
        words_at(statuses)[number] = status
        if status:
            drop_row(h, fields)
            drop_marks(h)
            reason = status & REASON_MASK
            if (reason == FULL) | (reason == STOPPED):
                return number
        else:
            out[ROW] += 1
            if has_new_marks(h):
                return number + 1
        if h[KEPT] > h[END] >> 1:
            return number + 1
    return count
