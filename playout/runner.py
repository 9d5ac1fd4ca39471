"""`playout.run`."""

from collections.abc import Mapping, Sequence

from playout.engine.backends.choice import choose
from playout.engine.execution import execute
from playout.engine.request import build_request
from playout.inputs.files import Files
from playout.results.run import Run, open_folder
from playout.support import units
from playout.support.hints import (
    CellTable,
    Code,
    Count,
    DaskScheduler,
    ExperimentName,
    FilePath,
    Parameters,
)


def run(
    experiment: ExperimentName,
    parameters: Parameters | CellTable | None = None,
    *,
    trials: Count | None = None,
    seed: Count | None = None,
    out: FilePath | None = None,
    keep: bool = True,
    cells: CellTable | None = None,
    design: str | None = None,
    code: Code | None = None,
    shard: tuple[int, int] | str | None = None,
    summary_only: bool = False,
    precision: Mapping[str, float | str] | Sequence[str] | str | None = None,
    min_trials: Count | None = None,
    sprt: tuple[float, float] | str | None = None,
    level: float | str | None = None,
    time_limit: float | str | None = None,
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
) -> Run:
    """Play an experiment's trials for every cell of a sweep, and write them to a run folder.

    If `out` holds a run already, only what is missing is added.

    Args:
        experiment: A function, a built-in name, or `"FILE"`, `"FILE:function"` or
            `"FILE:expression"`, where FILE is a `.py`, an `.ipynb` or a `package.module`.
        parameters: Values by name. A list or a range sweeps, and a tuple is one value.
        trials: For each cell. The default is 100,000, or what the run in `out` asked for.
        seed: The default is a fresh one, or that of the run in `out`.
        out: The run folder. The default is a new one under `runs/`.
        keep: False holds the run in memory and writes no folder, as an optimiser's loop wants.
        cells: A table of cells: a list of dicts, a DataFrame, or a CSV or Parquet file.
        design: `"sobol:N"` or `"lhs:N"`: spread N cells over the ranges, in place of a grid.
        code: Python files that a table of cells may refer to.
        shard: `(i, n)` or `"i/n"`, with i from 0: play only that share of every cell's trials,
            for `merge` to join. It needs a `seed`, and takes no stop rule.
        summary_only: Keep statistics and histograms, but no rows.
        precision: Stop each cell when its intervals have these half-widths, by metric.
            `"1%"` is relative to the mean.
        min_trials: The fewest trials after which `precision` may stop a cell.
        sprt: Stop each cell of a match when it is clear which of two Elo differences fits better.
        level: Of the intervals and the stop rules, such as 0.99. It is stored with the run. The
            default is 0.95, or that of the run in `out`.
        time_limit: Stop, resumably, after this many seconds, or a time such as `"5m"`.
        mode: For your own code: `"auto"` starts in the interpreter, and changes to compiled code
            where that is faster. `"compiled"` waits for the compiler, and refuses what does not
            compile. `"python"` never compiles. The default is auto, or as the run in `out`.
        on_error: `"record"` keeps going when a trial fails, and stores its error. Or `"stop"`.
        results: Variables or expressions, perhaps as `name=expression`, that take the place of
            what a script prints or a function returns.
        reset: Start each trial from the same state, though the script carries state from call
            to call.
        vary_seeds: Which of the seeds in a trial give new numbers in each: `"all"`, `"none"`, or
            those on these lines. The default is what the script means.
        allow_writes: Let your code change your files. By default it writes to a scratch folder.
        jobs: Workers. The default is one for each usable core.
        memory_limit: For all local processes, in bytes or as a size such as `"4GB"`. The default
            is three quarters of what the machine, the container or the batch job allows.
        backend: `"threads"`, `"loky"` or `"dask"`. By default, threads until they stall.
        scheduler: A Dask `Client` or cluster, which is left open, or a scheduler's address or
            file. Without one, Dask starts a local cluster.
        worker_timeout: How long a Dask cluster may have no worker, at the start or later, in
            seconds or as a time such as `"2h"`. The default is 30 seconds.
        progress: Show progress on stderr.

    Returns:
        The run, whose folder holds the rows.

    Raises:
        InputError: The request was refused, and nothing was written.
        PlayoutError: A trial, a worker or the disk failed. The run can be resumed.
        Interrupted: Ctrl-C or SIGTERM arrived. The run can be resumed.

    >>> bots = run("pig", {"bot": ["timid", "hold:20"]}, trials=1000, seed=1)
    >>> bots.summary().filter(metric="turns")["mean"].round(1).to_list()
    [15.5, 6.8]
    """
    workers = choose(backend, jobs, scheduler, worker_timeout, memory_limit)
    limit = None if time_limit is None else units.seconds("The time limit", time_limit)
    request = build_request(
        Files(code=code),
        experiment,
        parameters,
        out=out,
        keep=keep,
        cells=cells,
        design=design,
        trials=trials,
        seed=seed,
        shard=shard,
        summary_only=summary_only,
        precision=precision,
        sprt=sprt,
        level=level,
        min_trials=min_trials,
        mode=mode,
        on_error=on_error,
        results=results,
        reset=reset,
        vary_seeds=vary_seeds,
        allow_writes=allow_writes,
        memory_limit=memory_limit,
    )
    played = execute(request, workers, time_limit=limit, progress=progress)
    return Run(open_folder(played, request.level))  # a finished run keeps the level that it had
