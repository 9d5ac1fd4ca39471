"""What an estimate shows. Every verdict on a cell rests on this, and not on the bare interval."""

import math

from playout.contract.tally import Sums
from playout.results.stats import intervals
from playout.results.stats.intervals import Estimate
from playout.results.store.folder import Folder

ANYTHING = -math.inf, math.inf
SKEWED_FLOORS = 10  # a skewed sample stops on precision only at this many times the floor


def is_finite(estimate: Estimate) -> bool:
    return estimate.mean is not None and math.isfinite(estimate.mean)


def shown_range(estimate: Estimate, count: int) -> tuple[float, float]:
    """Where `count` independent trials have shown the true value to lie.

    Too few show nothing. Student's interval counts double if it rests on a rare event, since its
    width then hangs on a few values. Floats that never varied are taken at their value.
    """
    mean, _, low, high, method, caveat = estimate
    if mean is None or not math.isfinite(mean) or count < intervals.FEWEST_TRIALS:
        return ANYTHING
    if low is None or high is None:
        return mean, mean
    if caveat == intervals.RARE_EVENT and method != "Wilson":
        return low - (mean - low), high + (high - mean)
    return low, high


def is_skewed(sums: Sums, trials: int) -> bool:
    """Whether one tail is longer than the other by ten standard deviations.

    A sample of under 5,000 cannot reach so far, and has a lower bar.
    """
    if sums.least is None or sums.greatest is None:
        return False
    mean = float(sums.total / trials)
    overhang = abs((sums.greatest - mean) - (mean - sums.least))
    bar = min(10, math.sqrt(trials / 50))
    return overhang > bar * intervals.deviation(sums.total, sums.squares, trials)


def independent(folder: Folder, cell: int, count: int | None = None) -> int:
    """How many of a cell's trials, or of `count` of them, an interval may count."""
    count = folder.ledger.tallies[cell].trials if count is None else count
    return (count + 1) // 2 if folder.manifest.cells[cell].paired else count


def range_of_mean(folder: Folder, cell: int, metric: str) -> tuple[float, float]:
    count = independent(folder, cell, folder.sums(cell, metric).count)
    return shown_range(folder.estimate(cell, metric), count)
