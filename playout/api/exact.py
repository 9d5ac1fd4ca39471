"""Exact answers, for the experiments that have a solver."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from playout.contract.abilities import Solvable
from playout.contract.experiment import Cell, Experiment
from playout.errors import InputError, unknown
from playout.experiments import catalogue
from playout.inputs.files import Files
from playout.inputs.sweeps import sweep
from playout.results.store.columns import with_parameters
from playout.support.hints import CellTable, Code, ExperimentName, Parameters
from playout.support.signals import interruptibly

_MOST_ROWS = 20_000_000
_log = logging.getLogger("playout")


def exact(
    experiment: ExperimentName,
    parameters: Parameters | CellTable | None = None,
    *,
    distribution: str | None = None,
    cells: CellTable | None = None,
    code: Code | None = None,
) -> pl.DataFrame:
    """Solve an experiment instead of simulating it.

    Args:
        experiment: A built-in one that has a solver.
        parameters: As for `run`.
        distribution: A metric whose values and probabilities to give, in place of the means.
        cells: As for `run`.
        code: As for `run`.

    Returns:
        Each cell's means, or its distribution. There, `omitted` is the mass of the outcomes that
        were cut off, which is under 1e-12.

    >>> round(exact("risk", {"attackers": 5, "defenders": 7})["mean"][0], 4)
    0.2974
    """
    files = Files(code=code)
    found = solvable(catalogue.find(experiment, files), distribution)
    return solve(found, sweep(found, parameters, cells, files).cells, distribution)


def solvable(experiment: Experiment, distribution: str | None) -> Solvable:
    if not isinstance(experiment, Solvable):
        raise InputError(f"{experiment.name} has no exact solver. Simulate it with `playout run`.")
    metrics = [metric.name for metric in experiment.metrics]
    if distribution is not None and distribution not in metrics:
        raise unknown("metric", distribution, metrics)
    return experiment


def solve(experiment: Solvable, cells: Sequence[Cell], distribution: str | None) -> pl.DataFrame:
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
