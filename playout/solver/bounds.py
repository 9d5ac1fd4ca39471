"""The best mean that any bot can reach, in a game whose choices are left open."""

from collections.abc import Callable
from typing import Any

import numpy as np

from playout.compiler.runtime import pauses
from playout.contract.experiment import Abandoned
from playout.contract.shapes import Shape
from playout.kernels.values import sweep
from playout.solver import refusals, stepping
from playout.solver.chain import Edges
from playout.solver.graph import Graph, TallyUnfit
from playout.solver.refusals import Unsolvable
from playout.solver.solving import FIRST_QUOTA, Solver

Score = Callable[[Any, Shape], Any]  # gives the reward of each row in some columns

_FAR = 1e9  # times the largest reward: what a state may be worth of which nothing is known
_SETTLED, _MEETING = 1e-14, 1e-10  # as shares of the largest reward
_MOST_WORK, _MOST_SWEEPS = 4 * 10**9, 10**6  # edges that are looked at, and passes over them
_PROBED_ROWS, _FEWEST_PROBED, _FAR_PROBES = 250_000, 60, 32


def _unpacked(steps: Any, graph: Graph) -> Any:
    """Give a column for each tally."""
    shifts = graph.tally_bits * np.arange(graph.pauses.tallies)
    return steps[:, None] >> shifts & (1 << graph.tally_bits) - 1


def _probes(graph: Graph, ends: int) -> Any:
    """Choose tallies at which to look at the ends: none, one of each, and then others.

    Those are all that there is room for, and some far ones. Raises `TallyUnfit` if they are few.
    """
    if not (count := graph.pauses.tallies):
        return np.zeros(1, np.int64)
    side = min(int((_PROBED_ROWS / ends) ** (1 / count)), 2 ** (graph.tally_bits - 1))
    if side < _FEWEST_PROBED:
        raise TallyUnfit
    near = np.indices([side] * count).reshape(count, -1).T
    far = 2 ** np.random.default_rng(0).uniform(
        0, min(graph.tally_bits - 1, 30), (_FAR_PROBES, count)
    )
    tallies = np.vstack([near[:1], np.eye(count), near, far]).astype(np.int64)
    return tallies @ (1 << graph.tally_bits * np.arange(count))


def _rewards(solver: Solver, ends: Any, score: Score) -> tuple[Any, Any]:
    """Give the reward of each end, or nan if it raises, and what each tally adds to it.

    Raises `TallyUnfit`.
    """
    probes = _probes(solver.graph, len(ends))
    columns, shape, statuses = solver.rows(np.tile(ends, len(probes)), probes.repeat(len(ends)))
    scores: Any = np.full(len(statuses), np.nan)
    scores[statuses == 0] = score(columns, shape)
    rewards = scores.reshape(len(probes), len(ends))
    sound = np.isfinite(rewards[0]).argmax()
    slopes = rewards[1 : 1 + solver.graph.pauses.tallies, sound] - rewards[0, sound]
    linear = rewards[0] + (_unpacked(probes, solver.graph) @ slopes)[:, None]
    if not np.allclose(rewards, linear, rtol=1e-12, atol=0, equal_nan=True):
        raise TallyUnfit
    if not (np.isfinite(scores) | refusals.is_exception(statuses)).all():
        raise Unsolvable("some of its ends give no finite result.")
    return rewards[0], slopes


def _range_of_best(solver: Solver, score: Score) -> tuple[float, float, float]:
    """Give the best mean if all that is unknown is very bad, and if very good, and their unit."""
    graph, edges = solver.graph, Edges.of(solver.graph)
    sorts = graph.states[:, stepping.SORT]
    if not len(ends := np.flatnonzero(sorts == pauses.END)):
        return -np.inf, np.inf, 1.0
    rewards, slopes = _rewards(solver, ends, score)
    if np.isnan(rewards).all():
        return -np.inf, np.inf, 1.0
    unit = np.nanmax(np.abs(np.r_[rewards, slopes])) or 1.0
    order = np.argsort(edges.sources, kind="stable")
    edges = Edges(*(each[order] for each in edges))
    starts = np.searchsorted(edges.sources, np.arange(len(sorts) + 1))
    gains = _unpacked(edges.steps, graph) @ slopes / unit
    game = starts, edges.targets, edges.chances, gains, (sorts == pauses.CHOICE).view(np.uint8)
    # Values rise from below, so a bot that stalls for ever or raises gets nothing by that.
    values = np.full(len(sorts), -_FAR)
    values[ends] = np.nan_to_num(rewards / unit, nan=-_FAR)

    def settle(ceiling: float) -> float:
        for _ in range(min(_MOST_WORK // len(gains), _MOST_SWEEPS)):
            if graph.stop[0]:
                raise Abandoned
            if sweep(*game, values) < _SETTLED or values[0] > ceiling:
                return float(values[0])
        raise Unsolvable("the value of its best bot does not settle, and may be infinite.")

    low = settle(np.inf)
    is_unknown = graph.is_open | (sorts < 0) & ~refusals.is_exception(-sorts)
    values[is_unknown] = _FAR
    return low * unit, settle(low + _MEETING) * unit, unit


def best_mean(solver: Solver, score: Score) -> float:
    """Explore until what is left can no longer move the answer. Raises `Unsolvable`."""

    def explored() -> float:
        graph = solver.graph
        while True:
            count = len(graph.states)
            graph.explore(np.zeros(count), 0.0, max(FIRST_QUOTA, count))
            low, high, unit = _range_of_best(solver, score)
            if high - low <= _MEETING * unit and low > -_FAR * _MEETING**0.5 * unit:
                return high
            if graph.is_full:
                raise Unsolvable(f"with the choices left open it has over {count:,} states.")
            if not graph.is_open.any():
                raise Unsolvable("some ways of playing it cannot be followed to an end.")

    return solver.with_fit_tallies(explored)
