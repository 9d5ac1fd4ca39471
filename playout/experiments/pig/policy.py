"""A bot's go/stay table, for people and for a chart."""

import numpy as np
import polars as pl

from playout.contract.experiment import Cell
from playout.errors import InputError
from playout.experiments.pig.bots import policy_of
from playout.experiments.pig.user_bots import asked
from playout.kernels.pig.game import UNLIMITED


def policy_table(cell: Cell) -> pl.DataFrame:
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


def in_words(table: pl.DataFrame) -> pl.DataFrame:
    """Give a policy's table in the form that a chart takes."""
    choice = pl.when("go").then(pl.lit("go")).otherwise(pl.lit("stay"))
    return table.with_columns(choice=choice.cast(pl.Enum(["stay", "go"]))).drop("go")
