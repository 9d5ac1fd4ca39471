"""Trials in groups, whose values have the mean and the standard error of the trials."""

from typing import Any

import numpy as np


def add_to_groups(sums: Any, groups: Any, values: Any) -> None:
    """`sums` are totals and counts, by group. Values that are not finite count as missing."""
    present = np.isfinite(values)
    sums[0] += np.bincount(groups[present], values[present], sums.shape[1])
    sums[1] += np.bincount(groups[present], minlength=sums.shape[1])


def group_values(totals: Any, counts: Any) -> Any:
    """The groups' means, if none misses a trial, and else the terms of the ratio's linear part.

    Groups are on the last axis. With no trial in any of them, all are nan.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = totals.sum(-1, keepdims=True) / counts.sum(-1, keepdims=True)
        return mean + (totals - mean * counts) / counts.mean(-1, keepdims=True)
