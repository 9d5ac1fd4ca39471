"""Python mode, with rows, against a hand-written `joblib.Parallel` that stores nothing."""

import functools
import importlib
import random
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np

import playout
from benchmarks.harness import Contender, Result, at_least, at_most, in_turns, race, timed
from playout.results.run import open_folder

MODELS = Path(__file__).parent.parent / "tests" / "models"
SECONDS = 3.0  # of one core's work in a round
ROUNDS = 3
_CHUNKS_A_JOB = 8
_SHORTEST_JUDGED = 50e-6  # seconds a trial


class Model(NamedTuple):
    name: str  # of the file, and of its function
    metric: str

    @property
    def experiment(self) -> str:
        return f"{MODELS / self.name}.py:{self.name}"


_MODELS = Model("fight", "rounds"), Model("snakes", "rounds"), Model("two_sample", "estimate")


def _chunk(model: Model, seed: int, trials: int) -> list[float]:
    experiment = getattr(importlib.import_module(f"tests.models.{model.name}"), model.name)
    function, rng = getattr(experiment, "__wrapped__", experiment), playout.Rng(seed)
    return [getattr(function(rng), model.metric) for _ in range(trials)]


def _chunk_total(model: Model, seed: int, trials: int) -> float:
    return sum(_chunk(model, seed, trials))


def by_hand(model: Model, trials: int, jobs: int) -> tuple[float, float]:
    """Seconds, and the metric's mean. joblib keeps its workers from one round to the next."""
    sizes = map(len, np.array_split(np.arange(trials), _CHUNKS_A_JOB * jobs))
    calls = [joblib.delayed(_chunk_total)(model, seed, size) for seed, size in enumerate(sizes)]
    seconds, totals = timed(lambda: joblib.Parallel(jobs)(calls))
    return seconds, sum(totals) / trials


def by_playout(experiment: str, metric: str, trials: int, jobs: int) -> tuple[float, float]:
    """Seconds from the first task to the last row, and the metric's mean."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "run")
        run = playout.run(experiment, trials=trials, seed=1, jobs=jobs, mode="python", out=out)
        summary = run.summary()
        mean = summary.filter(summary["metric"] == metric)["mean"][0]
        return open_folder(out).manifest.timings[0]["seconds"], mean


def _against_joblib(model: Model) -> Iterator[Result]:
    _chunk(model, 0, 10)
    taken, sample = timed(lambda: _chunk(model, 0, 200))
    trials = int(SECONDS * len(sample) / taken)
    ours = functools.partial(by_playout, model.experiment, model.metric, trials)
    theirs = functools.partial(by_hand, model, trials)
    # Idle children are reused, so that the dropped first round bears the start-up on both sides.
    calls = [functools.partial(side, jobs) for jobs in (1, 2) for side in (ours, theirs)]
    _, answers = in_turns(list(calls), ROUNDS)
    (one, hand_one, two, hand_two), means = np.array(answers).transpose(2, 0, 1)
    if np.ptp(means) > 5 * statistics.stdev(sample) * (2 / trials) ** 0.5:
        raise AssertionError(f"{model.name}: the answers differ: {means}")

    cost = np.median(hand_one) / trials
    work = f"Python mode, {model.name} ({cost * 1e6:,.0f} us a trial)"
    for cores, ratios in ("one core", hand_one / one), ("two cores", hand_two / two):
        name, ratio = f"{work}, {cores}, against joblib by hand", np.median(ratios)
        if cost >= _SHORTEST_JUDGED:
            yield at_least(name, ratio, 0.85, "x")
        else:
            yield Result(name, f"{ratio:.3g}x")
    yield at_least(f"{work}, two cores over one", np.median(one / two), 1.8, "x")
    yield Result(
        "The same by hand: what the machine allows", f"{np.median(hand_one / hand_two):.3g}x"
    )


def _dice() -> Iterator[Result]:
    def ours(count: int, rng: Any = playout.Rng(1)) -> float:  # noqa: B008
        return sum(rng.die(6) for _ in range(count)) / count

    def theirs(count: int) -> float:
        return sum(random.randint(1, 6) for _ in range(count)) / count

    yield from race(
        "`rng.die(6)` in the interpreter",
        Contender("Playout", ours, 300_000),
        Contender("`random.randint`", theirs, 300_000, 1),
        spread=1.71,
    )


def _fixed_cost() -> Result:
    trials = int(SECONDS * 100_000)
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "nothing.py")).write_text("def nothing(rng):\n    return 1\n")
        _, (answers,) = in_turns(
            [lambda: by_playout(f"{file}:nothing", "value", trials, 1)], ROUNDS
        )
    cost = statistics.median(seconds for seconds, _ in answers) / trials
    return at_most("Python mode, a trial that does nothing, with its row", cost * 1e6, 8, " us")


def python_mode() -> Iterator[Result]:
    yield from _dice()
    yield _fixed_cost()
    for model in _MODELS:
        yield from _against_joblib(model)


SUITES = [python_mode]
