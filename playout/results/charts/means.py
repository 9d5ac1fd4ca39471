"""Charts of the cells' means: bars, lines, a heat map, and one metric against another."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from playout.errors import InputError
from playout.results.analysis import evidence
from playout.results.charts import canvas
from playout.results.charts.canvas import literal
from playout.results.display import numerals
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units
from playout.support.terms import Term

_MOST_BARS = 40
_MOST_LINES = 8
_MOST_TICKS = 14
_MOST_LABELLED = 170
_CROSSES: dict[str, Any] = {"marker": "x", "color": "black", "linewidths": 0.8, "zorder": 4}


class Axis(NamedTuple):
    """A swept parameter. `hold:10..35` counts as numeric."""

    label: str
    values: list[Any]  # by cell: numbers if numeric, else text
    is_numeric: bool

    @property
    def levels(self) -> list[Any]:
        return sorted(set(self.values)) if self.is_numeric else list(dict.fromkeys(self.values))


def _stem_and_number(value: Any) -> tuple[str, float] | None:
    """Of a number, or of a term that ends in one."""
    *stem, last = Term.of(value).parts if isinstance(value, str) else [columns.unwrapped(value)]
    return (Term(*stem), float(last)) if type(last) in (int, float) else None


def _axis(name: str, values: Sequence[Any]) -> Axis:
    split = [pair for value in values if (pair := _stem_and_number(value))]
    stems = {stem for stem, _ in split}
    if len(split) < len(values) or len(stems) > 1:
        return Axis(name, [units.as_text(value) for value in values], False)
    label = f"N in {name}={stem}:N" if (stem := stems.pop()) else name
    return Axis(label, [number for _, number in split], True)


def _axes_of(folder: Folder) -> list[Axis]:
    cells = folder.values
    return [_axis(name, [cell[name] for cell in cells]) for name in columns.varying(cells)]


def _means(folder: Folder, metric: str) -> Any:
    """By cell: the mean and the ends of its interval, with nan for none."""
    estimates = [folder.estimate(cell, metric) for cell in range(len(folder.values))]
    table = np.array([(e.mean, e.low, e.high) for e in estimates], float)
    return np.where(np.isfinite(table), table, np.nan).T


def _doubts(folder: Folder, *metrics: str, mark: str = "x") -> tuple[Any, str]:
    """Which cells are drawn from a thin sample, and a note on them and on those not drawn."""
    estimates = [[folder.estimate(c, m) for m in metrics] for c in range(len(folder.values))]
    drawn = np.array([all(map(evidence.is_finite, each)) for each in estimates])
    thin = drawn & [any(e.caveat for e in each) for each in estimates]
    note = ""
    if missing := int((~drawn).sum()):
        note += f" Not shown: {units.counted(missing, 'cell')} with nan, infinity or no trials."
    if count := int(thin.sum()):
        note += f" Too thin a sample to trust ({mark}): {units.counted(count, 'cell')}."
    return thin, note + " The run is partial." * folder.is_partial


def _cross_out(axes: Any, x: Any, y: Any, size: float = 36) -> None:
    if len(x):
        axes.scatter(x, y, size, rasterized=len(x) > _MOST_LABELLED, **_CROSSES)


def quantity(folder: Folder, metric: str) -> str:
    return folder.metrics[metric].quantity(metric)


def _title(folder: Folder, metric: str) -> str:
    return f"{folder.manifest.experiment}: {quantity(folder, metric)}"


def suitable(folder: Folder) -> str:
    axes, cells = _axes_of(folder), len(folder.values)
    if len(axes) == 1 and axes[0].is_numeric and cells > 3:
        return "line"
    if len(axes) == 2 and 3 * cells > len(axes[0].levels) * len(axes[1].levels) and cells > 3:
        return "heatmap"
    return "bars"


def bars(folder: Folder, metric: str) -> Any:
    mean, low, high = _means(folder, metric)
    thin, note = _doubts(folder, metric, mark="x" if len(mean) > _MOST_BARS else "*")
    title, label, cells = _title(folder, metric), quantity(folder, metric), np.arange(len(mean))
    errors = np.array([mean - low, high - mean]).clip(0)
    note = "With 95% intervals." + note
    if len(cells) > _MOST_BARS:
        axes = canvas.new_axes(title, "cell", label, note=note)
        axes.errorbar(
            cells, mean, errors, fmt=".", color=canvas.COLOURS[0], linewidth=0.7, rasterized=True
        )
        _cross_out(axes, cells[thin], mean[thin])
        return axes.figure
    swept = columns.varying(folder.values)
    names = [", ".join(units.as_text(cell[n]) for n in swept) or "0" for cell in folder.values]
    axes = canvas.new_axes(
        title, label, ", ".join(swept) or "cell", note=note, height=2 + 0.32 * len(cells)
    )
    axes.barh(cells, np.nan_to_num(mean), 0.65, xerr=errors, color=canvas.COLOURS[0], capsize=3)
    axes.set_yticks(cells, [literal(name, 32) for name in names])
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)
    values = axes.secondary_yaxis("right")
    texts = [numerals.estimate_text(folder.estimate(cell, metric)) for cell in cells.tolist()]
    values.set_yticks(cells, texts, fontsize=9)
    values.tick_params(length=0)
    values.spines["right"].set_visible(False)
    return axes.figure


def line(folder: Folder, metric: str) -> Any:
    swept = _axes_of(folder)
    across = max(
        (axis for axis in swept if axis.is_numeric), key=lambda a: len(a.levels), default=None
    )
    others = [axis for axis in swept if axis is not across]
    names = [
        " ".join(f"{axis.label}={units.as_text(axis.values[cell])}" for axis in others)
        for cell in range(len(folder.values))
    ]
    groups = list(dict.fromkeys(names))
    if across is None or len(groups) > _MOST_LINES:
        raise InputError(
            f"A line chart needs a numeric sweep and at most {_MOST_LINES} lines. Try heatmap."
        )
    (mean, low, high), (thin, note) = _means(folder, metric), _doubts(folder, metric)
    title, x = _title(folder, metric), np.array(across.values)
    axes = canvas.new_axes(
        title, across.label, quantity(folder, metric), note="Bands are 95% intervals." + note
    )
    handles = []
    for number, group in enumerate(groups):
        cells = sorted(
            (cell for cell, name in enumerate(names) if name == group), key=x.__getitem__
        )
        look = canvas.style(number)
        has_gaps = np.isnan(mean[cells]).any()  # between two, a cell has no line to show it
        size = 4 if len(cells) <= 60 else 2 if has_gaps else 0
        handles += axes.plot(x[cells], mean[cells], markersize=size, **look)
        axes.fill_between(
            x[cells], low[cells], high[cells], color=look["color"], alpha=0.25, linewidth=0
        )
        if has_gaps:
            axes.vlines(x[cells], low[cells], high[cells], color=look["color"], alpha=0.25)
    _cross_out(axes, x[thin], mean[thin])
    axes.update_datalim([(x.min(), 0), (x.max(), 0)], updatey=False)  # cells not shown leave a gap
    canvas.whole_ticks(axes.xaxis, x)
    if others:
        canvas.legend(axes, handles, groups)
    return axes.figure


def _label_levels(axis: Any, levels: Sequence[Any]) -> None:
    places = range(0, len(levels), -(-len(levels) // _MOST_TICKS))
    axis.set_ticks(places, [literal(units.as_text(levels[place]), 20) for place in places])


def heatmap(folder: Folder, metric: str) -> Any:
    swept = _axes_of(folder)
    if len(swept) != 2 or len(swept[0].levels) * len(swept[1].levels) > 10**6:
        raise InputError("A heat map needs a sweep over exactly two parameters. Try bars or line.")
    (down, across), (mean, low, high) = swept, _means(folder, metric)
    grid = np.full((len(down.levels), len(across.levels)), np.nan)
    is_labelled = grid.size <= _MOST_LABELLED and grid.shape[1] <= _MOST_TICKS
    thin, note = _doubts(folder, metric, mark="*" if is_labelled else "x")
    places = [{level: place for place, level in enumerate(axis.levels)} for axis in swept]
    ys, xs = (np.array([p[v] for v in axis.values]) for p, axis in zip(places, swept, strict=True))
    grid[ys, xs] = mean
    if widest := float(np.nan_to_num([high - mean, mean - low])[:, ~thin].max(initial=0)):
        other = " other" if thin.any() else ""
        note += f" Every{other} 95% interval is within ± {widest:.2g}."
    axes = canvas.new_axes(_title(folder, metric), across.label, down.label, note=note, height=5.4)
    origin = "lower" if down.is_numeric else "upper"
    image = axes.imshow(
        grid, canvas.COLOUR_MAP, aspect="auto", origin=origin, interpolation="nearest"
    )
    axes.figure.colorbar(image, label=literal(quantity(folder, metric)))
    axes.grid(visible=False)
    _label_levels(axes.xaxis, across.levels)
    _label_levels(axes.yaxis, down.levels)
    if not across.is_numeric:
        axes.set_xticks(axes.get_xticks(), axes.get_xticklabels(), rotation=35, ha="right")
    if not is_labelled:
        _cross_out(axes, xs[thin], ys[thin], size=min(200 / max(grid.shape), 6) ** 2)
        return axes.figure
    digits = ".2f" if 0.1 < np.nan_to_num(np.abs(grid)).max() < 10 else ".4g"
    for cell in np.flatnonzero(np.isfinite(mean)):
        colour = "white" if image.norm(mean[cell]) < 0.55 else "black"
        text = f"{mean[cell]:{digits}}{'*' if thin[cell] else ''}"
        axes.text(xs[cell], ys[cell], text, ha="center", va="center", color=colour, size=8)
    return axes.figure


def _front(x: Any, y: Any) -> list[int]:
    """The cells that no other beats on both, if higher is better."""
    front: list[int] = []
    for cell in np.lexsort((-y, -x)):
        if np.isfinite([x[cell], y[cell]]).all() and (not front or y[cell] > y[front[-1]]):
            front.append(cell)
    return front


def _shown_ranges(folder: Folder, metric: str, sign: int) -> Any:
    """By cell, the worst and the best that its mean may be, turned so that higher is better."""
    ranges = [evidence.range_of_mean(folder, cell, metric) for cell in range(len(folder.values))]
    return np.sort(sign * np.array(ranges)).T


def _surely_beaten(x_ranges: Any, y_ranges: Any) -> Any:
    """By cell, whether another at its worst beats it at its best."""
    (x_worst, x_best), (y_worst, y_best) = x_ranges, y_ranges
    front = _front(x_worst, y_worst)[::-1]  # along which x rises and y falls
    xs, ys = x_worst[front], np.append(y_worst[front], -np.inf)
    as_far, further = (ys[xs.searchsorted(x_best, side)] for side in ("left", "right"))
    return (as_far > y_best) | (further >= y_best)


def tradeoff(folder: Folder, metric: str, versus: str, goals: Sequence[str]) -> Any:
    """Each cell as a point. A line joins those whose means no other cell beats on both metrics."""
    if len(goals) != 2 or not set(goals) <= {"max", "min"}:
        raise InputError("Say which way each of the two metrics is better, as in max,min.")
    (y, y_low, y_high), (x, x_low, x_high) = _means(folder, metric), _means(folder, versus)
    thin, note = _doubts(folder, metric, versus)
    swept = columns.varying(folder.values)
    title = f"{folder.manifest.experiment}: {metric} against {versus}"
    note = f"Cells with 95% intervals, labelled by ({', '.join(swept)})." + note
    labels = quantity(folder, versus), quantity(folder, metric)
    axes = canvas.new_axes(title, *labels, note=note, height=4.8)
    errors = np.nan_to_num([[y - y_low, y_high - y], [x - x_low, x_high - x]]).clip(0)
    cloud = axes.errorbar(x, y, *errors, fmt="o", markersize=3, color=canvas.COLOURS[0], alpha=0.55)
    up, right = (1 if goal == "max" else -1 for goal in goals)
    front = _front(right * x, up * y)
    beaten = _surely_beaten(_shown_ranges(folder, versus, right), _shown_ranges(folder, metric, up))
    close = np.setdiff1d(np.flatnonzero(~beaten & np.isfinite(x + y)), front)
    rings = axes.plot(x[close], y[close], "o", markersize=7, mfc="none", mec=canvas.COLOURS[1])
    _cross_out(axes, x[thin], y[thin])
    edge = axes.plot(x[front], y[front], markersize=4, **canvas.style(1), zorder=3)
    axes.margins(0.12, 0.08)
    width, height, last = np.ptp(axes.get_xlim()), np.ptp(axes.get_ylim()), (np.inf, np.inf)
    for cell in front:  # name those that have room, on the side where no cell can be
        apart = max(abs(x[cell] - last[0]) / width / 2, abs(y[cell] - last[1]) / height)
        if apart > 0.07:
            name = ", ".join(units.as_text(folder.values[cell][n]) for n in swept)
            side = {"ha": "left" if right > 0 else "right", "va": "bottom" if up > 0 else "top"}
            where = (x[cell], y[cell]), (4 * right, 2 * up)
            axes.annotate(
                literal(f"({name})", 30), *where, textcoords="offset points", size=8, **side
            )
            last = x[cell], y[cell]
    entries = {"cells": cloud, f"best means ({goals[0]} {metric}, {goals[1]} {versus})": edge[0]}
    if len(close):
        entries["not shown to be beaten"] = rings[0]
    canvas.legend(axes, list(entries.values()), list(entries))
    return axes.figure
