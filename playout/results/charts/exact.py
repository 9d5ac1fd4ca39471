"""Charts of exact answers, which have no intervals."""

from typing import Any

import numpy as np
import polars as pl

from playout.results.charts import canvas
from playout.results.display import sweep
from playout.support import units

_MOST_METRICS, _MOST_BARS, _FEW_CELLS = 6, 60, 3
_FAINT = 1e-4  # the share of each tail of a distribution that is left out


def _names(table: pl.DataFrame, swept: list[str]) -> list[str]:
    return [units.assignments(row) for row in table.select(swept).iter_rows(named=True)]


def _first(most: int, count: int, what: str) -> str:
    return f" Showing the first {most} of {count:,} {what}." if count > most else ""


def _middle(cell: pl.DataFrame) -> pl.DataFrame:
    chance = pl.col("probability")
    return cell.filter(chance.cum_sum() > _FAINT, chance.cum_sum(reverse=True) > _FAINT)


def _distribution(table: pl.DataFrame, swept: list[str], title: str) -> Any:
    cells, metric = table.partition_by("cell"), table["metric"][0]
    note, cells = _first(canvas.MOST_CELLS, len(cells), "cells"), cells[: canvas.MOST_CELLS]
    labels = table["value"].unique().sort().to_list() if table["value"].dtype == pl.String else []
    rows, handles = sum(map(len, cells)), []
    cells = cells if labels else [*map(_middle, cells)]
    if sum(map(len, cells)) < rows:
        note += f" The outer {_FAINT:.2%} of each tail is left out."
    axes = canvas.new_axes(f"{title}: exact distribution of {metric}", metric, "chance", note=note)
    values = pl.concat(cells)["value"].unique().sort()
    has_bars = bool(labels) or len(values) <= max(_MOST_BARS // len(cells) ** 2, 3)
    gap = 1.0
    if not labels and len(values) > 1:
        gap = max(np.diff(values).min(), np.ptp(values.to_numpy()) / 200)
    for number, cell in enumerate(cells):
        places = np.array([*map(labels.index, cell["value"])] if labels else cell["value"], float)
        look = canvas.style(number)
        if has_bars:
            width = 0.8 * gap / len(cells)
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


def _bars(names: list[str], values: Any, title: str, x: str, y: str = "") -> Any:
    """Draw a bar for each value, with its digits."""
    note, names = _first(_MOST_BARS, len(names), "answers"), names[:_MOST_BARS]
    axes = canvas.new_axes(title, x, y, note=note, height=1.8 + 0.3 * len(names))
    bars = axes.barh(range(len(names)), values[:_MOST_BARS].fill_null(0), color=canvas.colour(0))
    texts = ["left out" if value is None else f"{value:.6g}" for value in values[:_MOST_BARS]]
    axes.bar_label(bars, texts, padding=3)
    axes.set_yticks(range(len(names)), [canvas.tick(name, 32) for name in names])
    axes.grid(axis="y", visible=False)
    axes.margins(x=0.2)
    axes.invert_yaxis()
    return canvas.figure_of(axes)


def _texts(table: pl.DataFrame, columns: list[str]) -> list[str]:
    return [", ".join(map(units.as_text, row)) for row in table.select(columns).rows()]


def _lines(table: pl.DataFrame, swept: list[str], name: str, column: str, title: str) -> Any:
    """Draw a panel for each metric, over the first swept parameter, with a line for the others."""
    parts, (across, *others) = table.partition_by(name), swept
    every = list(dict.fromkeys(_names(table, others))) if others else [""]
    drawn = sweep.spread(every, len(canvas.COLOURS))
    note = _first(_MOST_METRICS, len(parts), "metrics")
    note += f" Showing {len(drawn)} of {len(every):,} lines." * (len(drawn) < len(every))
    names = [part[name][0] for part in parts[:_MOST_METRICS]] if parts[1:] else [""]
    panels = canvas.new_panels(title, across, column, names, note=note, share="x")
    for axes, part in zip(panels, parts, strict=False):
        values = part[column].drop_nulls().to_numpy()
        if len(values) and values.min() > 0 and np.median(values) < values.max() / 20:
            axes.set_yscale("log")
        canvas.whole_ticks(axes.xaxis, part[across])
        line_of = pl.Series(_names(part, others) if others else [""] * len(part))
        for number, each in enumerate(drawn):
            line = part.filter(line_of == each).sort(across)
            size = 4 if len(line) <= _MOST_BARS else 0
            axes.plot(line[across], line[column], markersize=size, **canvas.style(number))
    if others:
        canvas.legend(panels[0], panels[0].lines, drawn)
    return canvas.figure_of(panels[0])


def chart(table: pl.DataFrame, parameters: int, experiment: str) -> Any:
    """Draw a table of `playout.exact`, whose first columns are so many parameters."""
    swept = [name for name in table.columns[:parameters] if table[name].n_unique() > 1]
    swept.sort(key=lambda name: (not table[name].dtype.is_numeric(), -table[name].n_unique()))
    name, column = ("condition", "chance") if "chance" in table.columns else ("metric", "mean")
    is_one = table[name].n_unique() == 1
    title = f"{experiment}: exact {column}" + (f" of {table[name][0]}" if is_one else "s")
    if "probability" in table.columns:
        figure = _distribution(table, swept, experiment)
    elif swept and table[swept[0]].dtype.is_numeric() and table["cell"].n_unique() > _FEW_CELLS:
        figure = _lines(table, swept, name, column, title)
    else:
        table = pl.concat(table.partition_by(name))  # so that a metric's cells stand together
        labels = swept if is_one and swept else [name, *swept]
        figure = _bars(_texts(table, labels), table[column], title, column, ", ".join(labels))
    canvas.untangle(figure)
    return figure
