"""Solitaire Pig as a state table: the fast path, with the same rows as `pig.play`.

Rules and bot together are a Markov chain whose states are the moments before a roll. Walking it
takes one lookup for several dice and no branch, and a finished game simply stays in its state.
"""

from typing import Any

import numpy as np

from playout.kernels.jit import Ints2, Packed1, Word, kernel
from playout.kernels.lanes import (
    WIDTH,
    any_lane,
    gather,
    lane_numbers,
    multiply_wide,
    spread,
    store,
)
from playout.kernels.pig.game import UNLIMITED, Dice, Policy, goes
from playout.kernels.streams import draw, open_streams

# An entry is `next state << 8 | turns ended << 4 | rolls`. A draw has at most 12 dice, so its
# counts can be summed without unpacking. State 0 is the finished game and state 1 the start.
STATE_SHIFT = 8
_TURN, _ROLL = 1 << 4, 1
_MAX_ENTRIES = 1 << 22
_CACHE_ENTRIES = 1 << 17  # a table of several dice a step pays while it fits the L2 cache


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


@kernel
def walk(seed: Word, first: int, out: Ints2, table: Packed1, width: int, steps: int) -> None:
    """Fill `out` with turns and rolls, taking `steps` steps of `width` outcomes from each draw.

    The rows of `out` must be a multiple of WIDTH long.
    """
    rows = out.shape[1]
    for row in range(0, rows, WIDTH):
        trials = lane_numbers(WIDTH) + (first + row)
        stream = open_streams(seed, trials, 0)
        state = spread(width, trials)
        turns = rolls = spread(0, trials)
        while any_lane(state != 0):
            digits, stream = draw(stream)
            counts = spread(0, trials)
            for _ in range(steps):
                throw, digits = multiply_wide(digits, np.uint32(width))
                entry = gather(table, state + throw)
                state, counts = entry >> STATE_SHIFT, counts + entry
            turns, rolls = turns + ((counts >> 4) & 15), rolls + (counts & 15)
        store(out, row, turns)
        store(out, rows + row, rolls)
