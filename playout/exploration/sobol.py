"""Sobol indices of a random model's mean, from Saltelli's design.

The estimators are Saltelli's for the first order and Jansen's for the total (Saltelli and others,
2010). Each product in them is taken between different groups of trials, so the trials' own noise
cancels and is not counted as a parameter's effect.
"""

from typing import Any, NamedTuple

import numpy as np

from playout.inputs.designs import sobol_shares
from playout.results.stats import intervals

REPLICATES = 8  # sequences, each scrambled anew
GROUPS = 10  # of each cell's trials


class Indices(NamedTuple):
    """Sobol indices with their intervals, each by [first or total, dimension]."""

    value: Any
    low: Any
    high: Any


def design(points: int, dimensions: int, seed: int) -> Any:
    """Shares by [replicate, point, matrix, dimension]. The matrices are A, B, and then for each
    dimension A with that column of B."""
    rngs = np.random.default_rng(seed).spawn(REPLICATES)
    both = np.array([sobol_shares(points // REPLICATES, 2 * dimensions, rng) for rng in rngs])
    a, b = both[..., None, :dimensions], both[..., None, dimensions:]
    return np.concatenate([a, b, np.where(np.eye(dimensions, dtype=bool), b, a)], axis=-2)


def _product(first: Any, second: Any) -> Any:
    """The mean over points, and over all pairs of different groups."""
    groups = first.shape[-1]
    pairs = first.sum(-1) * second.sum(-1) - (first * second).sum(-1)
    return pairs.mean((0, 1)) / (groups * (groups - 1))


def _indices(values: Any) -> Any:
    centred = values - values[:, :, :2].mean((0, 1, 2))
    a, b, mixed = centred[:, :, :1], centred[:, :, 1:2], centred[:, :, 2:]
    variance = (_product(a, a) + _product(b, b)) / 2
    return np.array([_product(b, mixed - a), _product(mixed - a, mixed - a) / 2]) / variance


def _jackknife_variance(values: Any, axis: int) -> Any:
    count = values.shape[axis]
    without = np.array([_indices(np.delete(values, each, axis)) for each in range(count)])
    return (count - 1) * without.var(0)


def indices(values: Any, level: float) -> Indices:
    """The indices of values by [replicate, point, matrix, group]. Points and trials add error."""
    with np.errstate(invalid="ignore", divide="ignore"):
        value = _indices(values)
        error = np.sqrt(_jackknife_variance(values, 0) + _jackknife_variance(values, 3))
    half = intervals.t_quantile(min(values.shape[0], values.shape[3]) - 1, level) * error
    return Indices(value, value - half, value + half)
