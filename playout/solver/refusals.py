"""Say why a program cannot be solved, and what makes its states so many."""

import linecache
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from playout.compiler import kinds, reasons
from playout.compiler.library import samplers
from playout.compiler.reasons import Obstacle
from playout.compiler.runtime import pauses, streams
from playout.solver import stepping
from playout.solver.graph import Graph
from playout.support import units

_UNIFORM = streams.rng_random.name, streams.twister_random.name, samplers.random_items.__name__
_SAMPLED, _NAMED = 2000, 4


class Unsolvable(Exception):
    """Its text goes on from "It cannot be solved exactly: "."""


def is_exception(status: Any) -> Any:
    return (status & reasons.REASON_MASK) >= reasons.RAISED


def obstacle_of(graph: Graph, status: int) -> Obstacle:
    """Say in the user's terms why a trial failed with this status."""
    obstacle, reason = graph.kernel.explanations.of(status), status & reasons.REASON_MASK
    if is_exception(status):
        own = reasons.EXCEPTIONS.get(reason)
        return Obstacle(own.__name__ if own else "an exception", obstacle.place)
    cause = "a uniform draw is used for more than comparing it with a number, and so is continuous"
    draws = [at for name in _UNIFORM for at in graph.kernel.explanations.stood_in.get(name, ())]
    if reason in (reasons.NOT_FINITE, reasons.TYPE) and obstacle.place in draws:
        # The uniform draw is inside a call such as `expovariate`, and the user never sees it.
        return Obstacle(reasons.CONTINUOUS_DRAW, obstacle.place)
    if reason == reasons.NOT_FINITE:
        return Obstacle(cause, obstacle.place)
    if reason == reasons.TYPE and draws:
        lines = " or ".join([*dict.fromkeys(str(place.line) for place in draws)][:_NAMED])
        cause = cause.replace("a uniform draw", f"it seems that the uniform draw of line {lines}")
        return Obstacle(cause, obstacle.place)
    return obstacle


def _parts(graph: Graph, row: list[int]) -> Iterator[tuple[str, int]]:
    """Give the variables of a state that `stepping.describe` has described, with their hashes."""
    stack, names = row[1 : 1 + row[0]], graph.kernel.image.names
    while len(stack) > pauses.BOTTOM:
        own = graph.pauses.sites[stack[0]][::-1]
        yield from zip(own, stack[1:], strict=False)
        stack = stack[1 + len(own) :]
    changed = row[stepping.DESCRIBED // 2 :]
    for word, code in zip(changed[::2], changed[1::2], strict=True):
        yield names.get(word & kinds.PLACE, ""), code


def _users_words(graph: Graph) -> set[str]:
    files = {place.filename for place in graph.kernel.explanations.places}
    return {
        word for file in files for word in re.findall(r"\w+", "".join(linecache.getlines(file)))
    }


def too_many_states(graph: Graph, left: float) -> Unsolvable:
    waiting = np.flatnonzero(graph.states[:, stepping.SORT] > pauses.START)
    sample = waiting[np.unique(np.linspace(0, len(waiting) - 1, _SAMPLED).astype(int))]
    rows = np.zeros((len(sample), stepping.DESCRIBED), np.int64)
    rows[:, 0] = sample
    graph.play(stepping.DESCRIBE, range(len(rows)), rows)
    values, known = defaultdict[str, set[int]](set), _users_words(graph)
    for row in rows.tolist():
        for name, code in _parts(graph, row):
            values[name.partition(".")[0]].add(code)
    counts = {name: len(each) for name, each in values.items() if name in known and len(each) > 1}
    most = sorted(counts, key=lambda name: -counts[name])[:_NAMED]
    named = ", ".join(f"{name} ({counts[name]:,} values)" for name in most)
    causes = f" In a sample of {len(sample):,}, they differ most in {named}." if most else ""
    return Unsolvable(
        f"after {units.counted(len(graph.states), 'state')}, a chance of {left:.2g} is still "
        f"unexplored, and --max-states {graph.most_states:,} has no room for more.{causes}"
    )
