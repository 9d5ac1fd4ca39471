"""Each cell less a baseline: trial by trial if there are rows, and else by their means."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from playout.results.analysis import evidence
from playout.results.stats import intervals
from playout.results.stats.intervals import Estimate
from playout.results.store.folder import Folder
from playout.results.store.ledger import Span

NO_COMMON_VALUES = "no trial has a value in both cells"
_ROUNDING = 1e-12  # floats that differ by less than this share of the largest count as equal


class Difference(NamedTuple):
    """A cell less the baseline."""

    estimate: Estimate
    trials: int  # that it rests on
    independent: int  # the same, with a pair of games as one
    left_out: int = 0  # common trials in which either cell has no value


@dataclass
class _Moments:
    """Running moments, merged by the update of Chan, Golub and LeVeque."""

    count: int = 0
    mean: float = 0.0
    scatter: float = 0.0
    least: float = math.inf
    greatest: float = -math.inf

    def add(self, values: Any) -> None:
        mean, count = float(values.mean()), self.count + len(values)
        centred, shift = values - mean, mean - self.mean
        self.scatter += float(np.square(centred, out=centred).sum())
        self.scatter += shift * shift * self.count * len(values) / count
        self.count, self.mean = count, self.mean + shift * len(values) / count
        self.least = min(self.least, float(values.min()))
        self.greatest = max(self.greatest, float(values.max()))

    def estimate(self, whole: bool, unit: float, level: float) -> Estimate:
        """`unit` is what the values were divided by."""
        if not self.count:
            return Estimate(caveat=intervals.NO_TRIALS)
        noise = 0.0 if whole else _ROUNDING
        varies = self.greatest - self.least > noise
        mean = self.mean if varies or abs(self.mean) > noise else 0.0
        spread = math.sqrt(self.scatter / (self.count - 1)) if varies else 0.0
        short, reach = sorted((self.greatest - mean, mean - self.least))
        scaled = mean * unit, spread * unit, self.count, reach * unit
        result = intervals.student(*scaled, whole=whole, level=level, short_reach=short * unit)
        return result._replace(method="paired t") if varies else result


def _common_trials(folder: Folder, cell: int, baseline: int) -> tuple[int, bool]:
    """How many trials two cells share, and whether those come in pairs of games."""
    common = min(folder.ledger.tallies[each].trials for each in (cell, baseline))
    in_pairs = any(folder.manifest.cells[each].paired for each in (cell, baseline))
    if in_pairs:
        common -= common % 2
    return common, in_pairs


def _paired(folder: Folder, metric: str, baseline: int, level: float) -> list[Difference]:
    folder.need_rows("A paired comparison")
    sums = [_Moments() for _ in folder.manifest.cells]
    whole = folder.metrics[metric].is_whole
    # Floats are measured in a power of two near the largest, so that no square overflows.
    reaches = [max(folder.sums(c, metric).reach for c in (n, baseline)) for n in range(len(sums))]
    units = [1.0 if whole else 2.0 ** (math.frexp(reach)[1] - 1) for reach in reaches]
    carried: dict[int, Any] = {}  # the first game of a pair whose second is in the next part
    held, base = Span(baseline, 0, 0), np.empty(0)
    for span, (values,) in folder.blocks(metric):
        common, in_pairs = _common_trials(folder, span.cell, baseline)
        stop = min(span.stop, common)
        if span.cell == baseline or stop <= span.first:
            continue
        if span.first < held.first or stop > held.stop:
            held = Span(baseline, span.first, stop)
            base = folder.read(held, metric)
        with np.errstate(all="ignore"):
            theirs = base[span.first - held.first : stop - held.first]
            gaps = values[: stop - span.first] / units[span.cell] - theirs / units[span.cell]
            if in_pairs:
                gaps = np.concatenate([carried.pop(span.cell, []), gaps])
                carried[span.cell] = gaps[len(gaps) // 2 * 2 :].copy()
                gaps = (gaps[:-1:2] + gaps[1::2]) / 2
            gaps = gaps[~np.isnan(gaps)]  # a missing value is read as nan
            if len(gaps):
                sums[span.cell].add(gaps)
    results = []
    for cell, (moments, unit) in enumerate(zip(sums, units, strict=True)):
        common, in_pairs = _common_trials(folder, cell, baseline)
        used = moments.count * (2 if in_pairs else 1)
        estimate = moments.estimate(whole, unit, level)
        if common and not used:
            estimate = Estimate(caveat=NO_COMMON_VALUES)
        results.append(Difference(estimate, used, moments.count, common - used))
    return results


def _unpaired(folder: Folder, cell: int, metric: str, baseline: int, level: float) -> Difference:
    common, in_pairs = _common_trials(folder, cell, baseline)
    trials = min(common, *(folder.sums(each, metric).count for each in (cell, baseline)))
    count = trials // 2 if in_pairs else trials
    return Difference(_of_means(folder, cell, metric, baseline, count, level), trials, count)


def _of_means(
    folder: Folder, cell: int, metric: str, baseline: int, count: int, level: float
) -> Estimate:
    """The sum of two standard errors bounds that of their difference, whatever the correlation."""
    own, base = folder.estimate(cell, metric), folder.estimate(baseline, metric)
    if own.mean is None or base.mean is None:
        return Estimate(caveat=intervals.NO_TRIALS)
    caveats = own.caveat, base.caveat
    gravest_first = intervals.FEW_TRIALS, intervals.RARE_EVENT, intervals.NO_VARIANCE
    caveat = next((each for each in gravest_first if each in caveats), None)
    difference = own.mean - base.mean
    if count < 2:
        return Estimate(difference, caveat=caveat)
    se = (own.se or 0) + (base.se or 0)
    half = intervals.t_quantile(count - 1, level) * se
    if folder.metrics[metric].is_whole:  # a cell that never varied may yet be off by one
        half += [own.se, base.se].count(0) * intervals.wilson(0.0, count, level)[1]
    if not half:
        is_rounding = math.isclose(own.mean, base.mean, rel_tol=_ROUNDING)
        return Estimate(0.0 if is_rounding else difference, caveat=caveat)
    return Estimate(
        difference, se, difference - half, difference + half, "sum of standard errors", caveat
    )


def _of_all(folder: Folder, cell: int, metric: str, estimate: Estimate) -> Difference:
    trials = folder.sums(cell, metric).count
    return Difference(estimate, trials, evidence.independent(folder, cell, trials))


def against(folder: Folder, metric: str, baseline: int, level: float) -> list[Difference]:
    cells = range(len(folder.manifest.cells))
    if folder.manifest.summary_only:
        results = [_unpaired(folder, cell, metric, baseline, level) for cell in cells]
    else:
        results = _paired(folder, metric, baseline, level)
    for cell in cells:
        if any(any(folder.sums(each, metric).nonfinite) for each in (cell, baseline)):
            results[cell] = _of_all(
                folder, cell, metric, Estimate(math.nan, caveat=intervals.NOT_FINITE)
            )
    results[baseline] = _of_all(folder, baseline, metric, Estimate(0.0))
    return results
