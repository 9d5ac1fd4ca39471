"""The alpha-beta core of every searcher. Its values are those of plain minimax.

Move ordering, and the killer moves it remembers, change only how fast a value is found. There is no
transposition table here: below eight plies, one costs more than it saves.
"""

from typing import Any

import numpy as np

from playout.kernels.jit import Word, inline, recursive
from playout.kernels.lanes import view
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
    legal_moves,
    lowest,
)
from playout.kernels.reversi.evaluation import (
    FLIPS,
    INFINITY,
    STRONG,
    gain,
    guess,
    leaf,
    verdict,
)
from playout.kernels.reversi.ordering import take_best


@inline
def abandoned(bot: Any) -> bool:
    return bool(flag_is_set(bot.stop) or (bot.failed_at[0] | bot.failed_at[1]) != NONE)


@inline
def _last_ply(bot: Any, own: Word, other: Word, moves: Word, beta: int, score: int) -> int:
    if bot.kind == FLIPS and moves & CORNERS:
        return INFINITY
    best = -INFINITY
    killer = moves & disc(bot.killers[1])
    square = lowest(killer if killer else moves)
    while moves:
        moves ^= disc(square)
        flipped = flips(own, other, square)
        mover, waiter = after(own, other, square, flipped)
        best = max(best, -leaf(bot, mover, waiter, -score - gain(bot, square, flipped)))
        if best >= beta:
            bot.killers[1] = square
            break
        square = lowest(moves)
    return best


@recursive
def search(
    bot: Any, own: Word, other: Word, moves: Word, depth: int, alpha: int, beta: int, score: int
) -> int:
    """The value over `depth` plies if it lies between alpha and beta, else a bound on that side.

    `moves` are the mover's legal moves and `score` is the running score of `evaluation.gain`.
    """
    if depth == 0:
        return leaf(bot, own, other, score)
    if moves == NONE:
        replies = legal_moves(other, own)
        if bot.no_move or replies == NONE:
            return verdict(bot, own, other, score)
        return -search(bot, other, own, replies, depth - 1, -beta, -alpha, -score)
    if depth == 1:
        return _last_ply(bot, own, other, moves, beta, score)
    if bot.kind == FLIPS and moves & CORNERS:
        return INFINITY
    if abandoned(bot):
        return 0

    best = -INFINITY
    if depth == 2 and moves & disc(bot.killers[2]):  # it often cuts off, and saves what follows
        square = bot.killers[2]
        moves ^= disc(square)
        flipped = flips(own, other, square)
        mover, waiter = after(own, other, square, flipped)
        replies, onward = legal_moves(mover, waiter), -score - gain(bot, square, flipped)
        best = -search(bot, mover, waiter, replies, depth - 1, -beta, -alpha, onward)
        if best >= beta:
            return best

    # Expand all children in one go: with no branch between them, the processor overlaps the work.
    entries, all_flips, all_replies = scratch(MAX_MOVES), scratch(64), scratch(64)
    listed = 0
    while moves:
        square = lowest(moves)
        moves &= moves - ONE
        flipped = flips(own, other, square)
        mover, waiter = after(own, other, square, flipped)
        replies = legal_moves(mover, waiter)
        all_flips[square], all_replies[square] = flipped, replies
        priority = gain(bot, square, flipped)
        if bot.kind == STRONG:
            priority = -guess(bot, mover, waiter, 0)
        priority += 5 * (square == bot.killers[depth]) - 2 * (depth > 2) * count(replies)
        entries[listed] = priority << 6 | square
        listed += 1

    for index in range(listed):
        square = take_best(entries, index, listed)
        flipped, replies = view(all_flips[square], np.uint64), view(all_replies[square], np.uint64)
        mover, waiter = after(own, other, square, flipped)
        onward, floor = -score - gain(bot, square, flipped), max(alpha, best)
        if depth == 2 and replies:
            value = -_last_ply(bot, mover, waiter, replies, -floor, onward)
        else:
            value = -search(bot, mover, waiter, replies, depth - 1, -beta, -floor, onward)
        if value > best:
            best, bot.killers[depth] = value, square
            if best >= beta:
                break
    return best
