"""Reversi's own tools."""

import os
import re
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from playout.engine.restore import Restored
from playout.errors import InputError
from playout.experiments.reversi import inputs
from playout.experiments.reversi.games import Table, new_solver
from playout.experiments.reversi.position import SQUARES, Position, transcript
from playout.inputs.files import Files
from playout.kernels.reversi import board, endgame, game
from playout.results.run import RunOrPath, open_folder
from playout.results.store.columns import with_parameters
from playout.support import units
from playout.support.compiling import require_jit
from playout.support.hints import CellName, Code, Count, FilePath
from playout.support.signals import interruptibly

__all__ = ["games", "perft", "solve"]

MAX_PERFT_DEPTH = 14
MAX_EMPTIES = 26
MAX_GAMES = 5_000_000
# What is typed in place of a file's name.
_TRANSCRIPT = r"(\d+[.):]\s*)?[a-z]\d([\w\s,-]|(?<=\d)[.):](?=\s*([a-h]\d|pa|--)))*"
_BOARD = r"[-XO*.\s]{20,}[a-z\s]*(;.*)?"


def perft(depth: Count) -> int:
    """The number of move sequences of this length. A pass is a ply and a finished game a leaf.

    Args:
        depth: Plies, up to 14.

    Returns:
        The count, from the start position.

    >>> perft(6)
    8200
    """
    require_jit()
    plies = units.whole("The depth", depth, 0, MAX_PERFT_DEPTH)
    return interruptibly(lambda: board.perft(*Position()[:2], plies)) if plies else 1


def _positions(source: FilePath) -> dict[int, Position]:
    text = os.fspath(source)
    if os.path.isfile(text) or not re.fullmatch(rf"(?i)\s*({_TRANSCRIPT}|{_BOARD})", text):
        return inputs.read_positions(Files().path(text))
    return {1: inputs.parse_position(text.strip())}


def solve(source: FilePath) -> pl.DataFrame:
    """The best move and the mover's final margin, with empty squares going to the winner.

    Args:
        source: A transcript, a position, or a file with one of those on each line.

    Returns:
        A row for each position, with its `move` and `score`, and the `nodes` and `seconds` taken.

    >>> solve("XO-" + "X" * 61 + " X")["move", "score"].row(0)
    ('c1', 64)
    """
    require_jit()
    positions = _positions(source)
    empties = {line: 64 - (p.own | p.other).bit_count() for line, p in positions.items()}
    for line, count in empties.items():
        if count > MAX_EMPTIES and (positions[line].moves() or positions[line].passed().moves()):
            raise InputError(
                f"The position on line {line} has {count} empty squares, and the solver's limit is "
                f"{MAX_EMPTIES}. Play more moves first."
            )
    stop, rows = np.zeros(1, np.uint8), []

    def solve_all() -> None:
        solver, blank = new_solver(stop), new_solver(stop)
        endgame.solve(solver, 2**64 - 1, 0)  # compile before the clock starts
        for line, position in positions.items():
            solver[:] = blank
            began = time.perf_counter()
            score, square = endgame.solve(solver, position.own, position.other)
            seconds, nodes = time.perf_counter() - began, int(solver["nodes"][0])
            blocked = "pass" if position.passed().moves() else None
            move = blocked if square == endgame.PASS else SQUARES[square]
            rows.append((line, position.mover.lower(), empties[line], move, score, nodes, seconds))

    try:
        interruptibly(solve_all)
    finally:
        stop[0] = 1
    names = ["line", "to_move", "empties", "move", "score", "nodes", "seconds"]
    return pl.DataFrame(rows, names, orient="row", schema_overrides={"move": pl.String})


def games(
    run: RunOrPath,
    *,
    cell: CellName | None = None,
    trials: Count | None = None,
    code: Code | None = None,
) -> pl.DataFrame:
    """A run's games as transcripts, by playing them again.

    Args:
        run: A `Run` of `reversi`, or its folder.
        cell: Only this cell: a number, or a dict of parameters.
        trials: Only so many of each cell's first games.
        code: The file of an evaluation function that the run needs, or the function itself.

    Returns:
        A row for each game, with its `transcript` and the discs at its end.

    >>> games(playout.run("reversi", {"player": "random"}, trials=4))["trial"].to_list()
    [0, 1, 2, 3]
    """
    folder = open_folder(run)
    if folder.manifest.experiment != "reversi" or folder.manifest.code:
        raise InputError(f"{folder.path} holds {folder.manifest.experiment}. Name a reversi run.")
    most = MAX_GAMES + 1
    if trials is not None:
        most = units.whole("The number of games", trials, 1, MAX_GAMES)
    numbers = range(len(folder.values)) if cell is None else [folder.cell_number(cell)]
    counts = {number: min(folder.ledger.tallies[number].trials, most) for number in numbers}
    if sum(counts.values()) > MAX_GAMES:
        raise InputError(f"That is over {MAX_GAMES:,} games. Choose fewer with -n or --cell.")
    restored, stop = Restored(folder, code), np.zeros(1, np.uint8)

    def rows() -> Iterator[tuple[Any, ...]]:
        for number, count in counts.items():
            played, moves = Table(restored.cell(number), folder.manifest.seed, stop).games(0, count)
            fields = (
                played[name].tolist() for name in ("player_first", "player_discs", "opponent_discs")
            )
            for trial, (squares, *row) in enumerate(zip(moves, *fields, strict=True)):
                yield number, trial, *row, transcript(squares[squares != game.END].tolist())

    schema = {"trial": pl.Int64, "player_first": pl.Boolean, "player_discs": pl.Int64}
    schema |= {"opponent_discs": pl.Int64, "transcript": pl.String}
    try:
        return interruptibly(lambda: with_parameters(folder.values, rows(), schema))
    finally:
        stop[0] = 1
