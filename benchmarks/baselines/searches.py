"""Searches as a careful user would write them: fixed trials a point, and one seed for all points.

Each takes a function from a point to its merit and its miss, which is 0 if it meets the condition,
and gives the best point that it saw.
"""

from collections.abc import Callable, Sequence

import numpy as np
import optuna
from scipy import optimize

Point = tuple[int, ...]
Bounds = Sequence[tuple[int, int]]
Judge = Callable[[Point], tuple[float, float] | None]  # None for a point that makes no sense


class Record:
    """A repeat or a senseless point costs nothing, as in Playout."""

    def __init__(self, judge: Judge, points: int) -> None:
        self._judge, self._points = judge, points
        self._seen: dict[Point, tuple[float, float]] = {}
        self._asked = 0

    @property
    def is_spent(self) -> bool:
        return len(self._seen) >= self._points or self._asked >= 3 * self._points

    def __call__(self, point: Point) -> tuple[float, float]:
        self._asked += 1
        if point not in self._seen and not self.is_spent and (found := self._judge(point)):
            self._seen[point] = found
        return self._seen.get(point, (-1e12, 1e3))

    def best(self) -> Point:
        return max(self._seen, key=lambda point: (-self._seen[point][1], self._seen[point][0]))


def random_search(record: Record, bounds: Bounds, seed: int) -> Point:
    rng, (lows, highs) = np.random.default_rng(seed), np.transpose(bounds)
    while not record.is_spent:
        record(tuple(rng.integers(lows, highs, endpoint=True).tolist()))
    return record.best()


def optuna_alone(record: Record, bounds: Bounds, seed: int) -> Point:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    while not record.is_spent:
        trial = study.ask()
        merit, miss = record(tuple(trial.suggest_int(str(n), *b) for n, b in enumerate(bounds)))
        trial.set_constraint("miss", miss)
        study.tell(trial, merit)
    return record.best()


def scipy_alone(record: Record, bounds: Bounds, seed: int) -> Point:
    def loss(x: np.ndarray) -> float:
        merit, miss = record(tuple(x.astype(int).tolist()))
        return -merit + (1e9 * (1 + miss) if miss else 0)

    optimize.differential_evolution(
        loss,
        bounds,
        popsize=8,
        tol=0,
        rng=seed,
        polish=False,
        integrality=[True] * len(bounds),
        callback=lambda intermediate_result: record.is_spent,
    )
    return record.best()
