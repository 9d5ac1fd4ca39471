"""Explore a program's states until little of its chance is left, and gather its results."""

import functools
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from playout.compiler.library.finite import STAND_INS
from playout.compiler.reasons import Obstacle
from playout.contract import shapes
from playout.contract.abilities import UNEXPLORED, Outcomes
from playout.contract.experiment import Cell
from playout.contract.kinds import BadResult
from playout.programs.columns import columns_of, interleaved
from playout.programs.compiled.kernel import Kernel, explained, start_of
from playout.programs.compiled.translated import Translated
from playout.programs.experiment import UserExperiment
from playout.solver import chain, refusals, stepping
from playout.solver.chain import Arrivals, Edges
from playout.solver.graph import Graph, TallyUnfit
from playout.solver.refusals import Unsolvable

T = TypeVar("T")

FIRST_QUOTA = 20_000  # of states, which are explored however unlikely they are
_MARGIN = 1e-8  # by which the explorer's own estimates of masses may be too low
_SECONDS_BETWEEN_LINES = 3
_log = logging.getLogger("playout")


class Solver:
    """Solves one cell. Its methods raise `Unsolvable`."""

    def __init__(self, kernel: Kernel, most_states: int, stop: Any) -> None:
        self.graph = Graph(kernel, most_states, stop)
        self._next_line = 0.0

    def with_fit_tallies(self, work: Callable[[], T]) -> T:
        """Do some work, and again with every counter in the state if the tallies will not do."""
        try:
            try:
                return work()
            except TallyUnfit:
                old = self.graph
                self.graph = Graph(old.kernel, old.most_states, old.stop, sets_tallies_aside=False)
                return work()
        except Obstacle as obstacle:
            raise Unsolvable(f"{obstacle.cause}.") from None

    def failures(self, statuses: Any, masses: Any) -> tuple[dict[str, float], float]:
        """Give the chance of each exception, and that of what compiled code cannot follow."""
        raised, unknown = defaultdict[str, float](float), defaultdict[str, float](float)
        found, codes = np.unique(statuses, return_inverse=True)
        for status, mass in zip(found.tolist(), np.bincount(codes, masses).tolist(), strict=True):
            said = explained(refusals.obstacle_of(self.graph, status))
            (raised if refusals.is_exception(status) else unknown)[said] += mass
        if (total := sum(unknown.values())) > UNEXPLORED:
            worst = max(unknown, key=lambda said: unknown[said])
            share = "" if unknown[worst] > 0.999 else f", with a chance of {unknown[worst]:.2g}"
            raise Unsolvable(f"{worst}{share}.")
        return {said: mass for said, mass in raised.items() if mass}, total

    def explore(self, masses_now: Callable[[], Any], tail: float) -> None:
        """Go on until the open states have a mass of at most `tail`, or no more may be added."""
        graph = self.graph
        if not len(graph.states):
            graph.explore(np.zeros(0), 0.0, FIRST_QUOTA)
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
        while (is_open := graph.is_open).any():
            masses, sorts = masses_now(), graph.states[:, stepping.SORT]
            self.failures(-sorts[sorts < 0], masses[sorts < 0])
            if (left := masses[is_open].sum()) > UNEXPLORED and graph.is_full:
                raise refusals.too_many_states(graph, left)
            if left <= tail or graph.is_full:
                return
            if time.monotonic() > self._next_line:
                _log.info("%s states so far. Unexplored: %.2g.", f"{len(sorts):,}", left)
                self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            threshold = _MARGIN * tail / np.count_nonzero(is_open)
            graph.explore(masses, threshold, max(FIRST_QUOTA, len(sorts) // 2))

    def rows(self, ends: Any, tallies: Any) -> tuple[Any, shapes.Shape, Any]:
        """Let each end give its result. Gives their columns and shape, and each end's status."""
        graph, kernel, pieces = self.graph, self.graph.kernel, []
        asked, left = np.column_stack([ends, tallies, np.zeros_like(ends)]), range(len(ends))
        value_of = functools.partial(graph.machine.value_of, image=kernel.image)
        while left:
            output = graph.play(stepping.FINISH, left[: 2**16], asked)
            try:
                pieces.append((kernel.fields(output, value_of), output.cells.shape[1]))
            except BadResult as error:
                raise Unsolvable(f"a result {error}") from None
            left = left[len(output.statuses) :]
        found = (shapes.shape_of(fields) for fields, _ in pieces)
        shape = functools.reduce(shapes.joined, found, kernel.declared or shapes.UNKNOWN)
        columns = [columns_of(fields, shape, count) for fields, count in pieces or [({}, 0)]]
        return interleaved(columns), shape, asked[:, 2]

    def _outcomes(self, edges_of: Callable[[Graph], Edges], tail: float) -> Outcomes:
        graph = self.graph

        def arrivals(*, with_tallies: bool) -> Arrivals:
            return chain.arrivals(graph, edges_of(graph), tail / 2, with_tallies=with_tallies)

        self.explore(lambda: arrivals(with_tallies=False).masses, tail / 2)
        found, sorts = arrivals(with_tallies=True), graph.states[:, stepping.SORT]
        if found.left > UNEXPLORED:
            raise Unsolvable(
                f"after {len(found.ends):,} different results, a chance of {found.left:.2g} is "
                "still under way."
            )
        columns, shape, statuses = self.rows(found.ends, found.tallies)
        raised, unknown = self.failures(
            np.r_[-sorts[sorts < 0], statuses[statuses != 0]],
            np.r_[found.masses[sorts < 0], found.chances[statuses != 0]],
        )
        unexplored = float(found.masses[graph.is_open].sum()) + found.left + unknown
        endless = float(found.masses[graph.states[:, stepping.STAGE] == stepping.EXPANDED].sum())
        chances = found.chances[statuses == 0]
        return Outcomes(columns, shape, chances, unexplored, endless, raised, len(sorts))

    def outcomes(self, tail: float) -> Outcomes:
        """Give all results but for a chance of `tail`, or of UNEXPLORED if there is no room."""
        return self.with_fit_tallies(lambda: self._outcomes(Edges.of, tail))


def kernels_for(experiment: UserExperiment, cells: Sequence[Cell]) -> Callable[[Cell], Kernel]:
    """Give what translates a cell so that its draws list their outcomes."""
    translated = Translated(experiment, cells, stand_ins=STAND_INS, is_solved=True)

    def kernel_of(cell: Cell) -> Kernel:
        try:
            return translated.kernel(cell)
        except Obstacle as obstacle:
            place = obstacle.place or start_of(experiment.code)  # type: ignore[arg-type]
            raise Unsolvable(f"{explained(Obstacle(obstacle.cause, place))}.") from None

    return kernel_of
