"""The bench command."""

from typing import Annotated

import typer

import playout
from playout.cli import options
from playout.cli.guard import notice
from playout.cli.options import Format, argument, option
from playout.errors import InputError, printable


def bench(
    experiment: Annotated[
        str | None, argument("[EXPERIMENT]", "Time this one alone: a name, or file.py:function.")
    ] = None,
    words: options.Words = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Fewer samples, in under a minute.")
    ] = False,
    history: Annotated[
        str, option("FILE", "The Parquet history. [default: playout-bench.parquet]", "--history")
    ] = "playout-bench.parquet",
    against: Annotated[
        str | None,
        option(
            "ENTRY", "Compare with this entry. The default is the latest baseline.", "--against"
        ),
    ] = None,
    versus: Annotated[
        str | None,
        option("GIT_REF", "Compare with your code at this commit, with no history.", "--versus"),
    ] = None,
    threshold: Annotated[
        str, option("PERCENT", "The slowdown that fails. [default: 10%]", "--threshold")
    ] = "10%",
    accept: Annotated[
        bool, typer.Option("--accept", help="Pass, and make this entry the baseline.")
    ] = False,
    no_save: Annotated[bool, typer.Option("--no-save", help="Add nothing to the history.")] = False,
    mode: options.ModeOption = None,
    results: options.ResultsOption = None,
    show: Annotated[bool, typer.Option("--show", help="Only show the history.")] = False,
    plot: Annotated[str | None, option("FILE", "Only draw the history.", "--plot")] = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Measure throughput, and keep a history.

    Exits with 1 on a clear slowdown or on changed results.
    """
    from playout.tracking import history as histories
    from playout.tracking import views

    if (plot or show) and (accept or versus is not None):
        raise InputError("--show and --plot measure nothing. Drop them, or --accept and --versus.")
    if plot:
        from playout.results.charts import canvas
        from playout.tracking import chart

        canvas.save(chart.draw(histories.entries(histories.read(history))), plot)
        print(printable(plot))
    elif show:
        table = histories.entries(histories.read(history))
        options.show(table, style, lambda: views.of_history(table))
    else:
        table = playout.bench(
            experiment,
            options.parameters(words),
            quick=quick,
            history=history,
            against=against,
            versus=versus,
            threshold=threshold,
            accept=accept,
            save=not no_save,
            mode=mode,
            results=results,
        )
        options.show(table, style, lambda: views.of_entry(table))
        for line in views.outcome(table, history):
            notice(line)
        if table["alarm"].any() and not accept:
            raise typer.Exit(1)
