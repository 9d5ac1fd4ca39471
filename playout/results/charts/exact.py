"""Charts of exact answers, which have no intervals."""

from typing import Any

import numpy as np
import polars as pl

from playout.results.charts import canvas
from playout.support import units

_MOST_METRICS, _MOST_BARS = 6, 60
_FAINT = 1e-4  # the share of each tail of a distribution that is left out


def _names(table: pl.DataFrame, swept: list[str]) -> list[str]:
    return [units.assignments(row) for row in table.select(swept).iter_rows(named=True)]


def _middle(cell: pl.DataFrame) -> pl.DataFrame:
    chance = pl.col("probability")
    return cell.filter(chance.cum_sum() > _FAINT, chance.cum_sum(reverse=True) > _FAINT)


def _distribution(table: pl.DataFrame, swept: list[str], title: str) -> Any:
    cells, metric = table.partition_by("cell"), table["metric"][0]
    note = f"The first {canvas.MOST_CELLS} of {len(cells)} cells." * (
        len(cells) > canvas.MOST_CELLS
    )
    axes = canvas.new_axes(f"{title}: exact distribution of {metric}", metric, "chance", note=note)
    labels = table["value"].unique().sort().to_list() if table["value"].dtype == pl.String else []
    cells, handles = [c if labels else _middle(c) for c in cells[: canvas.MOST_CELLS]], []
    for number, cell in enumerate(cells):
        places = np.array([*map(labels.index, cell["value"])] if labels else cell["value"], float)
        look = canvas.style(number)
        if labels or (len(cells) == 1 and len(cell) <= _MOST_BARS):
            width = 0.8 * np.diff(places).min(initial=1.0) / len(cells)
            places += width * (number - (len(cells) - 1) / 2)
            handles.append(axes.bar(places, cell["probability"], width, color=look["color"]))
        else:
            size = 4 if len(cell) <= _MOST_BARS else 1.5
            handles += axes.plot(
                places, cell["probability"], linewidth=0.8, markersize=size, **look
            )
    if labels:
        canvas.label_levels(axes.xaxis, labels)
    else:
        canvas.whole_ticks(axes.xaxis, cells[0]["value"])
    axes.set_ylim(bottom=0)
    if len(cells) > 1:
        canvas.legend(axes, handles, [_names(cell.head(1), swept)[0] for cell in cells])
    return canvas.figure_of(axes)


def _over_cells(axes: Any, table: pl.DataFrame, swept: list[str], column: str) -> list[Any]:
    """Draw lines over the first swept parameter if that is a number, and else a bar a cell."""
    values = table[column].to_numpy()
    if len(values) > 1 and np.nanmin(values) > 0 and np.nanmax(values) > 1e3 * np.nanmin(values):
        axes.set_yscale("log")
    if not table[swept[0]].dtype.is_numeric():
        axes.bar(range(len(table)), values, color=canvas.COLOURS[0])
        texts = [", ".join(map(units.as_text, row)) for row in table.select(swept).rows()]
        canvas.label_levels(axes.xaxis, texts)
        return []
    canvas.whole_ticks(axes.xaxis, table[swept[0]])
    lines = table.partition_by(swept[1:]) if swept[1:] else [table]
    return [
        (
            axes.plot(*line.sort(swept[0])[swept[0], column], markersize=4, **canvas.style(n))[0],
            line,
        )
        for n, line in enumerate(lines)
    ]


def chart(table: pl.DataFrame, parameters: int, title: str) -> Any:
    """Draw a table of `playout.exact`, whose first columns are so many parameters."""
    swept = [name for name in table.columns[:parameters] if table[name].n_unique() > 1]
    swept.sort(key=lambda name: (not table[name].dtype.is_numeric(), -table[name].n_unique()))
    name, column = ("condition", "chance") if "chance" in table.columns else ("metric", "mean")
    if "probability" in table.columns:
        figure = _distribution(table, swept, title)
    elif not swept:
        table = table.drop_nulls(column).head(_MOST_BARS)
        height = 1.6 + 0.3 * len(table)
        axes = canvas.new_axes(f"{title}: exact {column}", column, "", height=height)
        bars = axes.barh(range(len(table)), table[column], color=canvas.COLOURS[0])
        axes.bar_label(bars, fmt="%.6g", padding=3)
        axes.set_yticks(range(len(table)), [canvas.tick(each, 32) for each in table[name]])
        axes.margins(x=0.2)
        axes.invert_yaxis()
        figure = canvas.figure_of(axes)
    else:
        parts = table.partition_by(name)[:_MOST_METRICS]
        across = swept[0] if table[swept[0]].dtype.is_numeric() else ", ".join(swept)
        names = [part[name][0] for part in parts]
        panels = canvas.new_panels(f"{title}: exact {column}", across, column, names, share="x")
        for axes, part in zip(panels, parts, strict=True):
            lines = _over_cells(axes, part, swept, column)
        if len(lines) > 1:
            labels = [_names(line.head(1), swept[1:])[0] for _, line in lines]
            canvas.legend(axes, [handle for handle, _ in lines], labels)
        figure = canvas.figure_of(axes)
    canvas.untangle(figure)
    return figure
