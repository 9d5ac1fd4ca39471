"""Whole games between two bots."""

from typing import Any, NamedTuple

import numpy as np

from playout.kernels.jit import Bytes2, Ints2, Word, Words1, inline, kernel
from playout.kernels.lanes import Lanes
from playout.kernels.reversi.board import (
    BLACK_START,
    NONE,
    WHITE_START,
    after,
    count,
    flips,
    legal_moves,
)
from playout.kernels.reversi.bots import any_of, choose
from playout.kernels.reversi.endgame import Solvers
from playout.kernels.reversi.evaluation import Bots
from playout.kernels.reversi.search import abandoned
from playout.kernels.streams import draw, open_stream

LONGEST_GAME = 60
END = 255  # fills a transcript after its last move
TIE_BREAKS, OPENINGS, BOOK_ORDER = range(3)  # substreams


class MatchRules(NamedTuple):
    starts: int  # bits 0 and 1: whether the player is black in the even and the odd trials
    games_per_opening: int
    random_plies: int
    last_ply: int  # LONGEST_GAME, or less to ask for a single move


@inline
def hashed(digest: Lanes, discs: Lanes) -> Lanes:
    """Fold one more position into the hash that tells games apart."""
    return (digest ^ (digest >> np.uint64(29)) ^ discs) * np.uint64(0x9E3779B97F4A7C15)


@kernel
def book_keys(seed: Word, keys: Words1) -> None:
    """Random sort keys that give the lines of an opening book their order."""
    for line in range(len(keys)):
        keys[line] = draw(open_stream(seed, line, BOOK_ORDER))[0]


@kernel
def play(
    seed: Word,
    first: int,
    out: Ints2,
    transcripts: Bytes2,
    bots: Bots,
    solvers: Solvers,
    book: Bytes2,
    match: MatchRules,
) -> Any:
    """Fill `out` with player_discs, opponent_discs and a hash of the moves.

    Returns how many games were finished: all, unless a search was abandoned.
    """
    for row in range(out.shape[1]):
        trial = first + row
        opening = trial // match.games_per_opening
        line = opening % len(book)
        tie_breaks = open_stream(seed, trial, TIE_BREAKS)
        opening_moves = open_stream(seed, opening, OPENINGS)
        own, other = BLACK_START, WHITE_START
        seat = 1 - ((match.starts >> (trial & 1)) & 1)  # 0 when the player is to move
        digest = NONE
        for ply in range(match.last_ply):
            moves = legal_moves(own, other)
            if moves == NONE:
                moves = legal_moves(other, own)
                if moves == NONE or bots[0].no_move:
                    break
                own, other, seat = other, own, 1 - seat
            if book[line, ply] != END:
                square = int(np.int64(book[line, ply]))
            elif ply < match.random_plies:
                square, opening_moves = any_of(moves, opening_moves)
            else:
                square, tie_breaks = choose(bots[seat], solvers[0], own, other, moves, tie_breaks)
            own, other = after(own, other, square, flips(own, other, square))
            seat = 1 - seat
            transcripts[row, ply] = square
            digest = hashed(digest, own)
        if abandoned(bots[0]) or abandoned(bots[1]):
            return row
        out[seat, row], out[1 - seat, row] = count(own), count(other)
        out[2, row] = digest >> np.uint64(1)
    return out.shape[1]
