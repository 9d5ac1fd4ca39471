"""Users' models where the interpreter plays, with rows, against plain loops that store nothing."""

import contextlib
import functools
import importlib
import inspect
import os
import random
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import psutil

import playout
from benchmarks.harness import ROOT, Contender, Result, at_least, at_most, in_turns, race, timed
from playout.results.run import open_folder
from playout.support.swapping import replaced

MODELS = ROOT / "tests" / "models"
SECONDS = 1.5  # of one core's work in a round
ROUNDS = 3
_CHUNKS_A_JOB = 8
_SHORTEST_JUDGED = 20e-6  # seconds a trial


class Model(NamedTuple):
    file: str
    function: str
    metric: str
    strategy: str = ""  # a function in another file

    @property
    def experiment(self) -> str:
        return f"{MODELS / self.file}.py:{self.function}"

    @property
    def parameters(self) -> dict[str, str]:
        return {"strategy": str(MODELS / self.strategy)} if self.strategy else {}

    def __str__(self) -> str:
        return f"{self.file}.py:{self.function} {self.strategy}".strip()


_FIGHT, _TWO_SAMPLE = (
    Model("fight", "fight", "rounds"),
    Model("two_sample", "two_sample", "estimate"),
)
_MODELS = [
    Model("blackjack", "blackjack", "value"),
    Model("yahtzee", "yahtzee", "total"),
    Model("goldfish", "goldfish", "three_on_three"),
    Model("snakes", "snakes", "rounds"),
    _FIGHT,
    Model("zombie", "turn", "score", "zombie_solver.py:optimal"),
    Model("gacha", "pulls_for", "pulls"),
    Model("boss", "fight", "won"),
    Model("cardgame/sim", "play", "rounds"),
    *(Model("finance", *each) for each in [("asian", "arith"), ("retire", "final")]),
    Model("finance", "beam_is", "pf"),
    Model("portfolio", "loss", "value"),
    _TWO_SAMPLE,
    Model("faults/global_dataframe", "lifetime", "value"),
    Model("compiler/slow_vectorised", "trial", "value"),
]


def _imported(file: str) -> Any:
    path = MODELS / file
    with replaced(sys, "path", [str(path.parent), *sys.path]):
        return importlib.import_module(path.stem)


def _trial_of(model: Model) -> Callable[[], Any]:
    """A model that takes a generator gets NumPy's, unless it needs Playout's dice."""
    module = _imported(model.file)
    function, given = inspect.unwrap(getattr(module, model.function)), []
    if "rng" in inspect.signature(function).parameters:
        has_dice = ".die(" in inspect.getsource(module)
        given.append(playout.Rng(random.getrandbits(32)) if has_dice else np.random.default_rng())
    if model.strategy:
        file, name = model.strategy.split(":")
        given.append(getattr(_imported(file), name))
    return functools.partial(function, *given)


def _metric_of(model: Model, result: Any) -> float:
    if model.metric == "value":
        return float(result)
    return float(result[model.metric] if type(result) is dict else getattr(result, model.metric))


def _plain(model: Model, trials: int) -> tuple[float, list[float]]:
    """Give a plain loop's seconds, and a sample of the metric. What it prints goes nowhere."""
    with open(os.devnull, "w", encoding="utf-8") as nowhere, contextlib.redirect_stdout(nowhere):
        trial = _trial_of(model)

        def loop() -> None:
            for _ in range(trials):
                trial()

        return timed(loop)[0], [_metric_of(model, trial()) for _ in range(min(trials, 2000))]


def by_playout(
    experiment: str, metric: str, trials: int, jobs: int, **options: Any
) -> tuple[float, float]:
    """Seconds from the first task to the last row, and the metric's mean."""
    with tempfile.TemporaryDirectory() as scratch:
        out, options = Path(scratch, "run"), {"mode": "python"} | options
        run = playout.run(experiment, trials=trials, seed=1, jobs=jobs, out=out, **options)
        summary = run.summary()
        mean = summary.filter(summary["metric"] == metric)["mean"][0]
        return open_folder(out).manifest.timings[0]["seconds"], mean


def _trials_in_a_round(model: Model) -> int:
    _plain(model, 10)
    return int(SECONDS * 200 / _plain(model, 200)[0])


def _hold_to(cores: list[int]) -> None:
    for process in (psutil.Process(), *psutil.Process().children()):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.cpu_affinity(cores)


@contextlib.contextmanager
def _one_core() -> Iterator[None]:
    """Hold this thread and the idle interpreters to one core, with all that they start."""
    _hold_to((usual := psutil.Process().cpu_affinity())[-1:])
    try:
        yield
    finally:
        _hold_to(usual)


def against_a_loop(model: Model, mode: str) -> Result:
    trials = _trials_in_a_round(model)
    ours = functools.partial(by_playout, model.experiment, model.metric, jobs=1)
    if mode == "auto":  # as in any run but the first, which shares its core with the compiler
        with contextlib.suppress(playout.InputError):
            ours(1, parameters=model.parameters, mode="compiled")
    sides = [
        lambda: ours(trials, parameters=model.parameters, mode=mode),
        lambda: _plain(model, trials),
    ]
    with _one_core():
        _, (stored, plain) = in_turns(list(sides), ROUNDS)
    sample = [value for _, values in plain for value in values]
    error = statistics.stdev(sample) * (1 / len(sample) + 1 / trials) ** 0.5
    if abs(stored[0][1] - statistics.fmean(sample)) > 5 * error:
        raise AssertionError(f"{model}: the answers differ")
    ratio = statistics.median(
        theirs[0] / mine[0] for mine, theirs in zip(stored, plain, strict=True)
    )
    cost = statistics.median(seconds for seconds, _ in plain) / trials
    name = f"{model} ({cost * 1e6:,.0f} us a trial), --mode {mode}, against a plain loop"
    return (
        Result(name, f"{ratio:.3g}x")
        if cost < _SHORTEST_JUDGED
        else at_least(name, ratio, 0.8, "x")
    )


def _chunk_seconds(model: Model, trials: int) -> float:
    return _plain(model, trials)[0]


def _two_cores(model: Model) -> Iterator[Result]:
    """Idle children are reused, so the dropped first round bears the start-up on both sides."""
    trials = _trials_in_a_round(model)

    def by_hand(jobs: int) -> tuple[float, Any]:
        calls = [joblib.delayed(_chunk_seconds)(model, trials // _CHUNKS_A_JOB)] * _CHUNKS_A_JOB
        return timed(lambda: joblib.Parallel(jobs)(calls))

    ours = functools.partial(by_playout, model.experiment, model.metric, trials)
    calls = [functools.partial(side, jobs) for jobs in (1, 2) for side in (ours, by_hand)]
    _, answers = in_turns(list(calls), ROUNDS)
    one, hand_one, two, hand_two = np.array([[each[0] for each in side] for side in answers])
    yield at_least(f"Python mode, {model}, two cores over one", np.median(one / two), 1.8, "x")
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
    for model in (_FIGHT, _TWO_SAMPLE):
        yield from _two_cores(model)


def plain_loops() -> Iterator[Result]:
    return (against_a_loop(model, mode) for model in _MODELS for mode in ("python", "auto"))


SUITES = [python_mode, plain_loops]
