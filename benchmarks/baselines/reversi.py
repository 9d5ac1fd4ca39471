"""Reversi by other engines, driven from Python. Games return the share that Black won."""

import ctypes
import random
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyspiel
import rust_reversi


def rust(games: int, evaluator: Any = None, plies: int = 0) -> float:
    """Random games or, with an evaluator, self-play after 8 random plies."""
    search = evaluator and rust_reversi.AlphaBetaSearch(evaluator, plies - 1, 1 << 20)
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


def perft_in_c() -> Callable[[int], int]:
    with tempfile.TemporaryDirectory() as scratch:
        source, library = Path(__file__).with_name("perft.c"), f"{scratch}/perft.so"
        subprocess.run(
            ["cc", "-O3", "-march=native", "-shared", "-fPIC", source, "-o", library], check=True
        )
        function = ctypes.CDLL(library).perft_from_start
    function.restype = ctypes.c_int64
    return function
