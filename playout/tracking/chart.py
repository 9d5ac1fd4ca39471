"""A history as a chart."""

from typing import Any

import polars as pl
from matplotlib.ticker import EngFormatter

from playout.results.charts import canvas

_MOST_COMMITS = 24  # that are named
_ALARM = "#B00020"
_MARKERS = {"slower": "o", "results changed": "D"}


def _mark_commits(axes: Any, table: pl.DataFrame) -> None:
    """Above the chart, at each entry whose commit is not that of the entry before."""
    entries = table.unique("entry").sort("entry")
    commit = pl.col("commit")
    changes = entries.filter(commit.is_not_null() & commit.ne_missing(commit.shift()))
    if changes.is_empty():
        return
    # Names that would touch are left out, and those of alarms last.
    gap = (entries["entry"][-1] - entries["entry"][0]) / _MOST_COMMITS
    failed = set(table.filter("alarm")["entry"])
    named: dict[int, str] = {}
    for entry, name in sorted(changes["entry", "commit"].rows(), key=lambda c: c[0] not in failed):
        if all(abs(entry - other) >= gap for other in named):
            named[entry] = canvas.literal(name, 16)
            axes.axvline(entry, color="#bbbbbb", linestyle=":", linewidth=0.8, zorder=1)
    top = axes.secondary_xaxis("top")
    top.set_ticks(list(named), list(named.values()), rotation=90, fontsize=8, family="monospace")
    top.set_ticks(changes["entry"], minor=True)
    top.spines["top"].set_visible(False)


def _scale(axes: Any, table: pl.DataFrame) -> None:
    """Scale from zero, so that noise looks small, unless rates differ too much for that."""
    rates, entries = table["rate"].to_list(), table["entry"].to_list()
    if max(rates, default=0) > 10 * min(rates, default=0):
        axes.set_yscale("log")
    else:
        axes.set_ylim(0, 1.15 * max(rates, default=1))
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlim(min(entries, default=1) - 1, max(entries, default=1) + 1)
    canvas.whole_ticks(axes.xaxis, entries)


def draw(table: pl.DataFrame) -> Any:
    note = "Medians, with the middle half of the samples. Lines join baselines."
    axes = canvas.new_axes("Throughput by entry", "entry", "trials a second", note=note, height=6)
    handles, names = [], []
    for number, each in enumerate(table.partition_by("workload", "machine", maintain_order=True)):
        style, baselines = canvas.style(number) | {"markersize": 4}, each.filter("baseline")
        errors = (each["rate"] - each["rate_q1"]).clip(0), (each["rate_q3"] - each["rate"]).clip(0)
        axes.errorbar(each["entry"], each["rate"], errors, linestyle="none", **style)
        handles += axes.plot(baselines["entry"], baselines["rate"], **style)
        machine = f" ({each['machine'][0]})" if table["machine"].n_unique() > 1 else ""
        names.append(each["workload"][0] + machine)
    for verdict, marker in _MARKERS.items():
        if len(alarms := table.filter(verdict=verdict)):
            ring = {"marker": marker, "facecolors": "none", "edgecolors": _ALARM, "zorder": 4}
            handles.append(axes.scatter(alarms["entry"], alarms["rate"], 120, **ring))
            names.append(f"alarm: {verdict}")
    _mark_commits(axes, table)
    _scale(axes, table)
    if handles:
        canvas.legend(axes, handles, names)
    return axes.figure
