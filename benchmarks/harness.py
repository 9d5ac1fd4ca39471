"""Time contenders side by side. They take turns, so that a noisy spell hits all of them."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from playout.experiments import catalogue
from playout.results.display.numerals import rate_text
from playout.results.store.parts import ROW_GROUP

ROUNDS = 7


class Result(NamedTuple):
    work: str
    measured: str
    target: str = ""
    met: bool | None = None


class Contender(NamedTuple):
    name: str
    play: Callable[[int], float]  # returns its answer
    size: int  # trials in a round
    target: float | None = None  # how many times faster Playout should be


def timed(function: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    answer = function()
    return time.perf_counter() - began, answer


def in_turns(
    functions: list[Callable[[], Any]], rounds: int = ROUNDS
) -> tuple[Any, list[list[Any]]]:
    """Seconds by [function, round], and the answers. A first round, for compiling, is dropped."""
    results = [[timed(function) for function in functions] for _ in range(rounds + 1)][1:]
    seconds = np.array([[taken for taken, _ in row] for row in results]).T
    return seconds, [[row[n][1] for row in results] for n in range(len(functions))]


def kernel(experiment: Any, metric: str, **parameters: Any) -> Callable[[int], float]:
    """Playout's kernel on one core, in the blocks of a worker. It gives the metric's mean."""
    found, cell = catalogue.ready_cell(experiment, parameters)
    sampler = found.sampler(cell, 1, np.zeros(1, np.uint8))

    def play(trials: int) -> float:
        blocks = range(0, trials, ROW_GROUP)
        return (
            sum(sampler(first, min(ROW_GROUP, trials - first))[metric].sum() for first in blocks)
            / trials
        )

    return play


def race(
    work: str, ours: Contender, *others: Contender, spread: float = 0.0, rounds: int = ROUNDS
) -> Iterator[Result]:
    """Playout's rate over each other's. `spread` is the standard deviation of a trial's answer."""
    everyone = [ours, *others]
    seconds, answers = in_turns([lambda c=c: c.play(c.size) for c in everyone], rounds)
    rates = np.array([[contender.size] for contender in everyone]) / seconds
    for other, rate, answer in zip(others, rates[1:], answers[1:], strict=True):
        allowed = 5 * spread * math.sqrt(1 / ours.size + 1 / (other.size * rounds)) + 1e-7
        if abs(statistics.mean(answer) - statistics.mean(answers[0])) > allowed:
            raise AssertionError(f"{work}: {other.name} answers {answer}, Playout {answers[0]}")
        ratio = float(np.median(rates[0] / rate))
        both = f"{rate_text(np.median(rates[0]))}/s against {rate_text(np.median(rate))}/s"
        target = other.target and f"{other.target:g}x"
        met = None if other.target is None else ratio >= other.target
        yield Result(
            f"{work}, against {other.name}",
            f"{ratio:,.{0 if ratio >= 100 else 1 if ratio >= 2 else 2}f}x ({both})",
            target or "",
            met,
        )


def at_most(work: str, value: float, limit: float, unit: str) -> Result:
    return Result(work, f"{value:.3g}{unit}", f"at most {limit:g}{unit}", value <= limit)


def at_least(work: str, value: float, floor: float, unit: str) -> Result:
    return Result(work, f"{value:.3g}{unit}", f"at least {floor:g}{unit}", value >= floor)
