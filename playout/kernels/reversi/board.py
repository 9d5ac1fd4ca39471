"""The rules: legal moves, flips and the final margin. Four directions share one vector."""

from typing import Any

import numpy as np

from playout.kernels.jit import Word, inline, kernel, recursive
from playout.kernels.lanes import (
    Lanes,
    leading_zeros,
    load,
    ones,
    or_lanes,
    trailing_zeros,
    view,
    where,
)

ONE = np.uint64(1)
NONE = np.uint64(0)
BLACK_START = np.uint64(0x0000000810000000)
WHITE_START = np.uint64(0x0000001008000000)
CORNERS = np.uint64(0x8100000000000081)
EDGES = np.uint64(0xFF818181818181FF)
MAX_MOVES = 64

_TOP = np.uint64(1 << 63)
_TOP_BYTE = np.uint64(56)
_FILE_A = np.uint64(0x0101010101010101)
_INNER_FILES = np.uint64(0x7E7E7E7E7E7E7E7E)
STEPS = np.array([1, 8, 7, 9], np.uint64)
# A run that is walked sideways cannot include the a or h file: that stops it wrapping around.
WALKABLE = np.array([_INNER_FILES, 2**64 - 1, _INNER_FILES, _INNER_FILES], np.uint64)


def _ray(square: int, across: int, down: int) -> int:
    places = ((square % 8 + n * across, square // 8 + n * down) for n in range(1, 8))
    return sum(1 << (8 * y + x) for x, y in places if 0 <= x < 8 and 0 <= y < 8)


_HEADINGS = [(1, 0), (0, 1), (-1, 1), (1, 1), (-1, 0), (0, -1), (1, -1), (-1, -1)]
_RAYS = np.array([[_ray(square, *h) for h in _HEADINGS] for square in range(64)], np.uint64)


_DIAGONALS = (_RAYS[:, 2:4] | _RAYS[:, 6:8]).copy()


def _line_flips(place: int, own: int) -> int:
    """In a line of eight that is full but for `place`, the discs up to the nearest own ones."""
    sides = (range(place + 1, 8), range(place - 1, -1, -1))
    return sum(next((n for n, at in enumerate(side) if own >> at & 1), 0) for side in sides)


_LINE_FLIPS = np.array([[_line_flips(p, own) for own in range(256)] for p in range(8)], np.uint8)


@inline
def count(discs: Word) -> int:
    return int(view(ones(discs), np.int64))


@inline
def lowest(discs: Word) -> int:
    return int(view(trailing_zeros(discs), np.int64))


@inline
def disc(square: int) -> Word:
    return ONE << np.uint64(square)


@inline
def runs(starts: Lanes, through: Lanes, step: Lanes) -> tuple[Lanes, Lanes]:
    """Fill from `starts` along `through`, up and down, 1 + 1 + 2 + 2 steps far (Kogge-Stone)."""
    double = step + step
    up, down = through & (starts << step), through & (starts >> step)
    up, down = up | through & (up << step), down | through & (down >> step)
    pairs_up = through & (through << step)
    pairs_down = pairs_up >> step
    for _ in range(2):
        up, down = up | pairs_up & (up << double), down | pairs_down & (down >> double)
    return up, down


@inline
def legal_moves(own: Word, other: Word) -> Word:
    """The empty squares at the end of a run of the other side's discs from one of ours."""
    step = load(STEPS, 0, 4)
    up, down = runs(own, load(WALKABLE, 0, 4) & other, step)
    return or_lanes((up << step) | (down >> step)) & ~(own | other)


@inline
def flips(own: Word, other: Word, square: int) -> Word:
    """On each ray, the other side's discs up to the first other square, if that is ours."""
    rising, falling = load(_RAYS, 8 * square, 4), load(_RAYS, 8 * square + 4, 4)
    stops = rising & ~other
    before = (stops - 1) & ~stops  # the bits under the lowest stop
    up = where(((before + 1) & own) != 0, before & rising, 0)
    stop = (_TOP >> leading_zeros((falling & ~other) | 1)) & falling & own  # the highest stop
    down = ((0 - stop) << 1) & falling  # the bits over it, or none
    return or_lanes(up | down)


@inline
def last_flips(own: Word, square: int) -> int:
    """How many discs a move on the only empty square flips: one lookup for each of its lines."""
    file, rank, place = np.uint64(square & 7), np.uint64(square >> 3), np.uint64(square)
    lines = (
        own >> (rank * np.uint64(8)),
        ((own & _DIAGONALS[place, 0]) * _FILE_A) >> _TOP_BYTE,  # stack all ranks into one
        ((own & _DIAGONALS[place, 1]) * _FILE_A) >> _TOP_BYTE,
    )
    column = (((own >> file) & _FILE_A) * np.uint64(0x0102040810204080)) >> _TOP_BYTE
    total = np.int64(_LINE_FLIPS[rank, column])
    for line in lines:
        total += _LINE_FLIPS[file, line & np.uint64(255)]
    return int(total)


@inline
def after(own: Word, other: Word, square: int, flipped: Word) -> tuple[Word, Word]:
    """The position after a move, seen by the next mover."""
    return other ^ flipped, own | flipped | disc(square)


@inline
def _beside(discs: Word) -> Word:
    east, west = np.uint64(0xFEFEFEFEFEFEFEFE), np.uint64(0x7F7F7F7F7F7F7F7F)
    return ((discs << ONE) & east) | ((discs >> ONE) & west)


@inline
def neighbours(discs: Word) -> Word:
    """The squares next to any of the discs."""
    wide = discs | _beside(discs)
    return _beside(discs) | (wide << np.uint64(8)) | (wide >> np.uint64(8))


@inline
def margin(own: Word, other: Word) -> int:
    """The mover's lead in a finished game. Empty squares go to the winner."""
    mine, theirs = count(own), count(other)
    if mine == theirs:
        return 0
    return 64 - 2 * theirs if mine > theirs else 2 * mine - 64


@recursive
def _perft(own: Word, other: Word, depth: int) -> int:
    moves = legal_moves(own, other)
    if moves == NONE:
        if legal_moves(other, own) == NONE or depth == 1:
            return 1
        return _perft(other, own, depth - 1)
    if depth == 1:
        return count(moves)
    leaves = 0
    while moves:
        square = lowest(moves)
        moves &= moves - ONE
        mover, waiter = after(own, other, square, flips(own, other, square))
        if depth == 2:
            leaves += max(count(legal_moves(mover, waiter)), 1)
        else:
            leaves += _perft(mover, waiter, depth - 1)
    return leaves


@kernel
def perft(own: Word, other: Word, depth: int) -> int:
    """Leaves at `depth` >= 1. A pass is a ply and a finished game is a leaf."""
    return _perft(own, other, depth)


@kernel
def moves_of(own: Word, other: Word) -> Any:
    return legal_moves(own, other)


@kernel
def play_move(own: Word, other: Word, square: int) -> Any:
    return after(own, other, square, flips(own, other, square))
