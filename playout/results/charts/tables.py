"""Charts of plain tables: the trace of a built-in game's trial, and Sobol indices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from playout.results.charts import canvas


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
