"""Pig with a bot that holds at 20."""

import random

import numba
import numpy as np

HOLD = 20


def python(games: int, goal: int = 50) -> float:
    turns = 0
    for _ in range(games):
        points = 0
        while points < goal:
            turns += 1
            pot = 0
            while pot < HOLD and points + pot < goal:
                face = int(random.random() * 6) + 1
                if face == 1:
                    pot = 0
                    break
                pot += face
            points += pot
    return turns / games


def vectorised(games: int, goal: int = 50) -> float:
    """All games roll together, and finished ones drop out."""
    rng = np.random.default_rng()
    points, pot, turns = np.zeros(games, np.int16), np.zeros(games, np.int16), 0
    while len(points):
        face = rng.integers(1, 7, len(points), np.int16)
        pot = (pot + face) * (face > 1)
        ends = (face == 1) | (pot >= HOLD) | (points + pot >= goal)
        turns += np.count_nonzero(ends)
        points += pot * ends
        playing = points < goal
        points, pot = points[playing], (pot * ~ends)[playing]
    return turns / games


@numba.njit(inline="always")
def _turn(points: int, goal: int) -> int:
    pot = 0
    while pot < HOLD and points + pot < goal:
        face = np.random.randint(1, 7)
        if face == 1:
            return 0
        pot += face
    return pot


@numba.njit(nogil=True)
def plain_numba(games: int, goal: int = 50) -> float:
    turns = 0
    for _ in range(games):
        points = 0
        while points < goal:
            points += _turn(points, goal)
            turns += 1
    return turns / games


@numba.njit
def plain_numba_duel(games: int, goal: int = 100) -> float:
    wins = 0
    for _ in range(games):
        first = second = 0
        while second < goal:
            first += _turn(first, goal)
            if first >= goal:
                wins += 1
                break
            second += _turn(second, goal)
    return wins / games


def value_iteration(goal: int) -> float:
    """The first player's chance under optimal play, sweeping from high scores to low."""
    win = [[[0.0] * (goal - own) for _ in range(goal)] for own in range(goal)]
    for total in range(2 * goal - 2, -1, -1):
        scores = [(own, total - own) for own in range(goal) if 0 <= total - own < goal]
        change = 1.0
        while change > 1e-9:
            change = 0.0
            for own, other in scores:
                row, rival = win[own][other], win[other]
                for pot in range(goal - own - 1, -1, -1):
                    onward = row[pot + 2 : pot + 7]
                    go = (1 - rival[own][0] + sum(onward) + 5 - len(onward)) / 6
                    best = max(go, 1 - rival[own + pot][0])
                    change = max(change, abs(best - row[pot]))
                    row[pot] = best
    return win[0][0][0]
