"""Cells against a baseline: the verdicts, as a table and in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from playout.errors import InputError
from playout.results.analysis import evidence
from playout.results.analysis.differences import Difference, against
from playout.results.stats import intervals, numerals
from playout.results.stats.intervals import Estimate
from playout.results.store import columns
from playout.results.store.folder import Folder

NOT_TOLD_APART, TOO_THIN, NO_ESTIMATE = "not told apart", "too thin to tell", "no estimate"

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
