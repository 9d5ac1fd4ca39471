"""Solitaire Pig as a state table: the fast path, with the same rows as `pig.play`.

Rules and bot together are a Markov chain whose states are the moments before a roll. Walking it
takes one lookup for several dice and no branch. A finished game stays in its state to the end of
the draw, and then gives its lane up.
"""

from typing import Any

import numpy as np

from playout.kernels.compaction import store_chosen
from playout.kernels.jit import Ints2, Packed1, Word, inline, kernel
from playout.kernels.lanes import (
    WIDTH,
    Lanes,
    gather,
    lane_numbers,
    load,
    multiply_wide,
    spread,
    store,
    view,
)
from playout.kernels.memory import scratch
from playout.kernels.pig.game import UNLIMITED, Dice, Policy, goes
from playout.kernels.streams import draw, load_stream, open_consecutive

# An entry is `next state << 8 | turns ended << 4 | rolls`. A draw has at most 12 dice, so its
# counts can be summed without unpacking. State 0 is the finished game and state 1 the start.
STATE_SHIFT = 8
_TURN, _ROLL = 1 << 4, 1
_MAX_ENTRIES = 1 << 22
_CACHE_ENTRIES = 1 << 17  # a table of several dice a step pays while it fits the L2 cache

# The games of a batch stand side by side in the rows of a work area that fits the L1 cache.
_GAMES = 256
_ROW = _GAMES + WIDTH
_GAME = 4 * _ROW  # after the four rows of the streams: `number in the batch << 32 | state`
_COUNTS = 5 * _ROW  # `turns << 32 | rolls`. Games that would come near 2^32 rolls are refused.
_DICE = 6 * _ROW  # what is left of the draw
_ENTRY = 7 * _ROW  # the last one looked up, with the counts of this draw
_RESULT = 8 * _ROW  # the counts again, by number in the batch
_WORK = 9 * _ROW
_HALF = 2**32 - 1


@kernel
def _tabulate(policy: Policy, sides: int, goal: int, depth: int) -> Any:
    """Number the reachable states breadth first. `depth` is 1 unless the bot counts rolls."""
    pots = policy.go.shape[2]
    number = np.zeros(goal * pots * depth, np.int32)
    table = np.zeros((min(number.size + 1, _MAX_ENTRIES // sides), sides), np.uint32)
    queue = np.zeros(len(table), np.int64)
    number[0], found, state = 1, 2, 1
    while state < found:
        points, rest = divmod(queue[state], pots * depth)
        pot, rolls = divmod(rest, depth)
        for face in range(1, sides + 1):
            grown = 0 if face == 1 else pot + face
            if face > 1 and goes(policy, points, 0, grown, rolls + 1):
                key, counts = (points * pots + grown) * depth + min(rolls + 1, depth - 1), _ROLL
            else:
                key, counts = (points + grown) * pots * depth, _ROLL + _TURN
            if key < number.size and number[key] == 0:
                if found == len(table):
                    return table[:0]
                number[key], queue[found] = found, key
                found += 1
            target = number[key] if key < number.size else 0
            table[state, face - 1] = target << STATE_SHIFT | counts
        state += 1
    return table[:found]


def single_steps(policy: Policy, sides: int, goal: int) -> Any:
    """The entries by [state, face - 1], or None if there are too many."""
    pots = policy.go.shape[2]
    depth = 1 if policy.max_rolls == UNLIMITED else min(policy.max_rolls, pots)
    if goal * pots * depth > _MAX_ENTRIES:
        return None
    table = _tabulate(policy, sides, goal, depth)
    return table if len(table) else None


def long_steps(single: Any, dice: Dice) -> tuple[Packed1, int, int]:
    """Join several rolls into one step. Returns the arguments of `walk`."""
    fitting = (n for n in (4, 3, 2) if len(single) * dice.sides**n <= _CACHE_ENTRIES)
    joined = next((n for n in fitting if dice.per_draw % n == 0), 1)
    table = single
    for _ in range(joined - 1):
        table = (single[table >> STATE_SHIFT] + (table & 0xFF)[..., None]).reshape(len(single), -1)
    width = table.shape[1]
    with_offsets = ((table >> STATE_SHIFT) * width << STATE_SHIFT) | (table & 0xFF)
    return with_offsets.ravel(), width, dice.per_draw // joined


@inline
def _at(work: Any, row: int, place: int) -> Lanes:
    return load(work, row + place, WIDTH)


@inline
def _start(work: Any, games: int, seed: Word, first: int, state: int) -> None:
    for place in range(0, games, WIDTH):
        numbers = lane_numbers(WIDTH) + place
        store(work, _GAME + place, (numbers << 32) + state)
        store(work, _COUNTS + place, spread(0, numbers))
    open_consecutive(seed, first, games, work, _ROW)


@inline
def _draw_dice(work: Any, playing: int, throws: int) -> None:
    """Give each game a 32-bit fraction that stands for the same one of `throws` as its draw."""
    for place in range(0, playing, WIDTH):
        game = _at(work, _GAME, place)
        digits, _ = draw(load_stream(work, _ROW, place, game))  # it advances once it is kept
        throw, fraction = multiply_wide(digits, np.uint32(throws))[0], digits >> 32
        reached = (fraction * np.uint32(throws)) >> 32  # the throw, or the one before it
        store(work, _DICE + place, fraction + (throw - reached))
        store(work, _ENTRY + place, (game & _HALF) << STATE_SHIFT)


@inline
def _step(work: Any, playing: int, table: Packed1, width: int) -> None:
    """Take one step in every game. No lookup waits for another, so their cache misses overlap."""
    for place in range(0, playing, WIDTH):
        dice = view(_at(work, _DICE, place) & _HALF, np.uint64) * np.uint32(width)
        entry = view(_at(work, _ENTRY, place), np.uint64)
        store(work, _DICE + place, dice)
        after = gather(table, (entry >> STATE_SHIFT) + (dice >> 32))
        store(work, _ENTRY + place, after + (entry & 0xFF))


@inline
def _drop_finished(work: Any, playing: int) -> int:
    """Record every game's counts, move the unfinished games together, and say how many they are."""
    kept = 0
    for place in range(0, playing, WIDTH):
        game, entry = view(_at(work, _GAME, place), np.uint64), _at(work, _ENTRY, place)
        counts = _at(work, _COUNTS, place) + ((entry & 0xF0) << 28) + (entry & 15)
        store(work, _DICE + place, game >> 32)  # these two rows are free until the next draw
        store(work, _ENTRY + place, counts)
        state = view(entry, np.uint64) >> STATE_SHIFT
        goes_on = view(state, np.int64) > 0
        for index, word in enumerate(draw(load_stream(work, _ROW, place, game))[1]):
            store_chosen(work, index * _ROW + kept, goes_on, word)
        store_chosen(work, _GAME + kept, goes_on, (game & ~_HALF) | state)
        kept += store_chosen(work, _COUNTS + kept, goes_on, counts)
    for place in range(playing):
        work[_RESULT + work[_DICE + place]] = work[_ENTRY + place]
    store(work, _GAME + kept, spread(0, lane_numbers(WIDTH)))  # spare lanes count as finished
    return kept


@kernel
def walk(seed: Word, first: int, out: Ints2, table: Packed1, width: int, steps: int) -> None:
    """Fill `out` with turns and rolls, taking `steps` steps of `width` outcomes from each draw.

    The rows of `out` must be a multiple of WIDTH long.
    """
    rows, throws, work = out.shape[1], width**steps, scratch(_WORK)
    for row in range(0, rows, _GAMES):
        playing = games = min(_GAMES, rows - row)
        _start(work, games, seed, first + row, width)
        while playing:
            _draw_dice(work, playing, throws)
            for _ in range(steps):
                _step(work, playing, table, width)
            playing = _drop_finished(work, playing)
        for place in range(0, games, WIDTH):
            counts = view(_at(work, _RESULT, place), np.uint64)
            store(out, row + place, counts >> 32)
            store(out, rows + row + place, counts & _HALF)
