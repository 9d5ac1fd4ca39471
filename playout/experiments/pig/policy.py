"""A bot's go/stay table, as a table for people and as a chart."""

import numpy as np
import polars as pl

from playout.contract.abilities import Raster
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


def raster_of(table: pl.DataFrame, title: str) -> Raster:
    """A bot's choice by points and pot, or by both scores the first pot at which it stays."""
    if "opponent" in table.columns:
        stays = table.filter(~pl.col("go")).group_by("points", "opponent").agg(pl.col("pot").min())
        grid = np.full((max(table["opponent"]) + 1, max(table["points"]) + 1), np.nan)
        grid[stays["opponent"], stays["points"]] = stays["pot"]
        meaning = "smallest pot at which it stays"
        return Raster(title, "own points", "opponent's points", grid, meaning)
    grid = np.full((max(table["pot"]) + 1, max(table["points"]) + 1), np.nan)
    grid[table["pot"], table["points"]] = table["go"]
    return Raster(title, "banked points", "pot", grid, ("stay", "go"), "White states do not arise.")


def policy_chart(cell: Cell) -> Raster:
    return raster_of(policy_table(cell), f"Policy of {cell.values.get('bot') or cell['player']}")
