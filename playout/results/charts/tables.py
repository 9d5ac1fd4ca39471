"""Charts of plain tables that an experiment supplies: a trial's trace, and a policy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from playout.results.charts import canvas

_STAY, _GO = "#F5E1C0", canvas.COLOURS[0]


def trace(events: pl.DataFrame, series: Sequence[str], title: str) -> Any:
    """The series over the table's first column."""
    time = events[:, 0]
    axes = canvas.new_axes(title, time.name, " and ".join(series))
    handles = []
    for number, name in enumerate(series):
        dashes = ("-", "--")[number % 2]
        handles += axes.step(
            time, events[name], dashes, where="post", color=canvas.COLOURS[number], linewidth=1.2
        )
    if time.dtype.is_integer():
        canvas.whole_ticks(axes.xaxis, [0])
    if len(series) > 1:
        canvas.legend(axes, handles, series)
    return axes.figure


def policy(table: pl.DataFrame, title: str) -> Any:
    """A go/stay table by points and pot. With an opponent axis, the first pot at which it stays."""
    if "opponent" in table.columns:
        stays = table.filter(~pl.col("go")).group_by("points", "opponent").agg(pl.col("pot").min())
        grid = np.full((max(table["opponent"]) + 1, max(table["points"]) + 1), np.nan)
        grid[stays["opponent"], stays["points"]] = stays["pot"]
        axes = canvas.new_axes(title, "own points", "opponent's points", height=5.4)
        image = axes.imshow(
            grid, canvas.COLOUR_MAP, origin="lower", aspect="auto", interpolation="nearest"
        )
        axes.figure.colorbar(image, label="smallest pot at which it stays")
    else:
        grid = np.full((max(table["pot"]) + 1, max(table["points"]) + 1), np.nan)
        grid[table["pot"], table["points"]] = table["go"]
        axes = canvas.new_axes(title, "banked points", "pot", note="White states do not arise.")
        colours = ListedColormap([_STAY, _GO])
        axes.imshow(
            grid, colours, vmin=0, vmax=1, origin="lower", aspect="auto", interpolation="nearest"
        )
        canvas.legend(axes, [Patch(color=_GO), Patch(color=_STAY)], ["go", "stay"])
    axes.grid(visible=False)
    for axis in (axes.xaxis, axes.yaxis):
        canvas.whole_ticks(axis, [0])
    return axes.figure
