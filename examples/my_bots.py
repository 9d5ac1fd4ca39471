"""Bots of your own: plain Python for Pig, and an evaluation for Reversi.

playout exact pig bot=examples/my_bots.py:better,optimal goal=100
playout run reversi player=examples/my_bots.py:corners_first:3 opponent=book -n 1000
"""

import numpy as np


def better(points: int, pot: int, goal: int) -> bool:
    """Plan to finish in equal turns of about 25, less a little, since the last roll overshoots."""
    left = goal - points
    turns = round(left / 27)
    return pot < (left if turns <= 1 else left / turns - 1)


def corners_first(board: np.ndarray) -> int:
    """`board` has 1 for the discs of the player to move, and higher is better for that player."""
    corners = board[0, 0] + board[0, 7] + board[7, 0] + board[7, 7]
    return 25 * corners + board.sum()
