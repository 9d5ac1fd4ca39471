"""Risk with the standard dice. Battles return the attacker's mean losses."""

import itertools
import random
from collections import Counter

import numba
import numpy as np


def python(battles: int, armies: int = 10) -> float:
    survivors = 0
    for _ in range(battles):
        attackers = defenders = armies
        while attackers and defenders:
            attack = sorted([int(random.random() * 6) for _ in range(min(attackers, 3))])
            defence = sorted([int(random.random() * 6) for _ in range(min(defenders, 2))])
            for a, d in zip(reversed(attack), reversed(defence), strict=False):
                if a > d:
                    defenders -= 1
                else:
                    attackers -= 1
        survivors += attackers
    return armies - survivors / battles


def vectorised(battles: int, armies: int = 10) -> float:
    rng = np.random.default_rng()
    attackers, defenders, survivors = *np.full((2, battles), armies, np.int16), 0
    while len(attackers):
        a, b, c, d, e = rng.integers(1, 7, (5, len(attackers)), np.int8)
        b, c, e = b * (attackers > 1), c * (attackers > 2), e * (defenders > 1)
        top = np.maximum(np.maximum(a, b), c)
        second = a + b + c - top - np.minimum(np.minimum(a, b), c)
        two = (attackers > 1) & (defenders > 1)
        hits = (top > np.maximum(d, e)).astype(np.int16) + (two & (second > np.minimum(d, e)))
        attackers, defenders = attackers - 1 - two + hits, defenders - hits
        survivors += int(attackers[defenders == 0].sum())
        fighting = (attackers > 0) & (defenders > 0)
        attackers, defenders = attackers[fighting], defenders[fighting]
    return armies - survivors / battles


@numba.njit
def plain_numba(battles: int, armies: int = 10) -> float:
    survivors = 0
    for _ in range(battles):
        attackers = defenders = armies
        while attackers > 0 and defenders > 0:
            a = np.random.randint(1, 7)
            b = np.random.randint(1, 7) if attackers > 1 else 0
            c = np.random.randint(1, 7) if attackers > 2 else 0
            d = np.random.randint(1, 7)
            e = np.random.randint(1, 7) if defenders > 1 else 0
            top, stake = max(a, b, c), min(attackers, defenders, 2)
            hits = int(top > max(d, e))
            if stake == 2:
                hits += a + b + c - top - min(a, b, c) > min(d, e)
            attackers, defenders = attackers - stake + hits, defenders - hits
        survivors += attackers
    return armies - survivors / battles


def _round(attack: int, defence: int) -> list[tuple[int, int, float]]:
    hits: Counter[int] = Counter()
    for throw in itertools.product(range(6), repeat=attack + defence):
        pairs = zip(sorted(throw[:attack])[::-1], sorted(throw[attack:])[::-1], strict=False)
        hits[sum(a > d for a, d in pairs)] += 1
    return [(min(attack, defence) - k, k, n / hits.total()) for k, n in hits.items()]


_ROUNDS = {(a, d): _round(a, d) for a in (1, 2, 3) for d in (1, 2)}

# The chances that the defender loses at most 0 and at most 1, by the dice of each side.
_AT_MOST = np.ones((4, 3, 2))
for _dice, _outcomes in _ROUNDS.items():
    _AT_MOST[_dice] = [sum(odds for _, killed, odds in _outcomes if killed <= k) for k in (0, 1)]


@numba.njit
def numba_with_table(battles: int, armies: int = 10) -> float:
    survivors = 0
    for _ in range(battles):
        attackers = defenders = armies
        while attackers > 0 and defenders > 0:
            attack, defence, chance = min(attackers, 3), min(defenders, 2), np.random.random()
            hits = int(chance >= _AT_MOST[attack, defence, 0])
            hits += chance >= _AT_MOST[attack, defence, 1]
            attackers, defenders = attackers - min(attack, defence) + hits, defenders - hits
        survivors += attackers
    return armies - survivors / battles


def tabulated(armies: int) -> float:
    """The exact chance of conquest."""
    win = [[0.0] * (armies + 1) for _ in range(armies + 1)]
    for attackers in range(1, armies + 1):
        win[attackers][0] = 1.0
        for defenders in range(1, armies + 1):
            chance = 0.0
            for lost, killed, odds in _ROUNDS[min(attackers, 3), min(defenders, 2)]:
                chance += odds * win[attackers - lost][defenders - killed]
            win[attackers][defenders] = chance
    return win[armies][armies]
