"""Pig as a user writes it."""

from typing import NamedTuple

import playout


class Game(NamedTuple):
    turns: int
    rolls: int


@playout.experiment
def users_pig(rng: playout.Rng, goal: int = 50, hold: int = 20) -> Game:
    points = turns = rolls = 0
    while points < goal:
        turns += 1
        pot = 0
        while pot < hold and points + pot < goal:
            face = rng.die(6)
            rolls += 1
            if face == 1:
                pot = 0
                break
            pot += face
        points += pot
    return Game(turns, rolls)
