"""Reversi's bots: from a name to the record that the kernels read."""

from typing import Any

import numpy as np

from playout.contract.experiment import Cell
from playout.contract.parameters import Parameter
from playout.errors import InputError, unknown
from playout.inputs.functions import FunctionName
from playout.kernels.reversi import evaluation as kinds
from playout.kernels.reversi.board import CORNERS, EDGES
from playout.support import units
from playout.support.terms import Term

MAX_DEPTH = 20
DEFAULT_DEPTH = 4

# What each prefers, the squares that it takes at once, and the same in words.
_SIMPLE: dict[str, tuple[int, Any, str]] = {
    "random": (kinds.ANY, (0, 0), "any legal move"),
    "greedy": (kinds.MOST_FLIPS, (0, 0), "a move that flips most"),
    "worst": (kinds.FEWEST_FLIPS, (0, 0), "a move that flips fewest"),
    "book": (kinds.MOST_FLIPS, (CORNERS, 0), "Sweigart's AI: any corner, else greedy"),
    "corner-side": (kinds.MOST_FLIPS, (CORNERS, EDGES), "any corner, else any edge, else book"),
    "side": (kinds.MOST_FLIPS, (EDGES, 0), "any edge square, corners included, else book"),
    "corner-worst": (kinds.FEWEST_FLIPS, (CORNERS, 0), "any corner, else worst"),
}
_SEARCHERS = {
    "minimax": (kinds.FLIPS, "searches D plies for net flips; the first corner decides a line"),
    "discs": (kinds.DISCS, "searches D plies for the disc difference"),
    "weights": (kinds.WEIGHTS, "searches D plies by a table of squares"),
    "strong": (kinds.STRONG, "mobility, corners and stability; perfect play near the end"),
}
BOTS = (
    {name: words for name, (_, _, words) in _SIMPLE.items()}
    | {f"{name}:D": words for name, (_, words) in _SEARCHERS.items()}
    | {"weights:D:FILE.csv": "the same with your own 8 x 8 table"}
    | {"FILE.py:FUNCTION:D": "searches D plies with your evaluation, from the mover's side"}
)

_QUADRANT = np.array([[100, -20, 10, 5], [-20, -50, -2, -2], [10, -2, -1, -1], [5, -2, -1, -1]])
DEFAULT_WEIGHTS = np.pad(_QUADRANT, (0, 4), "symmetric")
_PATTERNS = (np.arange(256) >> np.arange(8)[:, None]) & 1


def _split(value: Any) -> tuple[str, Any, str]:
    """A bot's kind or function, its depth and its file."""
    if isinstance(value, Term):
        kind, depth, file = (*value.parts, "", "")[:3]
        return kind, depth, file
    if function := FunctionName.parse(value):
        return function, DEFAULT_DEPTH, ""
    start, _, depth = str(value).rpartition(":")
    if function := FunctionName.parse(start):
        return function, depth, ""
    kind, depth, file = (part.strip() for part in [*str(value).split(":", 2), "", ""][:3])
    return kind.lower(), depth, file


def bot_parameter(name: str, description: str, default: str) -> Parameter:
    """Make a parameter whose values are terms: a kind or a function, any depth, and any file."""

    def parse(value: Any) -> Term:
        kind, depth, file = _split(value)
        if kind in _SIMPLE and not depth:
            return Term(kind)
        is_searcher = kind in _SEARCHERS or isinstance(kind, FunctionName)
        if not is_searcher or (file and kind != "weights"):
            raise unknown("bot", str(value).strip(), BOTS)
        if kind == "weights" and not file and str(depth).lower().endswith((".csv", ".xlsx")):
            raise InputError(f"{value} has no depth. Write weights:{DEFAULT_DEPTH}:{depth}")
        plies = units.whole(f"D in {kind}:D", depth, 1, MAX_DEPTH)
        return Term(kind, plies, file) if file else Term(kind, plies)

    return Parameter(name, description, parse(default), "a bot", parse, holds="numbers")


def searches(cell: Cell) -> bool:
    """Whether either bot looks ahead."""
    return not {cell["player"], cell["opponent"]} <= _SIMPLE.keys()


def records(cell: Cell, stop: Any) -> Any:
    """The player's record and the opponent's."""
    bots = np.zeros(2, kinds.BOT)
    bots["no_move"], bots["stop"] = cell["end"] == "no-move", stop.ctypes.data
    for bot, seat in zip(bots, ("player", "opponent"), strict=True):
        kind, *details = cell[seat].parts
        if kind in _SIMPLE:
            bot["kind"], bot["wanted"] = _SIMPLE[kind][:2]
        elif kind in _SEARCHERS:
            bot["kind"], bot["depth"] = _SEARCHERS[kind][0], details[0]
            bot["row_weights"] = cell.tables.get(seat, DEFAULT_WEIGHTS) @ _PATTERNS
        else:
            from playout.experiments.reversi.user_evaluation import compiled

            bot["kind"], bot["depth"] = kinds.USER, details[0]
            bot["evaluate"] = compiled(cell.code[seat]).address
    return bots
