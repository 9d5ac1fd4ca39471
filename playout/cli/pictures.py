"""Commands that draw a run: plot and report."""

from typing import Annotated

import playout
from playout.cli import options
from playout.cli.options import argument, option
from playout.errors import printable
from playout.support.paths import local_path


def plot(
    run: options.RunArgument,
    metric: options.MetricOption = None,
    kind: Annotated[
        str | None,
        option(
            "KIND",
            "bars, line or heatmap (chosen for you), or distribution, convergence, "
            "tradeoff, trace, or a game's own, such as policy.",
            "--kind",
        ),
    ] = None,
    cell: options.CellOption = None,
    versus: Annotated[
        str | None, option("METRIC", "The other metric of a trade-off.", "--versus")
    ] = None,
    goals: Annotated[
        str, option("GOAL,GOAL", "Which way those two are better. [default: max,max]", "--goals")
    ] = "max,max",
    trial: Annotated[str, option("K", "The trial of a trace. [default: 0]", "--trial")] = "0",
    code: options.CodeOption = None,
    out: Annotated[
        str | None, option("FILE", "A .png, .svg or .pdf. [default: RUN/plot.png]", "--out")
    ] = None,
) -> None:
    """Draw a chart of a run."""
    target = out or str(local_path(run) / "plot.png")
    playout.plot(
        run,
        metric,
        kind=kind,
        cell=cell,
        versus=versus,
        goals=goals,
        trial=trial,
        code=code,
        out=target,
    )
    print(printable(target))


def report(
    run: Annotated[str, argument("RUN_OR_STUDY_DIR", "A run folder, or a study's.")],
    out: Annotated[
        str | None, option("FILE", "[default: report.html in that folder]", "--out")
    ] = None,
) -> None:
    """Write a self-contained HTML report."""
    print(printable(str(playout.report(run, out=out))))
