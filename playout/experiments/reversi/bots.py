"""Reversi's bots: from a name to the record that the kernels read."""

from typing import Any

import numpy as np

from playout import units
from playout.errors import InputError, unknown
from playout.experiments.contract import Cell
from playout.experiments.files import FUNCTION
from playout.experiments.parameters import Parameter
from playout.kernels.reversi import evaluation as kinds
from playout.kernels.reversi.board import CORNERS, EDGES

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


def split(bot: str) -> tuple[str, str, str]:
    """A bot's kind or function, its depth and its file."""
    if FUNCTION.fullmatch(bot):
        return bot, str(DEFAULT_DEPTH), ""
    function, _, depth = bot.rpartition(":")
    if FUNCTION.fullmatch(function):
        return function, depth, ""
    kind, depth, file = (part.strip() for part in [*bot.split(":", 2), "", ""][:3])
    return kind.lower(), depth, file


def bot_parameter(name: str, description: str, default: str) -> Parameter:
    def parse(value: Any) -> str:
        text = str(value).strip()
        kind, depth, file = split(text)
        if kind in _SIMPLE and not depth:
            return kind
        if (kind not in _SEARCHERS and not FUNCTION.fullmatch(kind)) or (
            file and kind != "weights"
        ):
            raise unknown("bot", text, BOTS)
        if kind == "weights" and not file and depth.lower().endswith(".csv"):
            raise InputError(f"{text} has no depth. Write weights:{DEFAULT_DEPTH}:{depth}")
        plies = units.whole(f"D in {kind}:D", depth, 1, MAX_DEPTH)
        return f"{kind}:{plies}:{file}".removesuffix(":")

    return Parameter(name, description, default, "a bot", parse)


def searches(cell: Cell) -> bool:
    """Whether either bot looks ahead."""
    return not {cell["player"], cell["opponent"]} <= _SIMPLE.keys()


def records(cell: Cell, stop: Any) -> Any:
    """The player's record and the opponent's."""
    bots = np.zeros(2, kinds.BOT)
    bots["no_move"], bots["stop"] = cell["end"] == "no-move", stop.ctypes.data
    for bot, seat in zip(bots, ("player", "opponent"), strict=True):
        kind, depth, _ = split(cell[seat])
        if kind in _SIMPLE:
            bot["kind"], bot["wanted"] = _SIMPLE[kind][:2]
        elif kind in _SEARCHERS:
            bot["kind"], bot["depth"] = _SEARCHERS[kind][0], int(depth)
            bot["row_weights"] = cell.tables.get(seat, DEFAULT_WEIGHTS) @ _PATTERNS
        else:
            from playout.experiments.reversi.user_evaluation import compiled

            bot["kind"], bot["depth"] = kinds.USER, int(depth)
            bot["evaluate"] = compiled(cell.code[seat]).address
    return bots
