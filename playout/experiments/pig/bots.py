"""Pig's built-in bots, as go/stay tables."""

import functools
from typing import Any

import numpy as np

from playout.contract.experiment import Cell
from playout.contract.parameters import Parameter
from playout.errors import InputError, unknown
from playout.inputs.functions import FunctionName
from playout.kernels.pig import solver
from playout.kernels.pig.game import UNLIMITED, Policy
from playout.support import units
from playout.support.terms import Term

BOTS = {
    "timid": "goes only on an empty pot",
    "hold:N": "stays at a pot of N or more, or when that wins",
    "rolls:N": "stays after N rolls, or when that wins",
    "brave": "goes until points plus pot reach the goal",
    "optimal": "fewest expected turns alone; the equilibrium policy in a duel",
    "keep-pace": "Neller and Presser's rule of thumb: holds at 21 + (opponent - own) / 8",
    "best-response": "the best policy against the other bot",
    "FILE.py:FUNCTION": "your own: (points, pot[, opponent][, goal]) -> True to go",
}
NEED_GOAL = ("brave", "optimal", "keep-pace", "best-response")
NEED_OPPONENT = ("keep-pace", "best-response")
_LARGEST_ARGUMENT = {"hold": 10_000, "rolls": 200}


def all_but(barred: tuple[str, ...]) -> dict[str, str]:
    return {bot: words for bot, words in BOTS.items() if bot not in barred}


def bot_parameter(
    name: str, description: str, default: str | None, barred: tuple[str, ...]
) -> Parameter:
    def parse(value: Any) -> str:
        if function := FunctionName.parse(value):
            return function
        text = str(value).strip()
        kind, colon, argument = (part.strip() for part in text.lower().partition(":"))
        if kind in _LARGEST_ARGUMENT:
            return Term(kind, units.whole(f"N in {kind}:N", argument, 1, _LARGEST_ARGUMENT[kind]))
        if kind in barred:
            needs, game = (
                ("an opponent", "pig-duel") if kind in NEED_OPPONENT else ("a goal", "pig")
            )
            raise InputError(
                f"The bot {kind} needs {needs}. Use it in {game}, or choose another bot."
            )
        if kind not in BOTS or colon:
            raise unknown("bot", text, all_but(barred))
        return Term(kind)

    return Parameter(name, description, default and parse(default), "a bot", parse, holds="numbers")


def _table(go: Any, max_rolls: int = UNLIMITED) -> Policy:
    return Policy(np.ascontiguousarray(go, np.uint8), max_rolls)


def _by_rule(bot: Term, goal: int | None, sides: int) -> Policy:
    kind, max_rolls = bot.parts[0], UNLIMITED
    if kind == "rolls":
        max_rolls = bot.parts[1]
        hold = (max_rolls - 1) * sides + 1
    elif kind == "hold":
        hold = bot.parts[1]
    else:
        hold = 1 if kind == "timid" else goal
    pot = np.arange(min(hold, goal or hold) + sides)
    if goal is None:
        return _table([[pot < hold]], max_rolls)
    points = np.arange(goal)[:, None, None]
    if kind != "keep-pace":
        return _table((pot < hold) & (points + pot < goal), max_rolls)
    opponent = np.arange(goal)[None, :, None]
    racing = np.maximum(points, opponent) >= goal - 29
    pace = np.maximum(21 + (opponent - points + 4) // 8, 1)  # the 4 rounds half up
    return _table((racing | (pot < pace)) & (points + pot < goal))


@functools.lru_cache(maxsize=8)
def optimal(goal: int, sides: int, duel: bool) -> Policy:
    go = np.zeros((goal, goal if duel else 1, goal + sides), np.uint8)
    (solver.solve_duel if duel else solver.solve_solo)(go, sides)
    return _table(go)


def turns_of(policy: Policy, sides: int) -> solver.Turns:
    return solver.Turns(*solver.turn_outcomes(policy, sides))


def policy_of(cell: Cell, seat: str) -> Policy:
    """The table of the bot that the parameter `seat` names."""
    bot, goal, sides = cell[seat], cell.values.get("goal"), cell["sides"]
    if seat in cell.tables:
        return _table(cell.tables[seat])
    if bot == "optimal":
        return optimal(cell["goal"], sides, seat != "bot")
    if bot == "best-response":
        rival = policy_of(cell, "opponent" if seat == "player" else "player")
        go = np.zeros((cell["goal"], cell["goal"], cell["goal"] + sides), np.uint8)
        solver.solve_response(go, turns_of(rival, sides), sides)
        return _table(go)
    return _by_rule(bot, goal, sides)
