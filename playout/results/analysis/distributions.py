"""Histograms and chances, in memory that does not grow with the trials.

Trials without a value are left out. In a paired cell the intervals count each pair as one trial,
which errs on the wide side.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playout.contract.tally import MAX_BINS, Histogram, bin_exponent, bin_of
from playout.errors import InputError
from playout.results.analysis.conditions import Clause, Condition
from playout.results.analysis.evidence import independent
from playout.results.analysis.names import list_among
from playout.results.stats import intervals
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.results.store.ledger import Span
from playout.support import units

IN_A_BIN = "known only to a bin"
CROWDED = 0.05  # the middle of a bin with a larger share of the trials is no estimate
INTERVAL = {"low": pl.Float64, "high": pl.Float64, "trials": pl.Int64, "caveat": pl.String}


def bin_numbers(values: Any, exponent: int) -> Any:
    values = values[np.isfinite(values)]
    bins = np.floor(values * 2.0**-exponent).astype(np.int64)
    return bins - ((bins == 0) & (values < 0))  # the product may underflow


def histograms(folder: Folder, metric: str) -> dict[int, Histogram]:
    """A metric's histogram in each cell that has a finite value."""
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
        counts = np.bincount(np.clip(bin_numbers(values, exponent) - first, 0, MAX_BINS - 1))
        if counts.any():
            part = Histogram.of_counts(exponent, first, counts)
            found[span.cell] = found[span.cell].plus(part, exponent) if span.cell in found else part
    return found


class Bins(NamedTuple):
    """The least and the greatest value that each bin can hold, and how many it has."""

    starts: Any
    ends: Any
    counts: Any


def bins_of(folder: Folder, cell: int, metric: str, histogram: Histogram) -> Bins:
    sums = folder.sums(cell, metric)
    with np.errstate(over="ignore"):  # the outermost bins may reach past the largest float
        starts, stops = (np.ldexp(histogram.bins + n, histogram.exponent) for n in (0.0, 1.0))
    ends = folder.metrics[metric].before(stops)
    return Bins(starts.clip(min=sums.least), ends.clip(max=sums.greatest), histogram.counts)


def finest_bins(folder: Folder, cell: int, metric: str, histogram: Histogram) -> Bins:
    """The same, but where the least value was counted, it has a bin of its own."""
    starts, ends, counts = bins = bins_of(folder, cell, metric, histogram)
    at_min = folder.sums(cell, metric).at_min
    if not at_min or starts[0] == ends[0]:
        return bins
    above = folder.metrics[metric].after(starts[0])
    return Bins(
        np.r_[starts[0], above, starts[1:]],
        np.r_[starts[0], ends],
        np.r_[at_min, counts[0] - at_min, counts[1:]],
    )


def coarsened(histogram: Histogram, most_bins: int) -> Histogram:
    shift = 0
    while (histogram.bins[-1] >> shift) - (histogram.bins[0] >> shift) >= most_bins:
        shift += 1
    return Histogram.of_bins(histogram.exponent + shift, histogram.bins >> shift, histogram.counts)


def _caveat(
    folder: Folder, cell: int, metrics: list[str], counted: int, otherwise: str | None
) -> str | None:
    """`counted` is how many of the cell's trials the answer rests on."""
    odd = max((sum(folder.sums(cell, metric).nonfinite) for metric in metrics), default=0)
    caveat = f"nan or infinite in {units.counted(odd, 'trial')}" if odd else otherwise
    if not (missing := folder.ledger.tallies[cell].trials - counted):
        return caveat
    left_out = f"leaves out {units.counted(missing, 'trial')} with no value"
    return f"{caveat}; {left_out}" if caveat and counted else left_out


def caveat_for(folder: Folder, cell: int, metric: str, otherwise: str | None) -> str | None:
    return _caveat(folder, cell, [metric], folder.sums(cell, metric).count, otherwise)


def _share(folder: Folder, cell: int, count: int, trials: int) -> intervals.Estimate:
    return intervals.proportion(count / trials, independent(folder, cell, trials), folder.level)


def histogram_table(folder: Folder, metric: str | None, bins: int) -> pl.DataFrame:
    metric, bins = folder.metric(metric), units.whole("bins", bins, 2, MAX_BINS)

    def rows() -> Iterator[tuple[Any, ...]]:
        for cell, fine in sorted(histograms(folder, metric).items()):
            histogram, trials = coarsened(fine, bins), folder.sums(cell, metric).count
            starts, ends, counts = bins_of(folder, cell, metric, histogram)
            for start, end, count in zip(starts, ends, counts.tolist(), strict=True):
                share = _share(folder, cell, count, trials)
                caveat = caveat_for(folder, cell, metric, share.caveat)
                yield cell, metric, start, end, count, share.mean, *share.ends, trials, caveat

    schema = {"metric": pl.String, "from": pl.Float64, "to": pl.Float64, "count": pl.Int64}
    schema |= {"probability": pl.Float64} | INTERVAL
    return columns.with_parameters(folder.values, rows(), schema)


def count_hits(folder: Folder, condition: Condition, cell: int) -> tuple[int, int]:
    """How many of a cell's rows meet the condition, and how many have the values to decide it."""
    met, hits, decided = pl.col("trial"), 0, 0
    for rows in folder.slices(Span(cell, 0, folder.ledger.tallies[cell].trials)):
        judged = rows.with_columns(trial=condition.expression(folder, cell))
        found = judged.select(hits=met.sum(), decided=met.count()).collect().row(0)
        hits, decided = hits + found[0], decided + found[1]
    return hits, decided


def _binned_hits(folder: Folder, condition: Condition, cell: int) -> tuple[int, int, int]:
    """How many trials surely and possibly met a condition on one metric, and how many have it."""
    sums, parameters = folder.sums(cell, condition.metric), folder.values[cell]
    odd = np.array([math.nan, math.inf, -math.inf])
    hits = np.full(
        2, condition.holds(parameters | {condition.metric: odd}) @ np.array(sums.nonfinite)
    )
    if sums.histogram:
        starts, ends, counts = finest_bins(folder, cell, condition.metric, sums.histogram)

        def judge(clause: Clause) -> Any:
            if clause.is_parameter:
                return clause.holds(parameters[clause.name])
            return np.array(clause.holds_between(starts, ends))

        hits += condition.fold(judge, np.logical_and, np.logical_or) @ counts
    return int(hits[0]), int(hits[1]), sums.count


def _chance(folder: Folder, condition: Condition, cell: int) -> tuple[Any, ...]:
    if folder.manifest.summary_only:
        surely, possibly, trials = _binned_hits(folder, condition, cell)
    else:
        surely, trials = count_hits(folder, condition, cell)
        possibly = surely
    if not trials:
        return None, None, None, 0, _caveat(folder, cell, [], 0, intervals.NO_TRIALS)
    least, most = (_share(folder, cell, count, trials) for count in (surely, possibly))
    doubt = (possibly - surely) / trials
    caveat = _caveat(folder, cell, condition.metrics, trials, IN_A_BIN if doubt else least.caveat)
    chance = (surely + possibly) / 2 / trials if doubt <= CROWDED else None
    return chance, least.low, most.high, trials, caveat


def chance_table(folder: Folder, text: str) -> pl.DataFrame:
    condition = Condition.parse(text, folder, on_rows=True)
    if owner := list_among(folder, condition.names):
        raise InputError(
            f"A chance is a share of the trials, and {condition} is about each record of {owner}. "
            f'For the share of those, estimate "avg({condition})".'
        )
    is_formula = any(each.is_formula for each in condition.clauses)
    if not condition.metrics and not is_formula:
        raise InputError(f"{condition} is not left to chance. Name a metric in the condition.")
    if len(condition.metrics) > 1 or is_formula or not folder.manifest.summary_only:
        folder.need_rows("A chance of several metrics")
    cells = range(len(folder.values))
    rows = [(cell, str(condition), *_chance(folder, condition, cell)) for cell in cells]
    schema = {"condition": pl.String, "probability": pl.Float64} | INTERVAL
    return columns.with_parameters(folder.values, rows, schema)
