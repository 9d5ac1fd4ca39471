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
    estimate: Annotated[
        str | None, option("EXPRESSION", "Draw a statistic, as `estimate` takes it.", "--estimate")
    ] = None,
    by: options.ByOption = None,
    kind: Annotated[
        str | None,
        option(
            "KIND",
            "bars, line, heatmap or scatter (chosen for you), or distribution, fan, "
            "convergence, tradeoff, search, trace, path or policy.",
            "--kind",
        ),
    ] = None,
    x: Annotated[str | None, option("NAME", "The parameter that goes across.", "--x")] = None,
    y: Annotated[str | None, option("NAME", "What goes up a heat map or a path.", "--y")] = None,
    colour: Annotated[
        str | None, option("NAME", "The parameter that colours show.", "--colour", "--color")
    ] = None,
    facet: Annotated[
        str | None, option("NAME", "The parameter that gets panels.", "--facet")
    ] = None,
    where: Annotated[
        list[str] | None,
        option("CONDITION", 'Keep cells by parameters or means, as in "goal>=50".', "--where"),
    ] = None,
    contour: Annotated[
        str | None, option("MEAN", "A heat map's contour, as in 50%.", "--contour")
    ] = None,
    reference: Annotated[
        str | None,
        option("VALUE,...", "Draw a line at a value of the metric, as in 50%.", "--reference"),
    ] = None,
    level: options.LevelOption = None,
    cell: options.CellOption = None,
    versus: Annotated[
        str | None, option("METRIC", "The other metric of a trade-off.", "--versus")
    ] = None,
    goals: Annotated[
        str, option("GOAL,GOAL", "Which way those two are better. [default: max,max]", "--goals")
    ] = "max,max",
    trial: Annotated[
        str, option("K", "The trial of a trace or a path. [default: 0]", "--trial")
    ] = "0",
    code: options.CodeOption = None,
    out: Annotated[
        str | None,
        option("FILE", "A .png, .svg, .pdf or, of a path, .gif. [default: RUN/plot.png]", "--out"),
    ] = None,
) -> None:
    """Draw a chart of a run."""
    target = out or str(local_path(run) / "plot.png")
    playout.plot(
        run,
        metric,
        estimate=estimate,
        by=by,
        kind=kind,
        x=x,
        y=y,
        colour=colour,
        facet=facet,
        where=where,
        contour=contour,
        reference=reference,
        level=level,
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
    level: options.LevelOption = None,
) -> None:
    """Write a self-contained HTML report."""
    print(printable(str(playout.report(run, out=out, level=level))))
