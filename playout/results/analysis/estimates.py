"""An interval for any statistic, by a jackknife that leaves out half of the trials at a time.

The trials are cut into sections, and the rows of a Hadamard matrix say which to keep: balanced half
samples. Leaving out one section at a time would move a quantile by too few values to measure it.

A cell that is too large to hold is read in equal batches, each with its share of the sections, and
their values are averaged. That is off by about one over the size of a batch.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playout.results.analysis import distributions, evidence
from playout.results.analysis.conditions import Where
from playout.results.analysis.statistic import Statistic
from playout.results.stats import intervals
from playout.results.stats.intervals import Estimate
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.results.store.ledger import Span
from playout.support import units

SECTIONS = 128
BATCH = 2_000_000  # rows in memory at once
NO_VALUE, NONE_MET = "undefined for these trials", "no trial meets the condition"
_PROBE = 10_000  # rows on which a total shows itself
_ROUNDING = 1e-13
_SCHEMA = {
    "statistic": pl.String,
    **dict.fromkeys(("estimate", "se", "low", "high"), pl.Float64),
    **dict.fromkeys(("trials", "missing"), pl.Int64),
    "ci_method": pl.String,
    "thin": pl.Boolean,
    "caveat": pl.String,
}


class _Moments(NamedTuple):
    size: int
    mean: float
    scatter: float  # the sum of the squared distances from the mean
    ends: tuple[float, float]
    dtype: Any

    @classmethod
    def of(cls, values: pl.Series) -> "_Moments":
        if not len(numbers := values.cast(pl.Float64).to_numpy()):
            return cls(0, 0.0, 0.0, (math.inf, -math.inf), values.dtype)
        with np.errstate(all="ignore"):
            scatter, ends = numbers.var() * len(numbers), (numbers.min(), numbers.max())
            return cls(len(numbers), float(numbers.mean()), float(scatter), ends, values.dtype)


def _mean(parts: Sequence[_Moments], level: float) -> Estimate:
    """A plain mean gets the interval that a summary would give it."""
    count, dtype = sum(part.size for part in parts), parts[0].dtype
    mean = sum(part.size / count * part.mean for part in parts) if count else math.nan
    if not math.isfinite(mean):
        return Estimate(caveat=NO_VALUE)
    if dtype == pl.Boolean:
        return intervals.proportion(mean, count, level)
    scatter = sum(part.scatter + part.size * (part.mean - mean) ** 2 for part in parts)
    ends = [float(end) for part in parts if part.size for end in part.ends]
    spread = math.sqrt(scatter / (count - 1)) if min(ends) < max(ends) else 0.0
    short, reach = sorted((max(ends) - mean, mean - min(ends)))
    whole = dtype.is_integer()
    return intervals.student(
        mean, spread, count, reach, whole=whole, level=level, short_reach=short
    )


class _Batch(NamedTuple):
    rows: int
    missing: int  # rows that lack a value that the statistic names
    odd: int  # rows in which such a value is nan or infinite
    value: float
    shifts: Any  # by section. Their squares sum to the variance of the value.
    moments: _Moments | None = None  # in their place, for a plain mean


def _cut(span: Span, pieces: int, unit: int) -> list[Span]:
    """Cut a span into so many pieces, as equal as can be, and only between whole units."""
    count = -(-span.size // unit)
    edges = [min(span.first + count * n // pieces * unit, span.stop) for n in range(pieces + 1)]
    return [Span(span.cell, *ends) for ends in itertools.pairwise(edges)]


def _power_of_two(most: int) -> int:
    return 1 << (most.bit_length() - 1)


@functools.cache
def _hadamard(size: int) -> Any:
    """Signs whose rows are at right angles, as are its columns. The first row is all ones."""
    return np.ones((1, 1)) if size == 1 else np.kron([[1, 1], [1, -1]], _hadamard(size // 2))


def _jackknife(statistic: Statistic, batch: Span, sections: Sequence[Span]) -> _Batch:
    """The number of sections is a power of two."""
    rows, offset = statistic.rows(batch), statistic.folder.manifest.first_trial
    if rows.is_empty():
        return _Batch(0, 0, 0, math.nan, np.empty(0))
    statistic.refuse_a_total(rows.head(_PROBE))
    missing = rows.select(pl.any_horizontal(pl.all().is_null()).sum()).item()
    is_odd = pl.any_horizontal(~pl.col(pl.Float64).is_finite(), False)
    odd = rows.select(is_odd.sum()).item()
    if statistic.averaged is not None and not statistic.folder.manifest.cells[batch.cell].paired:
        values = rows.with_columns(trial=statistic.averaged)["trial"].drop_nulls()
        return _Batch(len(rows), missing, odd, statistic.of(rows), None, _Moments.of(values))
    starts = rows["trial"].search_sorted(np.array([offset + each.first for each in sections]))
    pieces = [rows[start:stop] for start, stop in itertools.pairwise([*starts, len(rows)])]
    signs = _hadamard(count := len(sections))
    halves = np.array(
        [statistic.of(pl.concat(itertools.compress(pieces, row > 0))) for row in signs]
    )
    with np.errstate(all="ignore"):
        shifts = (halves - halves[0]) @ signs / math.sqrt(count * max(count - 1, 1))
    return _Batch(len(rows), missing, odd, float(halves[0]), shifts)


def _batches(statistic: Statistic, cell: int) -> list[_Batch]:
    """Those that have any rows."""
    folder = statistic.folder
    whole = Span(cell, 0, folder.ledger.tallies[cell].trials)
    unit, rows = 2 if folder.manifest.cells[cell].paired else 1, whole.size
    if statistic.where and rows > BATCH:
        rows = distributions.count_hits(folder, statistic.where, cell)[0]
    if not rows:
        return []
    spans = _cut(whole, math.ceil(rows / BATCH), unit)
    wanted = max(2, SECTIONS // _power_of_two(len(spans)))
    sections = min(wanted, _power_of_two(max(whole.size // unit // len(spans), 1)))
    batches = (_jackknife(statistic, span, _cut(span, sections, unit)) for span in spans)
    return [batch for batch in batches if batch.rows]


def _rests_on_few(shifts: Any) -> bool:
    """Whether a few sections make most of the variance, as when under ten trials decide it.

    If m sections stand out alike, the count below is about m. Normal shifts give a third of all.
    """
    squares = np.square(shifts / np.abs(shifts).max())
    telling = squares.sum() ** 2 / np.square(squares).sum()
    return bool(telling < intervals.FEWEST_EVENTS * min(len(shifts) / SECTIONS, 1))


def _pooled(batches: Sequence[_Batch], independent: int, level: float) -> Estimate:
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


def _row(statistic: Statistic, cell: int) -> tuple[Any, ...]:
    folder, batches = statistic.folder, _batches(statistic, cell)
    trials, missing = sum(b.rows for b in batches), sum(b.missing for b in batches)
    if moments := [batch.moments for batch in batches if batch.moments]:
        found = _mean(moments, folder.level)
    elif batches:
        found = _pooled(batches, evidence.independent(folder, cell, trials - missing), folder.level)
    else:
        found = Estimate(
            caveat=NONE_MET if folder.ledger.tallies[cell].trials else intervals.NO_TRIALS
        )
    text = f"{statistic.text} where {statistic.where}" if statistic.where else statistic.text
    odd = sum(batch.odd for batch in batches)
    notes = [found.caveat, odd and f"nan or infinite in {units.counted(odd, 'trial')}"]
    caveat = "; ".join(note for note in notes if note) or None
    return cell, text, *found[:4], trials, missing, found.method, bool(found.caveat), caveat


def estimate_table(folder: Folder, given: str | pl.Expr, where: Where) -> pl.DataFrame:
    statistic = Statistic(folder, given, where)
    rows = [_row(statistic, cell) for cell in range(len(folder.values))]
    return columns.with_parameters(folder.values, rows, _SCHEMA)
