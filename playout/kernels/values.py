"""The most that can be gained from each state of a game with choices: Bellman's value iteration."""

import numpy as np

from playout.kernels.jit import Bytes1, Floats1, Ints1, kernel


@kernel
def sweep(
    starts: Ints1,
    targets: Ints1,
    chances: Floats1,
    rewards: Floats1,
    is_choice: Bytes1,
    values: Floats1,
) -> float:
    """Work each value out again, from the last state to the first. Gives the largest change.

    The edges of state i are those from `starts[i]` to `starts[i + 1]`. One without keeps its value.
    A change counts as a share of the value, or of 1 if that is more.
    """
    largest = 0.0
    for state in range(len(values) - 1, -1, -1):
        if starts[state] == starts[state + 1]:
            continue
        best, mean = -np.inf, 0.0
        for edge in range(starts[state], starts[state + 1]):
            worth = rewards[edge] + values[targets[edge]]
            best, mean = max(best, worth), mean + chances[edge] * worth
        value = best if is_choice[state] else mean
        largest = max(largest, abs(value - values[state]) / max(abs(value), 1.0))
        values[state] = value
    return largest
