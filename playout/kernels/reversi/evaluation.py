"""How the searchers judge a position. Every value is from the side of the player to move."""

from typing import Annotated, Any

import numba
import numpy as np

from playout.kernels.jit import Word, inline
from playout.kernels.lanes import view
from playout.kernels.memory import call_address
from playout.kernels.reversi.board import (
    CORNERS,
    EDGES,
    NONE,
    ONE,
    count,
    disc,
    legal_moves,
    margin,
    neighbours,
)

# What a bot prefers. The first three look at no reply; the others search.
ANY, MOST_FLIPS, FEWEST_FLIPS, FLIPS, DISCS, WEIGHTS, STRONG, USER = range(8)

# A user's float is ranked by its bits, which all lie under WON.
WON = 0x7FF8 << 48
INFINITY = WON + 1000

BOT = np.dtype(
    [
        ("kind", np.int64),
        ("depth", np.int64),
        ("wanted", np.uint64, (2,)),  # squares that a bot without search takes at once, in order
        ("no_move", np.bool_),  # the game ends when the mover is blocked
        ("stop", np.int64),  # the address of a flag that abandons the search
        ("evaluate", np.int64),  # the address of a user's function, which returns nan to fail
        ("failed_at", np.uint64, (2,)),
        ("killers", np.int64, (64,)),  # the latest best move at each depth
        ("row_weights", np.int64, (8, 256)),  # the weight of each pattern of discs in each row
    ],
    align=True,
)
Bots = Annotated[Any, numba.from_dtype(BOT)[::1]]

_X_SQUARES = np.uint64(0x0042000000004200)
_INNER_FILES = np.uint64(0x7E7E7E7E7E7E7E7E)
_ROW = np.uint64(8)


@inline
def _weigh(bot: Any, discs: Word) -> int:
    total = 0
    for row in range(8):
        total += bot.row_weights[row, (discs >> np.uint64(8 * row)) & np.uint64(255)]
    return total


@inline
def opening_score(bot: Any, own: Word, other: Word) -> int:
    """The running score at the root. `gain` keeps it up to date along a line."""
    if bot.kind == WEIGHTS:
        return _weigh(bot, own) - _weigh(bot, other)
    return count(own) - count(other) if bot.kind == DISCS else 0


@inline
def gain(bot: Any, square: int, flipped: Word) -> int:
    if bot.kind == WEIGHTS:
        return 2 * _weigh(bot, flipped) + int(bot.row_weights[square >> 3, disc(square & 7)])
    return count(flipped) if bot.kind == FLIPS else 2 * count(flipped) + 1


@inline
def _anchored(discs: Word) -> int:
    """Edge discs joined to an own corner. They can never be flipped."""
    stable, grown = NONE, discs & CORNERS
    while grown != stable:
        stable = grown
        along = ((stable << ONE) | (stable >> ONE)) & _INNER_FILES & np.uint64(0xFF000000000000FF)
        down = ((stable << _ROW) | (stable >> _ROW)) & ~_INNER_FILES
        grown = stable | (discs & (along | down))
    return count(stable)


@inline
def _standing(own: Word, other: Word) -> int:
    empty = ~(own | other)
    moves = legal_moves(own, other)
    by_open_corner = own & neighbours(empty & CORNERS)
    return (
        400 * count(moves) // (count(moves) + 8)  # the first few moves matter most
        + 20 * count(moves & CORNERS)
        + 3 * count(neighbours(other) & empty)  # room for later moves
        - 3 * count(neighbours(empty) & own)  # frontier discs
        + 80 * count(own & CORNERS)
        + 14 * _anchored(own)
        + 4 * count(own & EDGES)
        - 55 * count(by_open_corner & _X_SQUARES)
        - 16 * count(by_open_corner & EDGES)
    )


@inline
def _ask_user(bot: Any, own: Word, other: Word) -> int:
    value = call_address(bot.evaluate, own, other)
    if value != value:
        bot.failed_at[0], bot.failed_at[1] = own, other
        return 0
    rank = int(view(abs(value), np.int64))
    return rank if value > 0 else -rank


@inline
def guess(bot: Any, own: Word, other: Word, score: int) -> int:
    """The value of a position, as if the game went on."""
    if bot.kind < STRONG:
        return score
    if bot.kind == STRONG:
        return _standing(own, other) - _standing(other, own)
    return _ask_user(bot, own, other)


@inline
def verdict(bot: Any, own: Word, other: Word, score: int) -> int:
    """The value of a finished game: won or lost, and then by how much."""
    if bot.kind == FLIPS:
        return score
    lead = margin(own, other)
    return lead + (WON if lead > 0 else -WON if lead < 0 else 0)


@inline
def is_over(bot: Any, own: Word, other: Word) -> bool:
    # Nearly always, two unlike discs in a file end at an empty square, so somebody can move.
    above, below = own & (other << _ROW), other & (own << _ROW)
    playable = (below << _ROW) | (above >> (_ROW + _ROW))
    if not bot.no_move:
        playable |= (above << _ROW) | (below >> (_ROW + _ROW))
    if playable & ~(own | other) or legal_moves(own, other):
        return False
    return bool(bot.no_move or legal_moves(other, own) == NONE)


@inline
def leaf(bot: Any, own: Word, other: Word, score: int) -> int:
    if bot.kind != FLIPS and is_over(bot, own, other):
        return verdict(bot, own, other, score)
    return guess(bot, own, other, score)
