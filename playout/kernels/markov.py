"""How long a Markov chain takes to end."""

import numpy as np

from playout.kernels.jit import Floats1, Ints1, kernel


@kernel
def absorb(
    sources: Ints1, targets: Ints1, chances: Floats1, start: Floats1, ends: Floats1, tail: float
) -> float:
    """Fill `ends[n]` with the chance of first reaching state 0 at step n, down to a `tail`.

    Returns the mass that is left.
    """
    mass, left = start.copy(), 1.0
    for step in range(1, len(ends)):
        moved = np.zeros(len(mass))
        for edge in range(len(sources)):
            moved[targets[edge]] += mass[sources[edge]] * chances[edge]
        ends[step], moved[0] = moved[0], 0.0
        mass, left = moved, moved.sum()
        if left < tail:
            break
    return left
