"""Move lists for the searches. An entry is `priority << 6 | square`, so the greatest goes first."""

from typing import Any

from playout.kernels.jit import Word, inline
from playout.kernels.reversi.board import CORNERS, count, legal_moves


@inline
def take_best(entries: Any, start: int, end: int) -> int:
    """Move the best remaining entry to `start` and return its square.

    Most lists are cut off after a move or two, so sorting them whole would be wasted.
    """
    best = entries[start]
    for index in range(start + 1, end):
        entry = entries[index]
        entries[index] = min(entry, best)
        best = max(entry, best)
    entries[start] = best
    return int(best & 63)


@inline
def freedom(own: Word, other: Word) -> int:
    """The mover's number of moves, with corners counted twice."""
    moves = legal_moves(own, other)
    return count(moves) + count(moves & CORNERS)
