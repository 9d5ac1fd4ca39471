"""Commands that draw conclusions from a run: compare, distribution, estimate and match."""

from typing import TYPE_CHECKING, Annotated

import typer

import playout
from playout.cli import options
from playout.cli.guard import notice
from playout.cli.options import Format, option
from playout.errors import InputError

if TYPE_CHECKING:
    from playout.results.run import Run


def _open(path: str, level: str | None) -> tuple["Run", int]:
    """A run, and how many parameters lead its tables."""
    from playout.results.run import Run, open_folder

    run = Run(open_folder(path, level))
    if run.is_partial:
        notice("This run is partial. The results cover the trials that it has so far.")
    return run, run.cells().width - 1


def compare(
    run: options.RunArgument,
    after: Annotated[
        str | None, options.argument("[RUN]", "A later version, to compare with the first.")
    ] = None,
    metric: Annotated[
        str | None, option("METRIC", "[default: the first, or of two runs all]", "--metric")
    ] = None,
    baseline: Annotated[
        str | None,
        option(
            "CELL",
            'A cell\'s number, or "name=value ...", which may fit one cell in each scenario. '
            "[default: 0]",
            "--baseline",
        ),
    ] = None,
    best: Annotated[
        str | None,
        option("max|min", "Name the best cell, and those that cannot be told from it.", "--best"),
    ] = None,
    where: Annotated[
        list[str] | None,
        option("CONDITION", 'With --best, a limit such as "satisfied>=0.9".', "--where"),
    ] = None,
    level: options.LevelOption = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Compare two runs, or cells with a baseline, or find the best cell.

    Two runs with the same seed are paired trial by trial, which shows what an edit changed.
    """
    from playout.results.display import answers

    if after is not None and (best or baseline or where):
        raise InputError(
            "Of two runs, the first is the baseline. Drop --baseline, --best, --where."
        )
    if (best and baseline) or (where and not best):
        raise InputError("Give --baseline alone, or --best max|min with any --where.")
    loaded, _ = _open(run, level)
    if after is not None:
        result = playout.compare(loaded, after, metric, level=level)
    elif best:
        result = loaded.best(metric, goal=best, where=where or ())
    else:
        result = loaded.compare(metric, baseline=baseline or 0)
    options.show(result.table, style, lambda: answers.of_comparison(result))
    if style != Format.table:
        notice(f"{result.conclusion}\n{result.method}")


def distribution(
    run: options.RunArgument,
    metric: options.MetricOption = None,
    quantiles: Annotated[
        str | None, option("Q,Q,...", "Shares from 0 to 1.", "--quantiles")
    ] = None,
    histogram: Annotated[bool, typer.Option("--histogram", help="Give a histogram.")] = False,
    bins: Annotated[int, option("N", "The most bins in a histogram. [default: 64]", "--bins")] = 64,
    chance: Annotated[
        str | None,
        option("CONDITION", 'Give the chance of one such as "turns<=5 or won".', "--chance"),
    ] = None,
    level: options.LevelOption = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Give quantiles (the default), a histogram or a chance."""
    from playout.results.analysis.quantiles import QUANTILES
    from playout.results.display import frames
    from playout.results.run import open_folder

    if sum(map(bool, (quantiles, histogram, chance))) > 1:
        raise InputError("Ask for one of --quantiles, --histogram and --chance at a time.")
    loaded, _ = _open(run, level)
    method = frames.WILSON
    if chance:
        table = loaded.chance(chance)
    elif histogram:
        table = loaded.histogram(metric, bins=bins)
    else:
        table = loaded.quantiles(metric, quantiles.split(",") if quantiles else QUANTILES)
        method = frames.ORDER_STATISTICS
    options.show(table, style, lambda: frames.of_intervals(open_folder(loaded), method, table))


def estimate(
    run: options.RunArgument,
    expressions: Annotated[
        list[str],
        options.argument("EXPRESSION...", "Statistics in SQL, each with any NAME= first."),
    ],
    by: options.ByOption = None,
    where: Annotated[
        list[str] | None,
        option("CONDITION", 'Only the trials that meet one such as "major and days>9".', "--where"),
    ] = None,
    level: options.LevelOption = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Give any statistics their intervals, for each cell or group.

    For example "sum(a)/sum(b)", "stddev(x)" or "bias=mean(est-truth)".

    "mean(players.won)" --by players.faction looks into a list of records.

    "tail_mean(loss, 0.99)" is the mean beyond the 99% quantile.
    """
    from playout.results.display.estimates import of_estimates

    loaded, parameters = _open(run, level)
    table = loaded.estimate(expressions, by=by, where=where)
    options.show(table, style, lambda: of_estimates(table, parameters))


def match(
    run: options.RunArgument,
    ratings: Annotated[
        bool, typer.Option("--ratings", help="Give only the fitted ratings.")
    ] = False,
    cross_table: Annotated[
        bool, typer.Option("--cross-table", help="Give only the cross-table.")
    ] = False,
    level: options.LevelOption = None,
    style: options.FormatOption = Format.table,
) -> None:
    """Give a match's results and Elo, or a tournament's ratings."""
    from playout.results.display import document, match_overview
    from playout.results.run import open_folder

    loaded, _ = _open(run, level)
    if ratings or cross_table:
        table = loaded.ratings() if ratings else loaded.cross_table()
        options.show(table, style, lambda: document.of_frame(table, level=loaded.level))
    else:
        options.show(loaded.match(), style, lambda: match_overview.of_match(open_folder(loaded)))
