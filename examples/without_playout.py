"""A run folder is plain Parquet. This reads one with Polars and with DuckDB, and no Playout.

playout run pig bot=timid,brave,hold:20 -n 1M --out runs/bots
python examples/without_playout.py runs/bots
"""

import sys
from pathlib import Path

import duckdb
import polars as pl

run = Path(sys.argv[1])

cells = pl.scan_parquet(run / "cells.parquet")
by_cell = pl.scan_parquet(run / "trials.parquet").group_by("cell").agg(pl.col("turns").mean())
print(cells.join(by_cell, on="cell").sort("cell").collect())

# Trial k has the same dice in every cell, so cells can be compared game by game.
trials = duckdb.read_parquet(str(run / "trials.parquet" / "*.parquet"))
query = """
    SELECT other.cell, avg((other.turns < base.turns)::INT) AS beats_cell_0
    FROM trials AS other JOIN trials AS base USING (trial)
    WHERE base.cell = 0 AND other.cell > 0
    GROUP BY other.cell ORDER BY other.cell
"""
print(trials.query("trials", query))
