"""Benchmark entries as tables."""

from typing import Any

import polars as pl

from playout.results.display import document
from playout.results.display.document import Document, Grid
from playout.results.stats.numerals import rate_text


def _rates(row: dict[str, Any]) -> list[str]:
    return [rate_text(row["rate"]), f"{rate_text(row['rate_q1'])} to {rate_text(row['rate_q3'])}"]


def _verdict(row: dict[str, Any]) -> str:
    return (row["verdict"] or "-") + (", accepted" if row["alarm"] and row["baseline"] else "")


def of_entry(table: pl.DataFrame) -> Document:
    rows = []
    for row in table.iter_rows(named=True):
        change, compiling = "", f"{row['compile_seconds']:.2f} s"
        if row["slowdown"] is not None:
            other = row["versus"] or f"entry {row['against']}"
            change = f"{row['slowdown']:+.0%} on {other}"
        rows.append([row["workload"], *_rates(row), compiling, change, _verdict(row)])
    parts: Document = [
        Grid(["workload", "trials/s", "middle half", "compile", "time a trial", "verdict"], rows)
    ]
    pipelines = table.filter(pl.col("workload").str.starts_with("pipeline, "))
    scaling = [
        f"{rate / pipelines['rate'][0]:.2f}x on {name.partition(' ')[2]}"
        for name, rate in pipelines["workload", "rate"][1:].iter_rows()
    ]
    return parts + [f"Scaling: {', '.join(scaling)}."] * bool(scaling)


def _alarm(row: dict[str, Any]) -> str:
    is_of_rows = row["verdict"] == "results changed" and row["rows_against"]
    since = f" since entry {row['rows_against']}" if is_of_rows else ""
    return f"{row['workload']}: {row['verdict']}{since}"


def outcome(table: pl.DataFrame, history: str) -> list[str]:
    """What became of a new entry."""
    entry, is_baseline = table["entry", "baseline"].row(0)
    lines = []
    if entry is not None:
        caveat = "" if is_baseline else " It is no baseline. If the change is meant, add --accept."
        lines.append(f"Entry {entry} was added to {history}.{caveat}")
    if alarms := [_alarm(row) for row in table.filter("alarm").iter_rows(named=True)]:
        lines.append(f"{'Accepted' if is_baseline else 'Failed'}. {'; '.join(alarms)}.")
    return lines


def of_history(table: pl.DataFrame) -> Document:
    rows = [
        [
            row["workload"],
            str(row["entry"]),
            f"{row['time']:%Y-%m-%d %H:%M}",
            row["commit"] or "-",
            *_rates(row),
            row["checksum"][:8],
            _verdict(row),
            "yes" if row["baseline"] else "no",
            row["machine"],
        ]
        for row in table.sort("workload", "entry").iter_rows(named=True)
    ]
    header = ["workload", "entry", "time (UTC)", "commit"]
    header += ["trials/s", "middle half", "checksum", "verdict", "baseline", "machine"]
    return document.shortened(Grid(header, rows, 2))
