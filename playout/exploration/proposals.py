"""Where to look next: Optuna's TPE (Bergstra and others, 2011)."""

import math
import warnings
from typing import Any

import optuna

from playout.inputs.spaces import Dimension, Point, Space

_FINE = 200  # values of a range, past which it is as good as a float's. Optuna is far quicker then.


def _distribution(dimension: Dimension) -> Any:
    if dimension.choices:
        return optuna.distributions.CategoricalDistribution(range(dimension.size))
    if dimension.size > _FINE:
        return optuna.distributions.FloatDistribution(0, dimension.size - 1)
    return optuna.distributions.IntDistribution(0, dimension.size - 1)


class Proposals:
    def __init__(self, space: Space, seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._distributions = {each.name: _distribution(each) for each in space.dimensions}
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            sampler = optuna.samplers.TPESampler(
                seed=seed % 2**32, multivariate=True, n_startup_trials=1
            )
        self._study = optuna.create_study(direction="maximize", sampler=sampler)
        self._open: list[Any] = []

    def ask(self, count: int) -> list[Point]:
        self._open = [self._study.ask(self._distributions) for _ in range(count)]
        return [tuple(round(each.params[n]) for n in self._distributions) for each in self._open]

    def tell(self, point: Point, merit: float, slack: float) -> None:
        """Report a point: the oldest that is open, if any is. A slack below 0 is a miss."""
        if not self._open:
            self._study.enqueue_trial(dict(zip(self._distributions, point, strict=True)))
            self.ask(1)
        trial = self._open.pop(0)
        trial.set_constraint("miss", min(max(-slack, 0), 1e300))
        self._study.tell(trial, merit if math.isfinite(merit) else -1e300)
