"""Unedited game models, compiled, against the same in CPython and PyPy."""

import functools
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

import playout
from benchmarks.baselines import plain_models
from benchmarks.harness import ROOT, Result, at_least, at_most, in_turns, timed, unpack_release
from playout.results.run import open_folder
from playout.results.stats.numerals import rate_text

ROUNDS = 3
_SECONDS = 1.0  # of each contender in a round
_FIRST_RELEASE, _LAST_RELEASE = "cfbc88c", "39b152b"
_COMMAND = sys.executable, "-m", "playout", "run"


class Model(NamedTuple):
    name: str
    function: str  # none for the whole script
    metric: str

    @property
    def file(self) -> str:
        return str(plain_models.path_of(self.name))

    @property
    def words(self) -> list[str]:
        script = [self.file, "hands=100", "--results", self.metric]
        return [f"{self.file}:{self.function}"] if self.function else script


MODELS = [
    Model("homework", "play", "value"),
    Model("pairs", "", "share"),
    Model("volley", "game", "value:home"),
    Model("blackjack", "blackjack", "value"),
    Model("yahtzee", "yahtzee", "total"),
    Model("goldfish", "goldfish", "three_on_three"),
    Model("snakes", "snakes", "rounds"),
    Model("fight", "fight", "rounds"),
]
OTHER_MODELS = [
    Model("zombie", "turn", "score"),
    Model("boss", "fight", "rounds"),
    Model("gacha", "pulls_for", "pulls"),
    Model("cardgame", "play", "rounds"),
    Model("pig_bots", "play", "value"),
    Model("ising", "magnet", "magnetism"),
]
_FLOATS = "BASE=0.0001..0.0064..0.0001", "FEATURED=0.301..0.428..0.001"  # of `gacha`


class Timing(NamedTuple):
    trials: float
    seconds: float
    mean: float
    spread: float


def compiled(model: Model, trials: int) -> Timing:
    """On one core, from the first task to the last row."""
    whole = {} if model.function else {"parameters": {"hands": 100}, "results": model.metric}
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "run")
        run = playout.run(model.words[0], trials=trials, jobs=1, mode="compiled", out=out, **whole)
        mean, spread = run.summary().filter(metric=model.metric)["mean", "std"].row(0)
        seconds = sum(each["seconds"] for each in open_folder(out).manifest.timings)
        return Timing(trials, seconds, mean, spread)


def plain(python: str, model: Model) -> Timing | None:
    """None if this Python is too old for the model."""
    command = [python, plain_models.__file__, model.name, str(_SECONDS)]
    done = subprocess.run(command, capture_output=True, text=True)
    if "SyntaxError" in done.stderr:
        return None
    done.check_returncode()
    return Timing(*map(float, done.stdout.split()))


def _ratio(model: Model, ours: list[Timing], theirs: list[Timing]) -> tuple[float, str]:
    for a, b in zip(ours, theirs, strict=True):
        if abs(a.mean - b.mean) > 5 * a.spread * math.sqrt(1 / a.trials + 1 / b.trials):
            raise AssertionError(f"{model.name}: the answers differ: {a.mean} and {b.mean}")
    rates = np.array([[each.trials / each.seconds for each in side] for side in (ours, theirs)])
    ratio, (mine, other) = float(np.median(rates[0] / rates[1])), np.median(rates, 1)
    return ratio, f"{ratio:.1f}x ({rate_text(mine)}/s against {rate_text(other)}/s)"


def _against_pythons(
    model: Model, over_cpython: list[float], floors: Mapping[str, float | None]
) -> Iterator[Result]:
    """`floors` names the Pythons, each with its target if it has one."""
    paths = {"CPython": sys.executable, "PyPy": shutil.which("pypy3")}
    pythons = {name: paths[name] for name in floors}
    first = compiled(model, 200)
    for _ in range(2):
        first = compiled(model, int(0.2 * first.trials / first.seconds) + 1)
    trials = int(_SECONDS * first.trials / first.seconds * 2)
    rounds = [
        [compiled(model, trials), *(path and plain(path, model) for path in pythons.values())]
        for _ in range(ROUNDS)
    ]
    ours, *others = map(list, zip(*rounds, strict=True))
    for (name, floor), theirs in zip(floors.items(), others, strict=True):
        if all(theirs):
            ratio, text = _ratio(model, ours, theirs)
            over_cpython += [ratio] if name == "CPython" else []
            target = (f"{floor:g}x", ratio >= floor) if floor else ()
            yield Result(f"{model.name}, against {name}", text, *target)
        else:
            yield Result(f"{model.name}, against {name}", "which is missing, or too old for it")


def game_models() -> Iterator[Result]:
    over_cpython: list[float] = []
    for model in MODELS:
        yield from _against_pythons(model, over_cpython, {"CPython": 12, "PyPy": 1.5})
    mean = statistics.geometric_mean(over_cpython)
    yield at_least("The game models against CPython, geometric mean", mean, 40, "x")


def other_models() -> Iterator[Result]:
    over_cpython: list[float] = []
    for model in OTHER_MODELS:
        yield from _against_pythons(model, over_cpython, {"CPython": None})
    mean = statistics.geometric_mean(over_cpython)
    yield at_least("Six more models against CPython, geometric mean", mean, 45, "x")


def swept_constants() -> Iterator[Result]:
    """Whole commands with the code in the cache.

    The last release, which comes from git, is timed on a sixteenth of the cells, and scaled up.
    """
    with tempfile.TemporaryDirectory() as scratch:
        unpack_release(_LAST_RELEASE, scratch)

        def seconds(tree: Path | str, *cells: str) -> float:
            out = Path(tempfile.mkdtemp(dir=scratch), "run")
            words = *OTHER_MODELS[2].words, *cells, "-n", "100", "--mode", "compiled"
            command = [*_COMMAND, *words, "--out", str(out)]
            settings = os.environ | {"PYTHONPATH": str(tree)}
            run = functools.partial(subprocess.run, check=True, capture_output=True)
            return timed(lambda: run(command, cwd=tree, env=settings))[0]

        for tree in (ROOT, scratch):
            seconds(tree, "BASE=0.004,0.012", "FEATURED=0.3")
        start = seconds(scratch, "BASE=0.004,0.012", "FEATURED=0.3")
        part = seconds(scratch, "BASE=0.0001..0.0004..0.0001", _FLOATS[1])
        now, before = seconds(ROOT, *_FLOATS), start + 16 * (part - start)
    work = f"8,192 cells over float constants ({now:.1f} s), over release 1.1.0 ({before:.0f} s)"
    yield at_most(work, now / before, 0.05, "x")


def readme_script() -> Iterator[Result]:
    return _against_pythons(
        Model("stickers", "fill_album", "packets"), [], {"CPython": None, "PyPy": None}
    )


def checked_pig() -> Iterator[Result]:
    """What the checks for overflow cost. Release 1.0.0, which had none, comes from git."""
    with tempfile.TemporaryDirectory() as scratch:
        unpack_release(_FIRST_RELEASE, scratch)

        def seconds(tree: Path | str) -> float:
            out = Path(tempfile.mkdtemp(dir=scratch), "run")
            words = f"{ROOT}/benchmarks/users_pig.py:users_pig", "-n", "15M", "-j", "1"
            command = [*_COMMAND, *words, "--summary-only", "--out", str(out)]
            subprocess.run(command, cwd=tree, check=True, capture_output=True)
            return open_folder(out).manifest.timings[0]["seconds"]

        _, (now, before) = in_turns([lambda: seconds(ROOT), lambda: seconds(scratch)], 5)
    ratio = float(np.median(np.divide(before, now)))
    yield at_least("A user's Pig with `rng.die`, against release 1.0.0", ratio, 0.85, "x")


SUITES = [game_models, other_models, swept_constants, readme_script, checked_pig]
