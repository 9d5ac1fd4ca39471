"""Means over two parameters as colours, with a contour where they pass a level."""

from typing import Any

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from playout.errors import InputError
from playout.results.charts import canvas
from playout.results.charts.layout import ChartLayout
from playout.results.charts.points import Points

_MOST_LABELLED = 170
_DIGIT, _LINE = 0.075, 0.17  # inches that a cell's number takes
_CONTOUR = canvas.COLOURS[1]


def _numbers(points: Points, shape: tuple[int, int], panels: int) -> list[str] | None:
    """Each point's mean as text, if all fit into their cells."""
    largest = np.nan_to_num(np.abs(points.mean)).max()
    digits = ".2f" if 0.1 < largest < 10 else ".1e" if 0 < largest < 1e-3 else ".4g"
    texts = [
        format(mean, digits) + ("*" if is_thin else "")
        for mean, is_thin in zip(points.mean, points.thin, strict=True)
    ]
    width, height = canvas.panel_size(panels)
    fits = shape[1] * _DIGIT * max(map(len, texts)) < width and shape[0] * _LINE < height
    return texts if fits and shape[0] * shape[1] <= _MOST_LABELLED else None


def _ink(norm: Normalize, mean: float) -> str:
    """What shows on a cell's colour."""
    return "white" if norm(mean) < 0.55 else "black"


def _draw_contour(axes: Any, grid: Any, level: float) -> bool:
    """Says whether there is one."""
    if not ((grid < level).any() and (grid > level).any()):
        return False
    lines = axes.contour(np.ma.masked_invalid(grid), [level], colors=_CONTOUR, linestyles="solid")
    lines.set(linewidth=2, path_effects=[withStroke(linewidth=4, foreground="white")])
    return True


def heatmap(points: Points, layout: ChartLayout, contour: float | None) -> Any:
    across, down, groups = layout.x, layout.y, points.groups(layout.facets)
    assert across is not None and down is not None
    shape = len(down.levels), len(across.levels)
    if contour is not None and not (across.is_numeric and down.is_numeric and min(shape) > 1):
        raise InputError("A contour needs numbers on both axes. Choose them with --x and --y.")
    texts = _numbers(points, shape, len(groups))
    note = points.doubts("*" if texts else "x")
    if widest := float(points.errors[:, ~points.thin].max(initial=0)):
        other = " other" if points.thin.any() else ""
        note += f" Every{other} {points.level} interval is within ±{widest:.2g}."
    panels = canvas.new_panels(
        points.title, across.label, down.label, list(groups), note=note, height=5.4
    )
    xs, ys, norm = np.array(across.places), np.array(down.places), Normalize()
    norm.autoscale(np.ma.masked_invalid(points.mean))
    origin, is_crossed = "lower" if down.is_numeric else "upper", False
    for axes, members in zip(panels, groups.values(), strict=True):
        grid = np.full(shape, np.nan)
        grid[ys[members], xs[members]] = points.mean[members]
        image = axes.imshow(
            grid, canvas.COLOUR_MAP, norm, aspect="auto", origin=origin, interpolation="nearest"
        )
        axes.grid(visible=False)
        canvas.label_levels(axes.xaxis, across.texts)
        canvas.label_levels(axes.yaxis, down.texts)
        if contour is not None:
            is_crossed |= _draw_contour(axes, grid, contour)
        if texts is None:
            thin = members[points.thin[members]]
            inks = [_ink(norm, mean) for mean in points.mean[thin]]
            canvas.cross_out(axes, xs[thin], ys[thin], min(100 / max(shape), 6) ** 2, inks)
            continue
        for point in members[np.isfinite(points.mean[members])]:
            mean = points.mean[point]
            colour = _ink(norm, mean)
            backing = {"color": image.to_rgba(mean), "pad": 0.3}  # which a contour passes under
            place = xs[point], ys[point], texts[point]
            axes.text(*place, ha="center", va="center", color=colour, size=8, bbox=backing)
    panels[0].figure.colorbar(image, ax=panels, label=canvas.literal(points.quantity))
    if contour is not None:
        name = f"{points.quantity} = {contour:g}" + ("" if is_crossed else " (never crossed)")
        canvas.legend(panels[0], [Line2D([], [], color=_CONTOUR, linewidth=2)], [name])
    return canvas.figure_of(panels[0])
