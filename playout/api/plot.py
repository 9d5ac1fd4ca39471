"""Pick a chart for a run, and fetch what only its experiment knows, such as exact values."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

from playout.errors import InputError, unknown
from playout.results.charts import canvas, means, samples, tables
from playout.results.run import Run, RunOrPath, open_folder
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support.hints import (
    CellName,
    Code,
    Count,
    FilePath,
)

KINDS = ("bars", "line", "heatmap", "distribution", "convergence", "tradeoff", "trace")
_LARGEST = 1e100


def is_drawable(folder: Folder, metric: str) -> bool:
    cells = range(len(folder.manifest.cells))
    return all(folder.sums(cell, metric).reach <= _LARGEST for cell in cells)


def _exact(folder: Folder, metric: str, cells: Sequence[int]) -> dict[int, Any]:
    """Exact distributions, for the cells that were cheap enough to have exact means."""
    found = {}
    for cell in cells:
        if metric in folder.manifest.cells[cell].exact:
            from playout.engine.restore import Restored
            from playout.experiments.abilities import Solvable

            with contextlib.suppress(InputError):  # too large, or from another revision
                restored = Restored(folder)
                if isinstance(experiment := restored.experiment, Solvable):
                    found[cell] = experiment.distribution(restored.cell(cell), metric)[:2]
    return found


def _trace(folder: Folder, cell: int, trial: Any, code: Any) -> Any:
    from playout.api.replay import replay

    again = replay(Run(folder), trial, cell=cell, code=code)
    if again.events.is_empty():
        raise InputError(
            "That trial has no steps. In your own code, record them with playout.trace(...)."
        )
    name = f", {columns.cell_names(folder.values)[cell]}" * (len(folder.values) > 1)
    return tables.trace(
        again.events, again.series, f"{folder.manifest.experiment}: trial {trial}{name}"
    )


def _own_charts(folder: Folder) -> Mapping[str, Any]:
    """The kinds of chart that the run's game offers."""
    from playout.experiments import catalogue
    from playout.experiments.abilities import WithCharts

    game = None if folder.manifest.code else catalogue.built_in(folder.manifest.experiment)
    return game.charts if isinstance(game, WithCharts) else {}


def _own_chart(folder: Folder, kind: str, cell: int) -> Any:
    from playout.engine.restore import Restored

    return tables.raster(*_own_charts(folder)[kind](Restored(folder).cell(cell)))


def check_kind(folder: Folder, kind: str) -> None:
    if kind not in KINDS and kind not in (own := _own_charts(folder)):
        raise unknown(f"kind of chart for {folder.manifest.experiment}:", kind, [*KINDS, *own])


def plot(
    run: RunOrPath,
    metric: str | None = None,
    *,
    kind: str | None = None,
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
        metric: The default is the experiment's first.
        kind: By default `bars` for a few cells, `line` for one numeric sweep and `heatmap` for two
            sweeps. Or `distribution`, `convergence`, `tradeoff`, `trace`, or a game's own.
        cell: For the kinds that show single cells: a number, or a dict of parameters.
        versus: The other metric of a trade-off.
        goals: Which way `metric` and `versus` are better in a trade-off.
        trial: The trial of a trace.
        code: The file of a user's evaluation function, if a trace needs it.
        out: Also save it, as PNG, SVG or PDF.

    Returns:
        The figure.

    >>> plot(playout.run("pig", {"goal": range(10, 20)}, trials=100)).get_suptitle()
    'pig: mean turns'
    """
    folder = open_folder(run)
    metric = folder.metric(metric)
    kind = kind or ("tradeoff" if versus else means.suitable(folder))
    check_kind(folder, kind)
    if (kind == "tradeoff") != (versus is not None):
        raise InputError("A trade-off, and no other chart, takes a second metric with --versus.")
    if cell is not None and kind in ("bars", "line", "heatmap", "tradeoff"):
        raise InputError(f"A {kind} chart shows all cells. For one, add --kind distribution.")
    if out is not None:
        canvas.file_format(out)
    for name in [metric, folder.metric(versus)] if versus else [metric]:
        if not is_drawable(folder, name):
            raise InputError(
                f"{name} has values past {_LARGEST:g}, which no chart can show. "
                "Let the experiment return its logarithm."
            )
    folder.check_parts(read=False)
    count = len(folder.values)
    spread = sorted(
        {n * (count - 1) // (samples.MOST_CELLS - 1) for n in range(samples.MOST_CELLS)}
    )
    cells = spread if cell is None else [folder.cell_number(cell)]

    charts: dict[str, Callable[[], Figure]] = {
        "bars": lambda: means.bars(folder, metric),
        "line": lambda: means.line(folder, metric),
        "heatmap": lambda: means.heatmap(folder, metric),
        "tradeoff": lambda: means.tradeoff(folder, metric, folder.metric(versus), goals.split(",")),
        "distribution": lambda: samples.distribution(
            folder, metric, cells, _exact(folder, metric, cells)
        ),
        "convergence": lambda: samples.convergence(folder, metric, cells),
        "trace": lambda: _trace(folder, cells[0], trial, code),
    }
    figure = charts[kind]() if kind in charts else _own_chart(folder, kind, cells[0])
    if out is not None:
        canvas.save(figure, out)
    return figure
