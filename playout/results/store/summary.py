"""The tables that describe a run: its cells and its summary."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from playout.results.stats import intervals
from playout.results.store import columns
from playout.results.store.folder import Folder

_SCHEMA = {
    "metric": pl.String,
    "trials": pl.Int64,
    **dict.fromkeys(("mean", "std", "se", "low", "high", "min", "max"), pl.Float64),
    "ci_method": pl.String,
    "thin": pl.Boolean,
    "caveat": pl.String,
    "nonfinite": pl.Int64,
    "exact": pl.Float64,
}


def cells_table(folder: Folder) -> pl.DataFrame:
    table = columns.with_parameters(folder.values, ([n] for n in range(len(folder.values))), {})
    return table.select("cell", pl.exclude("cell"))


def _rows(folder: Folder) -> Iterator[tuple[Any, ...]]:
    for cell, record in enumerate(folder.manifest.cells):
        trials = folder.ledger.tallies[cell].trials
        for metric in folder.manifest.metrics:
            sums = folder.sums(cell, metric)
            mean, se, low, high, method, caveat = folder.estimate(cell, metric)
            std = None if se is None else intervals.deviation(sums.total, sums.squares, trials)
            ends = (None if end is None else float(end) for end in sums.extremes)
            notes = method, caveat is not None, caveat, sum(sums.nonfinite)
            exact = record.exact.get(metric)
            yield cell, metric, trials, mean, std, se, low, high, *ends, *notes, exact


def summary_table(folder: Folder) -> pl.DataFrame:
    return columns.with_parameters(folder.values, _rows(folder), _SCHEMA)
