"""What is known about a cell without its rows.

Sums are exact integers or fractions, so tallies merge without rounding, in any order.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

Exact: TypeAlias = int | Fraction

MAX_BINS = 2048
SKETCH_SIZE = 128
_FINEST = -1000


def bin_of(value: float, exponent: int) -> int:
    if isinstance(value, int):
        return value >> exponent
    return math.floor(value * 2.0**-exponent) or -(value < 0)  # the product may underflow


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


@dataclass(frozen=True, eq=False)
class Histogram:
    """Bin b counts the values in [b, b + 1) x 2^exponent. Empty bins are left out."""

    exponent: int
    bins: Any
    counts: Any

    @classmethod
    def of_counts(cls, exponent: int, first_bin: int, counts: Any) -> "Histogram":
        filled = np.flatnonzero(counts)
        return cls(exponent, filled + first_bin, counts[filled])

    def plus(self, other: "Histogram", exponent: int) -> "Histogram":
        bins = [h.bins >> min(exponent - h.exponent, 63) for h in (self, other)]
        first, last = min(b[0] for b in bins), max(b[-1] for b in bins)
        counts = np.zeros(last - first + 1, np.int64)
        np.add.at(counts, np.concatenate(bins) - first, np.concatenate([self.counts, other.counts]))
        return Histogram.of_counts(exponent, first, counts)


@dataclass(frozen=True)
class Sums:
    """One metric's sums over its finite values."""

    total: Exact = 0
    squares: Exact = 0
    pair_squares: Exact = 0  # of the sums of trials 2k and 2k + 1, in a paired cell
    least: float | None = None
    greatest: float | None = None
    nonfinite: tuple[int, ...] = (0, 0, 0)  # how many were nan, inf and -inf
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
            self.total + other.total,
            self.squares + other.squares,
            self.pair_squares + other.pair_squares,
            min(ends, default=None),
            max(ends, default=None),
            _added(self.nonfinite, other.nonfinite),
            histogram,
            sum(each.at_min for each in (self, other) if each.least == min(ends, default=None)),
        )

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"sum": str(self.total), "squares": str(self.squares)}
        data |= {"min": self.least, "max": self.greatest}
        if self.pair_squares:
            data["pair_squares"] = str(self.pair_squares)
        if any(self.nonfinite):
            data["nonfinite"] = self.nonfinite
        if h := self.histogram:
            data |= {"exponent": h.exponent, "bins": h.bins.tolist(), "counts": h.counts.tolist()}
            data["at_min"] = self.at_min
        return data

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Sums":
        texts = (data["sum"], data["squares"], data.get("pair_squares", "0"))
        total, squares, pair_squares = (Fraction(t) if "/" in t else int(t) for t in texts)
        histogram, at_min = None, 0
        if "bins" in data:
            bins, counts, at_min = np.array(data["bins"]), np.array(data["counts"]), data["at_min"]
            histogram = Histogram(data["exponent"], bins, counts)
        nonfinite = tuple(data.get("nonfinite", (0, 0, 0)))
        least, greatest = data["min"], data["max"]
        return cls(total, squares, pair_squares, least, greatest, nonfinite, histogram, at_min)


@dataclass(frozen=True)
class Tally:
    """A cell's first `trials` trials, or one stretch of them."""

    trials: int = 0
    metrics: dict[str, Sums] = field(default_factory=dict)
    # In a match: losses, draws and wins when second, then the same when first.
    by_seat: tuple[int, ...] = ()
    pairs: tuple[int, ...] = ()  # by the player's points: 0, 1/2, 1, 3/2, 2
    sketch: tuple[int, ...] = ()  # the least hashes of the games, to count the distinct ones

    def __add__(self, other: "Tally") -> "Tally":
        if not self.trials:
            return other
        return Tally(
            self.trials + other.trials,
            {name: sums + other.metrics[name] for name, sums in self.metrics.items()},
            _added(self.by_seat, other.by_seat),
            _added(self.pairs, other.pairs),
            tuple(sorted({*self.sketch, *other.sketch})[:SKETCH_SIZE]),
        )

    def distinct_games(self) -> int | None:
        """Exact up to SKETCH_SIZE, and then good to about 9% (Bar-Yossef and others, 2002)."""
        if len(self.sketch) < SKETCH_SIZE:
            return len(self.sketch) or None
        return min(round((SKETCH_SIZE - 1) * 2**63 / self.sketch[-1]), self.trials)

    def to_json(self) -> dict[str, Any]:
        match = {"by_seat": self.by_seat, "pairs": self.pairs, "sketch": self.sketch}
        metrics = {name: sums.to_json() for name, sums in self.metrics.items()}
        return {"trials": self.trials, "metrics": metrics} | {k: v for k, v in match.items() if v}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Tally":
        metrics = {name: Sums.from_json(sums) for name, sums in data["metrics"].items()}
        by_seat, pairs, sketch = (tuple(data.get(k, ())) for k in ("by_seat", "pairs", "sketch"))
        return cls(int(data["trials"]), metrics, by_seat, pairs, sketch)


def _added(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(a + b for a, b in zip(first, second, strict=True))
