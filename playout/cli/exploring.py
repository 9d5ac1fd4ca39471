"""Commands that explore ranges without a grid: search and sensitivity."""

from typing import Annotated

import typer

import playout
from playout.cli import options
from playout.cli.folders import show_finding
from playout.cli.guard import notice
from playout.cli.options import Format, argument, option

_Ranges = Annotated[
    list[str] | None,
    argument(
        "[NAME=LOW..HIGH]...",
        "Ranges, also as log:1e-7..1.0, choices such as a,b,c, and fixed values.",
    ),
]
_OutOption = Annotated[
    str | None, option("DIR", "The run folder. What is there already is not played again.", "--out")
]


def search(
    context: typer.Context,
    experiment: options.ExperimentArgument,
    words: _Ranges = None,
    greatest: Annotated[str | None, option("METRIC", "Make this mean high.", "--max")] = None,
    least: Annotated[str | None, option("METRIC", "Make this mean low.", "--min")] = None,
    target: Annotated[
        list[str] | None,
        option("METRIC=VALUE", "Bring this mean to a value. Repeat it for more.", "--target"),
    ] = None,
    where: Annotated[
        list[str] | None,
        option("CONDITION", 'On means and parameters, as in "satisfied>=0.9".', "--where"),
    ] = None,
    budget: Annotated[
        str | None, option("N", "Trials in all. [default: 500k, or 20k in Python mode]", "--budget")
    ] = None,
    seed: options.SeedOption = None,
    out: _OutOption = None,
    level: options.LevelOption = None,
    mode: options.ModeOption = None,
    on_error: options.OnErrorOption = None,
    results: options.ResultsOption = None,
    reset: options.ResetOption = False,
    vary_seeds: options.VarySeedsOption = None,
    allow_writes: options.AllowWritesOption = False,
    jobs: options.JobsOption = None,
    memory_limit: options.MemoryLimitOption = None,
    backend: options.BackendOption = None,
    scheduler: options.SchedulerOption = None,
    worker_timeout: options.WorkerTimeoutOption = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Look for the best parameters, and measure the winner again on fresh trials.

    For example: playout search pig bot=hold:1..50 --min turns
    """
    given = options.passed_on(context, playout.search)
    found = playout.search(
        experiment, options.parameters(words), max=greatest, min=least, **given, progress=True
    )
    show_finding(found, "search", style)


def sensitivity(
    context: typer.Context,
    experiment: options.ExperimentArgument,
    words: _Ranges = None,
    metric: options.MetricOption = None,
    points: Annotated[
        str | None, option("N", "A power of 2. Each takes a few cells. [default: 8192]", "--points")
    ] = None,
    trials: Annotated[
        str | None,
        option("N", "Trials for each cell. [default: 200, or 20 in Python mode]", "-n", "--trials"),
    ] = None,
    seed: options.SeedOption = None,
    out: _OutOption = None,
    level: options.LevelOption = None,
    mode: options.ModeOption = None,
    on_error: options.OnErrorOption = None,
    results: options.ResultsOption = None,
    reset: options.ResetOption = False,
    vary_seeds: options.VarySeedsOption = None,
    allow_writes: options.AllowWritesOption = False,
    jobs: options.JobsOption = None,
    memory_limit: options.MemoryLimitOption = None,
    backend: options.BackendOption = None,
    scheduler: options.SchedulerOption = None,
    worker_timeout: options.WorkerTimeoutOption = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Say how much each parameter moves a metric's mean, and draw a chart of it.

    For example: playout sensitivity pig goal=20..200 bot=hold:5..40
    """
    given = options.passed_on(context, playout.sensitivity)
    found = playout.sensitivity(
        experiment, options.parameters(words), metric, **given, progress=True
    )
    options.show(found.table, style, found.document)
    chart = found.run.path / "sensitivity.png"
    found.plot(chart)
    notice(f"Seed {found.run.seed}. Chart: {chart}")
