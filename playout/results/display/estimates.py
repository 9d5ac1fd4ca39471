"""The estimates of a statistic as a document."""

import polars as pl

from playout.results.display import document
from playout.results.display.document import Document
from playout.results.stats import intervals


def of_estimates(table: pl.DataFrame, parameters: int, level: float) -> Document:
    hidden = ["statistic", "se", "ci_method", "thin"]
    methods = "; ".join(table["ci_method"].drop_nulls().unique(maintain_order=True)) or "none yet"
    notes = [f"{intervals.percent(level)} intervals: {methods}."]
    if table["missing"].sum():
        notes.append("Missing counts the trials that lack a value, which each function skips.")
    else:
        hidden.append("missing")
    if table["thin"].any():
        notes.append(
            "Where a caveat tells of too little, the sample is too thin to trust the interval."
        )
    grid = document.of_frame(table, parameters, hide=hidden, level=level)
    return [table["statistic"][0], *grid, "\n".join(notes)]
