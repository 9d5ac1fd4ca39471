"""The functions that compiled code leaves to the interpreter's own, for their exact results.

Each takes numbers, text, containers and arrays, changes none of them, and gives a new value.
A call costs a few microseconds and holds the GIL, so what loops use most has a compiled form too.
"""

import functools
import math
import operator
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np

_MATH = (
    "gamma lgamma cbrt exp2 asinh acosh atanh fmod remainder ldexp frexp modf nextafter perm lcm"
)
_STATISTICS = """variance pvariance stdev pstdev geometric_mean harmonic_mean median_low median_high
quantiles correlation covariance"""
_NUMPY = """argpartition partition average corrcoef cov cross convolve digitize histogram interp
isin isclose allclose kron outer inner nanmean nansum nanmax nanmin nanstd nanmedian polyfit polyval
tril triu pad delete insert setdiff1d intersect1d union1d argwhere take_along_axis
logspace geomspace"""
_LINEAR_ALGEBRA = "solve det eigvalsh pinv"


def _members(module: Any, names: str) -> list[Any]:
    return [getattr(module, name) for name in names.split()]


def normal_factor(covariance: Any, is_legacy: bool) -> Any:
    """Give the matrix by which NumPy's `multivariate_normal` multiplies standard normal rows."""
    covariance = np.array(covariance, float)
    u, s, vh = np.linalg.svd(covariance)
    if not np.allclose(np.dot(vh.T * s, vh), covariance, rtol=1e-8, atol=1e-8):
        raise ValueError("NumPy warns of this covariance")
    return np.sqrt(s)[:, None] * vh if is_legacy else (u * np.sqrt(s)).T


def flat_positions(shape: tuple[int, ...], key: Any) -> Any:
    """Give the positions, counted row by row, of the items that a key selects."""
    return np.arange(math.prod(shape)).reshape(shape)[key].copy()


def selected(array: Any, key: Any) -> Any:
    """Index with a key that holds an array, for which NumPy makes a copy."""
    return array[key]


def try_percent(template: str, values: Any) -> None:
    """Raise what formatting would, for a text that is not worked out."""
    template % values


def try_braces(template: str, /, *values: Any, **named: Any) -> None:
    template.format(*values, **named)


def reduced(name: str, array: Any, axis: Any) -> Any:
    return functools.reduce(getattr, name.split("."), np)(array, axis)  # type: ignore[operator]


# These have no other compiled form.
ONLY_BORROWED: list[Callable[..., Any]] = [
    *_members(math, _MATH),
    *_members(statistics, _STATISTICS),
    *_members(np, _NUMPY),
    *_members(np.linalg, _LINEAR_ALGEBRA),
]
# The library falls back on these.
FUNCTIONS: list[Callable[..., Any]] = [
    *ONLY_BORROWED,
    *(round, math.hypot, math.dist, statistics.mean, operator.matmul),
    *(np.linalg.cholesky, np.linalg.inv, np.linalg.norm),
    *_members(np, "argsort sort dot median quantile percentile round var diff linspace"),
    *_members(np, "tile repeat searchsorted"),
    *(normal_factor, flat_positions, selected, reduced, try_percent, try_braces, int),
]
USING_BLAS = frozenset(
    [
        *_members(np.linalg, _LINEAR_ALGEBRA),
        *_members(np, "dot inner cov corrcoef convolve polyfit"),
        *(operator.matmul, np.linalg.cholesky, np.linalg.inv, np.linalg.norm, normal_factor),
    ]
)
