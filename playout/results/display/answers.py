"""Comparisons, replays and exact answers as documents."""

import polars as pl

from playout.contract.experiment import Replay
from playout.results.analysis.comparison import Comparison
from playout.results.display import document
from playout.results.display.document import Command, Document, Grid
from playout.results.stats import numerals
from playout.support import units

_RUNNERS_UP, _MOST_COLUMNS = 15, 8
_ANSWERS = "metric", "condition", "value"  # the first column after the parameters is one of these


def of_comparison(comparison: Comparison) -> Document:
    table, more = comparison.table, []
    if comparison.is_ranking and len(table) > _RUNNERS_UP:
        more = [f"Showing the first {_RUNNERS_UP} of {len(table):,} cells."]
        table = table.head(_RUNNERS_UP)
    hidden, labels = ["se", "ci_method", "baseline_cell"], table.columns.index("metric")
    if comparison.is_of_runs:
        means = {"before": table["baseline_mean"], "after": table["mean"]}
        for place, (name, column) in enumerate(means.items(), labels + 1):
            table = table.clone().insert_column(place, column.alias(f"mean {name}"))
        hidden += ["mean", "baseline_mean"]
    else:
        hidden += ["metric", "baseline_mean"]
    shown = document.of_frame(
        table, labels, hide=hidden, named=comparison.swept, level=comparison.level
    )
    return [*shown, *more, comparison.conclusion, comparison.method]


def of_replay(replay: Replay) -> Document:
    """Give a trial's text, and a table of its steps, or of its row if it recorded none."""
    steps = replay.steps or [replay.row]
    names = list(dict.fromkeys(name for step in steps for name in step))
    rows = [[numerals.number(steps[n].get(k)) for k in names] for n in document.shown(len(steps))]
    return [Command(replay.text), *document.shortened(Grid(names, rows, 0), len(steps))]


def of_exact(title: str, remark: str, table: pl.DataFrame, parameters: int = -1) -> Document:
    """Lay out exact answers under the values that they share. Cells' means take a row each."""
    if parameters < 0:
        parameters = next(n for n, name in enumerate(table.columns) if name in _ANSWERS)
    shared = {n: table[n][0] for n in table.columns[:parameters] if table[n].n_unique() == 1}
    hidden, notes = ["omitted"], []
    if "states" in table.columns:
        (states, left), cells = (
            table.select("states", "unexplored").max().row(0),
            table["cell"].max(),
        )
        rest = f"A chance of {left:.1e} is unexplored" if left else "Nothing is unexplored"
        notes = [f"{'Up to ' if cells else ''}{units.counted(states, 'state')}. {rest}."]
        table = table.drop("states", "unexplored")
    if "probability" in table.columns:
        if len(table) > document.MOST_ROWS:
            notes += [f"Showing the likeliest of {len(table):,} rows. --format csv gives them all."]
            table = table.filter(pl.col("probability").rank("ordinal", descending=True) <= 100)
        if (metric := table["metric"].first()) and metric not in table.columns:
            table = table.rename({"value": str(metric)})
        hidden.append("metric")
    elif "metric" in table.columns and table["cell"].n_unique() > 1:
        is_narrow = table["metric"].n_unique() <= _MOST_COLUMNS
        if is_narrow and not table["metric"].is_in(table.columns).any():
            table = table.pivot("metric", values="mean", maintain_order=True)
    heading = "\n".join(filter(None, [title, units.assignments(shared), remark]))
    return [heading, *document.of_frame(table, parameters, hide=hidden, whole=True), *notes]
