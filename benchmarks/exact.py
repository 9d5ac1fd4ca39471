"""Exact answers for unedited scripts, once they are compiled."""

import contextlib
import functools
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np

import playout
from benchmarks.baselines import plain_dice
from benchmarks.harness import ROOT, Contender, Result, at_most, in_turns, race, timed
from benchmarks.pipeline import python
from playout.api.exact import DEFAULT_STATES, Question
from playout.contract.abilities import UNEXPLORED
from playout.experiments import catalogue
from playout.solver.solving import Solver, kernels_for

_MODELS = ROOT / "tests" / "models"
_SOLVED: dict[str, dict[str, Any]] = {
    "homework.py:play": {"TARGET": 100},
    "volley.py:game": {},
    "tictactoe.py:tictactoe": {"player": "random_bot", "opponent": "random_bot"},
    "zombie.py:turn": {},
    "gacha.py:pulls_for": {"copies": 7},
    "pig_bots.py:play": {},
}
_RISK, _PIG = (f"{plain_dice.__file__}:{name}" for name in ("risk", "pig_rolls"))


def _simulate(reference: str, parameters: dict[str, Any]) -> None:
    with tempfile.TemporaryDirectory() as out:
        playout.run(reference, parameters, trials=10**6, jobs=1, mode="compiled", out=f"{out}/run")


def _solving(reference: str) -> Contender:
    """Translate a script once, and then solve it anew in each round."""
    experiment, cell = catalogue.ready_cell(reference, None)
    kernel = kernels_for(experiment, [cell])(cell)

    def mean(_: int) -> float:
        outcomes = Solver(kernel, DEFAULT_STATES, np.zeros(1, np.uint8)).outcomes(UNEXPLORED)
        return Question().put_to(outcomes).rows[0][1]

    return Contender("Playout", mean, 1)


def exact_models() -> Iterator[Result]:
    for name, parameters in _SOLVED.items():
        given = f"{_MODELS}/{name}", parameters
        both = [functools.partial(each, *given) for each in (playout.exact, _simulate)]
        (solving, playing), (tables, _) = in_turns(both, 2)
        work = f"{name}, {tables[0]['states'][0]:,} states in {np.median(solving):.2f} s"
        yield at_most(f"{work}, over a million trials", np.median(solving / playing), 20, "x")
        words = [f"{key}={value}" for key, value in parameters.items()]
        yield at_most(
            f"{name}: memory", python("-m", "playout", "exact", given[0], *words), 1000, " MB"
        )


def exact_against_icepool() -> Iterator[Result]:
    from benchmarks.baselines import in_icepool

    yield from race(
        "Risk, 10 v 10",
        _solving(_RISK),
        Contender("icepool", lambda _: in_icepool.risk(10, 10, has_table=False), 1, 10),
        Contender("icepool with a table", lambda _: in_icepool.risk(10, 10, has_table=True), 1, 10),
    )
    yield from race(
        "Pig's mean rolls to 50",
        _solving(_PIG),
        Contender("icepool", lambda _: in_icepool.pig_rolls(50, 20), 1, 10),
    )


def exact_scaling() -> Iterator[Result]:
    sizes = [{"attackers": armies, "defenders": armies} for armies in (25, 77)]
    (few, many), tables = in_turns([functools.partial(playout.exact, _RISK, s) for s in sizes], 2)
    small, large = (each[0]["states"][0] for each in tables)
    growth = np.median(many / few) * 10 * small / large
    yield at_most(f"Ten times the states ({small:,} and {large:,}): time", growth, 15, "x")


def _outcome(reference: str) -> str:
    try:
        playout.exact(reference)
    except playout.InputError:
        return "refused"
    return "solved"


def exact_refusals() -> Iterator[Result]:
    for name in ("boss.py:fight", "blackjack.py:blackjack"):
        with contextlib.suppress(playout.InputError):
            playout.exact(f"{_MODELS}/{name}", max_states=10)  # which compiles it
        seconds, outcome = timed(functools.partial(_outcome, f"{_MODELS}/{name}"))
        yield at_most(f"{name} is {outcome}", seconds, 30, " s")


SUITES = (exact_models, exact_against_icepool, exact_scaling, exact_refusals)
