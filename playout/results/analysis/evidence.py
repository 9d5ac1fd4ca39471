"""What an estimate shows. Every verdict on a cell rests on this, and not on the bare interval."""

import math

from playout.results.stats import intervals
from playout.results.stats.intervals import Estimate
from playout.results.store.folder import Folder

ANYTHING = -math.inf, math.inf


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


def independent(folder: Folder, cell: int) -> int:
    """How many of a cell's trials an interval may count."""
    return folder.ledger.tallies[cell].trials // (2 if folder.manifest.cells[cell].paired else 1)


def range_of_mean(folder: Folder, cell: int, metric: str) -> tuple[float, float]:
    return shown_range(folder.estimate(cell, metric), independent(folder, cell))
