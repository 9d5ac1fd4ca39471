"""Credit each choice that a trial made with that trial's result."""

from playout.kernels.jit import Floats1, Floats2, Ints1, kernel

VISITS, SUM, SQUARES, OWN, SUMS = range(5)


@kernel
def credit(sums: Floats2, choices: Ints1, lengths: Ints1, rewards: Floats1) -> None:
    """Add to the row of each choice. Trial k made the next `lengths[k]` of them.

    A choice is twice its row, plus 1 if the user's own bot made it. A reward of nan is none.
    """
    first = 0
    for trial in range(len(lengths)):
        reward, last = rewards[trial], first + lengths[trial]
        for at in range(first, last if reward == reward else first):
            row = choices[at] >> 1
            sums[row, VISITS] += 1
            sums[row, SUM] += reward
            sums[row, SQUARES] += reward * reward
            sums[row, OWN] += choices[at] & 1
        first = last
