"""Models that use NumPy, and strangers' scripts, compiled, against the same in a CPython loop.

Strangers' scripts are not in this repository. `PUBLIC_SCRIPTS` names a TOML file that lists them,
and `PUBLIC_CLONES` a folder with a clone of each repository, named `owner+name`:

    [[scripts]]
    repository = "owner/name"
    commit = "1a2b3c4"
    path = "craps.py"
    function = "play"          # or none, for the whole script
    parameters = {rolls = 10}  # the function's arguments, or the script's constants
    results = "wins"           # a variable, unless the function returns its answer
    field = 0                  # the part of that answer to compare, if it has several

The scripts run with your rights, so read them first.
"""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import playout
from benchmarks.baselines import plain_scripts
from benchmarks.harness import ROOT, Result, at_least
from playout.results.run import open_folder
from playout.results.stats.numerals import rate_text

_ROUNDS = 3
_SECONDS = 0.4  # of each contender in a round
_MODELS = ROOT / "tests/models"


class Script(NamedTuple):
    path: str
    function: str = ""
    parameters: Mapping[str, Any] = {}
    results: str = ""
    field: int | str | None = None


class Timing(NamedTuple):
    trials: float
    seconds: float
    mean: float
    spread: float

    @property
    def rate(self) -> float:
        return self.trials / self.seconds


def compiled(script: Script, trials: int) -> Timing:
    """Time a run on one core, from its first task to its last row."""
    with tempfile.TemporaryDirectory() as scratch:
        run = playout.run(
            f"{script.path}:{script.function}" if script.function else script.path,
            parameters=dict(script.parameters),
            results=script.results or None,
            trials=trials,
            jobs=1,
            mode="compiled",
            out=(out := Path(scratch, "run")),
        )
        summary = run.summary()
        is_named = isinstance(script.field, str)
        row = summary["metric"].index_of(script.field) if is_named else script.field or 0
        # A run that widens its columns starts again, with a timing for each attempt.
        seconds = sum(each["seconds"] for each in open_folder(out).manifest.timings)
        return Timing(trials, seconds, *summary["mean", "std"].row(row))


def plain(script: Script) -> Timing:
    command = [sys.executable, plain_scripts.__file__, json.dumps(script._asdict()), str(_SECONDS)]
    with tempfile.TemporaryDirectory() as scratch:
        printed = subprocess.check_output(command, cwd=scratch, stdin=subprocess.DEVNULL)
    return Timing(*map(float, printed.split()))


def _raced(name: str, script: Script, ratios: list[float]) -> Result:
    """Add the median ratio of the rates to `ratios`, if the answers agree."""
    theirs = [plain(script)]
    first = compiled(script, max(int(5 * theirs[0].trials), 20))
    trials = max(int(2 * _SECONDS * first.rate), 20)
    ours = [compiled(script, trials)]
    for _ in range(_ROUNDS - 1):
        theirs.append(plain(script))
        ours.append(compiled(script, trials))
    for a, b in zip(ours, theirs, strict=True):
        if not abs(a.mean - b.mean) <= 6 * a.spread * math.sqrt(1 / a.trials + 1 / b.trials) + 1e-9:
            raise AssertionError(f"{name}: the answers differ: {a.mean} and {b.mean}")
    rates = np.array([[each.rate for each in side] for side in (ours, theirs)])
    ratios.append(float(np.median(rates[0] / rates[1])))
    mine, other = map(rate_text, np.median(rates, 1))
    return Result(f"{name}, against CPython", f"{ratios[-1]:.1f}x ({mine}/s against {other}/s)")


def _group(title: str, scripts: Iterable[tuple[str, Script]], target: float) -> Iterator[Result]:
    ratios: list[float] = []
    for name, script in scripts:
        yield _raced(name, script, ratios)
    mean = statistics.geometric_mean(ratios)
    yield at_least(f"{title} against CPython, geometric mean of {len(ratios)}", mean, target, "x")


def finance_models() -> Iterator[Result]:
    fields = {"european": "call", "asian": "arith", "retire": "final", "retire_chol": "final"}
    scripts = {
        name: Script(str(_MODELS / "finance.py"), name, field=field)
        for name, field in (fields | {"beam_is": "pf"}).items()
    }
    return _group("The models of finance", scripts.items(), 8)


def _checked_out(entry: dict[str, Any], clones: Path, scratch: str) -> tuple[str, Script]:
    """Unpack the Python files of the listed commit, whichever the clone has checked out."""
    repository, commit, path = (entry.pop(key) for key in ("repository", "commit", "path"))
    if not (tree := Path(scratch, commit)).exists():
        command = ["git", "archive", "-o", f"{tree}.tar", commit, "*.py"]
        subprocess.run(command, cwd=clones / repository.replace("/", "+"), check=True)
        shutil.unpack_archive(f"{tree}.tar", tree, filter="data")
    return f"{repository}: {path}", Script(str(tree / path), **entry)


def public_scripts() -> Iterator[Result]:
    listing, clones = (os.environ.get(name) for name in ("PUBLIC_SCRIPTS", "PUBLIC_CLONES"))
    if not (listing and clones):
        yield Result("Public scripts", "not measured, without PUBLIC_SCRIPTS and PUBLIC_CLONES")
        return
    with tempfile.TemporaryDirectory() as scratch:
        entries = tomllib.loads(Path(listing).read_text())["scripts"]
        scripts = [_checked_out(entry, Path(clones), scratch) for entry in entries]
        yield from _group("Public scripts", scripts, 20)


SUITES = [finance_models, public_scripts]
