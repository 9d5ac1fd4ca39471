"""Duels between bots that hold at a fixed pot: a fast path, with the same rows as `game.play`.

Such a bot needs no lookup, and all that a game remembers fits 16 bits. So a register holds four
times as many games as in the other kernels.
"""

from typing import NamedTuple

import numpy as np

from playout.kernels import lanes
from playout.kernels.jit import Ints2, Word, inline, kernel
from playout.kernels.lanes import (
    Lanes,
    any_lane,
    lane_numbers,
    least,
    multiply_wide,
    resize,
    spread,
    store,
    view,
    where,
)
from playout.kernels.pig.game import UNLIMITED, Dice, Policy
from playout.kernels.streams import draw, open_streams

WIDTH = 2 * lanes.WIDTH


class HoldTable(NamedTuple):
    goal: int
    player_holds: int
    opponent_holds: int
    starts: int  # as in `game.GameRules`


def hold_of(policy: Policy, goal: int) -> int | None:
    """The pot at which a bot stays unless it wins sooner, or None if it plays any other way."""
    hold = int(policy.go[0, 0].argmin())
    if hold == 0 or policy.max_rolls != UNLIMITED or policy.go.shape[1] > 1:
        return None
    points, pot = np.ogrid[:goal, : policy.go.shape[2]]
    return hold if (policy.go[:, 0] == ((pot < hold) & (points + pot < goal))).all() else None


@inline
def _handful(dice: Dice) -> tuple[int, int]:
    """The most dice that fit 16 bits and divide a draw evenly, and how many throws they have."""
    best, count, throws = (1, dice.sides), 1, dice.sides
    while throws < 2**16:
        if dice.per_draw % count == 0:
            best = count, throws
        count, throws = count + 1, throws * dice.sides
    return best


@inline
def _short_fraction(digits: Lanes, throws: int) -> tuple[Lanes, Lanes]:
    """A 16-bit fraction that stands for the same one of `throws` as `digits`, and the rest."""
    throw, rest = multiply_wide(digits, np.uint32(throws))
    fraction = resize(digits >> 48, np.uint16)
    fell_short = multiply_wide(fraction, throws)[0] != resize(throw, np.uint16)
    return fraction + fell_short, rest


@inline
def _swapped(swaps: Lanes, first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    change = where(swaps, first ^ second, 0)
    return first ^ change, second ^ change


@kernel
def duel(seed: Word, first: int, out: Ints2, dice: Dice, table: HoldTable) -> None:
    """Fill `out` with the turns of both sides. Its row must be a multiple of WIDTH long.

    `lacks` and `hold` are the mover's: the points short of the goal, and the pot to stay at.
    """
    handful, throws = _handful(dice)
    for row in range(0, out.shape[1], WIDTH):
        trials = lane_numbers(WIDTH) + (first + row)
        stream, zero = open_streams(seed, trials, 0), spread(np.int16(0), trials)
        hold, other_hold = zero + table.player_holds, zero + table.opponent_holds
        opponent_starts = resize((table.starts >> (trials & 1)) & 1, np.int16) == 0
        hold, other_hold = _swapped(opponent_starts, hold, other_hold)
        lacks = other_lacks = zero + table.goal
        pot, all_turns = zero, spread(0, trials)
        while any_lane(other_lacks > 0):
            digits, stream = draw(stream)
            turns = zero
            for _ in range(dice.per_draw // handful):
                fraction, digits = _short_fraction(digits, throws)
                for _ in range(handful):
                    above_one, fraction = multiply_wide(fraction, dice.sides)
                    bust = above_one == 0
                    pot = where(bust, 0, pot + view(above_one, np.int16) + 1)
                    ends = (other_lacks > 0) & (bust | (pot >= least(hold, lacks)))
                    lacks, other_lacks = _swapped(ends, lacks - where(ends, pot, 0), other_lacks)
                    hold, other_hold = _swapped(ends, hold, other_hold)
                    pot, turns = where(ends, 0, pot), turns + ends
            all_turns += resize(turns, np.int64)
        store(out, row, all_turns)
