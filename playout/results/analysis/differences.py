"""Cells less their baselines: trial by trial where that can be done, and else by their means."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from playout.results.analysis import evidence
from playout.results.stats import intervals
from playout.results.stats.intervals import Estimate
from playout.results.stats.moments import Moments
from playout.results.store.folder import Folder
from playout.results.store.ledger import Span

NO_COMMON_VALUES = "no trial has a value in both cells"
_ROUNDING = 1e-12  # floats that differ by less than this share of the largest count as equal
_METRICS_AT_ONCE = 16


class Difference(NamedTuple):
    """A cell less the baseline."""

    estimate: Estimate
    trials: int  # that it rests on
    independent: int  # the same, with a pair of games as one
    left_out: int = 0  # common trials in which either cell has no value


class Pairing(NamedTuple):
    """Some cells of a run, each with its baseline, which is in the same run or in another."""

    folder: Folder
    base_folder: Folder
    baselines: Mapping[int, int]

    def sides(self, cell: int) -> tuple[tuple[Folder, int], tuple[Folder, int]]:
        return (self.folder, cell), (self.base_folder, self.baselines[cell])

    @property
    def are_independent(self) -> bool:
        return self.folder.manifest.seed != self.base_folder.manifest.seed

    @property
    def obstacle(self) -> str | None:
        """Why trials cannot be paired, if they cannot."""
        own, base = self.folder.manifest, self.base_folder.manifest
        if self.are_independent:
            return f"their seeds differ, {base.seed} and {own.seed}"
        if own.summary_only or base.summary_only:
            return f"{(self.folder if own.summary_only else self.base_folder).path} kept no rows"
        return "they are different shards" if own.first_trial != base.first_trial else None

    def common_trials(self, cell: int) -> tuple[int, bool]:
        """How many trials a cell shares with its baseline, and whether those are pairs of games."""
        common = min(folder.ledger.tallies[each].trials for folder, each in self.sides(cell))
        in_pairs = any(folder.manifest.cells[each].paired for folder, each in self.sides(cell))
        return common - common % 2 * in_pairs, in_pairs

    def is_whole(self, metric: str) -> bool:
        folders = self.folder, self.base_folder
        return all(folder.manifest.fields.kind(metric).is_whole for folder in folders)


class _Gaps:
    """The differences in one metric between a cell's trials and those of its baseline."""

    def __init__(self, pairing: Pairing, cell: int, metric: str) -> None:
        self._common, self._in_pairs = pairing.common_trials(cell)
        self._whole, self._moments = pairing.is_whole(metric), Moments()
        # Floats are measured in a power of two near the largest, so that no square overflows.
        reach = max(folder.sums(each, metric).reach for folder, each in pairing.sides(cell))
        self._unit = 1.0 if self._whole else 2.0 ** (math.frexp(reach)[1] - 1)
        self._carried: Any = ()  # the first game of a pair whose second is in the next part

    def add(self, own: Any, theirs: Any) -> None:
        with np.errstate(all="ignore"):
            gaps = own / self._unit - theirs / self._unit
            if self._in_pairs:
                gaps = np.concatenate([self._carried, gaps])
                self._carried = gaps[len(gaps) // 2 * 2 :].copy()
                gaps = (gaps[:-1:2] + gaps[1::2]) / 2
        self._moments.add(gaps[~np.isnan(gaps)])  # a missing value is read as nan

    def difference(self, level: float) -> Difference:
        count, noise = self._moments.count, 0.0 if self._whole else _ROUNDING
        estimate = self._moments.estimate(level, whole=self._whole, unit=self._unit, noise=noise)
        if estimate.se:
            estimate = estimate._replace(method="paired t")
        if self._common and not count:
            estimate = Estimate(caveat=NO_COMMON_VALUES)
        used = count * (2 if self._in_pairs else 1)
        return Difference(estimate, used, count, self._common - used)


def _paired(
    pairing: Pairing, metrics: Sequence[str], level: float
) -> dict[tuple[str, int], Difference]:
    folder, base_folder, baselines = pairing
    for each in (folder, base_folder):
        each.need_rows("A paired comparison")
    gaps = {(m, cell): _Gaps(pairing, cell, m) for m in metrics for cell in baselines}
    held, base = Span(-1, 0, 0), np.empty((0, 0))
    for span, values in folder.blocks(*metrics):
        if span.cell not in baselines:
            continue
        stop = min(span.stop, pairing.common_trials(span.cell)[0])
        if stop <= span.first:
            continue
        if held.cell != baselines[span.cell] or span.first < held.first or stop > held.stop:
            held = Span(baselines[span.cell], span.first, stop)
            base = np.hstack(list(base_folder.read_blocks(held, *metrics)))
        theirs = base[:, span.first - held.first : stop - held.first]
        for place, metric in enumerate(metrics):
            gaps[metric, span.cell].add(values[place, : stop - span.first], theirs[place])
    return {key: each.difference(level) for key, each in gaps.items()}


def _unpaired(pairing: Pairing, cell: int, metric: str, level: float) -> Difference:
    common, in_pairs = pairing.common_trials(cell)
    trials = min(common, *(folder.sums(each, metric).count for folder, each in pairing.sides(cell)))
    count = trials // 2 if in_pairs else trials
    return Difference(_of_means(pairing, cell, metric, count, level), trials, count)


def _of_means(pairing: Pairing, cell: int, metric: str, count: int, level: float) -> Estimate:
    """The sum of two standard errors bounds that of their difference, whatever the correlation.

    Runs with different seeds have no correlation, so their variances add.
    """
    own, base = (folder.estimate(each, metric) for folder, each in pairing.sides(cell))
    if own.mean is None or base.mean is None:
        return Estimate(caveat=intervals.NO_TRIALS)
    caveats = own.caveat, base.caveat
    gravest_first = intervals.FEW_TRIALS, intervals.RARE_EVENT, intervals.NO_VARIANCE
    caveat = next((each for each in gravest_first if each in caveats), None)
    difference = own.mean - base.mean
    if count < 2:
        return Estimate(difference, caveat=caveat)
    errors = own.se or 0, base.se or 0
    se, method = sum(errors), "sum of standard errors"
    if pairing.are_independent:
        se, method = math.hypot(*errors), "unpaired t"
    half = intervals.t_quantile(count - 1, level) * se
    if pairing.is_whole(metric):  # a cell that never varied may yet be off by one
        half += [own.se, base.se].count(0) * intervals.wilson(0.0, count, level)[1]
    if not half:
        is_rounding = math.isclose(own.mean, base.mean, rel_tol=_ROUNDING)
        return Estimate(0.0 if is_rounding else difference, caveat=caveat)
    return Estimate(difference, se, difference - half, difference + half, method, caveat)


def of_all_trials(folder: Folder, cell: int, metric: str, estimate: Estimate) -> Difference:
    """Give a difference that is known without a comparison."""
    trials = folder.sums(cell, metric).count
    return Difference(estimate, trials, evidence.independent(folder, cell, trials))


def differences(
    pairing: Pairing, metrics: Sequence[str], level: float
) -> dict[str, dict[int, Difference]]:
    """Give each cell less its baseline, by metric and then by cell."""
    found: dict[str, dict[int, Difference]] = defaultdict(dict)
    for start in range(0, len(metrics), _METRICS_AT_ONCE):
        some = metrics[start : start + _METRICS_AT_ONCE]
        paired = {} if pairing.obstacle else _paired(pairing, some, level)
        for metric, cell in ((metric, cell) for metric in some for cell in pairing.baselines):
            if any(
                any(folder.sums(each, metric).nonfinite) for folder, each in pairing.sides(cell)
            ):
                unknown = Estimate(math.nan, caveat=intervals.NOT_FINITE)
                result = of_all_trials(pairing.folder, cell, metric, unknown)
            else:
                result = paired.get((metric, cell)) or _unpaired(pairing, cell, metric, level)
            found[metric][cell] = result
    return found
