"""Time contenders side by side. They take turns, so that a noisy spell hits all of them."""

import math
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from playout.experiments import catalogue
from playout.results.stats.numerals import rate_text
from playout.results.store.parts import ROW_GROUP

ROOT = Path(__file__).parent.parent
ROUNDS = 7
_LOOSEST = 0.15  # the share of an answer beyond which agreeing with it shows nothing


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


def check(work: str, ours: float, theirs: float, allowed: float = 0.0) -> None:
    """Stop unless two answers agree, by a margin narrow enough to catch a wrong one."""
    if allowed > _LOOSEST * abs(ours):
        raise AssertionError(f"{work}: {ours:g} +/- {allowed:g} checks nothing. Play more trials.")
    if not abs(theirs - ours) <= allowed:  # so that nan fails
        raise AssertionError(f"{work}: {theirs}, but Playout answers {ours} +/- {allowed:g}")


def race(
    work: str,
    ours: Contender,
    *others: Contender,
    spread: float | None = 0.0,
    rounds: int = ROUNDS,
) -> Iterator[Result]:
    """Playout's rate over each other's, if their answers agree within five standard errors.

    `spread` is the standard deviation of a trial's answer, or None if the caller does the checking.
    """
    everyone = [ours, *others]
    seconds, answers = in_turns([lambda c=c: c.play(c.size) for c in everyone], rounds)
    rates = np.array([[contender.size] for contender in everyone]) / seconds
    for other, rate, answer in zip(others, rates[1:], answers[1:], strict=True):
        if spread is not None:
            error = spread * math.sqrt(1 / ours.size + 1 / (other.size * rounds))
            means = statistics.fmean(answers[0]), statistics.fmean(answer)
            check(f"{work}, {other.name}", *means, 5 * error + 1e-9)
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


def unpack_release(commit: str, folder: str) -> None:
    archive = f"{folder}/release.tar"
    subprocess.run(["git", "archive", "-o", archive, commit], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, folder)
