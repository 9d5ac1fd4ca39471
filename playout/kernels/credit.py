"""Credit each choice that a trial made with that trial's result."""

from playout.kernels.jit import Floats1, Floats2, Ints1, kernel

VISITS, SUM, SQUARES, SUMS = range(4)


@kernel
def credit(sums: Floats2, choices: Ints1, lengths: Ints1, rewards: Floats1) -> None:
    """Add to the row of each choice. Trial k made the next `lengths[k]`. nan is no reward."""
    first = 0
    for trial in range(len(lengths)):
        reward, last = rewards[trial], first + lengths[trial]
        for at in range(first, last if reward == reward else first):
            sums[choices[at], VISITS] += 1
            sums[choices[at], SUM] += reward
            sums[choices[at], SQUARES] += reward * reward
        first = last
