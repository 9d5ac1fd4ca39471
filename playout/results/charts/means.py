"""Charts of means with their intervals: bars, lines, and a scatter of each parameter."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from playout.results.charts import canvas
from playout.results.charts.canvas import literal
from playout.results.charts.layout import MOST_BARS, ChartLayout
from playout.results.charts.points import Points
from playout.results.display.sweep import Axis
from playout.results.stats import numerals

_MOST_MARKERS = 60
_DODGE = 0.5  # of the room between two texts on an axis, over which their colours spread


class Palette:
    """A look for each level of an axis: colours of their own for a few, and a ramp for many."""

    def __init__(self, points: Points, axis: Axis | None) -> None:
        self._points, self._axis, self._ramp = points, axis, None
        self.places = np.array(axis.places if axis else [0] * len(points))
        if axis and len(axis.levels) > len(canvas.COLOURS):
            self._ramp = ScalarMappable(Normalize(axis.levels[0], axis.levels[-1]), canvas.RAMP)

    def look(self, place: int) -> dict[str, Any]:
        if self._axis and self._ramp:
            return {"color": self._ramp.to_rgba(self._axis.levels[place]), "marker": "o"}
        return canvas.style(place)

    def colours(self) -> Any:
        """The colour of each point."""
        if self._axis and self._ramp:
            return self._ramp.to_rgba(np.array(self._axis.values))
        return np.array([*map(canvas.colour, range(len(canvas.COLOURS)))])[self.places]

    def explain(self, panels: list[Any], **style: Any) -> None:
        if self._axis and self._ramp:
            panels[0].figure.colorbar(self._ramp, ax=panels, label=literal(self._axis.label))
        elif self._axis:
            names = list(self._points.groups([self._axis]))
            handles = [Line2D([], [], **self.look(place) | style) for place in range(len(names))]
            canvas.legend(panels[0], handles, names)


def _positions(axis: Axis, palette: Palette) -> Any:
    if axis.is_numeric:
        return np.array(axis.values)
    shift = (palette.places + 0.5) / (palette.places.max() + 1) - 0.5
    return np.array(axis.places) + _DODGE * shift


def scale(axes: Any, axis: Axis) -> None:
    levels = axis.levels
    if not axis.is_numeric:
        canvas.label_levels(axes.xaxis, axis.texts)
        axes.set_xlim(-0.5, len(levels) - 0.5)
        return
    axes.update_datalim([(levels[0], 0), (levels[-1], 0)], updatey=False)  # for cells not shown
    if levels[0] > 0 and levels[-1] >= 100 * levels[0] and np.median(levels) < levels[-1] / 5:
        axes.set_xscale("log")  # as for 10, 100, 1000
    else:
        canvas.whole_ticks(axes.xaxis, levels)


def bars(points: Points, layout: ChartLayout) -> Any:
    palette, rows = Palette(points, layout.colour), np.arange(len(points))
    note = f"With {points.level} intervals." + points.doubts("x" if len(rows) > MOST_BARS else "*")
    if len(rows) > MOST_BARS:
        axes = canvas.new_axes(points.title, "cell", points.quantity, note=note)
        _dots(axes, points, points.cells, palette)
        palette.explain([axes], linestyle="", marker="o")
        return axes.figure
    named = [points.key] if points.key else []
    named += [axis for axis in points.axes if not named or axis is not layout.colour]
    names = [", ".join(points.text(axis, row) for axis in named) or "0" for row in range(len(rows))]
    is_first = [row == 0 or not points.key or names[row] != names[row - 1] for row in rows]
    gap = 0.0 if all(is_first) else 0.5  # between groups
    places = rows + gap * (np.cumsum(is_first) - 1)
    label = ", ".join(axis.name for axis in named) or "cell"
    height = 2 + (0.32 if all(is_first) else 0.21) * (places[-1] + 1)
    axes = canvas.new_axes(
        points.title, points.quantity, label, note=note, height=height, values="x"
    )
    means, thickness = np.nan_to_num(points.mean), 0.65 if all(is_first) else 0.9
    axes.barh(places, means, thickness, xerr=points.errors, color=palette.colours(), capsize=3)
    starts = np.flatnonzero(is_first)
    middles = [group.mean() for group in np.split(places, starts[1:])]
    axes.set_yticks(middles, [canvas.tick(names[row], 32) for row in starts])
    axes.set_ylim(places[-1] + 0.7, -0.7)
    axes.grid(axis="y", visible=False)
    values = axes.secondary_yaxis("right")
    values.set_yticks(places, list(map(numerals.estimate_text, points.estimates)), fontsize=9)
    values.tick_params(length=0)
    values.spines["right"].set_visible(False)
    palette.explain([axes], linestyle="", marker="s")
    return axes.figure


def _curve(
    axes: Any, points: Points, x: Any, chosen: Any, look: dict[str, Any], shade: float
) -> None:
    chosen = chosen[np.argsort(x[chosen], kind="stable")]
    at, mean, low, high = (each[chosen] for each in (x, points.mean, points.low, points.high))
    is_broken = len(at) == 1 or np.isnan(mean).any()  # a lone point has no line to show it
    crowded_size = 2 if is_broken else 0
    axes.plot(at, mean, markersize=4 if len(at) <= _MOST_MARKERS else crowded_size, **look)
    axes.fill_between(at, low, high, color=look["color"], alpha=shade, linewidth=0)
    if is_broken:
        axes.vlines(at, low, high, color=look["color"], alpha=0.25)


def _rein_in(axes: Any, points: Points) -> None:
    """Let the bands of thin samples run off the chart, if they would squash all the others."""
    trusted = np.concatenate([points.mean, points.low[~points.thin], points.high[~points.thin]])
    trusted = trusted[np.isfinite(trusted)]
    if (
        points.thin.mean() < 0.5
        and len(trusted)
        and 0 < 2 * np.ptp(trusted) < np.ptp(axes.get_ylim())
    ):
        margin = 0.1 * np.ptp(trusted)
        axes.set_ylim(trusted.min() - margin, trusted.max() + margin)


def line(points: Points, layout: ChartLayout) -> Any:
    """Text across gets points with bars, since nothing lies between two texts."""
    across, palette = layout.x, Palette(points, layout.colour)
    assert across is not None
    x, groups = _positions(across, palette), points.groups(layout.facets)
    note = f"{'Bands' if across.is_numeric else 'Bars'} are {points.level} intervals."
    panels = canvas.new_panels(
        points.title, across.label, points.quantity, list(groups), note=note + points.doubts()
    )
    for axes, members in zip(panels, groups.values(), strict=True):
        for place in np.unique(palette.places[members]):
            chosen, look = members[palette.places[members] == place], palette.look(place)
            if across.is_numeric:
                _curve(axes, points, x, chosen, look, 0.25 if palette.places.max() < 3 else 0.12)
            else:
                errors = points.errors[:, chosen]
                axes.errorbar(x[chosen], points.mean[chosen], errors, ls="", ms=4, **look)
        thin = members[points.thin[members]]
        canvas.cross_out(axes, x[thin], points.mean[thin])
        scale(axes, across)
    if points.thin.any():
        _rein_in(panels[0], points)
    palette.explain(panels, markersize=4)
    return canvas.figure_of(panels[0])


def _dots(axes: Any, points: Points, x: Any, palette: Palette) -> None:
    colours, is_crowded = palette.colours(), len(points) > 300
    look = {"rasterized": is_crowded, "alpha": 0.7}
    axes.vlines(x, points.low, points.high, colours, linewidth=0.7, **look)
    axes.scatter(x, points.mean, 5 if is_crowded else 14, colours, linewidths=0, **look)
    canvas.cross_out(axes, x[points.thin], points.mean[points.thin], 16)


def scatter(points: Points, layout: ChartLayout) -> Any:
    palette = Palette(points, layout.colour)
    note = f"Each panel has every cell, with its {points.level} interval." + points.doubts()
    names = [""] * len(layout.facets)
    panels = canvas.new_panels(points.title, "", points.quantity, names, note=note, share="y")
    for axes, axis in zip(panels, layout.facets, strict=True):
        _dots(axes, points, _positions(axis, palette), palette)
        axes.set_xlabel(literal(axis.label, 28))
        scale(axes, axis)
    palette.explain(panels, linestyle="", marker="o")
    return canvas.figure_of(panels[0])
