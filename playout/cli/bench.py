"""The bench command."""

from typing import Annotated

import typer

import playout
from playout.cli import options
from playout.cli.guard import notice
from playout.cli.options import Format, argument, option
from playout.errors import printable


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
        option("ENTRY", "Compare with this entry. The default is the latest.", "--against"),
    ] = None,
    show: Annotated[bool, typer.Option("--show", help="Only show the history.")] = False,
    plot: Annotated[str | None, option("FILE", "Only draw the history.", "--plot")] = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Measure throughput, and keep a history.

    Exits with 1 on a clear slowdown of 10% or more, or on changed results.
    """
    from playout.tracking import history as histories
    from playout.tracking import views

    if plot:
        from playout.results.charts import canvas

        canvas.save(views.chart(histories.entries(histories.read(history))), plot)
        print(printable(plot))
    elif show:
        table = histories.entries(histories.read(history))
        options.show(table, style, lambda: views.of_history(table))
    else:
        table = playout.bench(
            experiment, options.parameters(words), quick=quick, history=history, against=against
        )
        options.show(table, style, lambda: views.of_entry(table))
        notice(f"Entry {table['entry'][0]} was added to {history}.")
        if alarms := [
            f"{row['workload']}: {row['verdict']}" for row in table.filter("alarm").to_dicts()
        ]:
            notice(f"Failed. {'; '.join(alarms)}.")
            raise typer.Exit(1)
