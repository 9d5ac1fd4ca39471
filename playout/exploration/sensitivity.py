"""`playout.sensitivity`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from playout.contract.experiment import Cell, Experiment, InvalidCell
from playout.engine.backends.choice import choose
from playout.engine.declaration import declare
from playout.engine.execution import execute
from playout.engine.request import MAX_TRIALS, build_request
from playout.errors import InputError, PlayoutError, unknown
from playout.exploration import sobol
from playout.exploration.question import command_of, mode_of
from playout.inputs.designs import SAMPLED_DIGITS
from playout.inputs.files import Files
from playout.inputs.spaces import Space
from playout.inputs.sweeps import MAX_CELLS, Sweep
from playout.results.analysis.names import is_metric
from playout.results.run import Run, open_folder
from playout.results.sensitivity import Sensitivity
from playout.results.stats.groups import add_to_groups, group_values
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units
from playout.support.hints import Count, DaskScheduler, ExperimentName, FilePath, Parameters

DEFAULT_POINTS, _USUAL_CELLS = 8192, 50_000  # at most, both
DEFAULT_TRIALS = {"compiled": 200, "python": 20}
_PAIR = 2  # trials that stay in one group, for a match
_LEAST_POINTS = 4 * sobol.REPLICATES


def _power_of_2(most: int) -> int:
    return 1 << (most.bit_length() - 1)


class _Cells:
    """The cells of Saltelli's design, laid out once the experiment and the seed are known."""

    def __init__(self, parameters: Parameters, points: Count | None, files: Files) -> None:
        self._parameters, self._points, self._files = parameters, points, files

    def lay_out(self, experiment: Experiment, seed: int) -> Sweep:
        space = Space(experiment, self._parameters, self._files, SAMPLED_DIGITS)
        self.names = [each.name for each in space.dimensions]
        points = self._checked_points(len(self.names) + 2)
        shares = sobol.design(points, len(self.names), seed)
        self._shape = shares.shape[:-1]
        try:
            rows = shares.reshape(-1, len(self.names)).tolist()
            self._cells: list[Cell] = [space.cell(space.point_at(row)) for row in rows]
        except InvalidCell as reason:
            raise InputError(
                f"Sobol indices need ranges in which every cell makes sense. Narrow them: {reason}"
            ) from None
        return space.sweep(self._cells, "--points", str(points))

    def _checked_points(self, cells_each: int) -> int:
        if self._points is None:
            return min(DEFAULT_POINTS, _power_of_2(_USUAL_CELLS // cells_each))
        most = _power_of_2(MAX_CELLS // cells_each)
        points = units.whole("With these ranges, --points", self._points, _LEAST_POINTS, most)
        if points != _power_of_2(points):
            raise InputError(f"--points must be a power of 2, such as {_power_of_2(points)}.")
        return points

    def values(self, folder: Folder, metric: str, trials: int) -> Any:
        """A metric's means, by [replicate, point, matrix, group of trials]."""
        sums = np.zeros((len(folder.values), 2, sobol.GROUPS))
        for span, block in folder.blocks(metric):
            numbers = np.arange(span.first, min(span.stop, trials))
            add_to_groups(
                sums[span.cell], numbers // _PAIR % sobol.GROUPS, block[0, : len(numbers)]
            )
        stored = {tuple(values.values()): cell for cell, values in enumerate(folder.values)}
        cells = [stored[tuple(cell.values.values())] for cell in self._cells]
        values = group_values(sums[cells, 0], sums[cells, 1])
        if len(empty := np.flatnonzero(np.isnan(values[:, 0]))):
            name = columns.cell_names(folder.values)[cells[empty[0]]]
            raise PlayoutError(f"No trial of {name} has {metric}. Narrow the ranges, or raise -n.")
        return values.reshape(*self._shape, sobol.GROUPS)


def sensitivity(
    experiment: ExperimentName,
    parameters: Parameters,
    metric: str | None = None,
    *,
    points: Count | None = None,
    trials: Count | None = None,
    seed: Count | None = None,
    out: FilePath | None = None,
    level: float | str | None = None,
    mode: str | None = None,
    on_error: str | None = None,
    results: Sequence[str] | str | None = None,
    reset: bool = False,
    vary_seeds: Sequence[int] | str | None = None,
    allow_writes: bool = False,
    jobs: Count | None = None,
    memory_limit: int | str | None = None,
    backend: str | None = None,
    scheduler: DaskScheduler | None = None,
    worker_timeout: float | str | None = None,
    progress: bool = False,
) -> Sensitivity:
    """Say how much of the variation in a metric's mean is due to each parameter.

    If `out` holds these trials already, none is played again, whatever the metric.

    Args:
        experiment: A built-in name, `"file.py:function"`, `"file.py"` or a function.
        parameters: Ranges, choices and fixed values by name, as for `playout.search`.
        metric: The default is the experiment's first.
        points: A power of 2. Each takes two cells, and one more for each range. The default is
            8,192, or fewer for more than four ranges.
        trials: For each cell. The default is 200, or 20 in Python mode.
        seed: The default is a fresh one, or that of the run in `out`.
        out: The run folder. The default is a new one under `runs/`.
        level: Of the intervals. The default is 0.95.
        mode: As for `playout.run`.
        on_error: As for `playout.run`.
        results: As for `playout.run`.
        reset: As for `playout.run`.
        vary_seeds: As for `playout.run`.
        allow_writes: As for `playout.run`.
        jobs: As for `playout.run`.
        memory_limit: As for `playout.run`.
        backend: As for `playout.run`.
        scheduler: As for `playout.run`.
        worker_timeout: As for `playout.run`.
        progress: Show progress on stderr.

    Returns:
        Each parameter's first-order and total Sobol index, with their intervals.

    >>> found = sensitivity("pig", {"goal": "20..200", "bot": "hold:15..25"}, points=256, seed=1)
    >>> found.table["total"].round(1).to_list()
    [1.0, 0.0]
    """
    workers, files = choose(backend, jobs, scheduler, worker_timeout, memory_limit), Files()
    least = _PAIR * sobol.GROUPS
    count = None if trials is None else units.whole("The number of trials", trials, 1, MAX_TRIALS)
    cells = _Cells(parameters, points, files)
    request = build_request(
        files,
        experiment,
        parameters,
        sampled=cells.lay_out,
        seed=seed,
        out=out,
        level=level,
        mode=mode,
        on_error=on_error,
        results=results,
        reset=reset,
        vary_seeds=vary_seeds,
        allow_writes=allow_writes,
        memory_limit=memory_limit,
    )
    count = count or DEFAULT_TRIALS[mode_of(request.experiment)]
    count += -count % least  # so that the groups are of one size
    planned = declare(request, None).folder
    metric = metric or planned.metric(None)
    if not is_metric(planned, metric):
        raise unknown("metric", metric, planned.metrics)
    command = command_of("sensitivity", request, "--metric", metric, "-n", str(count))
    request = replace(request, trials=count, command=command)
    folder = open_folder(execute(request, workers, progress=progress), request.level)
    folder.need_rows("Sensitivity")
    found = sobol.indices(cells.values(folder, folder.metric(metric), count), request.level)
    if not np.isfinite(found.value).all():
        raise PlayoutError(f"The mean of {metric} is the same in every cell. Widen the ranges.")
    table = {"parameter": cells.names}
    for row, name in enumerate(("first", "total")):
        table |= {
            name: found.value[row],
            f"{name}_low": found.low[row],
            f"{name}_high": found.high[row],
        }
    return Sensitivity(pl.DataFrame(table), metric, Run(folder))
