"""The baselines in C: the strongest code that we could write for one trial at a time.

They read Playout's own tables. Unlike its kernels, they serve one set of rules, store nothing, and
all but `warehouse_same_draws` draw every trial from one stream, so that none can be replayed.
"""

import ctypes
import functools
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numba
import numpy as np

from playout.experiments.catalogue import ready_cell
from playout.experiments.pig.bots import policy_of
from playout.experiments.risk import rules
from playout.kernels.pig.chain import long_steps, single_steps
from playout.kernels.pig.game import dice_of


@functools.cache
def _library(name: str) -> Any:
    """Compile for the processor that Numba compiles for."""
    flags = ["-O3", f"-march={numba.config.CPU_NAME or 'native'}", "-mtune=native", "-fPIC"]
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(__file__).with_name(f"{name}.c"), f"{scratch}/{name}.so"
        subprocess.run(["cc", *flags, "-shared", source, "-o", built, "-lm"], check=True)
        return ctypes.CDLL(built)


def _call(library: str, name: str, *arguments: Any) -> float:
    """Call a function that takes 64-bit integers and arrays, and returns a double."""
    function = getattr(_library(library), name)
    function.restype = ctypes.c_double
    words = (each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments)
    return float(function(*map(ctypes.c_uint64, words)))


def _seed() -> int:
    return random.getrandbits(64)


@functools.cache
def _pig_chain() -> tuple[Any, ...]:
    _, cell = ready_cell("pig", {})
    single = single_steps(policy_of(cell, "bot"), cell["sides"], cell["goal"])
    return long_steps(single, dice_of(cell["sides"]))


def pig(games: int) -> float:
    return _call("pig", "solitaire", games, _seed(), *_pig_chain())


def pig_duel(games: int) -> float:
    return _call("pig", "duel", games, _seed(), 20, 100)


def risk(battles: int, armies: int = 10) -> float:
    cuts = rules.cuts(rules.Rules(3, 6, 2, 6, 0, 0, "defender"))
    return _call("risk", "battles", battles, _seed(), armies, cuts)


def reversi(games: int) -> float:
    return _call("reversi", "random_games", games, _seed())


def perft(depth: int) -> float:
    return _call("reversi", "perft_from_start", depth)


def warehouse(runs: int) -> float:
    return _call("warehouse", "runs", runs, _seed())


def warehouse_same_draws(runs: int, seed: int = 1) -> float:
    """The mean profit of Playout's own first trials, each from its own streams."""
    return _call("warehouse_same_draws", "runs", runs, seed)
