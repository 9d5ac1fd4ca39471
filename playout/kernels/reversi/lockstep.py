"""Games between bots without search, one in each vector lane: the same rows as `game.play`.

All lanes are at the same ply. A finished game has no moves, so it changes nothing while it waits.
"""

from typing import Any

import numpy as np

from playout.kernels.jit import Ints2, Word, inline, kernel
from playout.kernels.lanes import (
    WIDTH,
    Lanes,
    any_lane,
    lane_numbers,
    ones,
    spread,
    store,
    view,
    where,
)
from playout.kernels.reversi.board import BLACK_START, NONE, ONE, STEPS, WALKABLE, WHITE_START, runs
from playout.kernels.reversi.evaluation import ANY, FEWEST_FLIPS, Bots
from playout.kernels.reversi.game import LONGEST_GAME, OPENINGS, TIE_BREAKS, MatchRules, hashed
from playout.kernels.streams import below, draw, open_streams


@inline
def _legal_moves(own: Lanes, other: Lanes) -> Lanes:
    reached = spread(NONE, own)
    for line in range(4):
        up, down = runs(own, other & WALKABLE[line], STEPS[line])
        reached |= (up << STEPS[line]) | (down >> STEPS[line])
    return reached & ~(own | other)


@inline
def _flips(own: Lanes, other: Lanes, move: Lanes) -> Lanes:
    flipped = spread(NONE, own)
    for line in range(4):
        up, down = runs(move, other & WALKABLE[line], STEPS[line])
        flipped = where((up << STEPS[line]) & own != 0, flipped | up, flipped)
        flipped = where((down >> STEPS[line]) & own != 0, flipped | down, flipped)
    return flipped


@inline
def _favourites(bot: Any, own: Lanes, other: Lanes, moves: Lanes) -> Lanes:
    """The moves that the bot likes best."""
    favourites = spread(NONE, own)
    for rank in range(2):
        favourites = where(favourites == 0, moves & bot.wanted[rank], favourites)
    moves = where(favourites == 0, moves, 0)
    if bot.kind == ANY:
        return favourites | moves
    best = spread(NONE, own)
    while any_lane(moves != 0):
        move = moves & (0 - moves)
        moves ^= move
        flipped = ones(_flips(own, other, move))
        merit = where(move == 0, 0, 64 - flipped if bot.kind == FEWEST_FLIPS else flipped)
        favourites = where(merit > best, move, where(merit == best, favourites | move, favourites))
        best = where(merit > best, merit, best)
    return favourites


@inline
def _any_of(squares: Lanes, bits: Lanes) -> Lanes:
    """One of the squares at random, as a bit. A binary search passes over that many lower ones."""
    rank, square = view(below(bits, ones(squares)), np.uint64), spread(NONE, squares)
    for half in (32, 16, 8, 4, 2, 1):
        lower = ones((squares >> square) & ((1 << half) - 1))
        higher = rank >= lower
        rank, square = where(higher, rank - lower, rank), where(higher, square + half, square)
    return squares & (ONE << square)


@kernel
def play(seed: Word, first: int, out: Ints2, bots: Bots, match: MatchRules) -> None:
    """Fill `out` as `game.play` does with no book. Its rows must be a multiple of WIDTH long."""
    rows = out.shape[1]
    for row in range(0, rows, WIDTH):
        trials = lane_numbers(WIDTH) + (first + row)
        stream = open_streams(seed, trials >> (match.games_per_opening - 1), OPENINGS)
        own, other = spread(BLACK_START, trials), spread(WHITE_START, trials)
        mine = ((match.starts >> (trials & 1)) & 1) == 1  # whether the player is to move
        digest = spread(NONE, trials)
        for ply in range(LONGEST_GAME):
            if ply == match.random_plies:
                stream = open_streams(seed, trials, TIE_BREAKS)
            moves = _legal_moves(own, other)
            if any_lane(moves == 0) and not bots[0].no_move:
                passes = moves == 0
                own, other = where(passes, other, own), where(passes, own, other)
                moves, mine = _legal_moves(own, other), mine ^ passes
            if ply >= match.random_plies:
                liked = spread(NONE, trials)
                for seat in range(2):
                    offered = where(mine ^ (seat == 1), moves, 0)
                    liked |= _favourites(bots[seat], own, other, offered)
                moves = liked
            bits, stream = draw(stream)
            move = _any_of(moves, bits)
            flipped, moved = _flips(own, other, move), move != 0
            own, other = (
                where(moved, other ^ flipped, own),
                where(moved, own | flipped | move, other),
            )
            digest, mine = where(moved, hashed(digest, own), digest), mine ^ moved
        store(out, row, ones(where(mine, own, other)))
        store(out, rows + row, ones(where(mine, other, own)))
        store(out, 2 * rows + row, digest >> 1)
