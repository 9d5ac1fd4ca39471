"""Charts of plain tables that an experiment supplies: a trial's trace, and a raster."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from playout.results.charts import canvas

_NO, _YES = "#F5E1C0", canvas.COLOURS[0]


def trace(events: pl.DataFrame, series: Sequence[str], title: str) -> Any:
    """The series over the table's first column."""
    time = events[:, 0]
    axes = canvas.new_axes(title, time.name, " and ".join(series))
    handles = []
    for number, name in enumerate(series):
        dashes = ("-", "--")[number % 2]
        handles += axes.step(
            time, events[name], dashes, where="post", color=canvas.colour(number), linewidth=1.2
        )
    if time.dtype.is_integer():
        canvas.whole_ticks(axes.xaxis, [0])
    if len(series) > 1:
        canvas.legend(axes, handles, series)
    return axes.figure


def raster(
    title: str, x: str, y: str, values: Any, meaning: str | tuple[str, str], note: str
) -> Any:
    """Values by [y, x]. `meaning` is what they measure, or what 0 and 1 stand for."""
    layout = {"origin": "lower", "aspect": "auto", "interpolation": "nearest"}
    if isinstance(meaning, str):
        axes = canvas.new_axes(title, x, y, note=note, height=5.4)
        axes.figure.colorbar(axes.imshow(values, canvas.COLOUR_MAP, **layout), label=meaning)
    else:
        axes = canvas.new_axes(title, x, y, note=note)
        axes.imshow(values, ListedColormap([_NO, _YES]), vmin=0, vmax=1, **layout)
        canvas.legend(axes, [Patch(color=_YES), Patch(color=_NO)], meaning[::-1])
    axes.grid(visible=False)
    for axis in (axes.xaxis, axes.yaxis):
        canvas.whole_ticks(axis, [0])
    return axes.figure


def indices(table: pl.DataFrame, title: str, level: str) -> Any:
    """Sobol indices, with the parameter that matters most at the top."""
    table = table.sort("total", descending=True)
    places, note = np.arange(len(table)), f"With {level} intervals."
    axes = canvas.new_axes(
        title, "share of the variance", "", note=note, height=2.2 + 0.5 * len(table)
    )
    bars = []
    for name, shift, colour in zip(("first", "total"), (-0.19, 0.19), canvas.COLOURS, strict=False):
        errors = (table[f"{name}_high"] - table[name]).to_numpy()
        bars.append(
            axes.barh(places + shift, table[name], 0.36, xerr=errors, color=colour, capsize=3)
        )
    axes.set_yticks(places, [canvas.tick(name, 32) for name in table["parameter"]])
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)
    canvas.legend(axes, bars, ["alone (first order)", "with its interactions (total)"])
    return axes.figure
