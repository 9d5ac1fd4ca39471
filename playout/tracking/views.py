"""Benchmark entries as tables and as a chart."""

from typing import Any

import polars as pl

from playout.results.display import document
from playout.results.display.document import Document, Grid
from playout.results.display.numerals import rate_text


def _rates(row: dict[str, Any]) -> list[str]:
    return [rate_text(row["rate"]), f"{rate_text(row['rate_q1'])} to {rate_text(row['rate_q3'])}"]


def of_entry(table: pl.DataFrame) -> Document:
    rows = []
    for row in table.iter_rows(named=True):
        change, compiling = "", f"{row['compile_seconds']:.2f} s"
        if row["slowdown"] is not None:
            change = f"{row['slowdown']:+.0%} on entry {row['against']}"
        rows.append([row["workload"], *_rates(row), compiling, change, row["verdict"]])
    parts: Document = [
        Grid(["workload", "trials/s", "middle half", "compile", "time a trial", "verdict"], rows)
    ]
    pipelines = table.filter(pl.col("workload").str.starts_with("pipeline, "))
    scaling = [
        f"{rate / pipelines['rate'][0]:.2f}x on {name.partition(' ')[2]}"
        for name, rate in pipelines["workload", "rate"][1:].iter_rows()
    ]
    return parts + [f"Scaling: {', '.join(scaling)}."] * bool(scaling)


def of_history(table: pl.DataFrame) -> Document:
    rows = [
        [
            row["workload"],
            str(row["entry"]),
            f"{row['time']:%Y-%m-%d %H:%M}",
            row["commit"] or "-",
            *_rates(row),
            row["checksum"][:8],
            row["machine"],
        ]
        for row in table.sort("workload", "entry").iter_rows(named=True)
    ]
    header = ["workload", "entry", "time (UTC)", "commit"]
    header += ["trials/s", "middle half", "checksum", "machine"]
    return document.shortened(Grid(header, rows, 2))


def chart(table: pl.DataFrame) -> Any:
    from playout.results.charts import canvas

    note = "Medians, with the middle half of the samples."
    axes = canvas.new_axes("Throughput by entry", "entry", "trials a second", note=note, height=6)
    axes.set_yscale("log")
    handles, names = [], []
    for number, each in enumerate(table.partition_by("workload", "machine", maintain_order=True)):
        errors = (each["rate"] - each["rate_q1"]).clip(0), (each["rate_q3"] - each["rate"]).clip(0)
        handles.append(
            axes.errorbar(each["entry"], each["rate"], errors, markersize=4, **canvas.style(number))
        )
        names.append(
            each["workload"][0] + f" ({each['machine'][0]})" * (table["machine"].n_unique() > 1)
        )
    canvas.whole_ticks(axes.xaxis, [0])
    canvas.legend(axes, handles, names)
    return axes.figure
