"""The tables that a run's methods give, as documents. Each begins with the run's parameters."""

import polars as pl

from playout.results.display import document
from playout.results.display.document import Document
from playout.results.stats import intervals
from playout.results.store.folder import Folder

ORDER_STATISTICS, WILSON = "order statistics", "Wilson"


def of_intervals(folder: Folder, method: str, table: pl.DataFrame) -> Document:
    """Lay out quantiles, a histogram or chances, whose intervals come from `method`."""
    grid = document.of_frame(table, len(folder.values[0]), level=folder.level)
    return [*grid, f"{intervals.percent(folder.level)} intervals: {method}."]


def of_summary(folder: Folder, table: pl.DataFrame) -> Document:
    """Lay out a whole summary, without the columns that say nothing in this run."""
    methods = "; ".join(table["ci_method"].drop_nulls().unique(maintain_order=True)) or "none yet"
    idle = [name for name in ("nonfinite", "missing") if not table[name].sum()]
    idle += ["exact"] * table["exact"].is_null().all()
    names = [n for n in table.columns if n not in ("std", "se", "ci_method", "thin", *idle)]
    names.insert(names.index("min"), "std")  # so that the interval stands beside the mean
    parts = of_intervals(folder, methods, table[names])
    if table["thin"].any():
        parts.append("Where there is a caveat, the sample is too thin to trust the interval.")
    return [*parts, *["The run is partial."] * folder.is_partial]
