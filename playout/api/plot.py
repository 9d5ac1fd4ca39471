"""Pick a chart for a run, and fetch what only its experiment knows, such as exact values."""

import contextlib
import functools
import io
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from playout.errors import InputError, unknown
from playout.results.analysis.grouping import By
from playout.results.analysis.statistic import Expression
from playout.results.charts import (
    canvas,
    estimated,
    fan,
    finishing,
    heatmap,
    keyed,
    layout,
    means,
    policy,
    samples,
    search,
    sheet,
    steps,
    tables,
    tradeoff,
)
from playout.results.charts.layout import ChartLayout, Wishes
from playout.results.charts.points import Points
from playout.results.charts.selection import cells_where, kept_note
from playout.results.display import families, sweep
from playout.results.learned import policy_in
from playout.results.run import Level, Run, RunOrPath, open_folder
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import disk, units
from playout.support.hints import CellName, Code, Count, FilePath
from playout.support.paths import local_path

_OPTIONS = {  # that each kind takes
    **dict.fromkeys(layout.KINDS, ("x", "y", "colour", "facet", "where")),
    "distribution": ("cell", "where"),
    "convergence": ("cell", "where"),
    "fan": ("cell", "where"),
    "tradeoff": ("where",),
    "search": (),
    "policy": ("cell",),
    **dict.fromkeys(("trace", "path"), ("cell", "x", "y", "colour")),
}
KINDS = tuple(_OPTIONS)


class ChartRequest(NamedTuple):
    """What a chart is to show, as `plot` takes it."""

    metric: str | None = None
    kind: str | None = None
    wishes: Wishes = Wishes()
    where: str | Sequence[str] | None = None
    cell: CellName | None = None
    contour: float | str | None = None
    references: Sequence[float] = ()
    versus: str | None = None
    goals: str = "max,max"
    trial: Count = 0
    code: Code | None = None


def is_drawable(folder: Folder, name: str) -> bool:
    """Whether a name is a metric, or a whole label, dict or series."""
    metrics = set(families.named(folder, name))
    return all(
        tally.metrics[metric].reach <= canvas.LARGEST
        for tally in folder.ledger.tallies
        for metric in metrics & tally.metrics.keys()
    )


def _exact(folder: Folder, metric: str, cells: Sequence[int]) -> dict[int, Any]:
    """Exact distributions, for the cells that were cheap enough to have exact means."""
    found = {}
    for cell in cells:
        if metric in folder.manifest.cells[cell].exact:
            from playout.contract.abilities import Solvable
            from playout.engine.restore import Restored

            with contextlib.suppress(InputError):  # too large, or from another revision
                restored = Restored(folder)
                if isinstance(experiment := restored.experiment, Solvable):
                    found[cell] = experiment.distribution(restored.cell(cell), metric)[:2]
    return found


def _steps(folder: Folder, cell: int, trial: Any, code: Any) -> tuple[Any, Sequence[str], str]:
    """The table of one trial, the columns worth drawing, and a title."""
    from playout.api.replay import replay

    printed = io.StringIO()  # a chart is wanted, and not the game's log
    with contextlib.redirect_stdout(printed):
        again = replay(Run(folder), trial, cell=cell, code=code)
    if again.events.is_empty():
        raise InputError(
            "That trial has no steps. In your own code, record them with playout.trace(...)."
        )
    name = f", {columns.cell_names(folder.values)[cell]}" if len(folder.values) > 1 else ""
    return again.events, again.series, f"{folder.manifest.experiment}: trial {trial}{name}"


def _trace(folder: Folder, cell: int, trial: Any, code: Any, wishes: Wishes) -> Any:
    events, series, title = _steps(folder, cell, trial, code)
    if folder.manifest.code or any(wishes):
        return steps.trace(events, title, wishes.x, wishes.y, wishes.colour)
    return tables.trace(events, series, title)


def _means(folder: Folder, name: str, cells: Sequence[int], asked: ChartRequest) -> Any:
    points, chosen = keyed.arrange(folder, name, cells, asked.kind, asked.wishes)
    points.note += kept_note(folder, cells)
    return _laid_out(points, chosen, asked)


def _check_contour(asked: ChartRequest, kind: str | None) -> None:
    if asked.contour is not None and kind != "heatmap":
        raise InputError("Only a heat map takes --contour. For a line at a value, use --reference.")


def _estimates(table: pl.DataFrame, asked: ChartRequest) -> Any:
    kind = asked.kind or (None if asked.contour is None else "heatmap")
    if kind not in (None, *layout.KINDS) or asked.versus:
        raise InputError(f"A chart of estimates is one of these kinds: {', '.join(layout.KINDS)}.")
    _check_contour(asked, kind)
    if asked.cell is not None:
        raise InputError("A chart of estimates takes no --cell. Keep some rows of their table.")
    return _laid_out(*estimated.arrange(table, asked.metric, kind, asked.wishes), asked)


def _laid_out(points: Points, chosen: ChartLayout, asked: ChartRequest) -> Any:
    if chosen.kind == "heatmap":
        if asked.references:
            raise InputError("A heat map takes no --reference. Use --contour, or --kind line.")
        contour = None if asked.contour is None else units.share("The contour", asked.contour)
        return heatmap.heatmap(points, chosen, contour)
    draw = {"bars": means.bars, "line": means.line, "scatter": means.scatter}[chosen.kind]
    return draw(points, chosen)


def _policy(folder: Folder, cell: int) -> Any:
    if learning := folder.manifest.learning:
        return policy.policy(f"The learned {learning.decide}", policy_in(folder))
    from playout.engine.restore import Restored

    game: Any = (restored := Restored(folder)).experiment
    name, table = game.policy(restored.cell(cell))
    return policy.policy(f"Policy of {name}", table)


def _has_policy(folder: Folder) -> bool:
    from playout.contract.abilities import WithPolicy
    from playout.experiments import catalogue

    if folder.manifest.code:
        return bool(folder.manifest.learning)
    return isinstance(catalogue.built_in(folder.manifest.experiment), WithPolicy)


def check_kind(folder: Folder, kind: str) -> None:
    if kind not in KINDS or (kind == "policy" and not _has_policy(folder)):
        kinds = [each for each in KINDS if each != "policy" or _has_policy(folder)]
        raise unknown(f"kind of chart for {folder.manifest.experiment}:", kind, kinds)


def _check_options(kind: str | None, is_family: bool, **given: Any) -> None:
    takes = _OPTIONS[kind or "line"]
    if given["cell"] is not None and kind in (None, *layout.KINDS, "tradeoff"):
        if not is_family:
            raise InputError(
                f"A {kind or 'means'} chart shows all cells. For one, use --kind distribution."
            )
        takes = (*takes, "cell")
    for name, value in given.items():
        if value is not None and name not in takes:
            raise InputError(f"A {kind} chart takes no --{name}.")
    if given["cell"] is not None and given["where"] is not None:
        raise InputError("Choose cells with --cell or with --where, not both.")


def _checked_metric(folder: Folder, name: str | None, kind: str | None) -> str:
    """Only a chart of means can show a whole label, dict or series."""
    if name is None and folder.manifest.search and folder.manifest.search.metric in folder.metrics:
        name = folder.manifest.search.metric
    if kind == "fan":
        name = fan.check_series(folder, name)
    elif kind in ("distribution", "convergence", "tradeoff", "search"):
        if name is not None and (first := families.named(folder, name)[0]) != name:
            raise InputError(f"A {kind} chart shows one metric of {name}, such as {first}.")
        name = folder.metric(name)
    name = name or next(iter(families.members(folder)))
    if not is_drawable(folder, name):
        raise InputError(
            f"{name} has values past {canvas.LARGEST:g}, which no chart can show. "
            "Let the experiment return its logarithm."
        )
    return name


def _kind(folder: Folder, asked: ChartRequest) -> str | None:
    """The kind that was asked for or is implied. None leaves it to the layout of the sweep."""
    if asked.kind or asked.versus or asked.contour is not None:
        return asked.kind or ("tradeoff" if asked.versus else "heatmap")
    if any(asked.wishes):
        return None
    if folder.manifest.search and not asked.where and asked.cell is None:
        return "search" if asked.metric is None or asked.metric in folder.metrics else None
    is_one = asked.cell is not None or len(cells_where(folder, asked.where)) == 1
    is_plain = _checked_metric(folder, asked.metric, None) in folder.metrics
    return "distribution" if is_one and is_plain else None


def _checked(folder: Folder, asked: ChartRequest) -> ChartRequest:
    """Settle the kind and the metrics, and refuse what does not go with them."""
    if (kind := _kind(folder, asked)) is not None:
        check_kind(folder, kind)
    if (kind == "tradeoff") != (asked.versus is not None):
        raise InputError("A trade-off, and no other chart, takes a second metric with --versus.")
    _check_contour(asked, kind)
    if asked.references and kind == "policy":
        raise InputError(f"A {kind} chart takes no --reference.")
    name = _checked_metric(folder, asked.metric, kind)
    versus = asked.versus and _checked_metric(folder, asked.versus, kind)
    given = {"cell": asked.cell, "where": asked.where, **asked.wishes._asdict()}
    _check_options(kind, name not in folder.metrics, **given)
    return asked._replace(kind=kind, metric=name, versus=versus)


def _cells(folder: Folder, asked: ChartRequest) -> list[int]:
    if asked.cell is None:
        return cells_where(folder, asked.where)
    return [folder.cell_number(asked.cell)]


def _path(folder: Folder, asked: ChartRequest) -> steps.Path:
    events, _, title = _steps(folder, min(_cells(folder, asked)), asked.trial, asked.code)
    return steps.Path(events, title, *asked.wishes[:3])


def _draw(folder: Folder, asked: ChartRequest) -> Any:
    """Draw checked choices, and give the figure or a path that holds it."""
    name, kind, cells = str(asked.metric), asked.kind, _cells(folder, asked)
    if kind is None or kind in layout.KINDS:
        return _means(folder, name, cells, asked)
    few, goals = sweep.spread(cells, canvas.MOST_CELLS), asked.goals.split(",")
    charts: dict[str, Callable[[], Any]] = {
        "tradeoff": lambda: tradeoff.tradeoff(folder, cells, name, str(asked.versus), goals),
        "distribution": lambda: samples.distribution(folder, name, few, _exact(folder, name, few)),
        "convergence": lambda: samples.convergence(folder, name, few),
        "fan": lambda: fan.fan(folder, name, few),
        "search": lambda: search.search(folder, name),
        "trace": lambda: _trace(folder, min(cells), asked.trial, asked.code, asked.wishes),
        "path": lambda: _path(folder, asked),
        "policy": lambda: _policy(folder, min(cells)),
    }
    return charts[kind]()


def _drawing(
    run: RunOrPath | pl.DataFrame,
    asked: ChartRequest,
    estimate: Expression | None,
    by: By,
    level: Level,
) -> Callable[[], Any]:
    """Give the function that draws a run's means, or estimates."""
    if isinstance(run, pl.DataFrame):
        if any(each is not None for each in (estimate, by, asked.where, level)):
            raise InputError("A table is drawn as it is. Give by, where and level to estimate().")
        return functools.partial(_estimates, run, asked)
    folder = open_folder(run, level)
    if estimate is not None:
        table = Run(folder).estimate(estimate, by=by, where=asked.where)
        return functools.partial(_estimates, table, asked)
    if by:
        raise InputError('--by groups a statistic. Name one, as in --estimate "mean(won)".')
    folder.check_parts(read=False)
    return functools.partial(_draw, folder, _checked(folder, asked))


def chart(folder: Folder, metric: str | None = None, kind: str | None = None) -> Figure:
    """Draw a chart for a page, which pyplot is not to show."""
    figure = _draw(folder, _checked(folder, ChartRequest(metric, kind)))
    canvas.untangle(figure)
    return cast(Figure, figure)


def plot(
    run: RunOrPath | pl.DataFrame,
    metric: str | None = None,
    *,
    estimate: Expression | None = None,
    by: By = None,
    kind: str | None = None,
    x: str | None = None,
    y: str | None = None,
    colour: str | None = None,
    color: str | None = None,
    facet: str | None = None,
    where: str | Sequence[str] | None = None,
    contour: float | str | None = None,
    reference: float | str | Sequence[float | str] | None = None,
    level: float | str | None = None,
    cell: CellName | None = None,
    versus: str | None = None,
    goals: str = "max,max",
    trial: Count = 0,
    code: Code | None = None,
    out: FilePath | None = None,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """Draw a run, and return the matplotlib figure.

    Args:
        run: A `Run`, or its folder, or a table that `run.estimate()` gave.
        metric: A metric, or a whole label, dict or series, or one of the table's statistics. The
            default is the first.
        estimate: Draw this statistic, as `run.estimate()` gives it with `by`, `where` and `level`.
        by: The label, number or record's field to group that statistic by.
        kind: `bars`, `line`, `heatmap` or `scatter`, of which the default suits the sweep. Or
            `distribution`, which is the default for one cell, `fan`, `convergence`, `tradeoff`,
            `search`, `trace`, `path` or `policy`.
        x: The parameter that goes across. In a trace or a path, a traced value.
        y: The parameter that goes up a heat map, or a traced value.
        colour: The parameter, or the traced value, that colours tell apart.
        color: The same as `colour`.
        facet: The parameter that gets a panel for each value.
        where: Keep the cells whose parameters or means meet this, as in `"goal>=50"`.
        contour: Draw a heat map's contour at this mean, as in 0.5 or `"50%"`.
        reference: Draw a line at this value of the metric, or at each of up to ten.
        level: Of the intervals, as in 0.99.
        cell: For the kinds that show single cells: a number, or a dict of parameters.
        versus: The other metric of a trade-off.
        goals: Which way `metric` and `versus` are better in a trade-off.
        trial: The trial of a trace or a path.
        code: The user's file or function, for a trace or a path.
        out: Save it, as PNG, SVG or PDF. A path can be an animated GIF.
        ax: Matplotlib axes to draw on, or as many of them as the chart has panels.

    Returns:
        The figure. Unless it was saved to `out`, `plt.show()` shows it.

    >>> plot(playout.run("pig", {"goal": range(10, 20)}, trials=100)).get_suptitle()
    'pig: mean turns'
    """
    if None not in (colour, color) and colour != color:
        raise InputError("colour and color are one option. Give only one.")
    wishes, lines = Wishes(x, y, colour or color, facet), finishing.checked_references(reference)
    asked = ChartRequest(
        metric, kind, wishes, where or None, cell, contour, lines, versus, goals, trial, code
    )
    is_gif = out is not None and local_path(out).suffix.lower() == ".gif" and kind == "path"
    if is_gif and ax is not None:
        raise InputError("A GIF needs a figure of its own. Leave out ax.")
    if out is not None and not is_gif:
        canvas.file_format(out)
    draw = _drawing(run, asked, estimate, by, level)
    with sheet.opened(ax) as drawn:
        made = draw()
        finishing.draw_references(drawn, lines)
        canvas.untangle(canvas.figure_of(drawn.panels[0]))
    if out is not None and is_gif:
        disk.save(out, made.gif())
        return cast(Figure, made.figure)
    return cast(Figure, finishing.deliver(drawn, out))
