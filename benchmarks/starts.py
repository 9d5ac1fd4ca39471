"""How long a first run of a large model waits, and how soon its compiled code takes over.

`python -m benchmarks.starts WORDS` is `playout run WORDS`. It prints when compiled code has given
its first rows, and then stops the run.
"""

import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import ROOT, Result, at_most, in_turns

ROUNDS = 3
_MODEL = ROOT / "tests/models/cardgame"
_EDIT = "WIN_VP = 15", "WIN_VP = 14"
_TAKEN_OVER = "compiled code has taken over"


def _start(module: list[str], model: Path, cache: str, *options: str) -> "subprocess.Popen[str]":
    out = tempfile.mkdtemp(dir=cache)
    command = [sys.executable, "-m", *module, f"{model}/sim.py:play", *options, "--out", out]
    settings = os.environ | {"PLAYOUT_CACHE_DIR": cache}
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, cwd=ROOT, env=settings, text=True, **pipes)


def _first_run(mode: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        process = _start(["playout", "run"], _MODEL, cache, "-n", "1000", "--mode", mode)
        process.communicate()
        if process.returncode:
            raise AssertionError(f"cardgame failed with --mode {mode}")


def first_run() -> Iterator[Result]:
    """Whole commands on every core, each with an empty cache."""
    (auto, python), _ = in_turns([lambda: _first_run("auto"), lambda: _first_run("python")])
    work = f"A first run of cardgame with -n 1000 ({np.median(auto):.2g} s), over --mode python"
    yield at_most(work, float(np.median(auto / python)), 1.3, "x")


def _seconds_to_take_over(model: Path, cache: str) -> float:
    began = time.perf_counter()
    with _start([__name__], model, cache, "-n", "1B", "--time-limit", "5m") as process:
        assert process.stdout
        line, seconds = process.stdout.readline(), time.perf_counter() - began
        process.communicate()
    if line.strip() != _TAKEN_OVER:
        raise AssertionError("cardgame: compiled code never took over")
    return seconds


def take_over() -> Iterator[Result]:
    """From the start of a command on every core, whose interpreters compete with the compiler."""
    cold, edited = [], []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as cache:
            model = shutil.copytree(_MODEL, Path(cache, "cardgame"))
            cold.append(_seconds_to_take_over(model, cache))
            text = (file := model / "engine.py").read_text("utf-8")
            assert _EDIT[0] in text
            file.write_text(text.replace(*_EDIT), "utf-8")
            edited.append(_seconds_to_take_over(model, cache))
    work = "Until compiled code takes over in cardgame"
    yield at_most(f"{work}, with an empty cache", statistics.median(cold), 6.7, " s")
    yield at_most(f"{work}, after a number is edited", statistics.median(edited), 1.9, " s")


SUITES = [first_run, take_over]

if __name__ == "__main__":
    from playout.cli import main
    from playout.programs.playing import CompiledSampler

    def announced(sampler: Any, trials: range, play: Any = CompiledSampler._compiled) -> Any:
        played, CompiledSampler._compiled = play(sampler, trials), play
        print(_TAKEN_OVER, flush=True)
        signal.raise_signal(signal.SIGINT)
        return played

    CompiledSampler._compiled = announced
    sys.argv[1:1] = ["run"]
    main()
