"""Stop NumPy samples on precision, and count how often the interval then holds the true mean.

`python -m tests.engine.stop_coverage [REPEATS]` prints how often intervals cover after a stop.
"""

import sys
from fractions import Fraction

import numpy as np

from playout.contract.kinds import FLOAT
from playout.contract.tally import Sums, Tally
from playout.engine.stopping import NUMERIC_FLOOR, StopRule
from playout.results.stats.fields import Fields
from playout.results.stats.intervals import mean_of

CAP = 10**7

# By name: how to draw n values, their true mean, and the precision to ask for.
CASES = {
    "claim": (lambda rng, n: rng.normal(10, 1, n) + 1000 * (rng.random(n) < 0.002), 12, 0.5),
    "skewed": (lambda rng, n: rng.lognormal(-1.125, 1.5, n), 1, 0.3),
    "pareto": (lambda rng, n: 1 + rng.pareto(2.5, n), 5 / 3, 0.05),
    "losses": (lambda rng, n: 1 - rng.exponential(50, n) * (rng.random(n) < 0.01), 0.5, "40%"),
    "normal": (lambda rng, n: rng.normal(0, 1, n), 0, 0.0196),  # which needs 10,000 trials
}


def stop(draw, wanted, rng):
    """The estimate and the trial count at which one cell stops."""
    rule = StopRule({"precision": {"x": wanted}, "min_trials": NUMERIC_FLOOR}, Fields({"x": FLOAT}))
    tally = Tally()
    while tally.trials < CAP and not rule.verdict(tally, CAP, False):
        values = draw(rng, rule.next_look(tally.trials, CAP) - tally.trials)
        total, squares = Fraction(values.sum()), Fraction(np.square(values).sum())
        sums = Sums(len(values), total, squares, 0, float(values.min()), float(values.max()))
        tally += Tally(len(values), {"x": sums})
    return mean_of(FLOAT, tally.metrics["x"], tally.trials, False), tally.trials


def repeated(draw, truth, wanted, repeats):
    """The share of intervals that cover, and each repeat's trials."""
    stops = [stop(draw, wanted, np.random.default_rng(seed)) for seed in range(repeats)]
    covered = [estimate.low <= truth <= estimate.high for estimate, _ in stops]
    return np.mean(covered), np.array([trials for _, trials in stops])


if __name__ == "__main__":
    for name, case in CASES.items():
        coverage, trials = repeated(*case, int(sys.argv[1]) if sys.argv[1:] else 2000)
        print(f"{name}: {coverage:.2%}, median {np.median(trials):,.0f}, most {trials.max():,}")
