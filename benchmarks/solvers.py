"""Exact solvers and searches, once compiled."""

import os
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import playout
from benchmarks.baselines import in_c, pig, risk
from benchmarks.harness import Contender, Result, at_least, at_most, check, in_turns, race, timed
from playout.experiments.pig import bots

# FFO's endgame problems 1 to 19, as distributed with Edax. They are not Playout's to ship.
FFO = Path(os.environ.get("PLAYOUT_FFO", "../shared/reference/ffo-1-19.obf"))


def _optimal_duel() -> float:
    bots.optimal.cache_clear()
    match = {"player": "optimal", "opponent": "optimal", "start": "player"}
    return playout.exact("pig-duel", match)["mean"][0]


def pig_policy() -> Iterator[Result]:
    (seconds,), ((answer, *_),) = in_turns([_optimal_duel])
    yield at_most("Optimal Pig duel to 100, solved and evaluated", np.median(seconds), 1, " s")
    slow, other = timed(lambda: pig.value_iteration(100))
    check("The optimal duel, by value iteration", answer, other, 1e-6)
    yield at_least(
        "The same, against value iteration in plain Python", slow / np.median(seconds), 100, "x"
    )


def _conquest(armies: int) -> float:
    return playout.exact("risk", {"attackers": armies, "defenders": armies})["mean"][0]


def risk_odds() -> Iterator[Result]:
    table = Contender("a table in plain Python", lambda _: risk.tabulated(1000), 1, 50)
    yield from race(
        "Exact Risk, 1,000 v 1,000", Contender("Playout", lambda _: _conquest(1000), 1), table
    )
    tracemalloc.start()
    _conquest(10_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield at_most("Exact Risk, 10,000 v 10,000: memory", peak / 1e6, 5, " MB")
    sweep = {"attackers": range(1, 101), "defenders": range(1, 101)}
    (seconds,), ((odds, *_),) = in_turns([lambda: playout.exact("risk", sweep)])
    last = odds.filter(attackers=100, defenders=100, metric="conquered")["mean"].item()
    check("The sweep's last cell, in plain Python", last, risk.tabulated(100), 1e-9)
    yield at_most("Exact Risk, a 100 x 100 sweep", np.median(seconds), 1, " s")


def reversi_search() -> Iterator[Result]:
    leaves = playout.reversi.perft(11)
    c = Contender("the same in C", lambda _: in_c.perft(11), leaves, 0.95)
    yield from race(
        "Perft 11, in leaves", Contender("Playout", lambda _: playout.reversi.perft(11), leaves), c
    )
    if not FFO.exists():
        yield Result("FFO 1 to 19", "skipped: set PLAYOUT_FFO to the file")
        return
    seconds, (tables, _) = in_turns(
        [lambda: playout.reversi.solve(FFO), lambda: playout.reversi.perft(11)]
    )
    for line, score in zip(FFO.read_text().splitlines(), tables[0]["score"], strict=True):
        check(f"FFO's score of {line}", score, int(line.split(";")[1].split(":")[1]))
    nodes, solving = (
        tables[0]["nodes"].sum(),
        np.array([table["seconds"].sum() for table in tables]),
    )
    yield at_most(f"FFO 1 to 19 in {np.median(solving):.3f} s: nodes", nodes / 1e6, 6, "M")
    yield at_most(
        "FFO 1 to 19: perft leaves in the time of a node",
        np.median(leaves / seconds[1] / (nodes / solving)),
        15,
        "",
    )


SUITES = (pig_policy, risk_odds, reversi_search)
