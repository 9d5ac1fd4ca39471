"""An interval for any statistic, by a jackknife that leaves out half of the trials at a time.

The trials are cut into sections, and the rows of a Hadamard matrix say which to keep: balanced half
samples. Leaving out one section at a time would move a quantile by too few values to measure it.
All the records of a trial are in one section, so the trial is the unit.

A sample that is too large to hold comes in equal batches, each with its share of the sections, and
their values are averaged. That is off by about one over the size of a batch.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playout.results.analysis.statistic import Formula
from playout.results.stats import intervals
from playout.results.stats.intervals import Estimate

SECTIONS = 128
NO_VALUE = "undefined for these trials"
_ROUNDING = 1e-13


class Halves(NamedTuple):
    """What the half samples of one batch show."""

    rows: int
    value: float
    shifts: Any  # by section. Their squares sum to the variance of the value.


@functools.cache
def _hadamard(size: int) -> Any:
    """Signs whose rows are at right angles, as are its columns. The first row is all ones."""
    return np.ones((1, 1)) if size == 1 else np.kron([[1, 1], [1, -1]], _hadamard(size // 2))


def halves_of(formula: Formula, rows: pl.DataFrame, first_trials: Sequence[int]) -> Halves:
    """Resample a batch whose sections start at these trials. Their number is a power of two."""
    starts = rows["trial"].search_sorted(np.array(first_trials))
    pieces = [rows[start:stop] for start, stop in itertools.pairwise([*starts, len(rows)])]
    signs = _hadamard(count := len(pieces))
    values = np.array([formula.of(pl.concat(itertools.compress(pieces, row > 0))) for row in signs])
    with np.errstate(all="ignore"):
        shifts = (values - values[0]) @ signs / math.sqrt(count * max(count - 1, 1))
    return Halves(len(rows), float(values[0]), shifts)


def _rests_on_few(shifts: Any) -> bool:
    """Whether a few sections make most of the variance, as when under ten trials decide it.

    If m sections stand out alike, the count below is about m. Normal shifts give a third of all.
    """
    squares = np.square(shifts / np.abs(shifts).max())
    telling = squares.sum() ** 2 / np.square(squares).sum()
    return bool(telling < intervals.FEWEST_EVENTS * min(len(shifts) / SECTIONS, 1))


def pooled(batches: Sequence[Halves], independent: int, level: float) -> Estimate:
    """Give the estimate of all batches, which together hold so many independent trials."""
    total = sum(batch.rows for batch in batches)
    value = sum(batch.rows / total * batch.value for batch in batches)
    if not math.isfinite(value):
        return Estimate(caveat=NO_VALUE)
    shifts = np.concatenate([batch.rows / total * batch.shifts for batch in batches])
    few = intervals.FEW_TRIALS if independent < intervals.FEWEST_TRIALS else None
    freedom = min(len(shifts) - len(batches), independent - 1)
    if freedom < 1 or not np.isfinite(shifts).all():  # some half lacks what it needs
        return Estimate(value, caveat=few or intervals.RARE_EVENT)
    if (se := math.hypot(*shifts)) <= _ROUNDING * abs(value):
        return Estimate(value, 0.0, caveat=few or intervals.NO_VARIANCE)
    half = intervals.t_quantile(freedom, level) * se
    caveat = few or (intervals.RARE_EVENT if _rests_on_few(shifts) else None)
    method = "jackknife" if len(batches) == 1 else f"jackknife in {len(batches):,} batches"
    return Estimate(value, se, value - half, value + half, method, caveat)
