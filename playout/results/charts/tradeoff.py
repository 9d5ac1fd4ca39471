"""One metric against another, with the cells that no other beats."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from playout.errors import InputError
from playout.results.analysis import evidence
from playout.results.charts import canvas
from playout.results.charts.canvas import literal
from playout.results.charts.points import means_of
from playout.results.charts.selection import kept_note
from playout.results.store.folder import Folder
from playout.support import units


def _front(x: Any, y: Any) -> list[int]:
    """The cells that no other beats on both, if higher is better."""
    front: list[int] = []
    for cell in np.lexsort((-y, -x)):
        if np.isfinite([x[cell], y[cell]]).all() and (not front or y[cell] > y[front[-1]]):
            front.append(cell)
    return front


def _shown_ranges(folder: Folder, cells: Sequence[int], metric: str, sign: int) -> Any:
    """By cell, the worst and the best that its mean may be, turned so that higher is better."""
    ranges = [evidence.range_of_mean(folder, cell, metric) for cell in cells]
    return np.sort(sign * np.array(ranges)).T


def _surely_beaten(x_ranges: Any, y_ranges: Any) -> Any:
    """By cell, whether another at its worst beats it at its best."""
    (x_worst, x_best), (y_worst, y_best) = x_ranges, y_ranges
    front = _front(x_worst, y_worst)[::-1]  # along which x rises and y falls
    xs, ys = x_worst[front], np.append(y_worst[front], -np.inf)
    as_far, further = (ys[xs.searchsorted(x_best, side)] for side in ("left", "right"))
    return (as_far > y_best) | (further >= y_best)


def tradeoff(
    folder: Folder, cells: Sequence[int], metric: str, versus: str, goals: Sequence[str]
) -> Any:
    """Each cell as a point. A line joins those whose means no other cell beats on both metrics."""
    if len(goals) != 2 or not set(goals) <= {"max", "min"}:
        raise InputError("Say which way each of the two metrics is better, as in max,min.")
    upward, across = means_of(folder, [metric], cells), means_of(folder, [versus], cells)
    x, y, swept = across.mean, upward.mean, [axis.name for axis in upward.axes]
    upward.mean = np.where(np.isnan(x), np.nan, y)  # so that its doubts are those of both metrics
    upward.thin = thin = (upward.thin | across.thin) & np.isfinite(x + y)
    upward.has_missing |= across.has_missing
    title = f"{folder.manifest.experiment}: {metric} against {versus}"
    note = f"Cells with {upward.level} intervals, labelled by ({', '.join(swept)})."
    note += kept_note(folder, cells) + upward.doubts()
    axes = canvas.new_axes(title, across.quantity, upward.quantity, note=note, height=4.8)
    errors = upward.errors, across.errors
    cloud = axes.errorbar(x, y, *errors, fmt="o", markersize=3, color=canvas.colour(0), alpha=0.55)
    up, right = (1 if goal == "max" else -1 for goal in goals)
    front = _front(right * x, up * y)
    beaten = _surely_beaten(
        _shown_ranges(folder, cells, versus, right), _shown_ranges(folder, cells, metric, up)
    )
    close = np.setdiff1d(np.flatnonzero(~beaten & np.isfinite(x + y)), front)
    rings = axes.plot(x[close], y[close], "o", markersize=7, mfc="none", mec=canvas.colour(1))
    canvas.cross_out(axes, x[thin], y[thin])
    edge = axes.plot(x[front], y[front], markersize=4, **canvas.style(1), zorder=3)
    axes.margins(0.12, 0.08)
    width, height, last = np.ptp(axes.get_xlim()), np.ptp(axes.get_ylim()), (np.inf, np.inf)
    for cell in front:  # name those that have room, on the side where no cell can be
        apart = max(abs(x[cell] - last[0]) / width / 2, abs(y[cell] - last[1]) / height)
        if apart > 0.07:
            name = ", ".join(units.as_text(folder.values[cells[cell]][n]) for n in swept)
            side = {"ha": "left" if right > 0 else "right", "va": "bottom" if up > 0 else "top"}
            where = (x[cell], y[cell]), (4 * right, 2 * up)
            axes.annotate(
                literal(f"({name})", 30),
                *where,
                textcoords="offset points",
                size=8,
                gid=canvas.OPTIONAL,
                **side,
            )
            last = x[cell], y[cell]
    entries = {"cells": cloud, f"best means ({goals[0]} {metric}, {goals[1]} {versus})": edge[0]}
    if len(close):
        entries["not shown to be beaten"] = rings[0]
    canvas.legend(axes, list(entries.values()), list(entries))
    return axes.figure
