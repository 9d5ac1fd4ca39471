"""What every comparison gives: a verdict on each difference, as a table and in words."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from playout.results.analysis import evidence
from playout.results.analysis.differences import Difference, Pairing
from playout.results.stats import intervals, numerals

NOT_TOLD_APART, TOO_THIN, NO_ESTIMATE = "not told apart", "too thin to tell", "no estimate"
SCHEMA = {
    "metric": pl.String,
    **dict.fromkeys(("difference", "se", "low", "high", "mean", "baseline_mean"), pl.Float64),
    "trials": pl.Int64,
    "verdict": pl.String,
    "ci_method": pl.String,
    "caveat": pl.String,
    "baseline_cell": pl.Int64,
}
_NAMED = 5  # cells in a sentence


@dataclass(frozen=True)
class Comparison:
    table: pl.DataFrame
    conclusion: str
    method: str
    swept: Sequence[str]  # the columns that tell the rows apart
    is_ranking: bool = False  # whether the table has the best cells first
    level: float = intervals.LEVEL
    is_of_runs: bool = False  # whether each baseline is the same cell in an earlier run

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


def fields_of(
    metric: str, result: Difference, means: Iterable[float | None], verdict: str, baseline: int
) -> tuple[Any, ...]:
    """Give the fields of `SCHEMA`. `means` are those of the two sides."""
    estimate = result.estimate
    return metric, *estimate[:4], *means, result.trials, verdict, *estimate[4:], baseline


def row_of(
    pairing: Pairing, cell: int, metric: str, result: Difference, verdict: str
) -> tuple[Any, ...]:
    """Give a cell and its fields of `SCHEMA`."""
    means = (folder.estimate(each, metric).mean for folder, each in pairing.sides(cell))
    return cell, *fields_of(metric, result, means, verdict, pairing.baselines[cell])


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return "; ".join(names[:_NAMED]) + more


def shared_level(level: float, count: int) -> float:
    """Give the level of each of so many intervals, if they are to hold together (Bonferroni)."""
    return 1 - (1 - level) / count


def level_note(level: float, count: int) -> str:
    if count == 1:
        return f"The interval is {intervals.percent(level)}."
    return f"The {count:,} intervals hold together at {intervals.percent(level)} (Bonferroni)."


def findings(subject: str, results: Mapping[str, Difference]) -> str:
    """Say which of the named differences got each verdict, in sentences about the subject."""
    named: dict[str, list[str]] = {}
    for name, result in results.items():
        verdict, estimate = verdict_of(result), result.estimate
        value = numerals.estimate_text(estimate, sign=True)
        detail = (estimate.caveat or "too large") if verdict == NO_ESTIMATE else value
        named.setdefault(verdict, []).append(f"{name} ({detail})")
    told = [
        f"{v} for {listed(named[v])}" for v in ("higher", "lower", NOT_TOLD_APART) if v in named
    ]
    sentences = [f"{subject} is {'. It is '.join(told)}." if told else f"{subject} has no verdict."]
    if TOO_THIN in named:
        sentences.append(f"The sample is too thin to tell for {listed(named[TOO_THIN])}.")
    if NO_ESTIMATE in named:
        sentences.append(f"There is no estimate for {listed(named[NO_ESTIMATE])}.")
    return " ".join(sentences)


def warning_of(results: Collection[Difference], *, is_partial: bool) -> str:
    warning, estimates = "", [result.estimate for result in results]
    if caveats := [r.caveat for r in estimates if r.caveat and evidence.is_finite(r)]:
        reasons = "; ".join(sorted(set(caveats)))
        warning = f" Treat {len(caveats):,} of the comparisons with care: {reasons}."
    if left_out := max(result.left_out for result in results):
        warning += (
            " Differences use only the trials in which both cells have a value, which leaves out "
            f"up to {left_out:,}. So they need not equal the differences of the means."
        )
    return warning + (" The run is partial." if is_partial else "")
