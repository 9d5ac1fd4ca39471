"""What is known about a cell without its rows.

Sums are exact integers or fractions, so tallies merge without rounding, in any order.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Exact: TypeAlias = int | Fraction

MAX_BINS = 2048
SKETCH_SIZE = 128
MOST_NOTES = 100
FINITE = (0, 0, 0)
_FINEST = -1000


def bin_of(value: float, exponent: int) -> int:
    if isinstance(value, int):
        return value >> exponent
    number = math.floor(value * 2.0**-exponent)
    return -1 if number == 0 and value < 0 else number  # the product may underflow


def bin_exponent(least: float, greatest: float) -> int:
    """The narrowest bins, of width 2^exponent, of which MAX_BINS hold this range."""
    if isinstance(least, int):
        exponent = 0
    else:
        largest = max(abs(least), abs(greatest))
        exponent = max(math.frexp(largest)[1] - 53, _FINEST) if largest else _FINEST
    if span := greatest / 2 - least / 2:
        exponent = max(exponent, math.frexp(span)[1] - MAX_BINS.bit_length() - 1)
    while bin_of(greatest, exponent) - bin_of(least, exponent) >= MAX_BINS:
        exponent += 1
    return exponent


class Histogram(NamedTuple):
    """Bin b counts the values in [b, b + 1) x 2^exponent."""

    exponent: int
    first: int
    dense: Any  # the counts from the first filled bin to the last, in the narrowest type

    @classmethod
    def of_counts(cls, exponent: int, first_bin: int, counts: Any) -> "Histogram":
        filled = np.flatnonzero(counts)
        kept = counts[filled[0] : filled[-1] + 1]
        return cls(
            exponent, first_bin + int(filled[0]), kept.astype(np.min_scalar_type(kept.max()))
        )

    @classmethod
    def of_bins(cls, exponent: int, bins: Any, counts: Any) -> "Histogram":
        """The bins may repeat, and come in any order."""
        dense = np.zeros(np.ptp(bins) + 1, np.int64)
        np.add.at(dense, bins - bins.min(), counts)
        return cls.of_counts(exponent, int(bins.min()), dense)

    @property
    def bins(self) -> Any:
        """The numbers of the bins that are not empty."""
        return np.flatnonzero(self.dense) + self.first

    @property
    def counts(self) -> Any:
        """The count in each of `bins`."""
        return self.dense[self.dense > 0].astype(np.int64)

    def plus(self, other: "Histogram", exponent: int) -> "Histogram":
        if self.exponent == other.exponent == exponent:
            return self._overlaid(other)
        bins = np.concatenate([h.bins >> min(exponent - h.exponent, 63) for h in (self, other)])
        return Histogram.of_bins(exponent, bins, np.concatenate([self.counts, other.counts]))

    def _overlaid(self, other: "Histogram") -> "Histogram":
        """The usual sum, in few calls: workers hold the GIL for each."""
        first = min(self.first, other.first)
        dense = np.zeros(max(h.first + len(h.dense) for h in (self, other)) - first, np.uint64)
        for each in (self, other):
            dense[each.first - first :][: len(each.dense)] += each.dense
        return Histogram(self.exponent, first, dense.astype(np.min_scalar_type(dense.max())))


@dataclass(slots=True)
class Sums:
    """One metric's sums over its finite values. Never changed, though freezing would be slow."""

    count: int = 0  # of the trials that have a value, finite or not
    total: Exact = 0
    squares: Exact = 0
    pair_squares: Exact = 0  # of the sums of trials 2k and 2k + 1, in a paired cell
    least: float | None = None
    greatest: float | None = None
    nonfinite: tuple[int, ...] = FINITE  # how many were nan, inf and -inf
    histogram: Histogram | None = None  # kept only when the rows are not
    at_min: int = 0  # with a histogram: how many equal the least, such as a common zero

    @property
    def extremes(self) -> tuple[float | None, float | None]:
        """The least and the greatest value, infinities included."""
        _, above, below = self.nonfinite
        return -math.inf if below else self.least, math.inf if above else self.greatest

    @property
    def reach(self) -> float:
        """The greatest magnitude of a finite value."""
        return max(-(self.least or 0), self.greatest or 0)

    def __add__(self, other: "Sums") -> "Sums":
        ends = [end for s in (self, other) for end in (s.least, s.greatest) if end is not None]
        histogram = self.histogram or other.histogram
        if self.histogram and other.histogram:
            histogram = self.histogram.plus(other.histogram, bin_exponent(min(ends), max(ends)))
        return Sums(
            self.count + other.count,
            self.total + other.total,
            self.squares + other.squares,
            self.pair_squares + other.pair_squares,
            min(ends, default=None),
            max(ends, default=None),
            _added(self.nonfinite, other.nonfinite),
            histogram,
            sum(each.at_min for each in (self, other) if each.least == min(ends, default=None)),
        )


@dataclass(slots=True)
class Tally:
    """A cell's first `trials` trials, or one stretch of them."""

    trials: int = 0
    metrics: dict[str, Sums] = field(default_factory=dict)
    # In a match: losses, draws and wins when second, then the same when first.
    by_seat: tuple[int, ...] = ()
    pairs: tuple[int, ...] = ()  # by the player's points: 0, 1/2, 1, 3/2, 2
    sketch: tuple[int, ...] = ()  # the least hashes of the games, to count the distinct ones
    notes: tuple[tuple[str, int], ...] = ()  # warnings, each with how often trials gave it

    def __add__(self, other: "Tally") -> "Tally":
        if not self.trials:
            return other
        both = {
            n: sums + other.metrics[n] for n, sums in self.metrics.items() if n in other.metrics
        }
        hashes = {*self.sketch, *other.sketch} if self.sketch else ()  # a repair can lose them
        return Tally(
            self.trials + other.trials,
            self.metrics | other.metrics | both,
            _added(self.by_seat, other.by_seat),
            _added(self.pairs, other.pairs),
            tuple(sorted(hashes)[:SKETCH_SIZE]),
            counted_notes([*self.notes, *other.notes]),
        )

    def distinct_games(self) -> int | None:
        """Exact up to SKETCH_SIZE, and then good to about 9% (Bar-Yossef and others, 2002)."""
        if len(self.sketch) < SKETCH_SIZE:
            return len(self.sketch) or None
        return min(round((SKETCH_SIZE - 1) * 2**63 / self.sketch[-1]), self.trials)


def _added(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(a + b for a, b in zip(first, second, strict=True))


def counted_notes(notes: Iterable[tuple[str, int]]) -> tuple[tuple[str, int], ...]:
    """Add up equal notes. Past MOST_NOTES kinds, the last in the alphabet are counted under ""."""
    counts: Counter[str] = Counter()
    for text, count in notes:
        counts[text] += count
    for text in sorted(filter(None, counts))[MOST_NOTES:]:
        counts[""] += counts.pop(text)
    return tuple(sorted(counts.items()))
