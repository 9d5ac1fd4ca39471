"""Hog: throw all your dice at once. How many should that be?

playout run examples/hog.py:hog dice=1..10 -n 1M
"""

from typing import NamedTuple

import playout


class Throw(NamedTuple):
    score: int
    bust: bool


@playout.experiment
def hog(rng: playout.Rng, dice: int = 5, sides: int = 6) -> Throw:
    """Any 1 scores nothing. Otherwise the dice score their sum."""
    total = 0
    for _ in range(dice):
        face = rng.die(sides)
        if face == 1:
            return Throw(score=0, bust=True)
        total += face
    return Throw(score=total, bust=False)
