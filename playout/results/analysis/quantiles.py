"""Quantiles with intervals from order statistics, in memory that does not grow with the trials.

A histogram finds the bin of each wanted rank. If there are rows, only those bins are then sorted.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from playout.contract.tally import Histogram
from playout.results.analysis import distributions, evidence
from playout.results.analysis.distributions import CROWDED, IN_A_BIN, INTERVAL, caveat_for
from playout.results.stats import intervals
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units

QUANTILES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
_MOST_SORTED = 20_000_000


def _ranks(share: float, count: int, independent: int, level: float) -> tuple[int, int, int]:
    """Where a quantile and the ends of its interval stand among the sorted values, from 0."""
    half = intervals.normal_quantile(level) * count * math.sqrt(share * (1 - share) / independent)
    middle = round(share * count, 6)
    return max(math.ceil(middle) - 1, 0), math.floor(middle - half) - 1, math.ceil(middle + half)


class _Search:
    """One cell's wanted ranks, by [share, estimate or end], and the values that each may have."""

    def __init__(
        self, folder: Folder, cell: int, metric: str, histogram: Histogram, shares: Sequence[float]
    ) -> None:
        _, above, below = folder.sums(cell, metric).nonfinite
        self.histogram, finite = histogram, int(histogram.counts.sum())
        self.count = below + finite + above
        independent = evidence.independent(folder, cell, self.count)
        self.ranks = np.array(
            [_ranks(share, self.count, independent, folder.level) for share in shares]
        )
        ranks = self.ranks.clip(0, self.count - 1)
        self._inside = (self.ranks - below).clip(0, finite - 1)
        self.infinite = np.select([ranks < below, ranks >= below + finite], [-np.inf, np.inf])
        bins = distributions.finest_bins(folder, cell, metric, histogram)
        self._places = bins.counts.cumsum().searchsorted(self._inside, "right")
        self.starts, self.ends, self.bin_counts = (each[self._places] for each in bins)
        self.wanted = np.isin(np.arange(len(histogram.bins)), self._places)  # the ranks' bins

    def settle(self, values: Any) -> None:
        """Take the sorted values of the wanted bins."""
        left_out = np.where(self.wanted, 0, self.histogram.counts).cumsum()
        self.starts = self.ends = values[self._inside - left_out[self._places]]


def _settle(folder: Folder, metric: str, searches: Mapping[int, _Search]) -> None:
    wanted, to_sort = {}, 0
    for cell, search in searches.items():
        if (search.starts < search.ends).any():
            to_sort += int(search.histogram.counts[search.wanted].sum())
            if to_sort <= _MOST_SORTED:
                wanted[cell] = search.histogram.bins[search.wanted]
    found: dict[int, list[Any]] = {cell: [] for cell in wanted}
    for span, (values,) in folder.blocks(metric) if wanted else ():
        if span.cell in wanted:
            finite = values[np.isfinite(values)]
            bins = distributions.bin_numbers(finite, searches[span.cell].histogram.exponent)
            found[span.cell].append(finite[np.isin(bins, wanted[span.cell])])
    for cell, pieces in found.items():
        searches[cell].settle(np.sort(np.concatenate(pieces)))


def _estimate(search: _Search, number: int, share: float) -> tuple[Any, Any, Any, str | None]:
    """The value, the ends of its interval and any caveat."""
    (_, first, last), start, end = search.ranks[number], search.starts[number], search.ends[number]
    start, end = start + search.infinite[number], end + search.infinite[number]
    low, high = start[1] if first >= 0 else None, end[2] if last < search.count else None
    if start[0] == end[0]:
        return start[0], low, high, intervals.proportion(share, search.count).caveat
    is_crowded = search.bin_counts[number, 0] > CROWDED * search.count
    return None if is_crowded else start[0] / 2 + end[0] / 2, low, high, IN_A_BIN


def quantile_table(folder: Folder, metric: str | None, quantiles: Sequence[Any]) -> pl.DataFrame:
    """Order statistics of the values other than nan. Without rows they are known to a bin."""
    metric = folder.metric(metric)
    shares = [units.real("A quantile", each, 0, 1) for each in quantiles]
    found = distributions.histograms(folder, metric).items()
    searches = {cell: _Search(folder, cell, metric, histogram, shares) for cell, histogram in found}
    if not folder.manifest.summary_only:
        _settle(folder, metric, searches)

    def rows() -> Iterator[tuple[Any, ...]]:
        for cell in range(len(folder.values)):
            for number, share in enumerate(shares):
                *numbers, caveat = (
                    _estimate(searches[cell], number, share)
                    if cell in searches
                    else (None, None, None, intervals.NO_TRIALS)
                )
                caveat = caveat_for(folder, cell, metric, caveat)
                yield cell, metric, share, *numbers, folder.sums(cell, metric).count, caveat

    schema = {"metric": pl.String, "quantile": pl.Float64, "value": pl.Float64} | INTERVAL
    return columns.with_parameters(folder.values, rows(), schema)
