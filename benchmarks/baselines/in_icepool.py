"""Risk and Pig written again for icepool, with its pools and its absorbing chains."""

import functools

import icepool
from icepool import d6


def _throw(attack_dice: int, defence_dice: int) -> icepool.Die:
    def losses(attack: tuple[int, ...], defence: tuple[int, ...]) -> tuple[int, int]:
        wins = [high > other for high, other in zip(attack[::-1], defence[::-1], strict=False)]
        return wins.count(False), wins.count(True)

    return icepool.map(losses, d6.pool(attack_dice).expand(), d6.pool(defence_dice).expand())


def risk(attackers: int, defenders: int, *, has_table: bool) -> float:
    """With a table, each of the six kinds of throw is worked out once."""
    throw = functools.cache(_throw) if has_table else _throw

    def step(a: int, d: int) -> object:
        if not (a and d):
            return a, d
        return throw(min(a, 3), min(d, 2)).map(lambda x, y: (a - x, d - y))

    ends = icepool.Die([(attackers, defenders)]).map(step, repeat="inf")
    return float(ends.map(lambda a, d: d == 0).mean())


def pig_rolls(goal: int, hold: int) -> float:
    def step(points: int, pot: int) -> object:
        def after(face: int) -> tuple[int, int]:
            now = 0 if face == 1 else pot + face
            if points + now >= goal:
                return goal, 0
            return (points + now, 0) if now >= hold else (points, now)

        return (points, pot) if points == goal else d6.map(after)

    return float(icepool.Die([(0, 0)]).mean_time_to_absorb(step))
