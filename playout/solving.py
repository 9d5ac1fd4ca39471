"""Exact answers, for the experiments that have a solver."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from playout import experiments
from playout.errors import InputError, unknown
from playout.experiments.contract import Cell, Experiment
from playout.experiments.files import Files
from playout.experiments.sweeps import sweep
from playout.results.columns import with_parameters
from playout.signals import interruptibly

_MOST_ROWS = 20_000_000
_log = logging.getLogger("playout")


def exact(
    experiment: Any,
    parameters: Any = None,
    *,
    distribution: str | None = None,
    cells: Any = None,
    code: Any = None,
) -> pl.DataFrame:
    """Solve an experiment instead of simulating it. Parameters and cells are those of `run`.

    Gives each metric's mean or, with `distribution`, that metric's values and their probabilities.
    `omitted` is the mass of the outcomes that were cut off, which is under 1e-12.
    """
    files = Files(code=code)
    found = experiments.find(experiment, files)
    check_solvable(found, distribution)
    return solve(found, sweep(found, parameters, cells, files).cells, distribution)


def check_solvable(experiment: Experiment, distribution: str | None) -> None:
    if not experiment.has_solver:
        raise InputError(f"{experiment.name} has no exact solver. Simulate it with `playout run`.")
    metrics = [metric.name for metric in experiment.metrics]
    if distribution is not None and distribution not in metrics:
        raise unknown("metric", distribution, metrics)


def solve(experiment: Experiment, cells: Sequence[Cell], distribution: str | None) -> pl.DataFrame:
    values = [cell.values for cell in cells]
    if distribution is None:
        means = interruptibly(lambda: experiment.solve(cells))
        rows = (
            (n, m.name, each[m.name]) for n, each in enumerate(means) for m in experiment.metrics
        )
        return with_parameters(values, rows, {"metric": pl.String, "mean": pl.Float64})

    def outcomes() -> Iterator[tuple[Any, ...]]:
        count = 0
        for number, cell in enumerate(cells):
            found, chances, omitted = experiment.distribution(cell, distribution)
            if (count := count + len(found)) > _MOST_ROWS:
                raise InputError(f"The table would pass {_MOST_ROWS:,} rows. Sweep fewer cells.")
            for value, chance in zip(found.tolist(), chances.tolist(), strict=True):
                yield number, value, chance, distribution, omitted

    schema = {
        "value": pl.Int64,
        "probability": pl.Float64,
        "metric": pl.String,
        "omitted": pl.Float64,
    }
    table = interruptibly(lambda: with_parameters(values, outcomes(), schema))
    if omitted := max(table["omitted"]):
        _log.info("The tail is cut. The outcomes left out have a chance of at most %.1e.", omitted)
    return table
