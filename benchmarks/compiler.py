"""Compiled models against release 1.1.0, and against themselves with no check.

`python -m benchmarks.compiler WORDS` is `playout run WORDS`, with no marks set and no audits.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import ROOT, Result, at_least, at_most, unpack_release
from benchmarks.models import MODELS, Model
from playout.results.run import open_folder

_RELEASE = "39b152b"
_PLAYOUT = "playout", "run"


def _rate(model: Model, tree: Path | str, command: tuple[str, ...], seconds: float) -> float:
    """Give the trials a second on one core."""
    with tempfile.TemporaryDirectory() as scratch:
        options = f"-n 1B -j 1 --seed 1 --mode compiled --time-limit {seconds} --out {scratch}/run"
        words = [sys.executable, "-m", *command, *model.words, *options.split()]
        subprocess.run(words, cwd=tree, check=True, capture_output=True)
        timing = open_folder(Path(scratch, "run")).manifest.timings[0]
    return timing["trials"] / timing["seconds"]


def against_release() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as release:
        unpack_release(_RELEASE, release)
        for model in MODELS:
            sides = [
                lambda m=model, tree=tree: _rate(m, tree, _PLAYOUT, 1) for tree in (ROOT, release)
            ]
            for side in sides:
                side()  # which compiles it, and checks its common branches
            ratio = float(np.median([sides[0]() / sides[1]() for _ in range(3)]))
            yield at_least(f"{model.name}, against release 1.1.0", ratio, 1, "x")


def check_cost() -> Iterator[Result]:
    """Long enough for audits to start an interpreter. Both run at once, to meet the same noise."""
    for model in (each for each in MODELS if each.name in ("homework", "blackjack", "yahtzee")):
        commands = _PLAYOUT, (__name__,)
        rate = partial(_rate, model, ROOT)
        with ThreadPoolExecutor(2) as pool:
            for seconds in (0.1, 40):  # the first round compiles
                checked, bare = pool.map(rate, commands, [seconds] * 2)
        yield at_most(f"{model.name}: what the checks cost", 100 * (1 - checked / bare), 5, "%")


SUITES = [against_release, check_cost]

if __name__ == "__main__":
    from playout.cli import main
    from playout.compiler.frontend.writer import CodeWriter
    from playout.programs.compiled import contest

    CodeWriter.mark = lambda self: None
    contest.SHARE_OF_HEATS = 0
    sys.argv[1:1] = ["run"]
    main()
