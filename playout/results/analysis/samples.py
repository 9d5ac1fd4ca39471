"""The rows of one group, taken in as they are read, and the estimate that they give."""

import itertools
import math
from abc import ABC, abstractmethod

import polars as pl

from playout.results.analysis import jackknife
from playout.results.analysis.statistic import Formula
from playout.results.stats import intervals
from playout.results.stats.intervals import Estimate
from playout.results.stats.moments import Moments

_PROBE = 10_000  # rows on which a total shows itself


def count_trials(trials: pl.Series) -> int:
    """Count the different numbers in a column of trials, which is in order."""
    numbers = trials.to_numpy()
    return int((numbers[1:] != numbers[:-1]).sum()) + 1 if len(numbers) else 0


class Sample(ABC):
    """Rows are added in order, and all those of a trial at once."""

    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        self.trials = 0
        self.missing = 0  # trials in which a value that the statistic names is absent
        self.usable = 0  # trials with a row in which none is
        self.odd = 0  # trials in which such a value is nan or infinite

    def add(self, rows: pl.DataFrame) -> None:
        lacks = pl.any_horizontal(pl.all().is_null())
        is_odd = pl.any_horizontal(~pl.col(pl.Float64).is_finite(), False)
        trials, flags = rows["trial"], rows.select(lacks=lacks, is_odd=is_odd)
        self.trials += count_trials(trials)
        self.missing += count_trials(trials.filter(flags["lacks"]))
        self.usable += count_trials(trials.filter(~flags["lacks"]))
        self.odd += count_trials(trials.filter(flags["is_odd"]))
        self._add(rows)

    @abstractmethod
    def _add(self, rows: pl.DataFrame) -> None: ...

    @abstractmethod
    def estimate(self, level: float) -> Estimate:
        """Give the statistic with its interval, once all rows are in."""


class PlainMean(Sample):
    """The mean of independent rows, which gets the interval that a summary would give it."""

    def __init__(self, formula: Formula) -> None:
        super().__init__(formula)
        self._moments = Moments()
        self._dtype: pl.DataType = pl.Float64()

    def _add(self, rows: pl.DataFrame) -> None:
        assert self._formula.averaged is not None
        values = rows.with_columns(trial=self._formula.averaged)["trial"].drop_nulls()
        if not (values.dtype.is_numeric() or values.dtype == pl.Boolean):
            self._formula.of(rows)  # which refuses labels
        self._dtype = values.dtype
        self._moments.add(values.cast(pl.Float64).to_numpy())

    def estimate(self, level: float) -> Estimate:
        moments = self._moments
        if not moments.count or not math.isfinite(moments.mean):
            return Estimate(caveat=jackknife.NO_VALUE)
        if self._dtype == pl.Boolean:
            return intervals.proportion(moments.mean, moments.count, level)
        return moments.estimate(level, whole=self._dtype.is_integer())


def _cut(trials: range, pieces: int, unit: int) -> list[range]:
    """Cut trials into so many pieces, as equal as can be, and only between whole units."""
    count = -(-len(trials) // unit)
    edges = [count * n // pieces * unit for n in range(pieces + 1)]
    return [trials[first:stop] for first, stop in itertools.pairwise(edges)]


def _power_of_two(most: int) -> int:
    return 1 << (most.bit_length() - 1)


class Resampled(Sample):
    """Any other statistic. It holds the rows of one batch at a time, for the jackknife."""

    def __init__(self, formula: Formula, trials: range, batches: int, unit: int) -> None:
        """`trials` are the whole cell's, and `unit` is 2 if they are pairs of games, or else 1."""
        super().__init__(formula)
        wanted = max(2, jackknife.SECTIONS // _power_of_two(batches))
        self._sections = min(wanted, _power_of_two(max(len(trials) // unit // batches, 1)))
        self._unit, self._batches = unit, _cut(trials, batches, unit)[::-1]  # the next is last
        self._held: list[pl.DataFrame] = []
        self._done: list[jackknife.Halves] = []

    def _add(self, rows: pl.DataFrame) -> None:
        while (inside := rows["trial"].search_sorted(self._batches[-1].stop)) < len(rows):
            self._held.append(rows[:inside])
            self._close_batch()
            rows = rows[inside:]
        self._held.append(rows)

    def _close_batch(self) -> None:
        sections = _cut(self._batches.pop(), self._sections, self._unit)
        rows, self._held = pl.concat(self._held), []
        if not rows.is_empty():
            self._formula.refuse_a_total(rows.head(_PROBE))
            self._done.append(jackknife.halves_of(self._formula, rows, [s.start for s in sections]))

    def estimate(self, level: float) -> Estimate:
        self._close_batch()
        return jackknife.pooled(self._done, -(-self.usable // self._unit), level)
