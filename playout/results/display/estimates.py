"""The estimates of some statistics as a document."""

import polars as pl

from playout.results.display import document
from playout.results.display.document import Document
from playout.results.stats import intervals


def of_estimates(table: pl.DataFrame, parameters: int) -> Document:
    """Give each statistic a grid of its own. The groups' columns follow the parameters."""
    level, labels = table["level"][0], table.columns.index("statistic")
    hidden = ["statistic", "se", "ci_method", "thin", "expression", "level"]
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
    parts: Document = []
    groups = table.columns[parameters:labels]
    for rows in table.partition_by("statistic"):
        name, text = rows.select("statistic", "expression").row(0)
        parts.append(text if name == text else f"{name} = {text}")
        parts += document.of_frame(rows, labels, hide=hidden, named=groups, level=level)
    return [*parts, "\n".join(notes)]
