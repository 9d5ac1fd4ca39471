"""What a search may claim, in words."""

import math
from collections.abc import Iterator, Sequence

from playout.exploration.candidates import Candidate, Judge
from playout.exploration.goal import Goal
from playout.inputs.spaces import Space
from playout.results.analysis import best, comparison, evidence
from playout.results.stats import intervals, numerals
from playout.results.store import columns
from playout.results.store.folder import Folder
from playout.support import units

_EDGE = 0.01  # of a range


def rivals_of(
    judge: Judge, winner: Candidate, candidates: Sequence[Candidate], level: float
) -> list[Candidate]:
    """The candidates not shown to be worse or to miss the condition, the best first."""
    risk, errors = (1 - level) / max(len(candidates) - 1, 1), intervals.normal_quantile(level)
    rivals = [
        each
        for each in candidates
        if each is not winner
        and judge.slack(each, -errors) >= 0
        and not judge.is_worse(each, winner, risk)
    ]
    return sorted(rivals, key=lambda each: (each.groups, judge.merit(each)), reverse=True)


def _on_condition(goal: Goal, fresh: Folder) -> Iterator[str]:
    if goal.condition:
        said = {best.Meets.YES: "is shown to hold", best.Meets.NO: "does not hold"}
        verdict = said.get(best.meets(fresh, 0, goal.condition), "is not shown to hold")
        values = [f"{m} is {_value(fresh, m)}" for m in goal.condition.metrics]
        yield f"The condition {goal.condition} {verdict}{': ' * bool(values)}{', '.join(values)}."


def _value(fresh: Folder, metric: str) -> str:
    return (
        numerals.estimate_text(fresh.estimate(0, metric))
        if metric in fresh.metrics
        else "never seen"
    )


def _on_target(goal: Goal, fresh: Folder, candidates: Sequence[Candidate]) -> Iterator[str]:
    if goal.aim != "target" or goal.metric not in fresh.metrics:
        return
    (low, high), target = (
        evidence.range_of_mean(fresh, 0, goal.metric),
        units.as_text(goal.target),
    )
    means = (each.mean(goal.metric) for each in candidates)
    if low <= goal.target <= high:
        yield f"That cannot be told from the target, {target}."
    elif len({goal.sign(mean) for mean in means if not math.isnan(mean)}) < 2:
        side = "below" if high < goal.target else "above"
        yield f"No cell that was tried reaches the target: all are {side} {target}."
    else:
        yield f"That is measurably off the target, {target}, though cells lie on both sides of it."


def _on_further(goal: Goal, metric: str, fresh: Folder, tried: Sequence[Candidate]) -> list[str]:
    """Say how the winner stands to a target after the first."""
    judged = _on_target(goal._replace(metric=metric), fresh, tried)
    return [f"There, {metric} is {_value(fresh, metric)}.", *judged]


def _on_edges(space: Space, winner: Candidate) -> Iterator[str]:
    edges = [
        each.name
        for each, index in zip(space.dimensions, winner.point, strict=True)
        if not each.choices
        and min(each.first_with_value(index), each.size - 1 - index)
        <= int(_EDGE * (each.size - 1) - 0.5)
    ]
    if edges:
        named = " and ".join(edges)
        yield f"It lies on the edge of the range of {named}. A wider range may hold better."


def conclusion(
    goal: Goal,
    space: Space,
    folder: Folder,
    fresh: Folder,
    ranked: Sequence[Candidate],
    tried: Sequence[Candidate],
) -> list[str]:
    """`ranked` is the winner and then its rivals. `fresh` has the winner as its one cell."""
    names = columns.cell_names(folder.values)
    winner, *rivals = (names[each.number] for each in ranked)
    trials = units.counted(fresh.ledger.tallies[0].trials, "fresh trial")
    value, missing = _value(fresh, goal.metric), " or to miss the condition"
    alone = f"Every other was shown to be worse{missing if goal.condition else ''}."
    return [
        f"The best of the {units.counted(len(tried), 'cell')} tried is {winner}.",
        f"In {trials}, which took no part in choosing it, {goal.metric} is {value}.",
        *_on_target(goal, fresh, tried),
        *(
            line
            for metric in list(goal.targets)[1:]
            for line in _on_further(goal, metric, fresh, tried)
        ),
        *_on_condition(goal, fresh),
        f"It could not be told from {comparison.listed(rivals)}." if rivals else alone,
        *_on_edges(space, ranked[0]),
    ]
