"""The mean and the spread of values that come a piece at a time."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from playout.results.stats import intervals
from playout.results.stats.intervals import Estimate


@dataclass
class Moments:
    """Running moments, merged by the update of Chan, Golub and LeVeque."""

    count: int = 0
    mean: float = 0.0
    scatter: float = 0.0  # the sum of the squared distances from the mean
    least: float = math.inf
    greatest: float = -math.inf

    def add(self, values: Any) -> None:
        """Take in a NumPy array of floats."""
        if not len(values):
            return
        with np.errstate(all="ignore"):
            mean, count = float(values.mean()), self.count + len(values)
            centred, shift = values - mean, mean - self.mean
            self.scatter += float(np.square(centred, out=centred).sum())
        if self.count:
            self.scatter += shift * shift * self.count * len(values) / count
        self.count, self.mean = count, self.mean + shift * (len(values) / count)
        self.least = min(self.least, float(values.min()))
        self.greatest = max(self.greatest, float(values.max()))

    def estimate(
        self, level: float, *, whole: bool, unit: float = 1.0, noise: float = 0.0
    ) -> Estimate:
        """Give the mean with Student's interval.

        `unit` is what the values were divided by. Those within `noise` of each other are equal.
        """
        if not self.count:
            return Estimate(caveat=intervals.NO_TRIALS)
        varies = self.greatest - self.least > noise
        mean = self.mean if varies or abs(self.mean) > noise else 0.0
        spread = math.sqrt(self.scatter / (self.count - 1)) if varies else 0.0
        short, reach = sorted((self.greatest - mean, mean - self.least))
        scaled = mean * unit, spread * unit, self.count, reach * unit
        return intervals.student(*scaled, whole=whole, level=level, short_reach=short * unit)
