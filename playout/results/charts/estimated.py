"""The points and the layout for a table of estimates, whose groups count as parameters."""

import polars as pl

from playout.errors import InputError, unknown
from playout.results.charts import layout
from playout.results.charts.canvas import COLOURS, LARGEST
from playout.results.charts.layout import ChartLayout, Wishes
from playout.results.charts.points import Points
from playout.results.stats.intervals import Estimate

_ESTIMATE = "estimate", "se", "low", "high", "ci_method", "caveat"  # as the fields of `Estimate`
_NEEDED = "statistic", *_ESTIMATE, "missing", "expression", "level", "cell"


def _rows_of(table: pl.DataFrame, statistic: str | None) -> pl.DataFrame:
    if lacking := [name for name in _NEEDED if name not in table.columns]:
        raise InputError(
            f"This table has no column {lacking[0]}. Plot a run, or rows of run.estimate() with "
            "all their columns."
        )
    if not (known := table["statistic"].unique(maintain_order=True).to_list()):
        raise InputError("This table has no rows. Keep at least one.")
    if statistic is not None and statistic not in known:
        raise unknown("statistic", statistic, known)
    rows = table.filter(statistic=statistic or known[0])
    if rows.select((pl.col("estimate").abs() > LARGEST).any()).item():
        raise InputError(f"No chart can show estimates past {LARGEST:g}. Take their logarithm.")
    return rows


def arrange(
    table: pl.DataFrame, statistic: str | None, kind: str | None, wishes: Wishes
) -> tuple[Points, ChartLayout]:
    """Lay out one statistic, which by default is the first."""
    rows = _rows_of(table, statistic)
    name, text, level = rows.select("statistic", "expression", "level").row(0)
    labels = rows.columns[: rows.columns.index("statistic")]
    if len(rows) > 1 and (not labels or rows.select(labels).is_duplicated().any()):
        raise InputError(
            f"Some rows of {name} have the same parameters and groups. Put a column that tells "
            "them apart before the others."
        )
    points = Points(
        [Estimate(*row) for row in rows.select(_ESTIMATE).iter_rows()],
        [{label: row[label] for label in labels} for row in rows.iter_rows(named=True)],
        rows["cell"].to_list(),
        quantity=name,
        title=text if name == text else f"{name} = {text}",
        level=level,
    )
    points.noun, points.has_missing = "estimate", bool(rows["missing"].sum())
    if kind is None and not any(wishes) and len(points.axes) == 2:
        last = points.axes[-1]
        if not last.is_numeric and len(last.levels) <= len(COLOURS):
            wishes = Wishes(colour=last.name)  # since a heat map would hide the intervals
    return points, layout.choose(points, kind, wishes)
