"""How good a search's winner truly is, beside other searches with the same budget."""

import functools
import math
import tempfile
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import playout
from benchmarks.baselines import searches
from benchmarks.baselines.searches import Point
from benchmarks.harness import Result, at_least
from playout.experiments import catalogue
from playout.inputs.files import Files
from playout.inputs.sweeps import one_cell

BUDGET, SEEDS = 500_000, 20
POINTS = (100, 300)  # among which a baseline shares the budget. Its better median counts.
BASELINES = {
    "random search": searches.random_search,
    "Optuna alone": searches.optuna_alone,
    "SciPy's differential evolution": searches.scipy_alone,
}
_TRUE_TRIALS, _TRUE_SEED = 100_000, 2**40
_DEMANDS = (20, 35, 50, 80, 120)
_PRICES = (9, 3, 6, 2, 4)


def stall(rng, a: int = 0, b: int = 0, c: int = 0, d: int = 0, e: int = 0):
    """Five goods that cost 1 each and spoil. The weather moves the demand for all of them."""
    weather, profit = rng.normal(0, 0.3), 0.0
    for stock, demand, price in zip((a, b, c, d, e), _DEMANDS, _PRICES, strict=True):
        profit += price * min(stock, demand * math.exp(weather + rng.normal(0, 0.4))) - stock
    return {"profit": profit}


class Problem(NamedTuple):
    experiment: Any
    bounds: dict[str, tuple[int, int]]
    metric: str
    sign: int  # 1 if more is better
    floor: tuple[str, float] | None = None  # a metric, and the least that its mean may be
    form: str = "{}"  # of a parameter's value

    def means(self) -> Callable[[Point, int, int], tuple[float, float] | None]:
        """Merit and miss at a point, from so many trials of a seed."""
        found, _ = catalogue.ready_cell(self.experiment, {})

        def judge(point: Point, trials: int, seed: int) -> tuple[float, float] | None:
            given = dict(zip(self.bounds, map(self.form.format, point), strict=True))
            try:
                cell = one_cell(found, given, Files())
            except playout.InputError:
                return None
            rows = found.sampler(cell, seed, np.zeros(1, np.uint8))(0, trials)
            miss = max(self.floor[1] - rows[self.floor[0]].mean(), 0) if self.floor else 0
            return self.sign * rows[self.metric].mean(), miss

        return judge

    def search(self, seed: int) -> Point:
        ranges = {n: self.form.format(f"{low}..{high}") for n, (low, high) in self.bounds.items()}
        goal = {"max" if self.sign > 0 else "min": self.metric}
        where = self.floor and "{}>={}".format(*self.floor)
        with tempfile.TemporaryDirectory() as out:
            winner = playout.search(
                self.experiment, ranges, **goal, where=where, budget=BUDGET, seed=seed, out=out
            ).winner
        return tuple(int(str(winner[name]).rpartition(":")[2]) for name in self.bounds)


def _true_merits(problem: Problem, trials: int) -> dict[str, np.ndarray]:
    """Of each search's winners, by seed. One that misses the condition is worth nothing."""
    judge, bounds = problem.means(), list(problem.bounds.values())

    @functools.cache
    def truth(point: Point) -> float:
        merit, miss = judge(point, trials, _TRUE_SEED)
        return -math.inf if miss else merit

    def of_baseline(search: Any, points: int) -> np.ndarray:
        points = min(points, math.prod(high - low + 1 for low, high in bounds))
        judges = (functools.partial(judge, trials=BUDGET // points, seed=s) for s in range(SEEDS))
        records = (searches.Record(each, points) for each in judges)
        return np.array([truth(search(each, bounds, seed)) for seed, each in enumerate(records)])

    merits = {"Playout": np.array([truth(problem.search(seed)) for seed in range(SEEDS)])}
    for name, search in BASELINES.items():
        merits[name] = max((of_baseline(search, points) for points in POINTS), key=np.median)
    return merits


def _compared(work: str, problem: Problem, merits: dict[str, np.ndarray]) -> Iterator[Result]:
    def text(values: np.ndarray) -> str:
        median, worst = problem.sign * np.median(values), problem.sign * values.min()
        if misses := np.isinf(values).sum():
            return f"{median:,.6g} ({misses} of {SEEDS} miss the condition)"
        return f"{median:,.6g} (worst {worst:,.6g})"

    ours = merits.pop("Playout")
    yield Result(f"Searching {work}: the winner's true {problem.metric}, median", text(ours))
    for name, theirs in merits.items():
        is_as_good = bool(np.median(ours) >= np.median(theirs))
        yield Result(f"The same by {name}", text(theirs), "no better than Playout", is_as_good)


def search_warehouse() -> Iterator[Result]:
    bounds = {"reorder_point": (0, 120), "order_up_to": (1, 150)}
    problem = Problem("warehouse", bounds, "profit", 1, ("satisfied", 0.9))
    merits = _true_merits(problem, _TRUE_TRIALS)
    grid_best, _ = problem.means()((51, 100), _TRUE_TRIALS, _TRUE_SEED)
    near = int((merits["Playout"] >= grid_best - 0.01 * abs(grid_best)).sum())
    yield from _compared("the warehouse's policies", problem, merits)
    yield at_least(f"Seeds of {SEEDS} within 1% of the grid's best policy", near, 18, "")


def search_pig() -> Iterator[Result]:
    problem = Problem("pig", {"bot": (1, 50)}, "turns", -1, form="hold:{}")
    yield from _compared("Pig's thresholds", problem, _true_merits(problem, 100 * _TRUE_TRIALS))


def search_stall() -> Iterator[Result]:
    problem = Problem(stall, dict.fromkeys("abcde", (0, 300)), "profit", 1)
    yield from _compared("five stocks", problem, _true_merits(problem, 5 * _TRUE_TRIALS))


SUITES = [search_warehouse, search_pig, search_stall]
