"""Histograms, quantiles and chances, in memory that does not grow with the trials.

In a paired cell the intervals count each pair as one trial, which errs on the wide side.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from playout import units
from playout.results import columns, intervals
from playout.results.conditions import Condition
from playout.results.folder import Folder
from playout.results.tally import MAX_BINS, Histogram, bin_exponent, bin_of

QUANTILES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
_MOST_SORTED = 20_000_000
_INTERVAL = {"low": pl.Float64, "high": pl.Float64, "trials": pl.Int64, "caveat": pl.String}


def _bins(values: Any, exponent: int) -> Any:
    values = values[np.isfinite(values)]
    bins = np.floor(values * 2.0**-exponent).astype(np.int64)
    return bins - ((bins == 0) & (values < 0))  # the product may underflow


def histograms(folder: Folder, metric: str) -> dict[int, Histogram]:
    """By cell, for the cells that have a finite value."""
    sums = {cell: folder.sums(cell, metric) for cell in range(len(folder.manifest.cells))}
    if folder.manifest.summary_only:
        return {cell: each.histogram for cell, each in sums.items() if each.histogram}
    folder.need_rows("A distribution")
    found: dict[int, Histogram] = {}
    for span, (values,) in folder.blocks(metric):
        least, greatest = sums[span.cell].least, sums[span.cell].greatest
        if least is None or greatest is None:
            continue
        exponent = bin_exponent(least, greatest)
        first = bin_of(least, exponent)
        counts = np.bincount(np.clip(_bins(values, exponent) - first, 0, MAX_BINS - 1))
        if counts.any():
            part = Histogram.of_counts(exponent, first, counts)
            found[span.cell] = found[span.cell].plus(part, exponent) if span.cell in found else part
    return found


def bin_ends(folder: Folder, cell: int, metric: str, histogram: Histogram) -> tuple[Any, Any]:
    """The least and the greatest value that each bin can hold."""
    sums, width = folder.sums(cell, metric), 2.0**histogram.exponent
    starts = histogram.bins * width
    is_float = folder.manifest.metrics[metric] == "float"
    ends = np.nextafter(starts + width, starts) if is_float else starts + width - 1
    return np.maximum(starts, sums.least), np.minimum(ends, sums.greatest)  # type: ignore[arg-type]


def coarsened(histogram: Histogram, most_bins: int) -> Histogram:
    shift = 0
    while (histogram.bins[-1] >> shift) - (histogram.bins[0] >> shift) >= most_bins:
        shift += 1
    empty = Histogram(histogram.exponent, histogram.bins, 0 * histogram.counts)
    return empty.plus(histogram, histogram.exponent + shift)


def _independent(folder: Folder, cell: int) -> int:
    return folder.ledger.tallies[cell].trials // (2 if folder.manifest.cells[cell].paired else 1)


def _caveat(folder: Folder, cell: int, metric: str, otherwise: str | None) -> str | None:
    odd = sum(folder.sums(cell, metric).nonfinite)
    return f"nan or infinite in {units.counted(odd, 'trial')}" if odd else otherwise


def histogram_table(folder: Folder, metric: str | None, bins: int) -> pl.DataFrame:
    metric, bins = folder.metric(metric), units.whole("bins", bins, 2, MAX_BINS)

    def rows() -> Iterator[tuple[Any, ...]]:
        for cell, fine in sorted(histograms(folder, metric).items()):
            histogram, trials = coarsened(fine, bins), folder.ledger.tallies[cell].trials
            ends = bin_ends(folder, cell, metric, histogram)
            for start, end, count in zip(*ends, histogram.counts.tolist(), strict=True):
                share = intervals.proportion(count / trials, _independent(folder, cell))
                caveat = _caveat(folder, cell, metric, share.caveat)
                yield cell, metric, start, end, count, share.mean, *share.ends, trials, caveat

    schema = {"metric": pl.String, "from": pl.Float64, "to": pl.Float64, "count": pl.Int64}
    schema |= {"probability": pl.Float64} | _INTERVAL
    return columns.with_parameters(folder.values, rows(), schema)


def _ranks(share: float, count: int, independent: int) -> tuple[int, int, int]:
    """Where a quantile and the ends of its interval stand among the sorted values, from 0."""
    half = intervals.normal_quantile() * count * math.sqrt(share * (1 - share) / independent)
    middle = round(share * count, 6)
    return max(math.ceil(middle) - 1, 0), math.floor(middle - half) - 1, math.ceil(middle + half)


def _sorted_bins(folder: Folder, metric: str, wanted: dict[int, tuple[int, Any]]) -> dict[int, Any]:
    """By cell, the sorted values that fall in the wanted bins."""
    found: dict[int, list[Any]] = {cell: [] for cell in wanted}
    for span, (values,) in folder.blocks(metric):
        if span.cell in wanted:
            exponent, bins = wanted[span.cell]
            finite = values[np.isfinite(values)]
            found[span.cell].append(finite[np.isin(_bins(finite, exponent), bins)])
    return {cell: np.sort(np.concatenate(pieces)) for cell, pieces in found.items()}


def quantile_table(folder: Folder, metric: str | None, quantiles: Sequence[Any]) -> pl.DataFrame:
    """Order statistics of the finite values. Without rows they are known to a bin's width."""
    metric = folder.metric(metric)
    shares = [units.real("A quantile", each, 0, 1) for each in quantiles]
    found = histograms(folder, metric)
    ranks, places, wanted, to_sort = {}, {}, {}, 0
    for cell, histogram in found.items():
        count = int(histogram.counts.sum())
        ranks[cell] = np.array([_ranks(s, count, _independent(folder, cell)) for s in shares])
        reached = histogram.counts.cumsum()
        places[cell] = reached.searchsorted(ranks[cell].clip(0, count - 1), "right")
        starts, ends = bin_ends(folder, cell, metric, histogram)
        chosen = np.unique(places[cell])
        if (starts < ends)[chosen].any() and not folder.manifest.summary_only:
            to_sort += int(histogram.counts[chosen].sum())
            if to_sort <= _MOST_SORTED:
                wanted[cell] = histogram.exponent, histogram.bins[chosen]
    exact = _sorted_bins(folder, metric, wanted) if wanted else {}

    rows: list[tuple[Any, ...]] = []
    for cell, histogram in sorted(found.items()):
        count, trials = int(histogram.counts.sum()), folder.ledger.tallies[cell].trials
        starts, ends = (each[places[cell]] for each in bin_ends(folder, cell, metric, histogram))
        if cell in exact:
            is_sorted = np.isin(histogram.bins, wanted[cell][1])
            left_out = np.where(is_sorted, 0, histogram.counts).cumsum()
            starts = ends = exact[cell][ranks[cell].clip(0, count - 1) - left_out[places[cell]]]
        for share, (_, first, last), start, end in zip(
            shares, ranks[cell], starts, ends, strict=True
        ):
            low, high = start[1] if first >= 0 else None, end[2] if last < count else None
            caveat = _caveat(folder, cell, metric, intervals.proportion(share, count).caveat)
            rows.append((cell, metric, share, start[0] / 2 + end[0] / 2, low, high, trials, caveat))
    for cell, tally in enumerate(folder.ledger.tallies):
        if cell not in found:
            caveat = _caveat(folder, cell, metric, intervals.NO_TRIALS)
            rows += [(cell, metric, s, None, None, None, tally.trials, caveat) for s in shares]
    schema = {"metric": pl.String, "quantile": pl.Float64, "value": pl.Float64} | _INTERVAL
    return columns.with_parameters(folder.values, rows, schema)


def _hits(folder: Folder, condition: Condition) -> Any:
    """By cell, how many trials surely and possibly met the condition."""
    hits = np.zeros((len(folder.manifest.cells), 2), np.int64)
    if not folder.manifest.summary_only:
        folder.need_rows("A chance")
        for span, (values,) in folder.blocks(condition.metric):
            hits[span.cell] += np.count_nonzero(condition.holds(values))
        return hits
    for cell, histogram in histograms(folder, condition.metric).items():
        starts, ends = bin_ends(folder, cell, condition.metric, histogram)
        met = condition.holds(np.array([starts, ends, np.clip(condition.bound, starts, ends)]))
        hits[cell] = histogram.counts @ met.all(axis=0), histogram.counts @ met.any(axis=0)
    for cell in range(len(hits)):
        odd = condition.holds(np.array([math.nan, math.inf, -math.inf]))
        hits[cell] += odd @ np.array(folder.sums(cell, condition.metric).nonfinite)
    return hits


def chance_table(folder: Folder, text: str) -> pl.DataFrame:
    condition = Condition.parse(text, folder)
    rows: list[tuple[Any, ...]] = []
    for cell, (surely, possibly) in enumerate(_hits(folder, condition).tolist()):
        if not (trials := folder.ledger.tallies[cell].trials):
            rows.append((cell, str(condition), None, None, None, 0, intervals.NO_TRIALS))
            continue
        least, most = (
            intervals.proportion(n / trials, _independent(folder, cell)) for n in (surely, possibly)
        )
        caveat = _caveat(folder, cell, condition.metric, least.caveat)
        chance = (surely + possibly) / 2 / trials
        rows.append((cell, str(condition), chance, least.low, most.high, trials, caveat))
    schema = {"condition": pl.String, "probability": pl.Float64} | _INTERVAL
    return columns.with_parameters(folder.values, rows, schema)
