"""Choosing a move. Every bot breaks ties uniformly at random."""

from typing import Any

from playout.kernels.jit import Word, inline, routine
from playout.kernels.memory import scratch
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
from playout.kernels.reversi.endgame import BEYOND, solve_within
from playout.kernels.reversi.evaluation import (
    ANY,
    FLIPS,
    INFINITY,
    MOST_FLIPS,
    STRONG,
    gain,
    opening_score,
)
from playout.kernels.reversi.ordering import take_best
from playout.kernels.reversi.search import search
from playout.kernels.streams import Stream, below, draw

PERFECT_EMPTIES = 12  # from here on `strong` plays perfectly


@inline
def any_of(squares: Word, stream: Stream) -> tuple[int, Stream]:
    bits, stream = draw(stream)
    for _ in range(below(bits, count(squares))):
        squares &= squares - ONE
    return lowest(squares), stream


@inline
def _favourites(bot: Any, own: Word, other: Word, moves: Word) -> Word:
    """The moves that a bot without search likes best."""
    for rank in range(2):
        if moves & bot.wanted[rank]:
            return moves & bot.wanted[rank]
    if bot.kind == ANY:
        return moves
    best, favourites = -64, NONE
    while moves:
        square = lowest(moves)
        moves &= moves - ONE
        merit = count(flips(own, other, square)) * (1 if bot.kind == MOST_FLIPS else -1)
        favourites = favourites if merit <= best else NONE
        favourites |= disc(square) if merit >= best else NONE
        best = max(best, merit)
    return favourites


@routine
def move_value(
    bot: Any, solver: Any, own: Word, other: Word, square: int, depth: int, floor: int, ceiling: int
) -> int:
    """A root move's value if it lies between floor and ceiling, else a bound on that side."""
    if bot.kind == FLIPS and disc(square) & CORNERS:
        return INFINITY
    flipped = flips(own, other, square)
    mover, waiter = after(own, other, square, flipped)
    if bot.kind == STRONG and depth == bot.depth and count(~(own | other)) <= PERFECT_EMPTIES:
        if not bot.no_move:
            return -solve_within(solver, mover, waiter, max(-ceiling, -BEYOND), min(-floor, BEYOND))
        depth = PERFECT_EMPTIES  # without passes, that reaches the end
    onward = -opening_score(bot, own, other) - gain(bot, square, flipped)
    replies = legal_moves(mover, waiter)
    return -search(bot, mover, waiter, replies, depth - 1, -ceiling, -floor, onward)


@routine
def _first_best(bot: Any, solver: Any, own: Word, other: Word, order: Any, listed: int) -> int:
    """The first move in `order` with the best value, whichever order they are searched in."""
    lowest_value, highest_value = -INFINITY - 1, INFINITY + 1
    entries = scratch(MAX_MOVES)
    for place in range(listed):
        promise = 0
        if bot.depth > 2:
            preview = max(bot.depth - 3, 1)
            promise = move_value(
                bot, solver, own, other, order[place], preview, lowest_value, highest_value
            )
        entries[place] = max(min(promise, 1 << 50), -1 << 50) << 6 | (63 - place)
    best, chosen = lowest_value, listed
    for index in range(listed):
        place = 63 - take_best(entries, index, listed)
        floor = best - 1 if index and place < chosen else best  # an earlier move wins a tie
        value = move_value(bot, solver, own, other, order[place], bot.depth, floor, highest_value)
        if value > floor:
            best, chosen = value, place
    return int(order[min(chosen, listed - 1)])


@inline
def choose(
    bot: Any, solver: Any, own: Word, other: Word, moves: Word, stream: Stream
) -> tuple[int, Stream]:
    """A searcher shuffles its moves and plays the first best one, so tuning cannot change it."""
    if bot.kind < FLIPS:
        return any_of(_favourites(bot, own, other, moves), stream)
    order = scratch(MAX_MOVES)
    listed = count(moves)
    for place in range(listed):
        bits, stream = draw(stream)
        swap = below(bits, place + 1)
        order[place] = order[swap]
        order[swap] = lowest(moves)
        moves &= moves - ONE
    if listed == 1:
        return order[0], stream
    return _first_best(bot, solver, own, other, order, listed), stream
