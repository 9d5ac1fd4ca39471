"""Comparisons and exact answers as documents."""

import polars as pl

from playout.results.analysis.compare import Comparison
from playout.results.display import document
from playout.results.display.document import Document
from playout.support import units

_RUNNERS_UP = 15


def of_comparison(comparison: Comparison, parameters: int) -> Document:
    table, more = comparison.table, []
    if comparison.is_ranking and len(table) > _RUNNERS_UP:
        more = [f"Showing the first {_RUNNERS_UP} of {len(table):,} cells."]
        table = table.head(_RUNNERS_UP)
    hidden = ("metric", "se", "ci_method")
    shown = document.of_frame(
        table, parameters, hide=hidden, named=comparison.swept, level=comparison.level
    )
    return [*shown, *more, comparison.conclusion, comparison.method]


def of_exact(title: str, remark: str, table: pl.DataFrame, parameters: int) -> Document:
    """Exact answers under the rules that they share. Several cells' means take a row each."""
    shared = {n: table[n][0] for n in table.columns[:parameters] if table[n].n_unique() == 1}
    hidden: tuple[str, ...] = ()
    note = []
    if "probability" in table.columns:
        if len(table) > document.MOST_ROWS:
            note = [f"Showing the likeliest of {len(table):,} rows. --format csv gives them all."]
            table = table.filter(pl.col("probability").rank("ordinal", descending=True) <= 100)
        table = table.rename({"value": table["metric"][0]}, strict=False)
        hidden = ("metric", "omitted")
    elif "metric" in table.columns and table["cell"].n_unique() > 1:
        table = table.pivot("metric", values="mean", maintain_order=True)
    heading = "\n".join(filter(None, [title, units.assignments(shared), remark]))
    return [heading, *document.of_frame(table, parameters, hide=hidden, whole=True), *note]
