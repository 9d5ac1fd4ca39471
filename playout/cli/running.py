"""Commands that start from an experiment: run, exact and study. And merge, for shards."""

from typing import Annotated

import typer

import playout
from playout.cli import options
from playout.cli.folders import show_summary
from playout.cli.guard import notice
from playout.cli.options import Format, argument, option
from playout.errors import printable


def run(
    context: typer.Context,
    experiment: options.ExperimentArgument,
    words: options.Words = None,
    trials: Annotated[
        str | None,
        option("N", "Trials for each cell, such as 250k or 1M. [default: 100k]", "-n", "--trials"),
    ] = None,
    seed: options.SeedOption = None,
    jobs: options.JobsOption = None,
    out: Annotated[
        str | None,
        option("DIR", "The run folder. A run that is there is resumed or extended.", "--out"),
    ] = None,
    cells: options.CellsOption = None,
    design: Annotated[
        str | None,
        option("sobol:N|lhs:N", "Spread N cells over the ranges, in place of a grid.", "--design"),
    ] = None,
    code: options.CodeOption = None,
    shard: Annotated[
        str | None,
        option("I/N", "Play only share I of N, from 0, for `playout merge` to join.", "--shard"),
    ] = None,
    summary_only: Annotated[
        bool, typer.Option("--summary-only", help="Keep statistics and histograms, but no rows.")
    ] = False,
    precision: Annotated[
        list[str] | None,
        option(
            "METRIC=HALF_WIDTH",
            "Stop each cell when its interval is this narrow. 1% is relative to the mean.",
            "--precision",
        ),
    ] = None,
    min_trials: Annotated[
        str | None,
        option("N", "The fewest trials after which --precision may stop.", "--min-trials"),
    ] = None,
    time_limit: Annotated[
        str | None, option("T", "Stop, resumably, after 90s, 5m or 2h.", "--time-limit")
    ] = None,
    sprt: Annotated[
        str | None,
        option("ELO0,ELO1", "Stop a match when one of two Elo differences fits.", "--sprt"),
    ] = None,
    level: options.LevelOption = None,
    mode: options.ModeOption = None,
    on_error: options.OnErrorOption = None,
    results: options.ResultsOption = None,
    reset: options.ResetOption = False,
    vary_seeds: options.VarySeedsOption = None,
    allow_writes: options.AllowWritesOption = False,
    memory_limit: options.MemoryLimitOption = None,
    backend: options.BackendOption = None,
    scheduler: options.SchedulerOption = None,
    worker_timeout: options.WorkerTimeoutOption = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Play trials on every core, and write them to a run folder.

    For example: playout run pig bot=timid,brave,hold:20 -n 1M

    In Risk, attackers counts the armies risked, not the one left at home.
    """
    given = options.passed_on(context, playout.run)
    result = playout.run(experiment, options.parameters(words), **given, progress=True)
    show_summary(result, None, style)


def merge(
    runs: Annotated[list[str], argument("RUN...", "Every shard's folder, in any order.")],
    out: Annotated[str, option("DIR", "The folder of the whole run.", "--out")],
    style: options.FormatOption = Format.table,
) -> None:
    """Join the shards of a run, which are left untouched.

    For example: playout merge shards/* --out runs/whole
    """
    show_summary(playout.merge(runs, out=out), None, style)


def exact(
    context: typer.Context,
    experiment: options.ExperimentArgument,
    words: options.Words = None,
    chance: Annotated[
        str | None, option("CONDITION", 'Give its chance, as of "turns<=5".', "--chance")
    ] = None,
    distribution: Annotated[
        str | None,
        option("METRIC", "Give this metric's probabilities, not the means.", "--distribution"),
    ] = None,
    plot: Annotated[
        str | None, option("FILE", "Also save a chart, as .png, .svg or .pdf.", "--plot")
    ] = None,
    max_states: Annotated[
        str | None, option("N", "The most states of a cell. [default: 1.5M]", "--max-states")
    ] = None,
    cells: options.CellsOption = None,
    code: options.CodeOption = None,
    results: options.ResultsOption = None,
    reset: options.ResetOption = False,
    vary_seeds: options.VarySeedsOption = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Work out exact means and chances, where each draw has finitely many outcomes.

    For example: playout exact game.py:play TARGET=50,100 --chance "turns<=5"

    Parameters and sweeps are those of `run`.
    """
    from playout.experiments import catalogue
    from playout.results.display import answers

    given = options.passed_on(context, playout.exact)
    table = playout.exact(experiment, options.parameters(words), **given)
    remark = catalogue.built_in(experiment).remark if experiment in catalogue.BUILT_IN else ""
    options.show(table, style, lambda: answers.of_exact(f"{experiment}, exact", remark, table))


def study(
    file: Annotated[str, argument("FILE.toml", "The study.")],
    out: Annotated[
        str | None, option("DIR", "Its folder. [default: runs/study-NAME]", "--out")
    ] = None,
    max_trials: Annotated[
        str | None, option("N", "Cap every run, for a quick look.", "-n", "--max-trials")
    ] = None,
    code: options.CodeOption = None,
    jobs: options.JobsOption = None,
    scheduler: options.SchedulerOption = None,
    worker_timeout: options.WorkerTimeoutOption = None,
    level: options.LevelOption = None,
) -> None:
    """Carry out or resume a study, and write its report."""
    report = playout.run_study(
        file,
        out=out,
        max_trials=max_trials,
        code=code,
        jobs=jobs,
        scheduler=scheduler,
        worker_timeout=worker_timeout,
        level=level,
        progress=True,
    )
    notice("The report is ready.")
    print(printable(str(report)))
