"""The Sobol indices of a metric."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import polars as pl

from playout.results.display import document
from playout.results.display.document import Document, Grid
from playout.results.run import Run, open_folder
from playout.results.stats import intervals, numerals
from playout.support.hints import FilePath

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TOO_WIDE = 0.5  # an interval's width, of an index that lies between 0 and 1
_MEANING = (
    "first is the share of the variance of the mean that a parameter causes alone, and total adds "
    "its interactions.\n{level} intervals: a jackknife over the cells and over the trials."
)


def _index_text(index: float) -> str:
    return numerals.number(round(index, 3) + 0.0, 3)  # the sum turns -0.0 into 0.0


@dataclass(frozen=True, repr=False)
class Sensitivity:
    table: pl.DataFrame  # parameter, and first and total, each with _low and _high
    metric: str
    run: Run  # the cells that were played

    def plot(self, out: FilePath | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the indices as bars, on `ax` if given. `out` saves them, as PNG, SVG or PDF."""
        from playout.results.charts import finishing, sheet, tables

        with sheet.opened(ax) as drawn:
            tables.indices(self.table, self._title(), intervals.percent(self.run.level))
        return cast("Figure", finishing.deliver(drawn, out))

    def _title(self) -> str:
        return f"{open_folder(self.run).manifest.experiment}: what moves the mean of {self.metric}"

    def document(self) -> Document:
        """Lay out the indices as they are printed."""
        rows, is_wide = [], False
        for row in self.table.iter_rows(named=True):
            texts = [row["parameter"]]
            for name in ("first", "total"):
                value, low, high = (row[name + end] for end in ("", "_low", "_high"))
                texts += [_index_text(value), f"{_index_text(low)} to {_index_text(high)}"]
                is_wide |= not high - low < _TOO_WIDE  # as nan is, too
            rows.append(texts)
        interval = document.interval_heading(self.run.level)
        notes = [_MEANING.format(level=intervals.percent(self.run.level))]
        if is_wide:
            notes.append("The sample is too thin to say much. Raise -n, or else --points.")
        grid = Grid(["parameter", "first", interval, "total", interval], rows)
        return [self._title(), grid, "\n".join(notes), *self.run.warnings]

    def __repr__(self) -> str:
        from playout.results.display import text

        return text.render(self.document())

    def _repr_html_(self) -> str:
        from playout.results.display import page

        return page.for_notebook(self.document())
