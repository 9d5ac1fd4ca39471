"""Each game's commands, under its name, and its play in the terminal."""

from typing import Any

from playout.cli.games import pig, reversi, risk

GROUPS: dict[str, tuple[str, list[Any]]] = {
    "pig": ("Pig's tools: policy.", [pig.policy]),
    "risk": (
        "Risk's tools: odds, needed. attackers leaves out the army at home.",
        [risk.odds, risk.needed],
    ),
    "reversi": (
        "Reversi's tools: perft, solve, games.",
        [reversi.perft, reversi.solve, reversi.games],
    ),
}
# The tools whose arguments need a parser of their own.
PARSERS: dict[Any, Any] = {reversi.solve: reversi.TakesBoards}
