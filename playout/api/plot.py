"""Pick a chart for a run, and fetch what only its experiment knows, such as exact values."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from matplotlib.figure import Figure

from playout.errors import InputError, unknown
from playout.results.charts import (
    canvas,
    heatmap,
    keyed,
    layout,
    means,
    samples,
    search,
    steps,
    tables,
    tradeoff,
)
from playout.results.charts.layout import Wishes
from playout.results.charts.selection import cells_where, kept_note
from playout.results.display import families, sweep
from playout.results.run import Run, RunOrPath, open_folder
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import disk, units
from playout.support.hints import CellName, Code, Count, FilePath
from playout.support.paths import local_path

_OPTIONS = {  # that each kind takes. A game's own takes only `cell`.
    **dict.fromkeys(layout.KINDS, ("x", "y", "colour", "facet", "where")),
    "distribution": ("cell", "where"),
    "convergence": ("cell", "where"),
    "tradeoff": ("where",),
    "search": (),
    **dict.fromkeys(("trace", "path"), ("cell", "x", "y", "colour")),
}
KINDS = tuple(_OPTIONS)
_LARGEST = 1e100


def is_drawable(folder: Folder, name: str) -> bool:
    """Whether a name is a metric, or a whole label, dict or series."""
    metrics = set(families.named(folder, name))
    return all(
        tally.metrics[metric].reach <= _LARGEST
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


def _means(
    folder: Folder, name: str, cells: Sequence[int], kind: str | None, wishes: Wishes, contour: Any
) -> Any:
    points, chosen = keyed.arrange(folder, name, cells, kind, wishes)
    points.note += kept_note(folder, cells)
    if chosen.kind == "heatmap":
        return heatmap.heatmap(points, chosen, contour)
    draw = {"bars": means.bars, "line": means.line, "scatter": means.scatter}[chosen.kind]
    return draw(points, chosen)


def _own_charts(folder: Folder) -> Mapping[str, Any]:
    """The kinds of chart that the run's game offers."""
    from playout.contract.abilities import WithCharts
    from playout.experiments import catalogue

    game = None if folder.manifest.code else catalogue.built_in(folder.manifest.experiment)
    return game.charts if isinstance(game, WithCharts) else {}


def _own_chart(folder: Folder, kind: str, cell: int) -> Any:
    from playout.engine.restore import Restored

    return tables.raster(*_own_charts(folder)[kind](Restored(folder).cell(cell)))


def check_kind(folder: Folder, kind: str) -> None:
    if kind not in KINDS and kind not in (own := _own_charts(folder)):
        raise unknown(f"kind of chart for {folder.manifest.experiment}:", kind, [*KINDS, *own])


def _check_options(kind: str | None, is_family: bool, **given: Any) -> None:
    takes = _OPTIONS.get(kind or "line", ("cell",))
    if given["cell"] is not None and kind in (None, *layout.KINDS, "tradeoff"):
        if not is_family:
            raise InputError(
                f"A {kind or 'means'} chart shows all cells. For one, add --kind distribution."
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
    if kind in ("distribution", "convergence", "tradeoff", "search"):
        if name is not None and (first := families.named(folder, name)[0]) != name:
            raise InputError(f"A {kind} chart shows one metric of {name}, such as {first}.")
        name = folder.metric(name)
    name = name or next(iter(families.members(folder)))
    if not is_drawable(folder, name):
        raise InputError(
            f"{name} has values past {_LARGEST:g}, which no chart can show. "
            "Let the experiment return its logarithm."
        )
    return name


def plot(
    run: RunOrPath,
    metric: str | None = None,
    *,
    kind: str | None = None,
    x: str | None = None,
    y: str | None = None,
    colour: str | None = None,
    color: str | None = None,
    facet: str | None = None,
    where: str | Sequence[str] | None = None,
    contour: float | str | None = None,
    level: float | str | None = None,
    cell: CellName | None = None,
    versus: str | None = None,
    goals: str = "max,max",
    trial: Count = 0,
    code: Code | None = None,
    out: FilePath | None = None,
) -> Figure:
    """Draw a run, and return the matplotlib figure.

    Args:
        run: A `Run`, or its folder.
        metric: A metric, or a whole label, dict or series. The default is the first.
        kind: `bars`, `line`, `heatmap` or `scatter`, of which the default suits the sweep. Or
            `distribution`, `convergence`, `tradeoff`, `search`, `trace`, `path`, or a game's own.
        x: The parameter that goes across. In a trace or a path, a traced value.
        y: The parameter that goes up a heat map, or a traced value.
        colour: The parameter, or the traced value, that colours tell apart.
        color: The same as `colour`.
        facet: The parameter that gets a panel for each value.
        where: Keep the cells whose parameters or means meet this, as in `"goal>=50"`.
        contour: Draw a heat map's contour at this mean, as in 0.5 or `"50%"`.
        level: Of the intervals, as in 0.99.
        cell: For the kinds that show single cells: a number, or a dict of parameters.
        versus: The other metric of a trade-off.
        goals: Which way `metric` and `versus` are better in a trade-off.
        trial: The trial of a trace or a path.
        code: The user's file or function, for a trace or a path.
        out: Also save it, as PNG, SVG or PDF. A path can be an animated GIF.

    Returns:
        The figure.

    >>> plot(playout.run("pig", {"goal": range(10, 20)}, trials=100)).get_suptitle()
    'pig: mean turns'
    """
    folder = open_folder(run, level)
    if None not in (colour, color) and colour != color:
        raise InputError("colour and color are one option. Give only one.")
    wishes, where = Wishes(x, y, colour or color, facet), where or None
    is_gif = out is not None and local_path(out).suffix.lower() == ".gif"
    if not kind and versus:
        kind = "tradeoff"
    elif not kind:
        kind = None if contour is None else "heatmap"
    if folder.manifest.search and not any([kind, where, *wishes]) and cell is None:
        kind = "search" if metric is None or metric in folder.metrics else None
    if kind is not None:
        check_kind(folder, kind)
    if (kind == "tradeoff") != (versus is not None):
        raise InputError("A trade-off, and no other chart, takes a second metric with --versus.")
    if contour is not None:
        if kind != "heatmap":
            raise InputError("Only a heat map takes --contour.")
        contour = units.share("The contour", contour)
    name = _checked_metric(folder, metric, kind)
    other = _checked_metric(folder, versus, kind) if versus else name
    _check_options(kind, name not in folder.metrics, cell=cell, where=where, **wishes._asdict())
    if out is not None and not (is_gif and kind == "path"):
        canvas.file_format(out)
    folder.check_parts(read=False)
    cells = cells_where(folder, where) if cell is None else [folder.cell_number(cell)]
    few = sweep.spread(cells, canvas.MOST_CELLS)

    if kind is None or kind in layout.KINDS:
        figure = _means(folder, name, cells, kind, wishes, contour)
    elif kind == "path":
        events, _, title = _steps(folder, min(cells), trial, code)
        path = steps.Path(events, title, x, y, wishes.colour)
        figure = path.figure
    else:
        charts: dict[str, Callable[[], Any]] = {
            "tradeoff": lambda: tradeoff.tradeoff(folder, cells, name, other, goals.split(",")),
            "distribution": lambda: samples.distribution(
                folder, name, few, _exact(folder, name, few)
            ),
            "convergence": lambda: samples.convergence(folder, name, few),
            "search": lambda: search.search(folder, name),
            "trace": lambda: _trace(folder, min(cells), trial, code, wishes),
        }
        figure = charts[kind]() if kind in charts else _own_chart(folder, kind, min(cells))
    canvas.untangle(figure)
    if out is not None and is_gif:
        disk.save(out, path.gif())
    elif out is not None:
        canvas.save(figure, out)
    return cast(Figure, figure)
