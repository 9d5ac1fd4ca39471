"""The solver's compiled loops. Each job takes the place of a trial, and has its data in a book."""

from playout.compiler.kinds import NONE_WORD, Heap
from playout.compiler.reasons import PAUSED, REASON_MASK, STOPPED
from playout.compiler.routines import inline, routine
from playout.compiler.runtime import pauses
from playout.compiler.runtime.heap import (
    BOOK,
    DEPTH,
    KEPT,
    LAST,
    TRIAL,
    is_small,
    poll,
    require,
)
from playout.compiler.runtime.intrinsics import (
    bits_of,
    float_of,
    shifted_right,
    words_at,
    wrapping_product,
)
from playout.compiler.runtime.numbers import as_float
from playout.compiler.runtime.sequences import item
from playout.compiler.runtime.strings import GOLDEN
from playout.compiler.runtime.trials import start_trial
from playout.solver import snapshots
from playout.solver.snapshots import MOST_BYTES

# The last words at BOOK. Each table has its address, how much of it is used, and its room.
JOB, VERDICT, QUOTA, THRESHOLD, NEXT, TALLY_COUNT, ASKED = range(
    snapshots.BOOK_END, snapshots.BOOK_END + 7
)
STATES, EDGES, BYTES, QUEUE, INDEX, BOOK_WORDS = range(ASKED + 1, ASKED + 19, 3)
USED, ROOM = 1, 2
# The words of a state. Its SORT is that of its pause, or else minus the status of a failure.
FIRST_WORD, WORDS, HASH, SORT, MASS, STAGE, LAST_EDGE, STATE_WORDS = range(8)
FOUND, QUEUED, EXPANDED = range(3)  # the stages
SOURCE, TARGET, CHANCE, STEP, EDGE_WORDS = range(5)
EXPLORE, REINDEX, FINISH, DESCRIBE = range(4)  # the jobs
DONE, BAD_TALLY, TOO_MUCH_TEXT = range(3)  # their verdicts, beside a table that lacks room
DESCRIBED = 256  # words for a state: half for its stack, and half for the image's objects
STEP_BITS = 60  # which the tallies share
REST_COST = 200  # of the quota, for the many turns of a loop before a rest


@routine
def attempt_step(h: Heap) -> int:
    """The program replaces this with its trial, which goes on until it pauses."""
    return 0


@inline
def address_of_state(h: Heap, state: int) -> int:
    return words_at(h[BOOK])[STATES] + 8 * STATE_WORDS * state


@inline
def address_of_edge(h: Heap, edge: int) -> int:
    return words_at(h[BOOK])[EDGES] + 8 * EDGE_WORDS * edge


@inline
def spare_bytes(h: Heap) -> int:
    return words_at(h[BOOK])[BYTES] + 8 * words_at(h[BOOK])[BYTES + USED]


@inline
def hash_of_words(address: int, count: int) -> int:
    code = count
    for index in range(count):
        code = wrapping_product(code ^ words_at(address)[index], GOLDEN)
        code ^= shifted_right(code, 32)
    return code


@inline
def is_state(h: Heap, state: int, address: int, count: int, code: int) -> bool:
    own = words_at(address_of_state(h, state))
    if (own[HASH] != code) | (own[WORDS] != count):
        return False
    words, differences = words_at(words_at(h[BOOK])[BYTES] + 8 * own[FIRST_WORD]), 0
    for index in range(count):
        differences |= words[index] ^ words_at(address)[index]
    return differences == 0


@routine
def state_of_pause(h: Heap) -> int:
    """Give the number of the state that the trial is in, which may be a new one."""
    book, address = words_at(h[BOOK]), spare_bytes(h)
    h[DEPTH] = 0
    count, index = snapshots.write_snapshot(h, address), words_at(book[INDEX])
    code = hash_of_words(address, count)
    slot = code & book[INDEX + ROOM] - 1
    while index[slot]:
        if is_state(h, index[slot] - 1, address, count, code):
            return index[slot] - 1
        slot = slot + 1 & book[INDEX + ROOM] - 1
    state = book[STATES + USED]
    own, index[slot] = words_at(address_of_state(h, state)), state + 1
    own[FIRST_WORD], own[WORDS], own[HASH] = book[BYTES + USED], count, code
    own[SORT] = words_at(book[pauses.STACK])[pauses.SORT]
    own[MASS], own[STAGE], own[LAST_EDGE] = bits_of(0.0), FOUND, -1
    book[STATES + USED], book[BYTES + USED] = state + 1, book[BYTES + USED] + count
    return state


@routine
def reindex(h: Heap) -> None:
    book = words_at(h[BOOK])
    index, mask = words_at(book[INDEX]), book[INDEX + ROOM] - 1
    for state in range(book[STATES + USED]):
        slot = words_at(address_of_state(h, state))[HASH] & mask
        while index[slot]:
            slot = slot + 1 & mask
        index[slot] = state + 1


@routine
def restore(h: Heap, state: int, step: int) -> None:
    """Put the trial into a state, with the tallies that are packed in `step`."""
    book, own = words_at(h[BOOK]), words_at(address_of_state(h, state))
    start_trial(h)
    snapshots.read_snapshot(h, book[BYTES] + 8 * own[FIRST_WORD])
    h[DEPTH] = words_at(book[pauses.STACK])[pauses.CALL_DEPTH]
    book[pauses.IS_RESUMING], book[pauses.TURNS] = own[SORT] != pauses.START, 0
    bits = STEP_BITS // max(book[TALLY_COUNT], 1)
    for number in range(pauses.MOST_TALLIES):
        book[pauses.TALLIES + number] = step & (1 << bits) - 1
        step >>= bits


@inline
def step_taken(h: Heap) -> int:
    """Pack what was added to the tallies. Each keeps its top bit clear, to show an overflow."""
    book, step = words_at(h[BOOK]), 0
    bits = STEP_BITS // max(book[TALLY_COUNT], 1)
    for number in range(book[TALLY_COUNT]):
        if book[pauses.TALLIES + number] >> bits - 1:
            book[VERDICT] = BAD_TALLY
        step |= book[pauses.TALLIES + number] << bits * number
    return step


@inline
def add_edge(h: Heap, first: int, source: int, weight: float, is_choice: bool) -> None:
    """Note where a step has led. Outcomes that lead to the same place share an edge."""
    book, status = words_at(h[BOOK]), words_at(h[BOOK])[pauses.STATUS]
    reason = status & REASON_MASK
    require(reason != STOPPED, STOPPED)
    if reason != PAUSED:
        start_trial(h)
        pauses.open_stack(h, -status, 0, NONE_WORD)
    step, target = step_taken(h) if reason == PAUSED else 0, state_of_pause(h)
    own, number = words_at(address_of_state(h, target)), book[EDGES + USED]
    if (first <= own[LAST_EDGE]) & (own[LAST_EDGE] < number) & (not is_choice):
        edge = words_at(address_of_edge(h, own[LAST_EDGE]))
        if (edge[TARGET] == target) & (edge[STEP] == step):
            edge[CHANCE] = bits_of(float_of(edge[CHANCE]) + weight)
            return
    edge = words_at(address_of_edge(h, number))
    edge[SOURCE], edge[TARGET], edge[CHANCE], edge[STEP] = source, target, bits_of(weight), step
    own[LAST_EDGE], book[EDGES + USED] = number, number + 1


@inline
def has_room(h: Heap) -> bool:
    book = words_at(h[BOOK])
    if book[BYTES + ROOM] - book[BYTES + USED] <= MOST_BYTES // 8 + 4:
        book[VERDICT] = BYTES
    if book[STATES + USED] == book[STATES + ROOM]:
        book[VERDICT] = STATES
    if book[EDGES + USED] == book[EDGES + ROOM]:
        book[VERDICT] = EDGES
    if h[KEPT] > h[LAST] >> 1:
        book[VERDICT] = TOO_MUCH_TEXT
    return book[VERDICT] == DONE


@inline
def pass_mass_on(h: Heap, state: int, first: int, total: float) -> None:
    """Turn the weights into chances, and queue the states that are likely enough.

    A mass is only an estimate, as what reaches a state after it was expanded is left out.
    """
    book, mass = words_at(h[BOOK]), float_of(words_at(address_of_state(h, state))[MASS])
    for number in range(first, book[EDGES + USED]):
        edge = words_at(address_of_edge(h, number))
        own, chance = words_at(address_of_state(h, edge[TARGET])), float_of(edge[CHANCE]) / total
        edge[CHANCE], own[MASS] = bits_of(chance), bits_of(float_of(own[MASS]) + mass * chance)
        is_open = (own[STAGE] == FOUND) & (own[SORT] >= 0) & (own[SORT] != pauses.END)
        if is_open and float_of(own[MASS]) >= float_of(book[THRESHOLD]):
            words_at(book[QUEUE])[book[QUEUE + USED]], own[STAGE] = edge[TARGET], QUEUED
            book[QUEUE + USED] += 1


@routine
def expand(h: Heap, state: int) -> None:
    """Try each outcome of a state, or none if a verdict comes between."""
    book, own = words_at(h[BOOK]), words_at(address_of_state(h, state))
    first, stack, is_choice = (
        book[EDGES + USED],
        words_at(book[pauses.STACK]),
        own[SORT] == pauses.CHOICE,
    )
    outcome, count, total = 0, 1, 0.0
    while outcome < count and has_room(h):
        poll(h)
        restore(h, state, 0)
        count, weights = stack[pauses.COUNT], stack[pauses.WEIGHTS]
        weight = 1.0 if weights == NONE_WORD else as_float(h, item(h, weights, outcome))
        if weight > 0:
            book[pauses.OUTCOME] = outcome
            attempt_step(h)
            add_edge(h, first, state, weight, is_choice)
        outcome, total = outcome + 1, total + weight
    if book[VERDICT] == DONE:
        own[STAGE] = EXPANDED
        pass_mass_on(h, state, first, 1.0 if is_choice else total)
    else:
        book[EDGES + USED] = first


@routine
def explore(h: Heap) -> None:
    """Expand the queue's states in turn, as far as the quota goes."""
    book = words_at(h[BOOK])
    if not book[STATES + USED]:
        pauses.open_stack(h, pauses.START, 1, NONE_WORD)
        state_of_pause(h)
        own = words_at(address_of_state(h, 0))
        own[MASS], own[STAGE] = bits_of(1.0), QUEUED
        words_at(book[QUEUE])[0], book[QUEUE + USED] = 0, 1
    while (book[NEXT] < book[QUEUE + USED]) & (book[QUOTA] > 0) & (book[VERDICT] == DONE):
        state = words_at(book[QUEUE])[book[NEXT]]
        expand(h, state)
        book[NEXT] += book[VERDICT] == DONE
        book[QUOTA] -= REST_COST if words_at(address_of_state(h, state))[SORT] == pauses.REST else 1


@routine
def finish(h: Heap) -> None:
    """Give the row of an end. ASKED has its state, its tallies, and room for its status."""
    book = words_at(h[BOOK])
    asked = words_at(book[ASKED] + 24 * h[TRIAL])
    restore(h, asked[0], asked[1])
    book[pauses.IS_FINISHING], book[pauses.STATUS] = True, 0
    status = attempt_step(h)
    book[pauses.IS_FINISHING], asked[2] = False, book[pauses.STATUS]
    require(status == 0, status)


@routine
def describe(h: Heap) -> None:
    """Replace the number of a state at ASKED by its height, and a hash of each of its parts."""
    book, address = words_at(h[BOOK]), spare_bytes(h)
    asked = words_at(book[ASKED] + 8 * DESCRIBED * h[TRIAL])
    restore(h, asked[0], 0)
    asked[0], h[DEPTH] = min(book[pauses.HEIGHT], DESCRIBED // 2 - 1), 0
    for index in range(asked[0]):  # from the top
        word = words_at(book[pauses.STACK])[book[pauses.HEIGHT] - 1 - index]
        snapshots.open_snapshot(h, address)
        snapshots.put_word(h, word)
        code = hash_of_words(address, snapshots.close_snapshot(h, address))
        asked[1 + index] = word if is_small(word) else code
    number, at = snapshots.next_changed(h, 0), DESCRIBED // 2
    while (number >= 0) & (at < DESCRIBED):
        snapshots.open_snapshot(h, address)
        snapshots.put_contents(h, snapshots.changeable(h, number, 0))
        asked[at] = snapshots.changeable(h, number, 0)
        asked[at + 1] = hash_of_words(address, snapshots.close_snapshot(h, address))
        number, at = snapshots.next_changed(h, number + 1), at + 2


@routine
def do_job(h: Heap) -> None:
    job = words_at(h[BOOK])[JOB]
    if job == EXPLORE:
        explore(h)
    elif job == REINDEX:
        reindex(h)
    elif job == FINISH:
        finish(h)
    else:
        describe(h)
