"""Pick a chart for a run, and fetch what only its experiment knows, such as exact values."""

import contextlib
import os
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.figure import Figure

from playout.errors import InputError, unknown
from playout.results import columns
from playout.results.charts import canvas, means, samples, tables
from playout.results.folder import Folder
from playout.results.run import Run, open_folder

KINDS = ("bars", "line", "heatmap", "distribution", "convergence", "tradeoff", "trace", "policy")
_LARGEST = 1e100


def is_drawable(folder: Folder, metric: str) -> bool:
    cells = range(len(folder.manifest.cells))
    return all(folder.sums(cell, metric).reach <= _LARGEST for cell in cells)


def _exact(folder: Folder, metric: str, cells: Sequence[int]) -> dict[int, Any]:
    """Exact distributions, for the cells that were cheap enough to have exact means."""
    found = {}
    for cell in cells:
        if metric in folder.manifest.cells[cell].exact:
            from playout.restoring import Restored

            with contextlib.suppress(InputError):  # too large, or from another revision
                restored = Restored(folder)
                found[cell] = restored.experiment.distribution(restored.cell(cell), metric)[:2]
    return found


def _trace(folder: Folder, cell: int, trial: Any, code: Any) -> Any:
    from playout.replaying import replay

    if folder.manifest.code:
        raise InputError("Only built-in experiments record a trace. Try --kind distribution.")
    again = replay(Run(folder), trial, cell=cell, code=code)
    if again.events.is_empty():
        raise InputError("Nothing happens in that trial, so it has no trace. Choose another cell.")
    name = f", {columns.cell_names(folder.values)[cell]}" * (len(folder.values) > 1)
    return tables.trace(
        again.events, again.series, f"{folder.manifest.experiment}: trial {trial}{name}"
    )


def _policy(folder: Folder, number: int) -> Any:
    from playout.pig import policy_table
    from playout.restoring import Restored

    cell = Restored(folder).cell(number)
    table = policy_table(folder.manifest.experiment, cell)
    return tables.policy(table, f"Policy of {cell.values.get('bot') or cell['player']}")


def plot(
    run: Any,
    metric: str | None = None,
    *,
    kind: str | None = None,
    cell: Any = None,
    versus: str | None = None,
    goals: str = "max,max",
    trial: int | str = 0,
    code: Any = None,
    out: str | os.PathLike[str] | None = None,
) -> Figure:
    """Draw a run, and return the matplotlib figure.

    Args:
        run: A `Run`, or its folder.
        metric: The default is the experiment's first.
        kind: By default `bars` for a few cells, `line` for one numeric sweep and `heatmap` for two
            sweeps. Or `distribution`, `convergence`, `tradeoff`, `trace` or `policy`.
        cell: For the kinds that show single cells: a number, or a dict of parameters.
        versus: The other metric of a trade-off.
        goals: Which way `metric` and `versus` are better in a trade-off.
        trial: The trial of a trace.
        code: The file of a user's evaluation function, if a trace needs it.
        out: Also save it, as PNG, SVG or PDF.
    """
    folder = open_folder(run)
    metric = folder.metric(metric)
    kind = kind or ("tradeoff" if versus else means.suitable(folder))
    if kind not in KINDS:
        raise unknown("kind of chart", kind, KINDS)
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
        "policy": lambda: _policy(folder, cells[0]),
    }
    figure = charts[kind]()
    if out is not None:
        canvas.save(figure, out)
    return figure
