"""What a trial does at a draw if it is solved, not played: it stops, and is taken up again later.

A paused trial is a stack of words. At the bottom is what it waits for, and above that lie the live
registers of each procedure that is under way, the innermost first. `passes.pausing` adds those.
"""

from playout.compiler.kinds import NONE_WORD, Heap, Word
from playout.compiler.reasons import DEPTH_OF_CALLS
from playout.compiler.routines import draw, inline
from playout.compiler.runtime.heap import BOOK, DEPTH, poll, require
from playout.compiler.runtime.intrinsics import words_at

# The first words at BOOK. MOST_TALLIES of them follow TALLIES.
STACK, HEIGHT, IS_RESUMING, IS_FINISHING, OUTCOME, TURNS, STATUS, TALLIES = range(8)
MOST_TALLIES, STACK_WORDS = 3, 2**14
# The words at the bottom of the stack, and the sorts of pause.
SORT, COUNT, WEIGHTS, CALL_DEPTH, BOTTOM = range(5)
START, DRAW, CHOICE, REST, END = range(5)
TURNS_BEFORE_REST = 2**14


@inline
def push(h: Heap, word: Word) -> None:
    book = words_at(h[BOOK])
    require(book[HEIGHT] < STACK_WORDS, DEPTH_OF_CALLS)
    words_at(book[STACK])[book[HEIGHT]] = word
    book[HEIGHT] += 1


@inline
def pop(h: Heap) -> Word:
    book = words_at(h[BOOK])
    book[HEIGHT] -= 1
    return words_at(book[STACK])[book[HEIGHT]]


@inline
def open_stack(h: Heap, sort: int, count: int, weights: Word) -> None:
    book = words_at(h[BOOK])
    stack, book[HEIGHT] = words_at(book[STACK]), BOTTOM
    stack[SORT], stack[COUNT], stack[WEIGHTS], stack[CALL_DEPTH] = sort, count, weights, h[DEPTH]


@draw
@inline
def offer(h: Heap, sort: int, count: int, weights: Word) -> int:
    """Wait for one of some outcomes, with a list of their weights or else None.

    The trial always pauses here, and resumes with `outcome_taken` in place of this result.
    """
    open_stack(h, sort, count, weights)
    return 0


# Each of the next two gives whether the trial is to pause.


@draw
@inline
def reach_end(h: Heap) -> bool:
    """Note that nothing more is drawn."""
    open_stack(h, END, 0, NONE_WORD)
    return not words_at(h[BOOK])[IS_FINISHING]


@draw
@inline
def rest(h: Heap) -> bool:
    """Pause now and then in a loop that draws nothing, so that one which never ends is noticed."""
    book = words_at(h[BOOK])
    book[TURNS] += 1
    if book[TURNS] < TURNS_BEFORE_REST:
        return False
    poll(h)
    open_stack(h, REST, 1, NONE_WORD)
    return True


@inline
def is_resuming(h: Heap) -> bool:
    return words_at(h[BOOK])[IS_RESUMING] != 0


@inline
def end_resuming(h: Heap) -> None:
    words_at(h[BOOK])[IS_RESUMING] = False


@inline
def outcome_taken(h: Heap) -> int:
    return words_at(h[BOOK])[OUTCOME]


@inline
def note_status(h: Heap, status: int) -> None:
    """Keep a status as it is. The runtime is given one that does not tell exceptions apart."""
    words_at(h[BOOK])[STATUS] = status


@inline
def save_tally(h: Heap, number: int, value: int) -> None:
    words_at(h[BOOK])[TALLIES + number] = value


@inline
def saved_tally(h: Heap, number: int) -> int:
    return words_at(h[BOOK])[TALLIES + number]
