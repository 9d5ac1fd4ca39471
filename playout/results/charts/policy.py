"""A bot's choice in each situation, over the two or three of its arguments that a grid can show."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from playout.errors import InputError
from playout.results.charts import canvas
from playout.support import units

_FILLS = ("#F5E1C0", *canvas.COLOURS[:-1])
_LONGEST_AXIS, _MOST_LABELS, _MOST_PANELS = 1000, 15, 4
_IMAGE = {"origin": "lower", "aspect": "auto", "interpolation": "nearest"}


class _Axis:
    """Whole numbers lie at their own places, if they are close together. Others count from 0."""

    def __init__(self, column: pl.Series) -> None:
        self.name, self.levels = column.name, column.drop_nulls().unique().sort().to_list()
        is_whole = column.dtype.is_integer() and bool(self.levels)
        self.is_counted = is_whole and self.levels[-1] - self.levels[0] < _LONGEST_AXIS
        if self.is_counted:
            self.levels = list(range(self.levels[0], self.levels[-1] + 1))
        self.first = self.levels[0] if self.is_counted else 0
        self.fits = 1 < len(self.levels) <= (_LONGEST_AXIS if self.is_counted else _MOST_LABELS)

    def places(self, table: pl.DataFrame) -> Any:
        return np.searchsorted(self.levels, table[self.name].to_list()).astype(int)

    def label(self, axis: Any) -> None:
        if self.is_counted:
            canvas.whole_ticks(axis, [0])
        else:
            axis.set_ticks(range(len(self.levels)), [canvas.tick(str(v), 14) for v in self.levels])


def _draw(axes: Any, x: _Axis, y: _Axis, table: pl.DataFrame, values: Any, **style: Any) -> Any:
    grid = np.full((len(y.levels), len(x.levels)), np.nan)
    grid[y.places(table), x.places(table)] = values
    extent = [each.first + end - 0.5 for each in (x, y) for end in (0, len(each.levels))]
    image = axes.imshow(grid, extent=extent, **_IMAGE, **style)
    axes.grid(visible=False)
    x.label(axes.xaxis)
    y.label(axes.yaxis)
    return image


def _thresholds(title: str, table: pl.DataFrame, x: _Axis, y: _Axis, z: _Axis) -> Any:
    """With two choices and three numbers, colour says where the choice changes along the last."""
    later = table.group_by("choice").agg(pl.col(z.name).mean()).sort(z.name)["choice"][-1]
    firsts = table.filter(choice=later).group_by(x.name, y.name).agg(pl.col(z.name).min())
    axes = canvas.new_axes(title, x.name, y.name, height=5.4)
    image = _draw(axes, x, y, firsts, firsts[z.name], cmap=canvas.COLOUR_MAP)
    axes.figure.colorbar(image, label=canvas.literal(f"least {z.name} at which it chooses {later}"))
    return axes.figure


def _choices(title: str, table: pl.DataFrame, axes: Sequence[_Axis], others: Sequence[str]) -> Any:
    x, y, *split = axes
    places, choices = [each.name for each in axes], table["choice"].unique().sort().to_list()
    counts = table.group_by(*places, "choice", "changed").agg(pl.col("visits").sum())
    table = counts.sort("visits", "choice", "changed").unique(places, keep="last")
    note = "White situations did not arise."
    note += f" Each square has the commonest choice over {units.some(others)}." * bool(others)
    parts = [table.filter(pl.col(s.name) == v) for s in split for v in s.levels] or [table]
    names = [f"{s.name}={v}" for s in split for v in s.levels] or [""]
    is_few = len(choices) <= len(_FILLS)
    fills = _FILLS if is_few else canvas.RAMP(np.linspace(0, 1, len(choices)))
    style = {
        "cmap": ListedColormap(fills[: len(choices)]),
        "vmin": -0.5,
        "vmax": len(choices) - 0.5,
    }
    panels = canvas.new_panels(title, x.name, y.name, names, note=note)
    dot: dict[str, Any] = {"color": "black", "linestyle": "", "marker": "."}
    size = min(5, 150 / max(len(x.levels), len(y.levels)) / math.sqrt(len(panels)))
    for panel, part in zip(panels, parts, strict=True):
        _draw(panel, x, y, part, [*map(choices.index, part["choice"])], **style)
        changed = part.filter("changed")
        panel.plot(x.places(changed) + x.first, y.places(changed) + y.first, ms=size, **dot)
    handles: list[Any] = [Patch(color=fill) for fill in fills[: len(choices)]]
    marks = [Line2D([], [], **dot)] * bool(table["changed"].any())
    canvas.legend(panels[0], handles + marks, [*map(str, choices), *["changed"] * len(marks)])
    return canvas.figure_of(panels[0])


def policy(title: str, table: pl.DataFrame) -> Any:
    """The table has the parts of a situation, then `choice`, and perhaps `changed` and `visits`."""
    names = table.columns[: table.columns.index("choice")]
    usual = {"changed": False, "visits": 1}
    table = table.with_columns(**{n: pl.lit(v) for n, v in usual.items() if n not in table.columns})
    table = table.filter(pl.col("visits") > 0).drop_nulls([*names, "choice"])
    fitting = [axis for name in names if (axis := _Axis(table[name])).fits]
    if not fitting:
        raise InputError(
            "None of the bot's arguments is a number or a label that a chart can show. "
            "Read its table, policy.parquet."
        )
    ranked = sorted(fitting, key=lambda each: -len(each.levels))
    chosen = [each for each in fitting if each in ranked[:2]]
    if len(chosen) == 1:
        table = table.with_columns(pl.lit("").alias(" "))
        chosen.append(_Axis(table[" "]))
    is_cube = len(names) == 3 and sum(each.is_counted for each in fitting) == 3
    if is_cube and len(ranked[2].levels) > _MOST_PANELS and table["choice"].n_unique() == 2:
        return _thresholds(title, table, *fitting)
    chosen += [each for each in ranked[2:] if len(each.levels) <= _MOST_PANELS][:1]
    others = [n for n in names if n not in [c.name for c in chosen] and table[n].n_unique() > 1]
    return _choices(title, table, chosen, others)
