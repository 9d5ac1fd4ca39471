"""Pig's own tools."""

from typing import Any

import numpy as np
import polars as pl

from playout import experiments
from playout.errors import InputError
from playout.experiments.contract import Cell
from playout.experiments.files import Files
from playout.experiments.pig.bots import policy_of
from playout.experiments.pig.user_bots import asked
from playout.experiments.sweeps import one_cell
from playout.kernels.pig import UNLIMITED

__all__ = ["policy"]


def policy(experiment: str = "pig", parameters: Any = None) -> pl.DataFrame:
    """The go/stay table of `bot`, or of `player` in `pig-duel`, by points, (opponent,) and pot.

    A user's bot is only asked about states that it can reach, so only those are listed.
    """
    return policy_table(experiment, cell_for(experiment, parameters, Files()))


def cell_for(experiment: str, parameters: Any, files: Files) -> Cell:
    _check(experiment)
    given = dict(parameters or {})
    if experiment == "pig-duel" and given.get("player") != "best-response":
        given.setdefault("opponent", "timid")  # only a best response depends on its opponent
    return one_cell(experiments.built_in(experiment), given, files)


def _check(experiment: str) -> None:
    if experiment not in ("pig", "piglet", "pig-turns", "pig-duel"):
        raise InputError(f"{experiment} has no policies. Name pig, piglet, pig-turns or pig-duel.")


def policy_table(experiment: str, cell: Cell) -> pl.DataFrame:
    _check(experiment)
    seat = "bot" if "bot" in cell.values else "player"
    go, max_rolls = policy_of(cell, seat)
    if max_rolls != UNLIMITED:
        raise InputError(
            f"{cell[seat]} counts rolls, so it has no table by pot. Choose another bot."
        )
    go = np.broadcast_to(go, (cell.values.get("goal", len(go)), *go.shape[1:]))
    known = asked(go, cell["sides"]) if seat in cell.tables else np.ones(go.shape, bool)
    known[..., np.flatnonzero(go.any(axis=(0, 1))).max(initial=0) + 3 :] = False
    points, opponent, pot = np.nonzero(known)
    table = pl.DataFrame({"points": points, "opponent": opponent, "pot": pot, "go": go[known] != 0})
    if "goal" in cell.values and seat not in cell.tables:  # a built-in bot stops at the goal
        table = table.filter(pl.col("points") + pl.col("pot") <= cell["goal"])
    return table if go.shape[1] > 1 else table.drop("opponent")
