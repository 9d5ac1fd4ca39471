"""Simulation kernels, one core against one core."""

import random
import statistics
from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace

import rust_reversi

from benchmarks.baselines import pig, reversi, risk, simpy_warehouse, warehouse
from benchmarks.harness import Contender, Result, kernel, race
from benchmarks.users_pig import users_pig
from playout.experiments.catalogue import built_in
from playout.experiments.reversi.bots import DEFAULT_WEIGHTS


def users_bot(points: int, pot: int, goal: int) -> bool:
    return pot < 20 and points + pot < goal


def ours(size: int, experiment: object, metric: str, **parameters: object) -> Contender:
    return Contender("Playout", kernel(experiment, metric, **parameters), size)


def pig_games() -> Iterator[Result]:
    built = ours(5_000_000, "pig", "turns")
    plain = Contender("plain Numba", pig.plain_numba, 400_000, 10)
    python, numpy = (
        Contender("plain Python", pig.python, 20_000),
        Contender("NumPy", pig.vectorised, 200_000),
    )
    yield from race("Pig, `hold:20`", built, plain, numpy, python, spread=3.1)
    written = ours(1_500_000, users_pig, "turns")
    yield from race("A user's Pig with `rng.die`", written, plain._replace(target=3), spread=3.1)
    tabulated = ours(built.size, "pig", "turns", bot=users_bot)
    yield from race(
        "A user's Pig bot", tabulated, built._replace(name="the same built-in", target=0.9)
    )
    duel = ours(500_000, "pig-duel", "win", player="hold:20", opponent="hold:20", start="player")
    yield from race(
        "`pig-duel`", duel, Contender("plain Numba", pig.plain_numba_duel, 150_000, 3), spread=0.5
    )


def risk_battles() -> Iterator[Result]:
    plain = Contender("plain Numba", risk.plain_numba, 400_000, 10)
    python, numpy = (
        Contender("plain Python", risk.python, 5_000),
        Contender("NumPy", risk.vectorised, 200_000),
    )
    yield from race(
        "Risk, 10 v 10", ours(5_000_000, "risk", "conquered"), plain, numpy, python, spread=0.5
    )
    large = ours(300_000, "risk", "conquered", attackers=1000, defenders=1000)
    plain = Contender("plain Numba", lambda battles: risk.plain_numba(battles, 1000), 4_000, 10)
    yield from race("Risk, 1,000 v 1,000", large, plain, spread=0.031)


def reversi_games() -> Iterator[Result]:
    games = ours(60_000, "reversi", "win", player="random", opponent="random", start="player")
    rust, spiel = (
        Contender("rust-reversi", reversi.rust, 4_000, 15),
        Contender("OpenSpiel", reversi.open_spiel, 300),
    )
    yield from race("Reversi, random games", games, rust, spiel, spread=0.5)
    by_square = rust_reversi.MatrixEvaluator(DEFAULT_WEIGHTS.tolist())
    for bot, evaluator, sizes, target in (
        ("discs:4", rust_reversi.PieceEvaluator(), (800, 80), 10),
        ("discs:6", rust_reversi.PieceEvaluator(), (100, 12), 6),
        ("weights:4", by_square, (600, 20), 15),
        ("weights:6", by_square, (80, 3), 15),
    ):
        games = ours(
            sizes[0], "reversi", "win", player=bot, opponent=bot, start="player", opening=8
        )
        search = partial(reversi.rust, evaluator=evaluator, plies=int(bot[-1]))
        yield from race(
            f"Reversi, `{bot}`",
            games,
            Contender("rust-reversi", search, sizes[1], target),
            spread=0.5,
        )


def warehouse_runs() -> Iterator[Result]:
    rules = SimpleNamespace(**{p.name: p.default for p in built_in("warehouse").parameters})

    def simpy_runs(runs: int) -> float:
        return statistics.mean(
            simpy_warehouse.Shop(rules, random.Random()).run()["profit"] for _ in range(runs)
        )

    plain, simpy = (
        Contender("plain Numba", warehouse.plain_numba, 3_000, 8),
        Contender("SimPy", simpy_runs, 20, 400),
    )
    yield from race("Warehouse", ours(20_000, "warehouse", "profit"), plain, simpy, spread=600)


SUITES = (pig_games, risk_battles, reversi_games, warehouse_runs)
