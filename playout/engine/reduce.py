"""From a block of rows to its tally."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from playout.experiments.contract import GAME_HASH, Columns
from playout.kernels import sums as kernels
from playout.results.tally import (
    MAX_BINS,
    SKETCH_SIZE,
    Exact,
    Histogram,
    Sums,
    Tally,
    bin_exponent,
    bin_of,
)


def _wide_sums(values: Any, as_floats: bool) -> tuple[Exact, Exact]:
    rows = kernels.wide_sums(values, as_floats).tolist()
    scale = min(rows[0][-1], 0)
    total = squares = 0
    for low, high, *square, power in rows:
        total += (low + (high << 32)) << (power - scale)
        squares += sum(digit << 32 * n for n, digit in enumerate(square)) << 2 * (power - scale)
    if not as_floats:
        return total, squares
    return Fraction(total, 1 << -scale), Fraction(squares, 1 << -2 * scale)


def _integer_sums(values: Any) -> tuple[int, int, Exact, Exact]:
    least, greatest, total, squares = kernels.integer_sums(values)
    if max(-least, greatest) ** 2 * len(values) >= 2**63:
        return least, greatest, *_wide_sums(values, False)
    return least, greatest, total, squares


def _with_histogram(sums: Sums, values: Any) -> Sums:
    least, greatest = sums.least, sums.greatest
    assert least is not None and greatest is not None
    exponent = bin_exponent(least, greatest)
    first = bin_of(least, exponent)
    counts = np.zeros(bin_of(greatest, exponent) - first + 1, np.int64)
    count = kernels.count_integers if isinstance(least, int) else kernels.count_floats
    count(values, exponent, first, counts)
    at_min = int(np.count_nonzero(values == least))
    return replace(sums, histogram=Histogram.of_counts(exponent, first, counts), at_min=at_min)


def _of_counts(counts: Any, pair_squares: Exact) -> Sums:
    """From how often 0, 1, 2, ... came up, with no other pass over the values."""
    each = Histogram.of_counts(0, 0, counts)
    total, squares = (int(each.counts @ each.bins**power) for power in (1, 2))
    least, greatest, at_min = int(each.bins[0]), int(each.bins[-1]), int(each.counts[0])
    return Sums(total, squares, pair_squares, least, greatest, histogram=each, at_min=at_min)


def _of_booleans(values: Any, paired: bool, binned: bool) -> Sums:
    count = int(np.count_nonzero(values))
    pair_squares = count + 2 * int(np.count_nonzero(values[::2] & values[1::2])) if paired else 0
    if binned:
        return _of_counts(np.array([len(values) - count, count]), pair_squares)
    return Sums(count, count, pair_squares, int(count == len(values)), int(count > 0))


def _of_integers(values: Any, paired: bool, binned: bool) -> Sums:
    pair_squares = _integer_sums(values[::2] + values[1::2])[3] if paired else 0
    if binned and kernels.count_small(values, counts := np.zeros(MAX_BINS, np.int64)):
        return _of_counts(counts, pair_squares)
    least, greatest, total, squares = _integer_sums(values)
    sums = Sums(total, squares, pair_squares, least, greatest)
    return _with_histogram(sums, values) if binned else sums


def _of_floats(values: Any, paired: bool, binned: bool) -> Sums:
    assert not paired, "no match has a float metric"
    nonfinite: tuple[int, ...] = (0, 0, 0)
    if not (finite := np.isfinite(values)).all():
        nonfinite = tuple(int(test(values).sum()) for test in (np.isnan, np.isposinf, np.isneginf))
        values = values[finite]
    if not len(values):
        return Sums(nonfinite=nonfinite)
    least, greatest = float(values.min()) + 0.0, float(values.max()) + 0.0
    sums = Sums(*_wide_sums(values.view(np.int64), True), 0, least, greatest, nonfinite)
    return _with_histogram(sums, values) if binned else sums


_BY_KIND = {"bool": _of_booleans, "int": _of_integers, "float": _of_floats}


def tally_of(
    columns: Columns, kinds: Mapping[str, str], *, match: bool, paired: bool, binned: bool
) -> Tally:
    metrics = {name: _BY_KIND[kind](columns[name], paired, binned) for name, kind in kinds.items()}
    trials = len(columns[next(iter(kinds))])
    if not match:
        return Tally(trials, metrics)
    halves = 1 + columns["win"].view(np.int8) - columns["loss"].view(np.int8)
    by_seat = np.bincount(halves + 3 * columns["player_first"].view(np.int8), minlength=6).tolist()
    pairs = np.bincount(halves[::2] + halves[1::2], minlength=5).tolist() if paired else ()
    sketch = np.unique(columns[GAME_HASH])[:SKETCH_SIZE].tolist() if GAME_HASH in columns else ()
    return Tally(trials, metrics, tuple(by_seat), tuple(pairs), tuple(sketch))
