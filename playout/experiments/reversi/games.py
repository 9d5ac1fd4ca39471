"""The Reversi experiment."""

import functools
from typing import Any

import numpy as np

from playout.contract import parameters
from playout.contract.abilities import GAME_HASH, START, STARTS, Match, WithBots, player_first
from playout.contract.experiment import Abandoned, Cell, Columns, Metric, Replay, Sampler
from playout.contract.kinds import BOOL, INT
from playout.experiments.reversi import bots, inputs, replay
from playout.inputs.files import Files
from playout.inputs.functions import FunctionName
from playout.kernels.lanes import WIDTH, padded
from playout.kernels.reversi import endgame, game, lockstep
from playout.programs.reach.code import UserCode
from playout.support import units

_NO_BOOK = np.full((1, game.LONGEST_GAME), game.END, np.uint8)


def _parse_opening(value: Any) -> int | str:
    if isinstance(value, str) and units.decimal(value) is None:
        return value.strip()
    return units.whole("opening", value, 0, game.LONGEST_GAME)


def new_solver(stop: Any) -> Any:
    solver = np.zeros(1, endgame.SOLVER)
    solver["stop"] = stop.ctypes.data
    return solver


class Table:
    """Two bots, ready to play. For one thread, since the bots keep notes as they search."""

    def __init__(self, cell: Cell, seed: int, stop: Any) -> None:
        self._cell, self._seed, self._stop = cell, seed, stop
        self._bots, self._solver = bots.records(cell, stop), new_solver(stop)
        self._book = cell.tables.get("opening", _NO_BOOK)
        keys = np.empty(len(self._book), np.uint64)
        game.book_keys(seed, keys)
        self._book = self._book[np.argsort(keys, kind="stable")]
        self._match = game.MatchRules(
            starts=STARTS[cell["start"]],
            games_per_opening=2 if cell["start"] == "alternate" else 1,
            random_plies=0 if "opening" in cell.tables else cell["opening"],
            last_ply=game.LONGEST_GAME,
        )

    def _play(self, first: int, count: int, book: Any, match: game.MatchRules) -> tuple[Any, Any]:
        out = np.empty((3, count), np.int64)
        moves = np.full((count, game.LONGEST_GAME), game.END, np.uint8)
        done = game.play(self._seed, first, out, moves, self._bots, self._solver, book, match)
        for seat, position in zip(("player", "opponent"), self._bots["failed_at"], strict=True):
            if position.any():
                from playout.experiments.reversi.user_evaluation import failure

                own, other = position.tolist()
                raise failure(self._cell.code[seat], own, other, first + done)
        if done < count:
            raise Abandoned
        return out, moves

    def _columns(self, first: int, out: Any) -> Columns:
        own, other, hashes = out
        columns = {"win": own > other, "draw": own == other, "loss": own < other}
        columns["player_first"] = player_first(self._cell["start"], first, len(own))
        return columns | {"player_discs": own, "opponent_discs": other, GAME_HASH: hashes}

    def games(self, first: int, count: int) -> tuple[Columns, Any]:
        """The metrics of these trials, and their moves."""
        out, moves = self._play(first, count, self._book, self._match)
        return self._columns(first, out), moves

    def in_lockstep(self, first: int, count: int) -> Columns:
        """The same metrics, faster. Only for bots without search, and no file of openings."""
        out = padded(3, count, WIDTH)
        lockstep.play(self._seed, first, out, self._bots, self._match)
        return self._columns(first, out[:, :count])

    def opening(self) -> list[int]:
        """The moves that open trial 0."""
        plies = self._match.random_plies or int((self._book[0] != game.END).sum())
        (moves,) = self._play(0, 1, self._book, self._match._replace(last_ply=plies))[1]
        return [square for square in moves.tolist() if square != game.END]

    def next_move(self, squares: list[int]) -> int:
        """What the bot to move would play after these moves. Each ply has its own trial."""
        book = _NO_BOOK.copy()
        book[0, : len(squares)] = squares
        match = self._match._replace(random_plies=0, last_ply=len(squares) + 1)
        return int(self._play(2 * len(squares), 1, book, match)[1][0, len(squares)])


class Reversi(Match, WithBots):
    name = "reversi"
    description = "Two bots play Reversi (Othello)."
    parameters = (
        bots.bot_parameter("player", "the bot whose results the rows show", "minimax:4"),
        bots.bot_parameter("opponent", "the other bot", "book"),
        START,
        parameters.Parameter(
            "opening",
            "random plies to start from, or a file of transcripts, one a line",
            0,
            f"0 to {game.LONGEST_GAME}, or a file",
            _parse_opening,
            holds="numbers",
        ),
        parameters.one_of(
            "end", "a blocked side passes, or ends the game", ("standard", "no-move")
        ),
    )
    metrics = (
        Metric("win", BOOL, "the player has more discs"),
        Metric("draw", BOOL, "both have as many"),
        Metric("loss", BOOL, "the opponent has more"),
        Metric("player_first", BOOL, "the player was Black"),
        Metric("player_discs", INT, "the player's discs at the end"),
        Metric("opponent_discs", INT, "the opponent's discs at the end"),
    )
    bots = bots.BOTS
    variety = "Vary them with opening=8, or a larger opening."
    batch = 2

    def cell(self, values: dict[str, Any], files: Files) -> Cell:
        cell = Cell(values)
        for seat in ("player", "opponent"):
            kind, *details = values[seat].parts
            if len(details) == 2:
                cell.tables[seat] = files.read(details[1], inputs.read_weights)
            elif isinstance(kind, FunctionName):
                inspect = functools.partial(UserCode.of, files.function(kind))
                cell.code[seat] = files.once(("evaluation", kind), inspect)
        if isinstance(file := values["opening"], str):
            cell.tables["opening"] = files.read(file, inputs.read_openings)
        return cell

    def is_sound(self, cell: Cell) -> bool:
        shapes = {"player": (8, 8), "opponent": (8, 8)}
        book = cell.tables.get("opening", _NO_BOOK)
        legal = book.dtype == np.uint8 and book.shape[1:] == (game.LONGEST_GAME,) and len(book)
        return bool(legal and ((book < 64) | (book == game.END)).all()) and all(
            cell.tables[seat].shape == shape
            for seat, shape in shapes.items()
            if seat in cell.tables
        )

    def sampler(self, cell: Cell, seed: int, stop: Any) -> Sampler:
        table = Table(cell, seed, stop)
        if "opening" in cell.tables or bots.searches(cell):
            return lambda first, count: table.games(first, count)[0]
        return table.in_lockstep

    def warm_up(self, cell: Cell) -> None:
        table = Table(cell, 0, np.zeros(1, np.uint8))
        table.games(0, 0)
        table.in_lockstep(0, 0)

    def replay(self, cell: Cell, seed: int, trial: int) -> Replay:
        columns, (moves,) = Table(cell, seed, np.zeros(1, np.uint8)).games(trial, 1)
        row = {metric.name: columns[metric.name].item() for metric in self.metrics}
        return replay.tell(cell, row, moves[moves != game.END].tolist())


EXPERIMENTS = (Reversi(),)
