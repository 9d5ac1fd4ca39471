"""Reversi on a plain list of 64 squares: 1 for the mover, -1 for the other side."""

import math

from playout.experiments.reversi.bots import DEFAULT_WEIGHTS

CORNERS = {0, 7, 56, 63}
EDGES = {s for s in range(64) if s % 8 in (0, 7) or s // 8 in (0, 7)}
START = [{28: 1, 35: 1, 27: -1, 36: -1}.get(square, 0) for square in range(64)]
WON = 10**9
_HEADINGS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]


def flipped(board, square):
    found = []
    for across, down in _HEADINGS:
        x, y, run = square % 8 + across, square // 8 + down, []
        while 0 <= x < 8 and 0 <= y < 8 and board[8 * y + x] == -1:
            run.append(8 * y + x)
            x, y = x + across, y + down
        if 0 <= x < 8 and 0 <= y < 8 and board[8 * y + x] == 1:
            found += run
    return found


def moves(board):
    return {s: discs for s in range(64) if not board[s] and (discs := flipped(board, s))}


def passed(board):
    return [-disc for disc in board]


def after(board, square):
    changed = {square, *flipped(board, square)}
    return [-1 if s in changed else -disc for s, disc in enumerate(board)]


def bits(board):
    return tuple(sum(1 << s for s in range(64) if board[s] == side) for side in (1, -1))


def is_over(board, no_move):
    return not moves(board) and (no_move or not moves(passed(board)))


def margin(board):
    lead = sum(board)
    return lead + int(math.copysign(board.count(0), lead)) if lead else 0


def perfect(board, no_move=False):
    if is_over(board, no_move):
        return margin(board)
    return max(
        -perfect(child, no_move)
        for child in [after(board, s) for s in moves(board)] or [passed(board)]
    )


def net_flips(board, square, depth, no_move):
    """A move's value for `minimax`."""
    if square in CORNERS:
        return math.inf
    gain, board, depth, sign = len(flipped(board, square)), after(board, square), depth - 1, -1
    if depth and not moves(board) and not is_over(board, no_move):
        board, depth, sign = passed(board), depth - 1, 1
    replies = [net_flips(board, reply, depth, no_move) for reply in moves(board)] if depth else []
    return gain + sign * max(replies, default=0)


def minimax(board, depth, no_move, evaluate):
    if is_over(board, no_move):
        lead = margin(board)
        return lead + WON * ((lead > 0) - (lead < 0))
    if depth == 0:
        return evaluate(board)
    children = [after(board, square) for square in moves(board)] or [passed(board)]
    return max(-minimax(child, depth - 1, no_move, evaluate) for child in children)


def weights(board):
    return int(DEFAULT_WEIGHTS.ravel() @ board)


def simple_choices(bot, board):
    """The moves among which a bot without search picks."""
    legal = moves(board)
    first = {
        "book": [CORNERS],
        "corner-side": [CORNERS, EDGES],
        "side": [EDGES],
        "corner-worst": [CORNERS],
    }
    for wanted in first.get(bot, []):
        if wanted & legal.keys():
            return sorted(wanted & legal.keys())
    target = (min if "worst" in bot else max)(map(len, legal.values()))
    return [square for square, discs in legal.items() if bot == "random" or len(discs) == target]
