"""The cells that a search tried, against each parameter, with its winner marked."""

from typing import Any

import numpy as np

from playout.errors import InputError
from playout.results.analysis.conditions import Condition
from playout.results.charts import canvas, means
from playout.results.charts.points import Points, means_of
from playout.results.store.folder import Folder
from playout.results.store.opening import winner_of
from playout.support import units

_SHOWN = 0.75  # of the cells. The worst would squash the rest.
_LOOKS: dict[str, dict[str, Any]] = {
    "misses the condition": {"color": "#b0b0b0", "marker": "x", "s": 12, "linewidths": 0.8},
    "tried": {"color": "#707070", "marker": "o", "s": 12, "linewidths": 0, "alpha": 0.6},
    "not told from the winner": {
        "color": canvas.COLOURS[0],
        "marker": "o",
        "s": 18,
        "linewidths": 0,
    },
}


def _roles(folder: Folder) -> list[Any]:
    """For each of the looks, which cells have it."""
    search, cells = folder.manifest.search, np.arange(len(folder.values))
    assert search
    condition = Condition.parse(search.where, folder) if search.where else None
    holds = np.array([not condition or condition.holds_for_means(folder, int(c)) for c in cells])
    is_ranked = np.isin(cells, search.ranked)
    return [~holds & ~is_ranked, holds & ~is_ranked, np.isin(cells, search.ranked[1:])]


def _shown(folder: Folder, points: Points) -> Any:
    """What is shown of each cell."""
    search, is_finite = folder.manifest.search, np.isfinite(points.mean)
    assert search
    if is_finite.sum() < 20 or search.aim == "target":
        return is_finite
    merit = points.mean if search.aim == "max" else -points.mean
    least = min([np.nanquantile(merit, 1 - _SHOWN), *merit[search.ranked]])
    return merit >= least


def search(folder: Folder, metric: str) -> Any:
    record = folder.manifest.search
    if not record:
        raise InputError(f"{folder.path} is no search. Choose another --kind.")
    points, fresh = means_of(folder, [metric], range(len(folder.values))), winner_of(folder)
    shown = _shown(folder, points) if metric == record.metric else np.isfinite(points.mean)
    note = "Each panel has the cells that were tried, with the mean of their trials."
    if hidden := int((~shown).sum()):
        note += f" Not shown: the worst {units.counted(hidden, 'cell')}."
    note += (
        f" The winner's bar is its {points.level} interval." if fresh else " It is not finished."
    )
    axes_of_cells = points.axes[: canvas.MOST_PANELS]
    if not axes_of_cells:
        raise InputError("The search has tried only one cell. Try --kind distribution.")
    names = [""] * len(axes_of_cells)
    panels = canvas.new_panels(points.title, "", points.quantity, names, note=note, share="y")
    handles = {}
    for axes, axis in zip(panels, axes_of_cells, strict=True):
        x = np.array(axis.values if axis.is_numeric else axis.places)
        for (name, look), role in zip(_LOOKS.items(), _roles(folder), strict=True):
            if (chosen := role & shown).any():
                handles[name] = axes.scatter(x[chosen], points.mean[chosen], **look)
        if fresh and metric in fresh.metrics:
            winner = means_of(fresh, [metric], [0])
            handles["winner, on fresh trials"] = axes.errorbar(
                x[record.ranked[:1]],
                winner.mean,
                winner.errors,
                fmt="*",
                ms=11,
                c=canvas.COLOURS[1],
            )
        if record.aim == "target" and metric == record.metric:
            handles["target"] = axes.axhline(record.target, color="black", ls="--", lw=0.8)
        axes.set_xlabel(canvas.literal(axis.label, 28))
        means.scale(axes, axis)
    if handles:
        canvas.legend(panels[0], list(handles.values()), list(handles))
    return canvas.figure_of(panels[0])
