"""A user's game as a match: who sits first in which trial, and the columns that result."""

import inspect
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from playout.contract.kinds import BOOL, BadResult
from playout.contract.shapes import Shape
from playout.programs.interpreter.results import Row

SHAPE: Shape = dict.fromkeys(["win", "draw", "loss", "player_first"], BOOL)
PARAMETERS = ("player", "opponent", "start")


def defaults(game: Callable[..., Any], takes_stream: bool) -> dict[str, Any]:
    """The default bots of the two seats, for a cell that leaves a bot to its default."""
    taken = list(inspect.signature(game).parameters.values())
    first, second, *_ = taken[1:] if takes_stream else taken
    return {"player": first.default, "opponent": second.default}


def seated(game: Callable[..., Any], arguments: dict[str, Any]) -> Callable[[int], Row]:
    player, opponent, start = (arguments[name] for name in PARAMETERS)
    rules = {name: value for name, value in arguments.items() if name not in PARAMETERS}

    def play(trial: int) -> Row:
        is_first = start == "player" or (start == "alternate" and trial % 2 == 0)
        result = game(player, opponent, **rules) if is_first else game(opponent, player, **rules)
        if (
            isinstance(result, bool | np.bool_)
            or not isinstance(result, numbers.Real)
            or result != result
        ):
            raise BadResult(
                "a match returns a number: above 0 if the first seat wins, below 0 if the second "
                f"does, and 0 for a draw. This is {result!r:.40}."
            )
        lead = float(result) if is_first else -float(result)
        return {"win": lead > 0, "draw": lead == 0, "loss": lead < 0, "player_first": is_first}

    return play
