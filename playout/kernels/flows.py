"""Where the chance of a Markov chain ends up.

The edges of node i are those from `starts[i]` to `starts[i + 1]`. Nodes are numbered so that few
edges lead back. Nothing is ever subtracted, so the smallest chances keep their precision.
"""

import heapq
from typing import Any

import numpy as np

from playout.kernels.jit import Bytes1, Floats1, Ints1, kernel, routine

_MOST_SWEEPS = 10_000
_UNNOTICED = 1e-4  # of the tail: the share of a level's mass that may be left in its cycles


@routine
def _doubled(values: Any) -> Any:
    return np.concatenate((values, np.empty_like(values)))


@kernel
def without_cycles(
    starts: Ints1, targets: Ints1, chances: Floats1, steps: Ints1, budget: int
) -> tuple[Any, Any, Any]:
    """Replace each edge that leads back by the edges of its target, as far as a budget goes.

    That is the elimination of Grassmann, Taksar and Heyman (1985). The chain ends as before.
    """
    count = len(starts) - 1
    new_starts, size = np.zeros(count + 1, np.int64), 0
    new_targets, new_chances = np.empty(len(targets) + 1, np.int64), np.empty(len(targets) + 1)
    weights, seen_by = np.zeros(count), np.full(count, -1)
    onward, is_forward = np.empty(count, np.int64), np.ones(count, np.bool_)
    back = [count for _ in range(0)]  # a heap of the nodes that are yet to be replaced
    for node in range(count):
        found, earlier, share = 0, node, 1.0  # its own edges come first
        while earlier >= 0:
            own = (
                (targets, chances, starts)
                if earlier == node
                else (new_targets, new_chances, new_starts)
            )
            first, last = own[2][earlier], own[2][earlier + 1]
            budget -= (last - first) * (earlier != node)
            for edge in range(first, last):
                target = own[0][edge]
                if seen_by[target] != node:
                    seen_by[target], weights[target] = node, 0.0
                    is_gone = target < node and is_forward[target] and not steps[node]
                    if is_gone and budget > 0:
                        heapq.heappush(back, target)
                    elif target != node:
                        onward[found], found = target, found + 1
                weights[target] += share * own[1][edge]
            earlier = heapq.heappop(back) if back else -1
            share = weights[earlier]
        total = 0.0
        for index in range(found):
            total += weights[onward[index]]
        while size + found > len(new_targets):
            new_targets, new_chances = _doubled(new_targets), _doubled(new_chances)
        for index in range(found * (total > 0)):
            target = onward[index]
            new_targets[size], new_chances[size], size = target, weights[target] / total, size + 1
            is_forward[node] &= target > node
        new_starts[node + 1] = size
        is_forward[node] &= total > 0 and not steps[node]
    return new_starts, new_targets[:size], new_chances[:size]


@routine
def _spread(
    starts: Any, targets: Any, chances: Any, steps: Any, masses: Any, first: int, last: int
) -> tuple[int, int, int]:
    """Pass mass on, once. Give the span of nodes that had any, and the first to get it back."""
    node, again = first, len(masses)
    while node <= last:
        if masses[node] and starts[node] < starts[node + 1] and not steps[node]:
            mass, masses[node] = masses[node], 0.0
            for edge in range(starts[node], starts[node + 1]):
                target = targets[edge]
                masses[target] += mass * chances[edge]
                last = max(last, target)
                again = min(again, target) if target <= node else again
        node += 1
    return min(first, again), last, again


@kernel
def flow(
    starts: Ints1,
    targets: Ints1,
    chances: Floats1,
    steps: Ints1,
    is_told: Bytes1,
    start: int,
    tail: float,
    guards: int,
    most_rows: int,
    stop: Bytes1,
) -> tuple[Any, Any, Any, Any, float, bool]:
    """Let a chance of 1 flow from the start until only a `tail` of it is under way.

    A node with a step has one edge, and adds the step to the level of what passes it. Levels are
    dealt with from the lowest up.

    Returns:
        The node, level and mass of all that ends at a node which `is_told`. Then the mass that ends
        at each of the others, and that which was left. Last, whether a level met the `guards`.
    """
    count, left, since_sum = len(steps), 0.0, 0
    masses, settled = np.zeros(count), np.zeros(count)
    waiting = [(0, start, 1.0)]
    nodes, levels, arrived, rows = np.empty(64, np.int64), np.empty(64, np.int64), np.empty(64), 0
    while waiting and rows < most_rows and not waiting[0][0] & guards and not stop[0]:
        level, first, last, whole = waiting[0][0], waiting[0][1], 0, 0.0
        while waiting and waiting[0][0] == level:
            _, last, mass = heapq.heappop(waiting)
            masses[last] += mass
            whole, since_sum = whole + mass, since_sum + 1
        again = first
        for _ in range(_MOST_SWEEPS):
            lowest, last, again = _spread(starts, targets, chances, steps, masses, again, last)
            first, moving = min(first, lowest), 0.0
            for node in range(again, last + 1):
                moving += masses[node] * (starts[node] < starts[node + 1] and not steps[node])
            if moving <= whole * tail * _UNNOTICED or stop[0]:
                break
        for node in range(first, last + 1):
            mass, masses[node] = masses[node], 0.0
            if not mass:
                continue
            if steps[node]:
                heapq.heappush(waiting, (level + steps[node], targets[starts[node]], mass))
            elif starts[node] < starts[node + 1]:
                left += mass
            elif is_told[node]:
                if rows == len(nodes):
                    nodes, levels, arrived = _doubled(nodes), _doubled(levels), _doubled(arrived)
                nodes[rows], levels[rows], arrived[rows], rows = node, level, mass, rows + 1
            else:
                settled[node] += mass
        if since_sum >= len(waiting):
            since_sum = 0
            if sum([each[2] for each in waiting]) <= tail:
                break
    left += sum([each[2] for each in waiting])
    has_overflowed = len(waiting) > 0 and waiting[0][0] & guards != 0
    return nodes[:rows], levels[:rows], arrived[:rows], settled, left, has_overflowed
