"""Simulation kernels, one core against one core: against the strongest baseline and plain ones."""

import json
import os
import random
import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np
import rust_reversi

from benchmarks.baselines import in_c, pig, reversi, risk, simpy_warehouse, warehouse
from benchmarks.harness import Contender, Result, check, kernel, race
from benchmarks.users_pig import users_pig
from playout.experiments.catalogue import built_in, ready_cell
from playout.experiments.reversi import bots
from playout.experiments.reversi.games import new_solver
from playout.experiments.reversi.position import Position
from playout.kernels.lane_type import AVX512
from playout.kernels.reversi.bots import move_value
from playout.kernels.reversi.evaluation import INFINITY

# `in_c` compiles for the processor that Numba is given.
_ONLY_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+bmi,+bmi2,+fma,+lzcnt,+popcnt,+64bit,+cmov",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def users_bot(points: int, pot: int, goal: int) -> bool:
    return pot < 20 and points + pot < goal


def ours(size: int, experiment: object, metric: str, **parameters: object) -> Contender:
    return Contender("Playout", kernel(experiment, metric, **parameters), size)


def tuned_c(play: Any, size: int, avx2_target: float = 1.3) -> Contender:
    return Contender("tuned C", play, size, 2 if AVX512 else avx2_target)


def plain_numba(play: Any, size: int, target: float, avx2_target: float | None = None) -> Contender:
    return Contender("plain Numba", play, size, target if AVX512 else avx2_target)


def pig_games() -> Iterator[Result]:
    built, plain = ours(5_000_000, "pig", "turns"), plain_numba(pig.plain_numba, 400_000, 10)
    yield from race(
        "Pig, `hold:20`",
        built,
        tuned_c(in_c.pig, 3_000_000, 1.1),
        plain,
        Contender("NumPy", pig.vectorised, 200_000),
        Contender("plain Python", pig.python, 20_000),
        spread=3.14,
    )
    written = ours(1_500_000, users_pig, "turns")
    yield from race("A user's Pig with `rng.die`", written, plain._replace(target=3), spread=3.14)
    tabulated = ours(built.size, "pig", "turns", bot=users_bot)
    yield from race(
        "A user's Pig bot", tabulated, built._replace(name="the same built-in", target=0.9)
    )
    yield from race(
        "`pig-duel`",
        ours(1_500_000, "pig-duel", "win", player="hold:20", opponent="hold:20", start="player"),
        tuned_c(in_c.pig_duel, 600_000),
        plain_numba(pig.plain_numba_duel, 150_000, 3, 3),
        spread=0.5,
    )


def risk_battles() -> Iterator[Result]:
    """The answer is the attacker's losses, as 1,000 armies nearly always conquer."""
    yield from race(
        "Risk, 10 v 10",
        ours(5_000_000, "risk", "attacker_losses"),
        tuned_c(in_c.risk, 3_000_000, 1.2),
        Contender("plain Numba with the table of throws", risk.numba_with_table, 1_000_000),
        plain_numba(risk.plain_numba, 400_000, 10, 5),
        Contender("NumPy", risk.vectorised, 200_000),
        Contender("plain Python", risk.python, 5_000),
        spread=2.84,
    )
    with_table = partial(risk.numba_with_table, armies=1000)
    yield from race(
        "Risk, 1,000 v 1,000",
        ours(300_000, "risk", "attacker_losses", attackers=1000, defenders=1000),
        Contender("tuned C", partial(in_c.risk, armies=1000), 80_000),
        Contender("plain Numba with the table of throws", with_table, 15_000),
        plain_numba(partial(risk.plain_numba, armies=1000), 4_000, 10),
        spread=46,
    )


def reversi_games() -> Iterator[Result]:
    yield from race(
        "Reversi, random games",
        ours(300_000, "reversi", "win", player="random", opponent="random", start="player"),
        tuned_c(in_c.reversi, 70_000),
        Contender("rust-reversi from Python", reversi.rust, 4_000),
        Contender("OpenSpiel from Python", reversi.open_spiel, 500),
        spread=0.5,
    )


@numba.njit
def _move_value(records: Any, solvers: Any, own: Any, other: Any, square: int) -> int:
    floor, ceiling = np.int64(-INFINITY - 1), np.int64(INFINITY + 1)
    return move_value(records[0], solvers[0], own, other, square, records[0].depth, floor, ceiling)


def _check_root_values(bot: str, evaluator: Any, plies: int) -> None:
    """A few games tell no searcher from another. The values of the same 24 positions do."""
    never, rng, position = np.zeros(1, np.uint8), random.Random(1), Position()
    records = bots.records(ready_cell("reversi", {"player": bot})[1], never)
    for ply in range(32):
        if ply >= 8:
            sides = np.uint64(position.own), np.uint64(position.other)
            best = max(_move_value(records, new_solver(never), *sides, s) for s in position.moves())
            theirs = reversi.rust_value(position.own, position.other, evaluator, plies)
            check(f"`{bot}` after {ply} plies, by rust-reversi", best, theirs)
        position = position.play(rng.choice(position.moves()))


def reversi_searchers() -> Iterator[Result]:
    by_square = rust_reversi.MatrixEvaluator(bots.DEFAULT_WEIGHTS.tolist())
    for kind, plies, evaluator, our_games, their_games, target in (
        ("discs", 4, rust_reversi.PieceEvaluator(), 800, 80, 10),
        ("discs", 6, rust_reversi.PieceEvaluator(), 100, 12, 6),
        ("weights", 4, by_square, 600, 20, 15),
        ("weights", 6, by_square, 80, 3, 15),
    ):
        bot, search = f"{kind}:{plies}", partial(reversi.rust, evaluator=evaluator, plies=plies)
        _check_root_values(bot, evaluator, plies)
        yield from race(
            f"Reversi, `{bot}`",
            ours(our_games, "reversi", "win", player=bot, opponent=bot, start="player", opening=8),
            Contender("rust-reversi", search, their_games, target),
            spread=None,
        )


def warehouse_runs() -> Iterator[Result]:
    rules = SimpleNamespace(**{p.name: p.default for p in built_in("warehouse").parameters})

    def simpy_runs(runs: int) -> float:
        return statistics.mean(
            simpy_warehouse.Shop(rules, random.Random()).run()["profit"] for _ in range(runs)
        )

    built = ours(20_000, "warehouse", "profit")
    same_draws = Contender("tuned C with the same draws", in_c.warehouse_same_draws, 12_000, 1.3)
    check("Warehouse, by the same draws", built.play(1000), same_draws.play(1000), 1e-6)
    yield from race(
        "Warehouse",
        built,
        same_draws,
        tuned_c(in_c.warehouse, 12_000)._replace(name="tuned C with a ziggurat"),
        plain_numba(warehouse.plain_numba, 3_000, 8, 5),
        Contender("SimPy", simpy_runs, 20, 400),
        spread=240,
    )


_IN_LANES = (pig_games, risk_battles, reversi_games, warehouse_runs)


def with_avx2() -> Iterator[Result]:
    """The kernels that play in lanes again, in a process where nobody may use AVX-512."""
    if not AVX512:
        yield Result("With AVX2", "skipped: there is no AVX-512 to hold back")
        return
    command = [sys.executable, "-m", "benchmarks.kernels"]
    for line in subprocess.check_output(command, env=os.environ | _ONLY_AVX2).splitlines():
        work, *figures = json.loads(line)
        yield Result(f"With AVX2: {work}", *figures)


SUITES = (*_IN_LANES, with_avx2, reversi_searchers)

if __name__ == "__main__":
    for suite in _IN_LANES:
        for result in suite():
            print(json.dumps(result))
