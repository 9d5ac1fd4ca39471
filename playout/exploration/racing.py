"""Spend a budget on candidates: a few trials on many, and then ever more on ever fewer.

All play the same trials, so their differences are far less noisy than their means. The second part
is successive halving (Karnin and others, 2013), with a paired test that drops the hopeless early.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from playout.exploration.candidates import Candidate, Judge
from playout.exploration.proposals import Proposals
from playout.inputs.spaces import Point, Space

_EXPLORING, _RACING = 0.4, 0.45  # shares of the budget. The rest measures the winner again.
_POINTS_A_DIMENSION, _MOST_POINTS = 150, 600
_FEWEST_GROUPS, _MOST_GROUPS = 8, 2_000_000  # of a candidate, and of the whole search
_BATCH, _ENTRANTS, _FINALISTS = 10, 64, 4
_SURE = 2.0  # standard errors by which a condition must hold, or fail
_HOPELESS = 0.002  # the risk of dropping a candidate that is as good as the leader

Play = Callable[[Sequence[Candidate], int], None]  # bring these up to so many groups


class Allowance(NamedTuple):
    budget: int
    group: int  # trials
    points: int
    first_groups: int  # for each point

    @classmethod
    def of(cls, budget: int, space: Space) -> "Allowance":
        group = 2 * math.ceil(budget / (2 * _MOST_GROUPS))
        groups = int(_EXPLORING * budget / group)
        wanted = min(_POINTS_A_DIMENSION * len(space.dimensions), _MOST_POINTS, space.size)
        points = min(wanted, groups // _FEWEST_GROUPS)
        return cls(budget, group, points, groups // points)


def explore(
    judge: Judge,
    allowance: Allowance,
    proposals: Proposals,
    first: Sequence[Point],
    candidate_at: Callable[[Point], Candidate | None],
    play: Play,
) -> list[Candidate]:
    """A point that makes no sense has no candidate. It costs nothing, and nor does a repeat."""
    tried: dict[Candidate, None] = {}
    points = first
    for _ in range(math.ceil(2 * allowance.points / _BATCH)):
        found = [candidate_at(point) for point in points]
        new = [each for each in dict.fromkeys(found) if each and each not in tried]
        new = new[: allowance.points - len(tried)]
        play(new, allowance.first_groups)
        tried |= dict.fromkeys(new)
        if len(tried) >= allowance.points:
            break
        for point, each in zip(points, found, strict=True):
            proposals.tell(
                point, *((judge.merit(each), judge.slack(each)) if each else (-math.inf,) * 2)
            )
        points = proposals.ask(_BATCH)
    return list(tried)


def leader_of(judge: Judge, candidates: Sequence[Candidate]) -> Candidate:
    """The best that surely meets the condition, or else the one that comes nearest to that."""
    return max(candidates, key=lambda each: (min(judge.slack(each, _SURE), 0), judge.merit(each)))


def _survivors(judge: Judge, candidates: Sequence[Candidate], count: int) -> list[Candidate]:
    """Half of the places go to those that are surely allowed, and half to those that may be."""
    leader = leader_of(judge, candidates)
    if judge.slack(leader, -_SURE) < 0:
        return sorted(candidates, key=judge.slack, reverse=True)[:count]
    is_beatable = judge.slack(leader, _SURE) < 0
    hopeful = [
        each
        for each in sorted(candidates, key=judge.merit, reverse=True)
        if judge.slack(each, -_SURE) >= 0
        and (is_beatable or not judge.is_worse(each, leader, _HOPELESS))
    ]
    sure = [each for each in hopeful if judge.slack(each, _SURE) >= 0]
    unsure = sorted(
        (each for each in hopeful if each not in sure), key=lambda c: judge.slack(c) < 0
    )
    places = min(len(unsure), max(count // 2, count - len(sure)))
    return list(dict.fromkeys([leader, *sure[: count - places], *unsure[:places]]))[:count]


def race(
    judge: Judge, allowance: Allowance, candidates: Sequence[Candidate], play: Play
) -> Candidate:
    limit = int((_EXPLORING + _RACING) * allowance.budget / allowance.group)
    runners = _survivors(judge, candidates, _ENTRANTS)
    while len(runners) > 1:
        rounds = 1 + max(math.ceil(math.log2(len(runners) / _FINALISTS)), 0)
        left = limit - sum(each.groups for each in candidates)
        play(runners, runners[0].groups + left // (rounds * len(runners)))
        if rounds == 1:
            break
        runners = _survivors(judge, runners, max(len(runners) // 2, _FINALISTS))
    return leader_of(judge, runners)
