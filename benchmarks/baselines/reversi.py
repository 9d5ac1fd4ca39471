"""Reversi by other engines, driven from Python. Games return the share that Black won."""

import random
from typing import Any

import pyspiel
import rust_reversi


def _searcher(evaluator: Any, plies: int) -> Any:
    return rust_reversi.AlphaBetaSearch(evaluator, plies - 1, 1 << 20)


def rust_value(own: int, other: int, evaluator: Any, plies: int) -> float:
    """What the searcher of `rust` makes of a position, for the side to move."""
    line = "".join("X" if own >> s & 1 else "O" if other >> s & 1 else "-" for s in range(64))
    board = rust_reversi.Board()
    board.set_board_str(line, rust_reversi.Turn.BLACK)
    return _searcher(evaluator, plies).get_search_score(board)


def rust(games: int, evaluator: Any = None, plies: int = 0) -> float:
    """Random games or, with an evaluator, self-play after 8 random plies."""
    search = evaluator and _searcher(evaluator, plies)
    wins = 0
    for _ in range(games):
        board, ply = rust_reversi.Board(), 0
        while not board.is_game_over():
            if board.is_pass():
                board.do_pass()
            else:
                board.do_move(
                    search.get_move(board) if search and ply >= 8 else board.get_random_move()
                )
                ply += 1
        wins += board.is_black_win()
    return wins / games


def open_spiel(games: int) -> float:
    othello, wins = pyspiel.load_game("othello"), 0
    for _ in range(games):
        state = othello.new_initial_state()
        while not state.is_terminal():
            state.apply_action(random.choice(state.legal_actions()))
        wins += state.returns()[0] > 0
    return wins / games
