"""A cell that a search has tried, and what its first trials show."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from playout.contract.experiment import Cell
from playout.exploration.goal import Goal
from playout.inputs.spaces import Point
from playout.results.analysis.conditions import Clause
from playout.results.stats import intervals
from playout.results.stats.groups import add_to_groups, group_values


@dataclass(eq=False)
class Candidate:
    """Trials are held in groups, which keep a match's pairs together and bound the memory."""

    point: Point
    cell: Cell
    number: int = -1  # in the run folder, once it is there
    groups: int = 0  # that the search has looked at. A resumed folder may hold more.
    sums: dict[str, Any] = field(default_factory=dict)  # by metric: totals and counts, by group

    def take(self, metric: str, groups: Any, values: Any) -> None:
        before = self.sums.get(metric, np.zeros((2, 0)))
        self.sums[metric] = np.pad(before, ((0, 0), (0, max(groups[-1] + 1 - before.shape[1], 0))))
        add_to_groups(self.sums[metric], groups, values)

    def values(self, metric: str, groups: int | None = None) -> Any:
        return group_values(*self.sums[metric][:, : groups or self.groups])

    def mean(self, metric: str) -> float:
        return float(self.values(metric).mean())


def _error(values: Any) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values))


class Judge(NamedTuple):
    goal: Goal

    def merit(self, candidate: Candidate) -> float:
        """Greater is better."""
        merit = self.goal.merit(candidate.mean(self.goal.metric))
        if len(self.goal.targets) > 1:
            merit = -float(np.linalg.norm(self._misses(candidate).mean(axis=1)))
        return -math.inf if math.isnan(merit) else merit

    def _misses(self, candidate: Candidate, groups: int | None = None) -> Any:
        """By target and group, the distance from that target as a share of it."""
        targets = self.goal.targets.items()
        return np.array([(candidate.values(m, groups) - t) / (abs(t) or 1) for m, t in targets])

    def _is_farther(
        self, candidate: Candidate, leader: Candidate, groups: int, errors: float
    ) -> bool:
        """Whether its squared misses add up to more, by the delta method."""
        own, best = self._misses(candidate, groups), self._misses(leader, groups)
        gap = own.mean(axis=1) @ own - best.mean(axis=1) @ best
        noise = sum(_error(row) ** 2 for row in own)  # which is all that a hit would show
        return bool(gap.mean() > errors * (2 * _error(gap) + noise))

    def slack(self, candidate: Candidate, errors: float = 0.0) -> float:
        """Give its margin over the condition, relative to the bounds, less some standard errors."""

        def of(clause: Clause) -> float:
            if clause.is_parameter:
                return math.inf if clause.holds(candidate.cell[clause.name]) else -math.inf
            values = candidate.values(clause.name)
            if math.isnan(mean := float(values.mean())):
                return -math.inf
            distance = abs(mean - clause.bound) or math.ulp(1)
            margin = (distance if clause.holds(mean) else -distance) - errors * _error(values)
            return float(margin / (abs(clause.bound) or 1))

        return self.goal.condition.fold(of, min, max) if self.goal.condition else math.inf

    def is_worse(self, candidate: Candidate, leader: Candidate, risk: float) -> bool:
        """Whether it is behind the leader, by one-sided tests over the trials that both played.

        Of two means, one is further from a target only if their midpoint is on its side too.
        """
        goal, groups = self.goal, min(candidate.groups, leader.groups)
        if len(goal.targets) > 1:
            return self._is_farther(
                candidate, leader, groups, intervals.t_quantile(groups - 1, 1 - 2 * risk)
            )
        own, best = (each.values(goal.metric, groups) for each in (candidate, leader))
        gaps = [best - own]
        if goal.aim == "target":
            gaps.append(goal.target - (own + best) / 2)
        sign, errors = goal.sign(own.mean()), intervals.t_quantile(groups - 1, 1 - 2 * risk)
        return not any(sign * gap.mean() <= errors * _error(gap) for gap in gaps)
