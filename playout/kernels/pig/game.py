"""Pig played die by die, several trials at a time in vector lanes.

One draw holds several dice: read as a fraction, they are its leading digits in base `sides`.
A trial uses its dice in order and skips none, so all bots meet the same ones.
"""

from typing import NamedTuple

import numpy as np

from playout.kernels.jit import Bytes1, Bytes3, Ints2, Word, inline, kernel
from playout.kernels.lanes import (
    WIDTH,
    Lanes,
    any_lane,
    gather,
    lane_numbers,
    multiply_wide,
    spread,
    store,
    view,
    where,
)
from playout.kernels.streams import draw, open_streams

UNLIMITED = 2**62


class Dice(NamedTuple):
    sides: int
    per_draw: int


class Policy(NamedTuple):
    """A bot as a table. An axis that the bot ignores has length one."""

    go: Bytes3  # [points, opponent, pot]
    max_rolls: int  # stays after this many, whatever the table says


class Seat(NamedTuple):
    """Where a policy stands in the flat table that `play` reads."""

    offset: int
    row_stride: int
    column_stride: int
    max_rolls: int


class GameRules(NamedTuple):
    goal: int
    max_turns: int
    duel: bool
    starts: int  # bits 0 and 1: whether the player starts the even and the odd trials
    may_pass: bool  # whether a bot ever stays on an empty pot


def dice_of(sides: int) -> Dice:
    """Take up to 12 dice from a draw, as long as their joint bias stays under 2^-32."""
    return Dice(sides, max(count for count in range(1, 13) if sides**count < 2**32))


@inline
def goes(policy: Policy, points: int, opponent: int, pot: int, rolls: int) -> bool:
    rows, columns, _ = policy.go.shape
    listed = policy.go[min(points, rows - 1), min(opponent, columns - 1), pot]
    return bool(listed != 0 and rolls < policy.max_rolls)


@inline
def _turn_start(seat: Seat, points: Lanes, opponent: Lanes) -> Lanes:
    # The masks change nothing, but allow a 32-bit multiply, which is three times as quick.
    rows = (points & 0xFFFFFFFF) * np.uint32(seat.row_stride)
    return rows + (opponent & 0xFFFFFFFF) * np.uint32(seat.column_stride) + seat.offset


@kernel
def play(
    seed: Word,
    first: int,
    out: Ints2,
    dice: Dice,
    game: GameRules,
    go: Bytes1,
    player: Seat,
    opponent: Seat,
) -> None:
    """Fill `out` with the player's points, then turns, rolls and busts of both sides.

    The rows of `out` must be a multiple of WIDTH long.
    """
    rows = out.shape[1]
    for row in range(0, rows, WIDTH):
        trials = lane_numbers(WIDTH) + (first + row)
        stream = open_streams(seed, trials, 0)
        digits, dice_left = stream[0], 0
        own = other = pot = streak = turns = rolls = busts = spread(0, trials)
        mine = ((game.starts >> (trials & 1)) & 1) == 1
        playing = spread(True, trials)
        place = where(mine, player.offset, opponent.offset)
        bust = ~playing
        settled = not game.may_pass
        while any_lane(playing):
            if settled:  # every lane wants to roll
                if dice_left == 0:
                    digits, stream = draw(stream)
                    dice_left = dice.per_draw
                dice_left -= 1
                above_one, digits = multiply_wide(digits, np.uint32(dice.sides))
                face = view(above_one, np.int64) + 1
                bust = playing & (face == 1)
                pot = where(playing & ~bust, pot + face, 0)
                streak, rolls, busts = streak + 1, rolls + playing, busts + bust
            tired = streak >= where(mine, player.max_rolls, opponent.max_rolls)
            ends = playing & (bust | tired | (gather(go, place + pot) == 0))
            own, other = where(ends & mine, own + pot, own), where(ends & ~mine, other + pot, other)
            pot, streak, turns = where(ends, 0, pot), where(ends, 0, streak), turns + ends
            playing &= (own < game.goal) & (other < game.goal) & (turns < game.max_turns)
            mine ^= ends & game.duel
            place = where(mine, _turn_start(player, own, other), _turn_start(opponent, other, own))
            place, bust = where(playing, place, 0), bust & False
            settled = not (game.may_pass and any_lane(ends))
        store(out, row, own)
        store(out, rows + row, turns)
        store(out, 2 * rows + row, rolls)
        store(out, 3 * rows + row, busts)
