"""Cells against each other, trial by trial."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playout.errors import InputError
from playout.results.analysis import evidence
from playout.results.display import numerals
from playout.results.stats import intervals
from playout.results.stats.intervals import Estimate
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.results.store.ledger import Span

NOT_TOLD_APART, TOO_THIN, NO_ESTIMATE = "not told apart", "too thin to tell", "no estimate"
NO_COMMON_VALUES = "no trial has a value in both cells"

_ROUNDING = 1e-12  # floats that differ by less than this share of the largest count as equal
_NAMED = 5  # cells in a sentence
_SCHEMA = {
    "metric": pl.String,
    **dict.fromkeys(("difference", "se", "low", "high", "mean"), pl.Float64),
    "trials": pl.Int64,
    "verdict": pl.String,
    "ci_method": pl.String,
    "caveat": pl.String,
}


@dataclass(frozen=True)
class Comparison:
    table: pl.DataFrame
    conclusion: str
    method: str
    swept: Sequence[str]  # the parameters that tell the cells apart
    is_ranking: bool = False  # whether the table has the best cells first
    level: float = intervals.LEVEL

    def __repr__(self) -> str:
        return f"{self.table}\n{self.conclusion}\n{self.method}"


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
        reach = max(self.greatest - mean, mean - self.least)
        scaled = mean * unit, spread * unit, self.count, reach * unit
        result = intervals.student(*scaled, whole=whole, level=level)
        return result._replace(method="paired t") if varies else result


def _common_trials(folder: Folder, cell: int, baseline: int) -> tuple[int, bool]:
    """How many trials two cells share, and whether those come in pairs of games."""
    common = min(folder.ledger.tallies[each].trials for each in (cell, baseline))
    in_pairs = any(folder.manifest.cells[each].paired for each in (cell, baseline))
    return common - common % 2 * in_pairs, in_pairs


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


def verdict_of(result: Difference) -> str:
    difference = result.estimate
    if not evidence.is_finite(difference):
        return NO_ESTIMATE
    low, high = evidence.shown_range(difference, result.independent)
    if low > 0 or high < 0:
        return "higher" if low > 0 else "lower"
    if difference.low is None or difference.high is None:
        return TOO_THIN if difference.mean else NOT_TOLD_APART
    return NOT_TOLD_APART if difference.low <= 0 <= difference.high else TOO_THIN


def table_of(
    folder: Folder, metric: str, results: Sequence[Difference], verdicts: dict[int, str]
) -> pl.DataFrame:
    def row(cell: int) -> tuple[Any, ...]:
        (estimate, trials, *_), mean = results[cell], folder.estimate(cell, metric).mean
        return cell, metric, *estimate[:4], mean, trials, verdicts[cell], *estimate[4:]

    return columns.with_parameters(folder.values, map(row, verdicts), _SCHEMA)


def method_of(folder: Folder, interval: str) -> str:
    if folder.manifest.summary_only:
        return f"With no rows kept, intervals use the sum of the two standard errors. {interval}"
    return f"Cells are paired on their common trials, with Student's t. {interval}"


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return "; ".join(names[:_NAMED]) + more


def count_comparisons(folder: Folder) -> int:
    if len(folder.manifest.cells) < 2:
        raise InputError(f"{folder.path} has one cell. Sweep a parameter to have some to compare.")
    return len(folder.manifest.cells) - 1


def warning_of(folder: Folder, results: Sequence[Difference]) -> str:
    warning, estimates = "", [result.estimate for result in results]
    if caveats := [r.caveat for r in estimates if r.caveat and evidence.is_finite(r)]:
        reasons = "; ".join(sorted(set(caveats)))
        warning = f" Treat {len(caveats):,} of the comparisons with care: {reasons}."
    if left_out := max(result.left_out for result in results):
        warning += (
            " Differences use only the trials in which both cells have a value, which leaves out "
            f"up to {left_out:,}. So they need not equal the differences of the means."
        )
    return warning + (" The run is partial." if folder.is_partial else "")


def _conclusion(
    folder: Folder, metric: str, base: int, results: Sequence[Estimate], verdicts: dict[int, str]
) -> str:
    names = columns.cell_names(folder.values)
    if not evidence.is_finite(own := folder.estimate(base, metric)):
        return (
            f"Nothing can be compared with {names[base]} ({metric}: {own.caveat}). "
            "Choose another baseline."
        )
    findings, sentences = [], []
    for word in ("higher", "lower", NOT_TOLD_APART, TOO_THIN):
        cells = [cell for cell, verdict in verdicts.items() if verdict == word]
        described = [f"{names[c]} ({numerals.estimate_text(results[c], sign=True)})" for c in cells]
        if cells and word == TOO_THIN:
            sentences.append(f"The sample is too thin to tell for {listed(described)}.")
        elif cells:
            findings.append(f"{word} for {listed(described)}")
    if cells := [cell for cell, verdict in verdicts.items() if verdict == NO_ESTIMATE]:
        described = [f"{names[c]} ({results[c].caveat or 'too large'})" for c in cells]
        sentences.append(f"There is no estimate for {listed(described)}.")
    found = f"is {'. It is '.join(findings)}" if findings else "has no verdict"
    return " ".join([f"Against {names[base]}, {metric} {found}.", *sentences])


def compare(folder: Folder, metric: str | None, baseline: Any) -> Comparison:
    metric, base = folder.metric(metric), folder.cell_number(baseline)
    count = count_comparisons(folder)
    results = against(folder, metric, base, 1 - (1 - folder.level) / count)
    verdicts = {c: verdict_of(r) for c, r in enumerate(results) if c != base}
    conclusion = _conclusion(folder, metric, base, [r.estimate for r in results], verdicts)
    level = intervals.percent(folder.level)
    together = f"The {count:,} intervals hold together at {level} (Bonferroni)."
    together = together if count > 1 else f"The interval is {level}."
    table = table_of(folder, metric, results, verdicts)
    method, swept = method_of(folder, together), columns.varying(folder.values)
    return Comparison(
        table, conclusion + warning_of(folder, results), method, swept, level=folder.level
    )
