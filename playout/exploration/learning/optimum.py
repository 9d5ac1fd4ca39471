"""Is the learned bot the best? Solve the game with that bot, and with its choices left open."""

import math
from typing import Any, NamedTuple

from playout.contract.abilities import UNEXPLORED
from playout.contract.experiment import Cell
from playout.exploration.learning import bots
from playout.exploration.learning.decision import Decision
from playout.exploration.learning.game import Aim, Game
from playout.solver.bounds import best_mean
from playout.solver.refusals import Unsolvable
from playout.solver.solving import Solver, kernels_for


class Optimum(NamedTuple):
    exact: float | None = None  # the learned bot's mean
    bound: float | None = None  # that no bot can beat
    obstacle: str = ""  # to knowing both

    @property
    def is_reached(self) -> bool:
        if self.exact is None or self.bound is None:
            return False
        return math.isclose(self.exact, self.bound, rel_tol=1e-9, abs_tol=1e-10)


def optimum_of(
    game: Game, learned: Cell, decision: Decision, aim: Aim, most_states: int, stop: Any
) -> Optimum:
    def solver(cell: Cell) -> Solver:
        return Solver(kernels_for(game.experiment, [cell])(cell), most_states, stop)

    if game.experiment.mode != "compiled":
        return Optimum(obstacle="it is not compiled.")
    exact = None
    try:
        outcomes = solver(learned).outcomes(UNEXPLORED)
        mean = float(aim.rewards(outcomes.columns, outcomes.shape) @ outcomes.chances)
        if outcomes.raised or outcomes.endless or not math.isfinite(mean):
            return Optimum(obstacle=f"some of the learned bot's trials give no {aim.metric}.")
        exact = aim.sign * mean / float(outcomes.chances.sum())
        undecided = bots.undecided(game.bot, decision)
        bound = best_mean(solver(game.with_bot("undecided", undecided)), aim.rewards)
    except Unsolvable as refusal:
        return Optimum(exact, obstacle=str(refusal))
    if bound < aim.sign * exact and not Optimum(exact, aim.sign * bound).is_reached:
        return Optimum(exact, obstacle="the learned bot answers with more than these choices.")
    return Optimum(exact, aim.sign * bound)
