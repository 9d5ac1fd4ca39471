"""Perfect play: the exact final margin, by principal variation search.

With many empty squares it tries first the moves that leave the fewest replies and remembers
bounds in a transposition table. With few, where a node must be cheap, it tries lone squares first.
A node is a position that the search enters.
"""

from typing import Annotated, Any

import numba
import numpy as np

from playout.kernels.jit import Word, inline, kernel, recursive
from playout.kernels.memory import flag_is_set, scratch
from playout.kernels.reversi.board import (
    CORNERS,
    MAX_MOVES,
    NONE,
    ONE,
    after,
    count,
    disc,
    flips,
    last_flips,
    legal_moves,
    lowest,
    margin,
    neighbours,
)
from playout.kernels.reversi.ordering import freedom, take_best

PASS = 64
BEYOND = 65  # more than any margin
_TABLE_BITS = 15
_FEW_EMPTIES = 7
_X_SQUARES = np.uint64(0x0042000000004200)

SOLVER = np.dtype(
    [
        ("nodes", np.int64),
        ("stop", np.int64),  # the address of a flag that abandons the search
        ("boards", np.uint64, (1 << _TABLE_BITS, 2)),
        ("known", np.int8, (1 << _TABLE_BITS, 4)),  # lower bound, upper bound, best move
    ],
    align=True,
)
Solvers = Annotated[Any, numba.from_dtype(SOLVER)[::1]]


@inline
def _last_square(solver: Any, own: Word, other: Word, square: int) -> int:
    solver.nodes += 1
    lead = 2 * count(own) - 63
    gained = last_flips(own, square)
    if gained:
        return lead + 2 * gained + 1
    lost = last_flips(other, square)
    return lead - 2 * lost - 1 if lost or lead < 0 else lead + 1


@inline
def _either_square(solver: Any, own: Word, other: Word, beta: int) -> int:
    """The best of the last two squares, or -BEYOND if the mover can play neither."""
    empty = ~(own | other)
    first, second = lowest(empty), lowest(empty & (empty - ONE))
    best = -BEYOND
    for square, flipped, last in (
        (first, flips(own, other, first), second),
        (second, flips(own, other, second), first),
    ):
        if flipped:
            mover, waiter = after(own, other, square, flipped)
            best = max(best, -_last_square(solver, mover, waiter, last))
            if best >= beta:
                break
    return best


@inline
def _last_two(solver: Any, own: Word, other: Word, alpha: int, beta: int) -> int:
    solver.nodes += 1
    best = _either_square(solver, own, other, beta)
    if best > -BEYOND:
        return best
    solver.nodes += 1
    best = _either_square(solver, other, own, -alpha)
    return -best if best > -BEYOND else margin(own, other)


@recursive
def _solve_few(solver: Any, own: Word, other: Word, alpha: int, beta: int) -> int:
    solver.nodes += 1
    moves = legal_moves(own, other)
    if moves == NONE:
        if legal_moves(other, own):
            return -_solve_few(solver, other, own, -beta, -alpha)
        return margin(own, other)
    empty, best = ~(own | other), -BEYOND
    holes = ~neighbours(empty)  # a move there opens no square beside it
    while moves and best < beta:
        square = lowest(moves & holes if moves & holes else moves)
        moves ^= disc(square)
        mover, waiter = after(own, other, square, flips(own, other, square))
        if count(empty) == 3:
            best = max(best, -_last_two(solver, mover, waiter, -beta, -max(alpha, best)))
        else:
            best = max(best, -_solve_few(solver, mover, waiter, -beta, -max(alpha, best)))
    return best


@inline
def _slot(own: Word, other: Word) -> Word:
    mixed = own * np.uint64(0x9E3779B97F4A7C15) + other * np.uint64(0xC2B2AE3D27D4EB4F)
    return mixed >> np.uint64(64 - _TABLE_BITS)


@inline
def _list_moves(entries: Any, own: Word, other: Word, moves: Word, hint: int) -> int:
    listed = 0
    while moves:
        square = lowest(moves)
        moves &= moves - ONE
        mover, waiter = after(own, other, square, flips(own, other, square))
        exposed = count(neighbours(waiter) & ~(mover | waiter))
        place = disc(square)
        priority = -8 * freedom(mover, waiter) - 2 * exposed
        priority += 8 * count(place & CORNERS) - 4 * count(place & _X_SQUARES)
        entries[listed] = (priority + 1024 * (square == hint)) << 6 | square
        listed += 1
    return listed


@recursive
def solve_within(solver: Any, own: Word, other: Word, alpha: int, beta: int) -> int:
    """The final margin if it lies between alpha and beta, else a bound on that side."""
    empties = count(~(own | other))
    if empties <= _FEW_EMPTIES:
        return _solve_few(solver, own, other, alpha, beta)
    solver.nodes += 1
    moves = legal_moves(own, other)
    if moves == NONE:
        if legal_moves(other, own):
            return -solve_within(solver, other, own, -beta, -alpha)
        return margin(own, other)

    slot = _slot(own, other)
    lower, upper, choice = -BEYOND, BEYOND, PASS
    if solver.boards[slot, 0] == own and solver.boards[slot, 1] == other:
        lower, upper, choice = solver.known[slot, 0], solver.known[slot, 1], solver.known[slot, 2]
        if lower >= beta or lower == upper:
            return lower
        if upper <= alpha:
            return upper

    entries = scratch(MAX_MOVES)
    listed = _list_moves(entries, own, other, moves, choice)
    best = -BEYOND
    for index in range(listed):
        square = take_best(entries, index, listed)
        mover, waiter = after(own, other, square, flips(own, other, square))
        floor = max(alpha, best)
        ceiling = beta if index == 0 else floor + 1
        value = -solve_within(solver, mover, waiter, -ceiling, -floor)
        if ceiling <= value < beta:
            value = -solve_within(solver, mover, waiter, -beta, 1 - value)
        if flag_is_set(solver.stop):
            return 0
        if value > best:
            best, choice = value, square
            if best >= beta:
                break

    solver.boards[slot, 0], solver.boards[slot, 1] = own, other
    solver.known[slot, 0] = best if best > alpha else lower
    solver.known[slot, 1] = best if best < beta else upper
    solver.known[slot, 2] = choice
    return best


@kernel
def solve(solvers: Solvers, own: Word, other: Word) -> tuple[int, int]:
    """The final margin under perfect play, and a move that achieves it (or PASS)."""
    solver = solvers[0]
    # Close in on the margin with null windows, which the table makes cheap to repeat: MTD(f).
    lower, upper, score = -64, 64, 0
    while lower < upper:
        beta = max(score, lower + 1)
        score = solve_within(solver, own, other, beta - 1, beta)
        lower, upper = (score, upper) if score >= beta else (lower, score)
        if flag_is_set(solver.stop):
            return 0, PASS
    entries = scratch(MAX_MOVES)
    slot = _slot(own, other)
    listed = _list_moves(entries, own, other, legal_moves(own, other), solver.known[slot, 2])
    for index in range(listed):
        square = take_best(entries, index, listed)
        mover, waiter = after(own, other, square, flips(own, other, square))
        if -solve_within(solver, mover, waiter, -lower, 1 - lower) >= lower:
            return lower, square
    return lower, PASS
